import io
import json
import re

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ccrawl_assets.demo.crawl import DemoPage, write_crawl
from ccrawl_assets.storage.files import StoredFile
from ccrawl_assets.support.errors import Failure, UsageError
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.samples import REPO, SHARED, needs_shared
from ccrawl_assets_tests.servers.base import status
from ccrawl_assets_tests.servers.hub import Dataset, loaded_paths
from training.pages import read_pages

SET = "harbour/training-set"


def load(*config):
    datasets.config.USE_PARQUET_EXPORT = False  # or it asks a second host
    return list(datasets.load_dataset(SET, *config, split="train", streaming=True))


@pytest.fixture
def three_languages(corpus):
    write(corpus / "a.parquet", [row("en"), row("de", language="deu"), row("none", language=""), row("junk", "Home")])


def test_the_card_is_true_at_every_commit_and_no_stale_file_stays(refine, three_languages, corpus, hub, out):
    refine(repo=SET, commit_batch=2)
    dataset = hub.datasets[SET]
    dataset.edit("README.md", dataset.card.encode() + b"\nMy own note.\n")
    write(corpus / "b.parquet", [row("fr", text("de"), language="fra", crawl_date="2026-08-01"), row("more")])
    refine(repo=SET, commit_batch=1)
    for files in list(dataset.revisions.values())[1:]:
        card, record = files["README.md"].decode(), json.loads(files["ccrawl-assets.json"])
        rows = {path.split("/")[-2]: pq.read_metadata(io.BytesIO(files[path])).num_rows for path in loaded_paths(files)}
        assert {name: int(count) for name, count in re.findall(r"^\| (\w{3}) \| (\d+) \|", card, re.M)} == rows
        assert set(re.findall(r"config_name: (\w+)", card)) == {"default", *rows}
        assert ("being uploaded" in card) != ("| quality |" in card) == record["complete"]
    assert [path.split("/")[1] for path in dataset.data_paths] == [
        "eng",
        "fra",
        "und",
    ] and "My own note." in dataset.card
    assert [found["url"][-2:] for found in load("fra")] == ["fr"] and len(load()) == 4
    commits = len(dataset.commits)
    assert refine(repo=SET).new == [] and len(dataset.commits) == commits and not list(out.glob("data/*"))


def test_json_lines_load_with_their_types(refine, corpus, hub, out):
    table = pq.read_table(write(corpus / "a.parquet", [row("a"), row("b")]))
    pq.write_table(table.append_column("simhash", pa.array([2**64 - 1, 5], "uint64")), corpus / "a.parquet")
    refine(repo=SET, format="jsonl", keep_parquet=True, quality=False)
    assert load("eng") == [row(name, simhash=value, cluster_size=1) for name, value in (("a", 2**64 - 1), ("b", 5))]
    assert (out / "data/eng/refined-00000.jsonl.zst").exists()


def test_a_failed_commit_loses_nothing_and_a_lost_reply_repeats_nothing(refine, three_languages, hub, out, waits):
    hub.fault("/commit/", status(500), times=2)
    with pytest.raises(Failure, match="500"):
        refine(repo=SET, retries=2)
    hub.fault("/commit/", hub.land_and_lose_reply)
    assert "scores" not in refine(repo=SET).new
    assert len(hub.datasets[SET].commits) == 1 and len(load()) == 3


def test_a_repo_of_other_content_is_refused_before_any_work(refine, three_languages, publish, hub, tmp_path):
    publish()
    hub.datasets["harbour/theirs"] = Dataset()
    hub.datasets["harbour/theirs"].edit("data/train.parquet", b"x")
    refine(repo=SET, out=tmp_path / "first")
    for repo, words in (
        (REPO, "holds an export"),
        ("harbour/theirs", "holds other data"),
        (SET, "lang is the default there"),
    ):
        with pytest.raises(UsageError, match=words):
            refine(repo=repo, lang="deu", overwrite=repo != SET, out=tmp_path / "never")
    assert not (tmp_path / "never").exists()
    with pytest.raises(Failure, match="No row is kept"):
        refine(repo=SET, lang="fra", overwrite=True)
    refine(repo=SET, lang="deu", overwrite=True)
    assert hub.datasets[SET].data_paths == ["data/deu/refined-00000.parquet"]
    with pytest.raises(UsageError, match="another recipe"):
        publish(repo=SET)


def test_a_public_repo_is_read_without_a_token_two_files_at_a_time(refine, publish, hub, out, monkeypatch):
    publish()
    monkeypatch.delenv("HF_TOKEN")
    read, held = StoredFile.read, []

    def counting(file, start, stop):
        held.append(sum(path.is_file() for path in out.glob(".refine/scratch-*/tmp*")))
        return read(file, start, stop)

    monkeypatch.setattr(StoredFile, "read", counting)
    monkeypatch.setattr("ccrawl_assets.refine.sources.KEPT_BYTES", 0)  # as for a large input
    hub.fault("000001.parquet", status(503))
    run = refine(f"hf://datasets/{REPO}", quality=False)
    assert len(run.kept) == 12 and max(held) == 2
    one_file = f"hf://datasets/{REPO}@main/data/crawl=CC-MAIN-2026-30/000002.parquet"
    assert len(refine(one_file, quality=False, overwrite=True).kept) == 4
    with pytest.raises(UsageError, match=r"Cannot read harbour/absent: .*404"):
        refine("hf://datasets/harbour/absent")


@needs_shared
@pytest.mark.slow
def test_real_pages_go_from_two_overlapping_crawls_to_a_training_set(cli, history, hub, tmp_path):
    pages = [
        DemoPage(page.address, page.body, (("Content-Type", page.content_type),))
        for page in read_pages(SHARED.glob("pages/*"))
    ]
    pages.sort(key=lambda page: len(page.body) % 97)
    third = len(pages) // 3
    for crawl, part in (("CC-MAIN-2026-30", pages[: 2 * third]), ("CC-MAIN-2026-34", pages[third:])):
        write_crawl(tmp_path / "crawl", crawl, [part[0::2], part[1::2]], kinds=["warc"])
        flags = ["--source", "crawl", "--crawl", crawl, "--shards", "all", "--repo", REPO, "--min-free-gb", 0]
        assert cli("markdown", "export", *flags).code == 0
    finished = cli("refine", f"hf://datasets/{REPO}", "--out", "refined", "--repo", SET, "--min-free-gb", 0, "--json")
    summary = json.loads(finished.out)
    assert (
        summary["rows"] == len(hub.datasets[REPO].rows()) == summary["kept"] + pq.read_table("refined/removed").num_rows
    )
    assert summary["steps"][-1]["reasons"]["exact"] > 0.85 * third
    german = load("deu")
    assert len(german) == summary["languages"]["deu"]["kept"] > 300 and {found["language"] for found in german} == {
        "deu"
    }
    assert {found["crawl_id"] for found in german if found["cluster_size"] > 1} == {"CC-MAIN-2026-34"}
    assert "license: other" in hub.datasets[SET].card
