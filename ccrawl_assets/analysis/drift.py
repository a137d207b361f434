"""How the live web differs from the crawl: export and refetch joined on doc_id."""

from collections.abc import Iterable

from ccrawl_assets.storage.files import File
from ccrawl_assets.storage.scanning import scanning
from ccrawl_assets.support.database import connect

NEAR_BITS = 3
FATES = ("unchanged", "nearly_unchanged", "changed", "no_text", "gone", "not_asked")
COMPARED = {"doc_id": "string", "markdown": "string", "simhash": "uint64", "warc_record_id": "string"}
ARCHIVED = """
    CREATE TABLE archived AS
    SELECT doc_id, arg_min({text: hash(markdown), simhash: simhash}, warc_record_id) AS page FROM files GROUP BY doc_id
"""
JOINED = """
    WITH live AS (
        SELECT doc_id, arg_max((hash(markdown), simhash, error, strlen(markdown)), fetched_at) AS page
        FROM files GROUP BY doc_id
    )
    SELECT CASE WHEN split_part(live.page[3], ':', 1) IN ('robots', 'blocked') THEN 'not_asked'
                WHEN live.page[3] != '' THEN 'gone'
                WHEN live.page[4] = 0 THEN 'no_text'
                WHEN live.page[1] = archived.page.text THEN 'unchanged'
                WHEN bit_count(xor(live.page[2], archived.page.simhash)) <= $near THEN 'nearly_unchanged'
                ELSE 'changed' END, count(*)
    FROM archived JOIN live USING (doc_id) GROUP BY 1
"""


def drift(export: Iterable[File], refetch: Iterable[File]) -> dict[str, int]:
    """Pages by fate. Of several fetches of a URL the latest counts. The first four fates are the pages alive."""
    with connect() as database:
        with scanning(database, export, **COMPARED):
            database.execute(ARCHIVED)
        with scanning(database, refetch, **COMPARED, error="string", fetched_at="int64"):
            found = dict(database.execute(JOINED, {"near": NEAR_BITS}).fetchall())
    counts = {fate: found.get(fate, 0) for fate in FATES}
    return {"alive": sum(counts[fate] for fate in FATES[:4]), **counts}
