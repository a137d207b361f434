"""What must hold before a dataset is written. DuckDB counts the rows themselves, not the steps' own tallies."""

from collections.abc import Iterator

import pyarrow as pa

from ccrawl_assets.refine.database import insert, on_disk
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.rows import KEPT, PIECES, REMOVED, RowsStep
from ccrawl_assets.refine.verdicts import DECONTAMINATE, DEDUP, QUALITY, SELECT
from ccrawl_assets.refine.workshop import Check, Workshop

NEARLY_ALL = 0.9
ROWS_ADD_UP, NO_KEPT_DUPLICATES, STEPS_REMOVE_SOME = "rows_add_up", "no_kept_duplicates", "steps_remove_some"
CHECKS = {
    ROWS_ADD_UP: "Each input file's rows are its kept rows plus its removed ones, each of which has a reason.",
    NO_KEPT_DUPLICATES: "No two kept rows have the same text apart from link targets.",
    STEPS_REMOVE_SOME: f"No step removes over {NEARLY_ALL:.0%} of the rows that reach it, and no filter removes none.",
}
UNEVEN_FILES = """
    SELECT name, rows, coalesce(kept, 0), coalesce(removed, 0) FROM inputs LEFT JOIN (
        SELECT file, count(*) FILTER (is_kept) AS kept, count(*) FILTER (has_reason) AS removed FROM fates GROUP BY file
    ) USING (file)
    WHERE rows != coalesce(kept + removed, 0) OR written != coalesce(kept, 0) ORDER BY name LIMIT 5
"""
KEPT_TWICE = "SELECT count(*) FROM (SELECT 1 FROM fates WHERE is_kept GROUP BY exact{crawl} HAVING count(*) > 1)"


def check(shop: Workshop, rows: RowsStep, funnel: Funnel) -> list[Check]:
    options, inputs = shop.plan.options, shop.survey.inputs
    written = [sum(chunk.rows for chunk in shop.store.get(rows.name(found, PIECES)).chunks) for found in inputs]
    files = {"name": [found.name for found in inputs], "rows": [found.rows for found in inputs], "written": written}
    with on_disk(shop) as database:
        database.register("inputs", pa.table(files | {"file": range(len(inputs))}))
        if not insert(database, "fates", _fates(shop, rows)):
            database.execute("CREATE TABLE fates (file INT, is_kept BOOL, has_reason BOOL, exact BLOB, crawl_id TEXT)")
        uneven = database.execute(UNEVEN_FILES).fetchall()
        query = KEPT_TWICE.format(crawl=", crawl_id" * (options.dedup_across == "crawl"))
        twice = database.execute(query).fetchall()[0][0]
    sums = "; ".join("{} has {:,} rows, but {:,} are kept and {:,} removed".format(*file) for file in uneven)
    odd = list(_odd_steps(funnel))
    return [
        Check(
            ROWS_ADD_UP,
            not uneven,
            sums or f"{funnel.rows:,} = {funnel.kept:,} kept + {funnel.rows - funnel.kept:,} removed",
        ),
        Check(NO_KEPT_DUPLICATES, not twice or options.dedup == "none", f"{twice:,} texts are kept more than once"),
        Check(
            STEPS_REMOVE_SOME, not odd, "; ".join(odd) or "each step removed some rows and kept some", is_warning=True
        ),
    ]


def _fates(shop: Workshop, rows: RowsStep) -> Iterator[pa.Table]:
    for number, found in enumerate(shop.survey.inputs):
        item = shop.store.get(rows.name(found))
        chunks = [chunk for chunk in item.chunks if chunk.label in (KEPT, REMOVED)]
        for chunk, table in zip(chunks, shop.store.tables(item.name, chunks), strict=True):
            shop.watcher.check_stop()
            is_kept, count = chunk.label == KEPT, len(table)
            yield pa.table(
                {
                    "file": pa.repeat(pa.scalar(number, pa.int32()), count),
                    "is_kept": pa.repeat(is_kept, count),
                    "has_reason": pa.repeat(False, count) if is_kept else table["reason"].is_valid(),
                    "exact": table["exact"] if is_kept else pa.nulls(count, pa.binary()),
                    "crawl_id": table["crawl_id"]
                    if shop.plan.options.dedup_across == "crawl"
                    else pa.nulls(count, pa.string()),
                }
            )


def _odd_steps(funnel: Funnel) -> Iterator[str]:
    for step in funnel.steps:
        if step.removed > NEARLY_ALL * step.rows:
            yield f"{step.name} removed {step.removed:,} of {step.rows:,} rows, most as {next(iter(step.reasons))}"
        elif step.rows and not step.removed and step.name in (SELECT, QUALITY, DECONTAMINATE, DEDUP):
            yield f"{step.name} removed none of {step.rows:,} rows"
