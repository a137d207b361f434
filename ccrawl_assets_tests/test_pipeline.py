"""The flow, called directly."""

import pyarrow.parquet as pq
import pytest

from ccrawl_assets.demo.crawl import shard_path, write_crawl, write_manifest
from ccrawl_assets.extractors import raw
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.samples import CRAWL, REPO, rows_in, shards


def test_all_extractors_share_one_reading_of_each_shard(export, out, source):
    assert export(extractor="sift,h2m,readability,raw,wet").counts == (15, 0, 0)
    assert len(source.requested(r"\d\.warc\.gz")) == len(source.requested(r"\.warc\.wet\.gz")) == 3
    assert {row["extractor"] for row in rows_in(out, "*.wet.*")} == {f"wet@{CRAWL}"}
    ids = [
        {row["doc_id"] for row in rows_in(out, f"*.{name}.*")} for name in ("sift", "h2m", "readability", "raw", "wet")
    ]
    assert all(len(found) == 12 and found == ids[0] for found in ids)


def test_bytes_do_not_depend_on_workers(export, out, source, tmp_path):
    write_crawl(source.root, CRAWL, shards(1, 300))
    export(workers=1)
    export(workers=3, out=tmp_path / "other")
    file = next(out.glob("*.parquet"))
    assert file.read_bytes() == (tmp_path / "other" / file.name).read_bytes()
    assert pq.read_metadata(file).row_group(0).column(7).compression == "ZSTD"


def test_resume_skips_done_work_but_not_another_extractor_or_a_lost_file(export, out, source):
    export(shards="0, 1,1,")
    again = export()
    assert again.counts == (1, 2, 0)
    (out / f"{CRAWL}.raw.000001.parquet").write_bytes(b"PAR1 cut")
    assert export(extractor="raw,wet", limit=2).counts == (3, 1, 0)


def test_files_prove_themselves_when_history_is_deleted(export, ledger, source):
    export()
    ledger.clear()
    assert export().counts == (0, 3, 0)
    assert len(source.requested(r"\d\.warc\.gz")) == 3


def test_another_recipe_is_refused_unless_overwritten(export, out):
    export()
    with pytest.raises(UsageError, match="links is true there and false here"):
        export(links=False)
    assert export(links=False, overwrite=True).counts == (3, 0, 0)
    assert all("](" not in row["markdown"] for row in rows_in(out))


def test_an_upgrade_continues_the_corpus_with_a_notice(export, hub, monkeypatch):
    export(repo=REPO, shards="0")
    monkeypatch.setattr(raw, "version", "999")
    assert "continues with raw@999" in export(repo=REPO).said
    assert "`raw@999` (2 of the shards)" in hub.datasets[REPO].card
    assert export(repo=REPO, overwrite=True).counts == (3, 0, 0)
    assert "Versions: `raw@999` (3 of the shards)." in hub.datasets[REPO].card
    assert hub.datasets[REPO].card_totals() == (3, 12)


def test_wet_files_pair_with_warc_files_by_name(export, source, out):
    write_manifest(source.root, CRAWL, "wet", [shard_path(CRAWL, number, "wet") for number in (2, 0, 1)])
    export(extractor="wet", shards="0", crawl="cc-main-2026-30")
    assert rows_in(out)[0]["url"].endswith("/0-0")
