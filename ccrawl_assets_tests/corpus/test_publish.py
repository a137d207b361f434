import io
import json
import re
import shutil

import datasets
import duckdb
import huggingface_hub
import pyarrow.parquet as pq
import pytest

from ccrawl_assets.corpus.checks import check_file
from ccrawl_assets.demo.crawl import shard_path, write_crawl, write_manifest
from ccrawl_assets.export.outcomes import Failed
from ccrawl_assets.support.errors import Fatal, Stopped, UsageError
from ccrawl_assets_tests.flow import Run
from ccrawl_assets_tests.samples import CRAWL, REPO, rows_in, shards, zero_column
from ccrawl_assets_tests.servers.base import status
from ccrawl_assets_tests.servers.hub import READ_TOKEN, WRITE_TOKEN, Dataset

PATHS = [f"data/crawl={CRAWL}/00000{number}.parquet" for number in range(3)]


def load(*config):
    datasets.config.USE_PARQUET_EXPORT = False  # or it asks a second host
    return list(datasets.load_dataset(REPO, *config, split="train", streaming=True))


def assert_published_once(dataset):
    assert dataset.data_paths == PATHS
    assert sorted(path for commit in dataset.commits for path in commit if path in PATHS) == PATHS
    assert dataset.card_totals() == (3, 12)


def test_commits_in_batches_with_the_card_and_then_deletes(publish, hub, out):
    assert publish(commit_batch=2, private=True).counts == (3, 0, 0)
    dataset = hub.datasets[REPO]
    assert_published_once(dataset)
    assert [len(commit) for commit in dataset.commits] == [4, 3]
    assert all("README.md" in commit for commit in dataset.commits)
    assert dataset.private
    assert not list(out.glob("*.parquet"))
    for fact in ("`raw@", "`simhash`", "commoncrawl.org/terms-of-use", "load_dataset", "data/crawl=*/**/*.parquet"):
        assert fact in dataset.card
    assert publish().counts == (0, 3, 0)


def test_datasets_and_duckdb_read_two_crawls_and_both_folder_layouts(publish, hub, source, tmp_path):
    write_crawl(source.root, "CC-MAIN-2026-34", shards(1))
    write_manifest(source.root, CRAWL, "warc", [shard_path(CRAWL, number % 3) for number in range(9050)])
    publish(crawl="2026-30", shards="0,9043")
    publish(crawl="2026-34")
    dataset = hub.datasets[REPO]
    assert f"data/crawl={CRAWL}/009/009043.parquet" in dataset.files
    assert dataset.card_totals() == (3, 12)
    assert [row["markdown"] for row in load()] == [row["markdown"] for row in dataset.rows()]
    assert {row["crawl_id"] for row in load("CC-MAIN-2026-34")} == {"CC-MAIN-2026-34"}
    for path in dataset.data_paths:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(dataset.files[path])
    query = "SELECT crawl, count(*) FROM 'data/crawl=*/**/*.parquet' GROUP BY 1 ORDER BY 1"
    assert duckdb.sql(query).fetchall() == [(CRAWL, 8), ("CC-MAIN-2026-34", 4)]


def test_a_later_push_publishes_local_files_without_converting(publish, hub, source, out):
    publish(push=False)
    assert hub.requests == []
    assert publish(keep_parquet=True).counts == (3, 0, 0)
    assert len(source.requested(r"\d\.warc\.gz")) == 3
    assert hub.datasets[REPO].rows() == rows_in(out)


def test_each_extractor_and_crawl_can_have_its_own_repo(export, hub):
    export(extractor="raw,wet", repo="harbour/{extractor}-{crawl}")
    assert {name: dataset.card_totals() for name, dataset in hub.datasets.items()} == {
        f"harbour/raw-{CRAWL}": (3, 12),
        f"harbour/wet-{CRAWL}": (3, 12),
    }


@pytest.mark.slow
def test_a_server_error_anywhere_is_retried(publish, hub):
    for route in ("/commit/", "/preupload/", "/lfs/", "/blobs/", "/paths-info/", "/revision/", "/resolve/", "-yaml"):
        hub.fault(route, lambda exchange: exchange.reply(502, b"<html>Bad gateway</html>"))
    assert not publish().of(Failed)
    assert not [fault.pattern for fault in hub.faults if fault.times]
    assert_published_once(hub.datasets[REPO])


def test_conflicts_and_throttling_are_retried(publish, hub):
    for code in (409, 412, 429):
        hub.fault("/commit/", status(code), times=3)
    assert not publish().of(Failed)
    assert len(hub.requested("/commit/")) == 10
    assert_published_once(hub.datasets[REPO])


def test_a_quota_is_waited_out_without_using_up_attempts(publish, hub, waits):
    hub.fault("/commit/", status(429, RateLimit='"api";r=0;t=1800'), times=2)
    assert not publish(retries=1).of(Failed)
    assert waits == [1800, 1800]


@pytest.mark.slow
def test_a_hang_times_out(publish, hub):
    def hang_up_and_renew_the_session(exchange):
        huggingface_hub.close_session()  # as the client does after a connection error
        exchange.hang_up()

    hub.fault("/revision/", hang_up_and_renew_the_session)
    hub.fault("/commit/", hub.stall)
    assert "ReadTimeout" in publish(timeout=1.5).said
    assert_published_once(hub.datasets[REPO])


@pytest.mark.parametrize("retries", [1, 3])
def test_a_commit_that_lands_unseen_counts_once(publish, hub, out, retries):
    hub.fault("/commit/", hub.land_and_lose_reply)
    publish(retries=retries)
    assert not publish().of(Failed)
    assert_published_once(hub.datasets[REPO])
    assert not list(out.glob("*.parquet"))


def test_a_commit_that_claims_success_is_verified(publish, hub):
    hub.fault(
        "/commit/",
        lambda exchange: exchange.reply(
            200, {"commitOid": "0" * 40, "commitUrl": f"{hub.url}/datasets/{REPO}/commit/0"}
        ),
    )
    assert not publish().of(Failed)
    assert_published_once(hub.datasets[REPO])


def test_the_hub_proves_what_deleted_history_forgot(publish, hub, ledger, source):
    publish(shards="0-1")
    ledger.clear()
    assert publish().counts == (1, 2, 0)
    assert_published_once(hub.datasets[REPO])
    assert len(source.requested(r"\d\.warc\.gz")) == 3


def test_a_deleted_repo_is_filled_again(publish, hub):
    publish()
    hub.datasets.clear()
    assert publish().counts == (3, 0, 0)


def test_text_that_a_user_wrote_survives_wherever_it_stands(publish, hub):
    publish(shards="0")
    dataset = hub.datasets[REPO]
    card = dataset.card.replace("license: other", "license: odc-by\npretty_name: Mine").replace(
        "## Columns", "Inside note.\n\n## Columns"
    )
    dataset.edit(
        "README.md",
        (card.replace("<!-- ccrawl", "Above note.\n\n<!-- ccrawl", 1) + "\n## Citation\n\nBelow note.\n")
        .replace("\n", "\r\n")
        .encode(),
    )
    publish(commit_batch=1)
    for text in ("Above note.", "Inside note.", "Below note.", "license: odc-by", "pretty_name: Mine", "## Columns"):
        assert dataset.card.count(text) == 1
    assert dataset.card_totals() == (3, 12)


def test_an_edit_between_reading_and_committing_is_not_overwritten(publish, hub):
    def edit_first(exchange):
        hub.datasets[REPO].edit("README.md", b"Written just now.")
        hub.answer(exchange)

    hub.fault("/commit/", edit_first)
    publish()
    assert "Written just now." in hub.datasets[REPO].card
    assert_published_once(hub.datasets[REPO])


def test_lost_totals_are_counted_again(publish, hub):
    publish(shards="0-1")
    hub.datasets[REPO].edit("ccrawl-assets.json", None)
    publish()
    assert_published_once(hub.datasets[REPO])
    assert hub.datasets[REPO].card.count("**All**") == 1


def test_a_repo_that_ccrawl_began_is_continued(publish, hub, source, out):
    write_manifest(source.root, CRAWL, "warc", [shard_path(CRAWL, number % 3) for number in range(9050)])
    publish(push=False, shards="0")
    v3 = io.BytesIO()
    pq.write_table(pq.read_table(next(out.glob("*.parquet"))).select(range(12)).replace_schema_metadata(), v3)
    shutil.rmtree(out)
    dataset = hub.datasets[REPO] = Dataset()
    for name in ("000000", "009042"):
        dataset.edit(f"data/crawl={CRAWL}/{name}.parquet", v3.getvalue())
    with pytest.raises(UsageError, match='extractor is "raw" there'):
        publish(extractor="h2m", shards="1")
    assert publish(shards="0,1,9042").counts == (1, 2, 0)
    assert dataset.card_totals() == (3, 12)
    assert [row["title"] for row in load()][3:5] == [None, "Note 1-0"]


def test_a_run_that_publishes_nothing_deletes_nothing(publish, out):
    publish(push=False, shards="0")
    (out / ".work" / f"{CRAWL}.raw.000000.published").touch()  # as a kill just after a commit leaves it
    publish(push=False)
    assert len(rows_in(out)) == 12


@pytest.mark.parametrize(
    ("token", "exists"), [("", False), (READ_TOKEN, False), (READ_TOKEN, True), ("hf_unknown", True)]
)
def test_a_token_that_cannot_write_fails_before_any_download(publish, hub, source, monkeypatch, token, exists):
    monkeypatch.setenv("HF_TOKEN", token)
    hub.datasets = {REPO: Dataset()} if exists else {}
    with pytest.raises((Fatal, UsageError), match="HF_TOKEN"):
        publish()
    assert source.requests == []


@pytest.mark.parametrize("code", [500, 401])
def test_uncommitted_files_stay_and_no_token_is_kept(command, waits, hub, source, out, home, cli, code):
    hub.fault(
        "/commit/",
        lambda exchange: exchange.reply(code, {"error": f"bad {exchange.headers['Authorization']}"}),
        times=99,
    )
    finished = command("--repo", REPO, "--retries", "2")
    assert (finished.code, len(list(out.glob("*.parquet")))) == (1, 3)
    assert WRITE_TOKEN not in finished.err
    assert not any(WRITE_TOKEN.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert json.loads(cli("status", "--json").out)[0]["committed"] == 0
    hub.faults.clear()
    assert command("--repo", REPO).counts == "3 committed, 0 skipped, 0 failed of 3"
    assert len(source.requested(r"\d\.warc\.gz")) == 3


def test_another_recipe_is_refused_by_name_and_so_is_a_public_repo_for_private_rows(publish, hub):
    publish(shards="0")
    with pytest.raises(UsageError, match='extractor is "raw" there and "h2m" here; images is true there and false'):
        publish(extractor="h2m", images=False, overwrite=True)
    with pytest.raises(UsageError, match="is public"):
        publish(private=True)
    assert len(hub.datasets[REPO].commits) == 1


def test_a_file_that_another_command_replaced_is_not_published(publish, export, hub, source, out, tmp_path):
    export(out=tmp_path / "other", shards="0", images=False)
    (other,) = (tmp_path / "other").glob("*.parquet")
    source.fault("00001.warc", lambda exchange: (other.replace(out / other.name), source.answer(exchange)))
    assert "was changed or removed after its checks" in publish(parallel=1).said
    assert hub.datasets[REPO].data_paths == PATHS[1:]


def test_no_changed_byte_of_a_waiting_file_passes_its_checks(export, out):
    summary = export(shards="0").summary
    whole = (file := next(out.glob("*.parquet"))).read_bytes()
    for at in [*range(0, len(whole), 61), *range(len(whole) - 12, len(whole)), whole.rindex(b'"sha256"') + 3]:
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert "damaged" in check_file(file, summary, 0).problems


@pytest.mark.parametrize("through", ["lfs", "xet"])
@pytest.mark.parametrize("moment", ["before the run", "after its checks"])
def test_a_damaged_file_never_reaches_the_repo(publish, export, hub, out, request, through, moment):
    if through == "xet":
        request.getfixturevalue("xet")
    export()
    whole = [file.read_bytes() for file in sorted(out.glob("*.parquet"))]

    def damage(exchange=None):
        zero_column(sorted(out.glob("*.parquet"))[1], "title")
        return exchange and hub.answer(exchange)

    if moment == "before the run":
        damage()
    else:
        hub.fault("/preupload/", hub.answer)  # the proof of write access
        hub.fault("/preupload/", damage)
        assert (publish().counts, hub.datasets[REPO].data_paths) == ((2, 0, 1), PATHS[::2])
    assert "is converted again" in publish().said
    assert [hub.datasets[REPO].files[path] for path in PATHS] == whole


def test_a_recount_is_stored_by_a_run_that_adds_nothing(publish, hub):
    publish()
    dataset = hub.datasets[REPO]
    for path in ("ccrawl-assets.json", PATHS[2]):
        dataset.edit(path, None)
    assert publish(shards="0").counts == (0, 1, 0)
    assert (dataset.card_totals(), "counting" in publish(shards="0").said, len(dataset.commits)) == ((2, 8), False, 2)


@pytest.mark.parametrize(
    ("route", "code", "words", "advice"),
    [
        ("/commit/", 400, "Your push was rejected because it has too many files", "{part}"),
        ("/commit/", 400, "You have exceeded your public storage space", "Free some storage"),
        ("/lfs/", 403, "Private repository storage limit reached", "Free some storage"),
        ("/commit/", 403, "This repository is archived", "Look at the repo"),
    ],
)
def test_a_lasting_refusal_stops_the_run_at_once_in_the_hubs_words(publish, source, hub, route, code, words, advice):
    write_crawl(source.root, CRAWL, shards(40, 1))
    source.fault("00002.warc", source.stall)
    hub.fault(route, lambda exchange: exchange.reply(code, {"error": words}), times=99)
    with pytest.raises(Fatal) as raised:
        publish(commit_batch=1, parallel=1)
    assert (words in str(raised.value), advice in str(raised.value), "HF_TOKEN" in str(raised.value)) == (
        True,
        True,
        False,
    )
    assert (len(hub.requested(route)), source.requested("00003.warc")) == (1, [])


def test_a_run_says_what_it_will_add_and_creates_no_repo_twice(publish, hub):
    assert f"{REPO} is private; this run adds 1 file, about 76.3 MiB" in publish(shards="0", private=True).said
    said = publish().said
    assert re.search(r"is private; this run adds 2 files, about \d+\.\d KiB, to its 1\n.*which the Hub bills", said)
    assert len(hub.requested("/repos/create")) == 1


@pytest.mark.slow
def test_a_whole_crawl_is_warned_of_and_can_be_spread_over_repos(publish, source, hub, ledger):
    class Heard(Run):
        def begin(self, works):
            raise Stopped(self.said)

    write_manifest(source.root, CRAWL, "warc", [shard_path(CRAWL, number % 3) for number in range(100_000)])
    with pytest.raises(Stopped, match=r"will hold 100,003 files.*\{part\}"):
        Heard(ledger, source=source.url, repo=REPO, shards="all", out="out")
    options = {"repo": "harbour/notes-{part}", "shards": "0,24999-25000,99999"}
    assert (publish(**options).counts, publish(**options).counts) == ((4, 0, 0), (0, 4, 0))
    assert [hub.datasets[f"harbour/notes-{part}"].card_totals() for part in (0, 1, 3)] == [(2, 8), (1, 4), (1, 4)]


def test_a_default_commit_has_at_most_100_operations(publish, source, hub):
    write_manifest(source.root, CRAWL, "warc", [shard_path(CRAWL, 0)] * 99)
    publish()
    assert [len(commit) for commit in hub.datasets[REPO].commits] == [100, 3]
