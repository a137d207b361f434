"""The comparison as one HTML file that runs no script and loads nothing."""

from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from ccrawl_assets.analysis.comparison import Comparison, figure_rows, judges_among
from ccrawl_assets.analysis.differences import marked
from ccrawl_assets.storage.files import Folder
from ccrawl_assets.support.database import naming_damage
from ccrawl_assets.support.html_report import report_template

SHOWN_CHARS = 5000


class DisputedPage(NamedTuple):
    url: str
    texts: dict[str, str]  # by extractor


def disputed_pages(comparison: Comparison, folder: Folder) -> list[DisputedPage]:
    return [_page(folder, doc_id, places) for doc_id, places in comparison.disputed.items()]


def write_report(comparison: Comparison, folder: Folder, destination: Path) -> None:
    template = report_template(__package__)
    pages, judges = disputed_pages(comparison, folder), judges_among(list(comparison.extractors))

    def pieces(page: DisputedPage, name: str) -> list[tuple[str, bool]]:
        return marked(
            page.texts.get(name, ""), (page.texts.get(other, "") for other in judges if other != name), SHOWN_CHARS
        )

    html = template.render(
        comparison=comparison,
        rows=figure_rows(comparison),
        pages=pages,
        shown=SHOWN_CHARS,
        pieces=pieces,
        judges=judges,
    )
    destination.parent.mkdir(parents=True, exist_ok=True)
    destination.write_text(html, "utf-8")


def _page(folder: Folder, doc_id: str, places: dict[str, str]) -> DisputedPage:
    rows = {}
    for name, file in places.items():
        with naming_damage(folder / file), (folder / file).open("rb") as opened:
            table = pq.read_table(
                opened, columns=["url", "markdown"], filters=[("doc_id", "=", doc_id)], partitioning=None
            )
            rows[name] = table.to_pylist()[0]
    return DisputedPage(next(iter(rows.values()))["url"], {name: row["markdown"] for name, row in rows.items()})
