"""How the live web differs from the crawl: export and refetch joined on doc_id."""

from collections.abc import Iterable
from pathlib import Path

from ccrawl_assets.database import connect, literal_paths

NEAR_BITS = 3
FATES = ("unchanged", "nearly_unchanged", "changed", "no_text", "gone", "not_asked")
JOINED = """
    WITH archived AS (
        SELECT doc_id, arg_min((hash(markdown), simhash), warc_record_id) AS page
        FROM read_parquet($export, union_by_name = true, hive_partitioning = false) GROUP BY doc_id
    ), live AS (
        SELECT doc_id, arg_max((hash(markdown), simhash, error, markdown_length), fetched_at) AS page
        FROM read_parquet($refetch, union_by_name = true, hive_partitioning = false) GROUP BY doc_id
    )
    SELECT CASE WHEN split_part(live.page[3], ':', 1) IN ('robots', 'blocked') THEN 'not_asked'
                WHEN live.page[3] != '' THEN 'gone'
                WHEN live.page[4] = 0 THEN 'no_text'
                WHEN live.page[1] = archived.page[1] THEN 'unchanged'
                WHEN bit_count(xor(live.page[2], archived.page[2])) <= $near THEN 'nearly_unchanged'
                ELSE 'changed' END, count(*)
    FROM archived JOIN live USING (doc_id) GROUP BY 1
"""


def drift(export: Iterable[Path], refetch: Iterable[Path]) -> dict[str, int]:
    """Pages by fate. Of several fetches of a URL the latest counts. The first four fates are the pages alive."""
    with connect() as database:
        found = dict(
            database.execute(
                JOINED, {"export": literal_paths(export), "refetch": literal_paths(refetch), "near": NEAR_BITS}
            ).fetchall()
        )
    counts = {fate: found.get(fate, 0) for fate in FATES}
    return {"alive": sum(counts[fate] for fate in FATES[:4]), **counts}
