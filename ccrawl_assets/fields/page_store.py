"""Pages sorted into groups, on disk, since a site's pages are scattered over shards."""

import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ccrawl_assets.fields.grouping import Grouper, sketch
from ccrawl_assets.fields.inputs import HtmlPage
from ccrawl_assets.fields.runtime import found_texts
from ccrawl_assets.support.monitor import Monitor

TRIED_GROUPS, TRIED_PAGES = 50, 8


def usable(pages: Iterable[HtmlPage], monitor: Monitor) -> Iterator[HtmlPage]:
    """Says at the end how many were not."""
    refusals: Counter[str] = Counter()
    for page in pages:
        if page.refusal:
            refusals[page.refusal] += 1
        else:
            yield page
    if refusals:
        monitor.notice("pages left out: " + ", ".join(f"{count} {reason}" for reason, count in refusals.items()))


class PageStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def create(cls, path: Path, pages: Iterable[HtmlPage], monitor: Monitor) -> "PageStore":
        """Of a URL captured twice, the first capture is kept."""
        grouper, draft = Grouper(), path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as database, database:
            database.execute("CREATE TABLE pages (url TEXT UNIQUE, site TEXT, group_id TEXT, html BLOB)")
            for page in usable(pages, monitor):
                row = page.name, page.site, zlib.compress(page.text.encode(errors="replace"), 1)
                if database.execute("INSERT OR IGNORE INTO pages VALUES (?, ?, NULL, ?)", row).rowcount:
                    grouper.add(page.site, sketch(page.root()))
            database.executemany("UPDATE pages SET group_id = ?2 WHERE rowid = ?1", enumerate(grouper.group_ids(), 1))
            database.execute("CREATE INDEX by_group ON pages (site, group_id)")
        return cls(draft.replace(path))

    def groups(self) -> list[tuple[str, str, int]]:
        """Site, group and number of pages."""
        return _query(self.path, "SELECT site, group_id, count(*) FROM pages GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2")

    def group_of(self, url: str) -> tuple[str, str] | None:
        return next(iter(_query(self.path, "SELECT site, group_id FROM pages WHERE url = ?", url)), None)

    def group_for(self, scraper: dict[str, Any]) -> str:
        """Groups are numbered by size, so after other shards the scraper's own number may be another template's."""

        def fit(site: str, group_id: str) -> tuple[int, bool]:
            pages = self.pages(site, group_id, TRIED_PAGES)
            filled = {name for page in pages for name, texts in found_texts(page.root(), scraper).items() if texts}
            return len(filled), group_id == scraper["group"][1]

        return max(
            (
                group[:2]
                for number, group in enumerate(self.groups())
                if number < TRIED_GROUPS or group[1] == scraper["group"][1]
            ),
            key=lambda group: fit(*group),
        )[1]

    def pages(self, site: str, group_id: str, limit: int = -1) -> "StoredPages":
        chosen = "SELECT url FROM pages WHERE site = ? AND group_id = ? ORDER BY rowid LIMIT ?"
        return StoredPages(self.path, [url for (url,) in _query(self.path, chosen, site, group_id, limit)])


class StoredPages(Sequence[HtmlPage]):
    """Each page is read when it is asked for, since a group can be larger than memory."""

    def __init__(self, path: Path, urls: list[str]) -> None:
        self._path, self.urls = path, urls

    def __len__(self) -> int:
        return len(self.urls)

    def __getitem__(self, index: Any) -> Any:
        url = self.urls[index]
        ((html,),) = _query(self._path, "SELECT html FROM pages WHERE url = ?", url)
        return HtmlPage(url, zlib.decompress(html).decode())

    def by_index(self, examples: dict[str, Any]) -> dict[int, Any]:
        """Those of the `examples`, given by URL, that are among these pages."""
        return {index: examples[url] for index, url in enumerate(self.urls) if url in examples}


def _query(path: Path, statement: str, *values: object) -> list[Any]:
    with closing(sqlite3.connect(path)) as database:
        return database.execute(statement, values).fetchall()
