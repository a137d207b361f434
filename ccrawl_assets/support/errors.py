"""Failures that a user can act on. Each message is one line with the cause and the fix."""


class Failure(Exception):
    """The command exits 1 with this message."""


class UsageError(Failure, ValueError):
    """The command was asked for something that cannot work; it exits 2."""


class Damaged(UsageError):
    """A Parquet file cannot be read."""


class Fatal(Failure):
    """Every later shard would fail the same way, so the run stops."""


class BadContent(Failure, ValueError):
    """A shard's own bytes are at fault, so the network is not worth retrying."""


class NotFound(Failure):
    """The source has no such file."""


class Transient(Failure):
    """Worth another attempt, after `wait` seconds if the server named a time."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Stopped(Exception):
    """The run is ending; unwinds background threads."""


class PageRefused(ValueError):
    """One page cannot become a row. `reason` is the name it is counted under."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(detail or reason)
        self.reason = reason
