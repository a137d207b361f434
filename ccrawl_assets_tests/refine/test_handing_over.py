"""`--shuffle`, `--validation`, `--max-tokens`, `--strip-site-lines`, and chains of duplicates."""

import json
import random
from pathlib import Path

import pytest

from ccrawl_assets.refine import shuffling
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.models.trained import scorer
from ccrawl_assets_tests.refine.corpus import edited, jaccard, name_of, row, sentences, text, words, write
from ccrawl_assets_tests.refine.test_publishing import SET, load
from ccrawl_assets_tests.refine.test_steps import TOKENIZER
from ccrawl_assets_tests.samples import rows_in

PLEA = "Subscribe to our newsletter, and never miss a story from the harbour."


def in_files(folder, rows, count, seed):
    rows = random.Random(seed).sample(rows, len(rows))
    for number in range(count):
        write(folder / f"{number}.parquet", rows[number::count])
    return folder


def names(folder, split="data"):
    return [name_of(found) for found in rows_in(folder, f"{split}/*/*.parquet")]


@pytest.mark.slow
def test_order_split_and_sample_depend_on_the_seed_alone(refine, tmp_path, monkeypatch):
    Path("words.json").write_text(json.dumps(TOKENIZER))
    rows = [row(str(n), text(n, 20 + n % 90), language=["eng", "deu"][n % 5 == 0]) for n in range(2000)]
    usual = {"shuffle": True, "validation": "10%", "max_tokens": "60k", "tokenizer": "words.json", "quality": False}
    run = refine(in_files(tmp_path / "a", rows, 1, 1), out=tmp_path / "one", **usual)
    monkeypatch.setattr(shuffling, "COPIES_WHILE_SORTING", 400_000)  # so that the rows are dealt out twice
    refine(in_files(tmp_path / "b", rows, 7, 2), out=tmp_path / "two", workers=2, **usual)
    monkeypatch.undo()
    refine(tmp_path / "a", out=tmp_path / "other", seed=1, **usual | {"tokenizer": str(tmp_path / "words.json")})
    for split in ("data", "validation"):
        assert names(tmp_path / "one", split) == names(tmp_path / "two", split)
        assert len({*names(tmp_path / "one", split)} & {*names(tmp_path / "other", split)}) < 0.6 * len(
            names(tmp_path / "one", split)
        )
    kept, held = (rows_in(tmp_path / "one", f"{split}/*/*") for split in ("data", "validation"))
    assert 60_000 - 25 < sum(found["token_count"] for found in kept + held) == run.result.funnel.tokens <= 60_000
    assert 0.07 < len(held) / len(kept + held) < 0.13 and {*run.reasons.values()} == {"budget/budget"}
    order = [int(name_of(found)) for found in kept if found["language"] == "eng"]
    assert 0.4 < sum(one < other for one, other in zip(order, order[1:], strict=False)) / len(order) < 0.6  # noqa: RUF007


def test_a_budget_counts_what_a_cut_leaves_and_bad_ones_are_refused(refine, corpus):
    Path("words.json").write_text(json.dumps(TOKENIZER))
    write(corpus / "a.parquet", [row(str(n), f"w{n} " * 10, rank=n) for n in range(100)])
    usual = {"tokenizer": "words.json", "quality": False}
    run = refine(**usual, top=["rank=50%"], max_tokens="0.205k")
    assert len(run.kept) == 20 and min(map(int, run.kept)) >= 50
    assert len(refine(**usual, max_tokens="1,000").kept) == len(refine(**usual, max_tokens="2B").kept) == 100
    for wrong in ({"max_tokens": "2B"}, usual | {"max_tokens": "lots"}, {"validation": "0.01"}, {"seed": 3}):
        with pytest.raises(UsageError, match=f"--{[*wrong][-1].replace('_', '-')}"):
            refine(**wrong)


def test_a_shuffled_set_is_written_again_when_a_file_is_lost(refine, corpus, out):
    in_files(corpus, [row(str(n)) for n in range(30)], 2, 1)
    refine(shuffle=True, quality=False)
    first = names(out)
    assert refine(shuffle=True, quality=False).new == [] and not list(out.glob(".refine/shuffled/*.bin"))
    (out / "data/eng/refined-00000.parquet").unlink()
    refine(shuffle=True, quality=False)
    assert names(out) == first


@pytest.mark.parametrize("scope", [{}, {"dedup": "none"}, {"dedup_across": "crawl"}])
def test_a_held_out_page_stays_held_out_with_its_near_copies(refine, corpus, out, scope):
    write(corpus / "a.parquet", [row(str(n)) for n in range(150)])
    refine(validation="30%", quality=False, **scope)
    first = {*names(out, "validation")}
    later = {"crawl_id": "CC-MAIN-2026-40", "crawl_date": "2026-10-01"}
    write(
        corpus / "b.parquet", [row(f"{n}-new", sentences(edited(words(str(n)), 0.9, n)), **later) for n in range(150)]
    )
    refine(validation="30%", quality=False, **scope)
    held, trained = ({name.removesuffix("-new") for name in names(out, split)} for split in ("validation", "data"))
    assert 30 < len(first) < 60 and first <= held and not held & trained and len(held | trained) == 150


@pytest.mark.parametrize("commit_batch", [1, 98])
def test_both_splits_load_as_the_card_says(refine, corpus, hub, out, commit_batch):
    write(corpus / "a.parquet", [row(str(n), language=["eng", "deu"][n % 2]) for n in range(40)])
    refine(validation="25%", repo=SET, quality=False, keep_parquet=True, commit_batch=commit_batch)
    held, found = names(out, "validation"), {}
    exec(hub.datasets[SET].card.split("```python")[1].partition("```")[0], found)
    assert sorted(map(name_of, found["held_out"])) == sorted(held) and len(list(found["everything"])) == 40 - len(held)
    assert len(refine(out, out=out.parent / "again", quality=False).kept) == 40 - len(held)
    refine(repo=SET, quality=False, overwrite=True, commit_batch=commit_batch)
    assert (
        len(load()) == 40 and "validation" not in str([*hub.datasets[SET].files]) and not (out / "validation").exists()
    )


@pytest.mark.parametrize("is_dated", [False, True])
def test_a_chain_is_cut_so_that_each_removed_row_resembles_the_kept_one(refine, corpus, tmp_path, is_dated):
    listed = words("chain", 200 + 8 * 600)
    pages = {str(n): listed[8 * n :][:200] for n in range(600)}  # neighbours have a similarity of 0.92
    rows = [row(name, " ".join(own), crawl_date=f"{1400 + int(name) * is_dated}-01-01") for name, own in pages.items()]
    rows += [one | {"url": one["url"] + "-copy"} for one in rows[::7]]
    run = refine(in_files(corpus, rows, 3, 1), quality=False)
    for name, found in run.removed.items():
        kept = found["duplicate_of_url"].rpartition("/")[2]
        similarity = jaccard(*(pages[one.removesuffix("-copy")] for one in (name, kept)))
        assert kept in run.kept and similarity > 0.4 and abs(float(found["value"]) - similarity) < 0.2
    assert 50 < len(run.kept) < 200 and sum(found["cluster_size"] for found in run.kept.values()) == len(rows)
    assert refine(in_files(tmp_path / "b", rows, 5, 2), out=tmp_path / "b-out", quality=False).kept == run.kept


@pytest.mark.parametrize("dedup", ["minhash", "none"])
@pytest.mark.parametrize("length", [6, 1100])
def test_a_chain_is_never_on_both_sides_and_a_long_one_is_not_held_out(refine, corpus, out, dedup, length):
    chains = {name: words(f"chain{name}", 200 + 4 * length) for name in range(240 // length or 1)}
    rows = [row(f"{name}-{n}", " ".join(own[4 * n :][:200])) for name, own in chains.items() for n in range(length)]
    write(corpus / "a.parquet", rows)
    refine(validation="10%", quality=False, dedup=dedup)
    held, trained = ({name.partition("-")[0] for name in names(out, split)} for split in ("validation", "data"))
    assert trained and not held & trained and bool(held) == (length == 6)


def test_duplicates_are_judged_without_their_sites_lines(refine, corpus, tmp_path):
    rows = [article(str(n), text(n, 30), text(host, 60), host=host) for n in range(5) for host in ("site", "other")]
    write(corpus / "a.parquet", rows)
    usual = {"strip_site_lines": True, "quality": False}
    assert len(refine(**usual, out=tmp_path / "sets/one", against=[tmp_path / "sets"]).kept) == 5
    assert not refine(**usual, out=tmp_path / "sets/two", against=[tmp_path / "sets"]).kept


def article(name, *parts, host="site"):
    return row(name, "\n\n".join([f"# {text(f'{name}h', 5)}", *parts])) | {"url": f"https://{host}.example/{name}"}


def test_a_sites_lines_go_and_code_tables_headings_and_labels_stay(refine, corpus, tmp_path):
    stays = f"## {PLEA}\n\n```\n{PLEA}\n```\n\n| {PLEA} |\n| --- |"
    stays += "\n\nIt takes these parameters alone, all of them:\n\nSee also"
    rows = [article(str(n), f"*{PLEA}*", text(n), stays, "---", f"- [{text('tag', 9)}](/{n})") for n in range(5)]
    write(corpus / "a.parquet", [*rows, article("far", text("far"), PLEA, host="other")])
    scorer(tmp_path / "model.bin")
    run = refine(strip_site_lines=True, quality=False, classifier=["edu=model.bin"])
    assert run.kept["0"]["markdown"] == article("0", text(0), stays)["markdown"] and "_stripped" not in run.kept["0"]
    assert run.kept["0"]["markdown_length"] == len(run.kept["0"]["markdown"])
    before = run.kept["https://other.example/far"]
    write(corpus / "b.parquet", [article(f"far{n}", text(f"far{n}"), PLEA, host="www.other") for n in range(2)])
    after = refine(strip_site_lines=True, quality=False, classifier=["edu=model.bin"]).kept["https://other.example/far"]
    assert PLEA in before["markdown"] and PLEA not in after["markdown"] and after["edu"] != before["edu"]


def test_copies_keep_the_text_that_they_share_and_a_manual_its_sentences(refine, corpus):
    shared, usual = [text(f"part{n}", 40) for n in range(4)], "It returns zero on success, and else sets an error."
    rows = [
        article("story", *shared, text(f"comments{n}", 200)) | {"url": f"https://site.example/{n}"} for n in range(6)
    ]
    rows += [article(f"talk{n}", *shared, text(f"talk{n}", 200)) for n in range(6)]
    rows += [article(f"print{n}", *shared, text(n, 10)) for n in range(6)]
    rows += [
        article(f"api{n}", *(part for k in range(3) for part in (text(f"{n}-{k}"), usual)), host="docs")
        for n in range(6)
    ]
    write(corpus / "a.parquet", rows)
    run = refine(strip_site_lines=True, quality=False, dedup="none")
    assert {found["url"]: found["markdown"] for found in run.kept.values()} == {
        one["url"]: one["markdown"] for one in rows
    }
