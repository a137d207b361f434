"""The comparison as one HTML file that runs no script and loads nothing."""

from importlib.resources import files
from pathlib import Path

import jinja2
import pyarrow.parquet as pq

from ccrawl_assets.analysis.comparison import Comparison, figure_rows
from ccrawl_assets.database import naming_damage

SHOWN_CHARS = 5000


def write_report(comparison: Comparison, folder: Path, destination: Path) -> None:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["number"] = "{:,}".format
    template = environment.from_string(files(__package__).joinpath("report.html.j2").read_text("utf-8"))
    pages = [_page(folder, doc_id, places) for doc_id, places in comparison.disputed.items()]
    html = template.render(comparison=comparison, rows=figure_rows(comparison), pages=pages, shown=SHOWN_CHARS)
    destination.parent.mkdir(parents=True, exist_ok=True)
    destination.write_text(html, "utf-8")


def _page(folder: Path, doc_id: str, places: dict[str, str]) -> dict[str, object]:
    rows = {}
    for name, file in places.items():
        with naming_damage(folder / file):
            table = pq.read_table(
                folder / file, columns=["url", "markdown"], filters=[("doc_id", "=", doc_id)], partitioning=None
            )
            rows[name] = table.to_pylist()[0]
    return {"url": next(iter(rows.values()))["url"], "texts": {name: row["markdown"] for name, row in rows.items()}}
