"""Failures that a user can fix, shown in the UI as their message alone."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from ccrawl_assets.errors import Failure


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except Failure as error:
        raise dg.Failure(str(error)) from None
