"""Which pairs `refine` merges: real pages, each with a copy in which words are replaced.

python -m benchmarks.refine_pairs EXPORTED_FOLDER
"""

import random
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import COMMAND, measure
from ccrawl_assets.text.markup import without_markup
from ccrawl_assets_tests.refine.corpus import jaccard, row
from training.pages import words

SIMILARITIES = (0.95, 0.9, 0.85, 0.7, 0.5, 0.3)


def copy_of(listed, similarity, chosen):
    """As close to that Jaccard similarity of 5-grams as can be: from above, or from below for the lowest."""
    places = chosen.sample(range(len(listed)), len(listed))

    def changed(count):
        replaced = set(places[:count])
        return [f"w{place}x{len(listed)}" if place in replaced else word for place, word in enumerate(listed)]

    low, high = 0, len(listed)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if jaccard(listed, changed(middle)) >= similarity else (low, middle)
    return changed(high if similarity == min(SIMILARITIES) else low)


table = pa.concat_tables(map(pq.read_table, sorted(Path(sys.argv[1]).glob("*.parquet"))))
pages = [words(without_markup(text, False, False).replace("_", " ")) for text in table["markdown"].to_pylist()]
pages = [listed for listed in pages if len(listed) >= 150]
for similarity in SIMILARITIES:
    with tempfile.TemporaryDirectory() as scratch:
        chosen, home = random.Random(1), Path(scratch, "home")
        texts = [" ".join(one) for listed in pages for one in (listed, copy_of(listed, similarity, chosen))]
        rows = pa.Table.from_pylist([row(number, text) for number, text in enumerate(texts)])
        Path(scratch, "in").mkdir()
        pq.write_table(rows, f"{scratch}/in/a.parquet")
        measure([*COMMAND, "refine", f"{scratch}/in", "--out", f"{scratch}/out", "--quality=false"], home)
        ids, removed = rows["doc_id"].to_pylist(), pq.read_table(f"{scratch}/out/removed").to_pylist()
        cluster = {one["doc_id"]: one["duplicate_of"] for one in removed}
        merged = sum(cluster.get(a, a) == cluster.get(b, b) for a, b in zip(ids[::2], ids[1::2], strict=True))
    print(f"{similarity}: {merged / len(pages):.1%} of {len(pages):,} pairs")
