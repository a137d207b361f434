"""Reads the text files that users type or save."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ccrawl_assets.support.errors import UsageError

MAX_LINE_CHARS = 1 << 20


def open_text(file: io.BufferedReader) -> TextIO:
    """UTF-8, or UTF-16 where a byte order mark says so, with any line ending."""
    is_utf16 = file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return io.TextIOWrapper(file, "utf-16" if is_utf16 else "utf-8-sig")


def read_lines(path: Path, max_chars: int = MAX_LINE_CHARS) -> Iterator[str]:
    with _opened(path) as text:
        while line := text.readline(max_chars):
            yield _within_limit(line, max_chars, path).rstrip("\n")


def read_blocks(path: Path) -> Iterator[str]:
    """Many lines at a time, without the last one's ending."""
    with _opened(path) as text:
        while block := text.read(MAX_LINE_CHARS):
            yield (block + _within_limit(text.readline(MAX_LINE_CHARS), MAX_LINE_CHARS, path)).removesuffix("\n")


def _within_limit(line: str, max_chars: int, path: Path) -> str:
    if len(line) == max_chars:
        raise UsageError(f"{path} has a line of over {max_chars:,} characters. Put one entry on each line.")
    return line


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.open("rb") as file, open_text(file) as text:
            yield text
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
