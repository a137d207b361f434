import random
from array import array

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrawl_assets.steps.duplicates import clusters
from ccrawl_assets.steps.duplicates.components import Components
from ccrawl_assets.storage import database
from ccrawl_assets_tests.refine.corpus import HAN, edited, row, sentences, text, words, write

PAIRS = 150


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30))))
def test_components_are_those_of_a_plain_search(links):
    components, groups = Components(memoryview(array("I", [0] * 31))), []
    components.link(*(memoryview(array("I", [link[side] for link in links])) for side in (0, 1)))
    for link in map(set, links):
        groups = [group for group in groups if not group & link] + [link.union(*(g for g in groups if g & link))]
    assert dict(zip(*components.linked(0, 99), strict=True)) == {row: min(group) for group in groups for row in group}


@pytest.mark.parametrize("script", ["spaced", "unspaced"])
def test_close_pairs_are_merged_and_distant_ones_are_not(refine, corpus, script):
    def listed(seed):
        return words(seed, 200) if script == "spaced" else random.Random(seed).choices(HAN, k=200)

    join, terms = (sentences, {}) if script == "spaced" else ("".join, {"terms": HAN})
    write(corpus / "a.parquet", (row(f"{n}", join(listed(n))) for n in range(PAIRS)))
    write(corpus / "b.parquet", (row(f"{n}-near", join(edited(listed(n), 0.85, n, **terms))) for n in range(PAIRS)))
    write(corpus / "c.parquet", (row(f"{n}-far", join(listed(n)[:94] + listed(f"{n}b")[94:])) for n in range(PAIRS)))
    run = refine(quality=False)
    assert len(run.removed) >= 0.97 * PAIRS and not any(name.endswith("far") for name in run.removed)
    owners = {found["doc_id"]: name for name, found in run.kept.items()}
    for name, removed in run.removed.items():
        owner = owners[removed["duplicate_of"]]
        assert owner.partition("-")[0] == name.partition("-")[0] and run.kept[owner]["cluster_size"] == 2


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, {"new": 4}),
        ({"keep": "longest"}, {"long": 4}),
        ({"dedup": "exact"}, {"new": 3, "long": 1}),
        ({"dedup": "none"}, {"old": 1, "new": 1, "linked": 1, "long": 1}),
        ({"dedup_across": "crawl"}, {"new": 1, "long": 3}),
    ],
)
def test_which_row_of_a_cluster_is_kept(refine, corpus, options, kept):
    body = text(1, 600)
    linked = f"[{body[:3]}](https://a.example/?session=1){body[3:]}"
    write(
        corpus / "a.parquet",
        [
            row("old", body),
            row("linked", linked),
            row("long", body + " It ends here, with a sentence that the other copies lack.", crawl_date="2026-07-21"),
        ],
    )
    write(corpus / "b.parquet", [row("new", body, crawl_date="2026-08-01", crawl_id="CC-MAIN-2026-34")])
    run = refine(**options)
    assert {name: found["cluster_size"] for name, found in run.kept.items()} == kept
    if not options:
        assert run.reasons == {"old": "dedup/exact", "linked": "dedup/exact", "long": "dedup/near"}


def test_file_order_workers_and_slices_change_nothing(refine, tmp_path, monkeypatch):
    rows = [row(f"{n}-{m}", sentences(edited(words(n), 0.6 + m / 10, m))) for n in range(30) for m in range(5)]
    rows += [row(f"copy-{n}", "…" * (1 + n % 2)) for n in range(20)]
    write(tmp_path / "one/all.parquet", rows)
    random.Random(1).shuffle(rows)
    for number in range(7):
        write(tmp_path / f"many/{number}.parquet", rows[number::7], row_group_size=5)
    first = refine(tmp_path / "one", quality=False)
    monkeypatch.setattr(clusters, "BYTES_TO_GROUP_A_ROW", 30_000_000)
    for module in (clusters, database):
        monkeypatch.setattr(module, "ROWS_AT_ONCE", 16)
    second = refine(tmp_path / "many", quality=False, workers=3, out=tmp_path / "other")
    assert (first.kept, first.removed) == (second.kept, second.removed) and 40 < len(first.removed) < 140


@pytest.mark.slow
def test_many_copies_make_one_cluster_and_a_shared_template_makes_none(refine, corpus):
    template = text("template", 60)
    write(corpus / "copies.parquet", (row(f"copy-{n}", f"{text(1, 240)} Visitor {n % 5000}.") for n in range(10_000)))
    write(corpus / "site.parquet", (row(f"page-{n}", f"{template} {text(f'p{n}', 72)}") for n in range(2000)))
    run = refine(quality=False)
    sizes = sorted(found["cluster_size"] for found in run.kept.values())
    assert sizes == [1] * 2000 + [10_000]
