"""Failures that a user can fix, as the UI shows them: the message alone, with configuration keys for flags."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from ccrawl_assets.options import DECLARED
from ccrawl_assets.support.errors import Failure

FLAG = re.compile(r"(?P<verb>\b[Pp]ass )?(?<![\w-])--(?P<name>[a-z][a-z-]*[a-z])(?:=(?P<value>false))?")


def for_the_ui(message: str) -> str:
    def key(flag: re.Match[str]) -> str:
        if (name := flag["name"].replace("-", "_")) not in DECLARED:
            return flag[0]
        verb = {None: "", "pass ": "set ", "Pass ": "Set "}[flag["verb"]]
        return f"{verb}`{name}: false`" if flag["value"] else f"{verb}`{name}`"

    words, program, command = message.partition(": ccrawl-assets ")  # a command to copy keeps its flags
    return FLAG.sub(key, words).replace("un the same command again", "un it again") + program + command


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except Failure as error:
        raise dg.Failure(for_the_ui(str(error)), allow_retries=False) from None
