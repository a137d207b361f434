"""What datasets are called: Common Crawl's ids as people type them, and the names of users' archives."""

import re
from collections.abc import Collection
from contextlib import suppress

from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.units import some_of

LATEST = "latest"
CONVERTED = "(convert)"  # stands for the crawl in the keys of `markdown convert`
MAIN = re.compile(r"(?:CC-MAIN-)?(\d{4}(?:-\d{2}|-\d{4})?)", re.A)
NEWS = re.compile(r"(?:CC-)?NEWS[-/](\d{4})[-/](0?[1-9]|1[0-2])", re.A)
LABEL = re.compile(r"[A-Za-z0-9](?!.*\.\.)[A-Za-z0-9_.-]{0,63}")
PART = re.compile(r"([0-9a-f]{12})-(\d{6,9})", re.A)  # of a list of locations: the list's digest and a number
WET_FILE = re.compile(r"\.wet(?:\.gz)?(?:$|%3F|\?)", re.I)


def crawl_id(typed: str) -> str:
    """The id in its usual spelling, or `latest`."""
    name = typed.strip().upper()
    if name == LATEST.upper():
        return LATEST
    if found := MAIN.fullmatch(name):
        return f"CC-MAIN-{found[1]}"
    if found := NEWS.fullmatch(name):
        return f"CC-NEWS-{found[1]}-{int(found[2]):02d}"
    raise UsageError(f"{typed!r} is no crawl id. Write it as CC-MAIN-2026-30, 2026-30, CC-NEWS-2026-07 or latest.")


def crawl_among(typed: str, known: Collection[str]) -> str:
    """A crawl or a name of archives that has shards here."""
    with suppress(UsageError):
        if (crawl := typed if typed in known else crawl_id(typed)) in known:
            return crawl
    raise UsageError(f"No shard is of the crawl {typed!r}. These have some: {some_of(sorted(known)) or 'none'}.")


def is_main(crawl: str) -> bool:
    return crawl.startswith("CC-MAIN-")


def is_news(crawl: str) -> bool:
    return crawl.startswith("CC-NEWS-")


def folder_of(crawl: str) -> str:
    """Where its manifests are."""
    return f"crawl-data/CC-NEWS/{crawl[8:12]}/{crawl[13:]}" if is_news(crawl) else f"crawl-data/{crawl}"


def archives_name(typed: str) -> str:
    name = typed.strip()
    if not LABEL.fullmatch(name):
        raise UsageError(f"--name is {typed!r}, but takes up to 64 letters, digits, dots, dashes and underscores.")
    # `default` is the card's config for all crawls.
    if name.upper().startswith(("CC-MAIN-", "CC-NEWS-")) or name.lower() in (LATEST, "default"):
        raise UsageError(f"The name {name!r} is reserved, so that no dataset is taken for another. Choose another.")
    return name


def series_of(key: str) -> str:
    """What `status` counts a shard under: its crawl and, for a part of a list of locations, the list."""
    crawl, _, name = key.partition("/")
    found = "-" in name and crawl.startswith("CC-") and PART.fullmatch(name)
    return f"{crawl}/{found[1]}" if found else crawl


def has_kind(key: str, kind: str) -> bool:
    """A crawl's shard has a file of each kind, and any other is one file."""
    return is_main(key) or (kind == "wet") == bool(WET_FILE.search(key))
