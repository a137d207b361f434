"""The SQL of `clusters.py`."""

from ccrawl_assets.text.minhash import SKETCH_HASHES

RANKS = {
    "newest": "{day} DESC, crawl DESC, {extractor}, length DESC, tie, row",
    "longest": "length DESC, {day} DESC, crawl DESC, tie, row",
    "longest, then first": "length DESC, row",
}
SCOPES = {"all": "", "crawl": ", crawl", "extractor": ", extractor"}
# The cleanest first. A user's own comes before those that keep the whole page.
EXTRACTOR_RANK = "coalesce(list_position(['sift', 'h2m', 'readability', '?', 'raw', 'wet'], extractor), 4)"
# How many hashes of two sketches differ.
MISMATCHES = """(
    bit_count(xor(signature0, s0) | xor(signature1, s1))::INT + bit_count(xor(signature2, s2) | xor(signature3, s3))
)"""
SIMILARITY = f"printf('%.2f', greatest(0, 1 - {{}} / {0.75 * SKETCH_HASHES}))"
# The rows are grouped in slices, by their hash, to bound the memory.
LINKS = """
    WITH members AS MATERIALIZED (
        SELECT {group}, row, exact0, signature0, signature1, signature2, signature3 FROM keys
        SEMI JOIN (SELECT {group} FROM keys WHERE {in_slice} GROUP BY ALL HAVING count(*) > 1) USING ({group})
        WHERE {in_slice}
    ), firsts AS (
        SELECT {group}, arg_min(row, exact0) AS first, min(exact0) AS first_exact,
               arg_min(signature0, exact0) AS s0, arg_min(signature1, exact0) AS s1,
               arg_min(signature2, exact0) AS s2, arg_min(signature3, exact0) AS s3
        FROM members GROUP BY ALL
    )
    SELECT row, first FROM members JOIN firsts USING ({group})
    WHERE exact0 != first_exact
      AND {mismatches} <= {most}
"""
EXACT_LINKS = """
    SELECT row, first FROM keys
    JOIN (SELECT {group}, min(row) AS first FROM keys WHERE {in_slice} GROUP BY ALL HAVING count(*) > 1) USING ({group})
    WHERE row != first
"""
SAME_PAGE_LINKS = """
    SELECT row, first FROM keys JOIN (
        SELECT url, day, crawl, min(row) AS first FROM keys WHERE url != '' AND hash(url) % {slices} = {part}
        GROUP BY ALL HAVING min(extractor) != max(extractor)
    ) USING (url, day, crawl)
    WHERE row != first
"""
MATCHES = """
    INSERT INTO matches
    SELECT row, keys.exact0 != other.exact, {mismatches} AS mismatches, other.doc_id, other.url, other.crawl
    FROM keys JOIN (
        SELECT {group}, unnest(min(struct_pack(exact := exact0, doc_id, url, crawl{sketch})))
        FROM outside SEMI JOIN (SELECT {group} FROM keys WHERE {in_slice}) USING ({group})
        WHERE {in_slice} GROUP BY {group}
    ) AS other USING ({group})
    WHERE mismatches <= {most}
"""
# For each page, its best row, with the pages that it is linked to. A page's exact copies and other extractors' rows
# go wherever it goes.
HEADS = """
    CREATE OR REPLACE TABLE heads AS
    SELECT linked.root, coalesce(pages.root, row) AS page, first(row ORDER BY {rank}) AS head
    FROM linked LEFT JOIN pages USING (row) JOIN keys USING (row) GROUP BY ALL
"""
CHAINS = """
    SELECT root, page, {signature} FROM heads JOIN keys ON row = head
    WHERE root IN (SELECT root FROM heads GROUP BY ALL HAVING count(*) > 1) ORDER BY root, {rank}
"""
CUT = """
    CREATE OR REPLACE TABLE linked AS SELECT row, coalesce(leader, linked.root) AS root
    FROM linked LEFT JOIN pages USING (row) LEFT JOIN led ON page = coalesce(pages.root, row)
"""
# One draw holds out a whole connected set, and added rows only join sets. A long chain would be drawn for certain.
LONGEST_HELD_CHAIN = 1000  # different texts
HELD = f"""
    CREATE TABLE held AS WITH drawn AS MATERIALIZED (SELECT row FROM keys WHERE {{is_drawn}})
    SELECT row FROM drawn ANTI JOIN linked USING (row) UNION ALL SELECT row FROM linked WHERE root IN (
        SELECT root FROM linked JOIN keys USING (row)
        WHERE root IN (SELECT root FROM linked SEMI JOIN drawn USING (row))
        GROUP BY root HAVING count(DISTINCT exact0) <= {LONGEST_HELD_CHAIN}
    )
"""
# A cluster whose newest row depends on how a date is read, or on one that cannot be read.
UNDATED = """
    SELECT min(url) FROM linked JOIN keys USING (row) GROUP BY root
    HAVING min(day) = {unreadable} OR first(row ORDER BY {rank}) != first(row ORDER BY {other_rank}) LIMIT 1
"""
DECISIONS = """
    SELECT row, cluster_size, CASE WHEN is_copy THEN COLUMNS('reason|value|duplicate_of.*') END AS '\\0',
           NOT is_copy AND has_near AS {has_near} FROM (
        SELECT row, (sum(size) OVER whole)::BIGINT AS cluster_size, row != first(row) OVER whole AS is_copy,
               first(doc_id) OVER whole AS duplicate_of, min(exact0) OVER whole != max(exact0) OVER whole AS has_near,
               {sketch} {similarity} AS value,
               first(url) OVER whole AS duplicate_of_url, first(crawl) OVER whole AS duplicate_of_crawl_id,
               CASE WHEN exact0 = first(exact0) OVER whole THEN 'exact'
                    WHEN url = first(url) OVER whole AND extractor != first(extractor) OVER whole THEN 'same_page'
                    ELSE 'near' END AS reason
        FROM linked JOIN keys USING (row)
        WINDOW whole AS (PARTITION BY root ORDER BY {rank} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
    )
"""
FIGURES = {
    "clusters": "SELECT count(*) FROM decisions WHERE reason IS NULL AND cluster_size IS NOT NULL",
    "duplicates": "SELECT count(reason) FROM decisions",
    "exact_copies": "SELECT count(*) - count(DISTINCT (exact0, exact1{scope})) FROM linked JOIN keys USING (row)",
    "kept_twice": """
        SELECT count(*) FROM (
            SELECT 1 FROM keys ANTI JOIN (FROM decisions WHERE reason IS NOT NULL) USING (row)
            GROUP BY exact0, exact1{scope} HAVING count(*) > 1
        )
    """,
}
