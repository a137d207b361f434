"""Why a fetch failed, as the `error` column says it."""

import errno
import ssl

import aiohttp

from ccrawl_assets.support.errors import Failure

UNREACHABLE = (errno.ECONNREFUSED, errno.EHOSTUNREACH, errno.ENETUNREACH, errno.ENETDOWN)
OUR_OWN = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS)
SILENCE = ("dns", "timeout", "refused")  # the classes that a broken network of ours would give too
ANSWERS = ("http", "robots", "tls")  # and those that only a working one can


class FetchError(Exception):
    def __init__(self, kind: str, cause: str) -> None:
        super().__init__(f"{kind}: {' '.join(cause.split())[:200]}")
        self.kind, self.cause = kind, cause

    def again(self) -> "FetchError":
        """A fresh copy; one exception raised for a thousand URLs would keep all their tracebacks."""
        return FetchError(self.kind, self.cause)


def classified(error: Exception) -> FetchError:
    """Raises for a failure that says nothing about the page."""
    cause = getattr(error, "os_error", None) or error
    number = getattr(cause, "errno", None)
    if isinstance(error, aiohttp.ClientSSLError | ssl.SSLError):
        return FetchError("tls", str(getattr(error, "certificate_error", cause)))
    if number in OUR_OWN:
        raise Failure(f"This machine ran out of connections ({cause}). Lower --fetch-workers.") from error
    if isinstance(error, TimeoutError):
        return FetchError(
            "timeout",
            "no connection" if isinstance(error, aiohttp.ConnectionTimeoutError) else "no whole reply in time",
        )
    if number in UNREACHABLE:
        return FetchError("refused", errno.errorcode[number])
    if isinstance(error, aiohttp.ClientConnectorError):  # such as several addresses, each failing in its own way
        return FetchError("refused", str(cause))
    return FetchError("other", f"{type(error).__name__} {error}")
