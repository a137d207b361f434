"""JSON lines, addresses on the Hub, `--against`, and cards for many languages."""

import gzip
import json
import shutil
from pathlib import Path

import pyarrow as pa
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ccrawl_assets.refine import files, rows, surveyor
from ccrawl_assets.storage import json_lines
from ccrawl_assets.support.errors import Failure, UsageError
from ccrawl_assets_tests.refine.corpus import edited, row, sentences, text, words, write
from ccrawl_assets_tests.refine.test_publishing import SET, load
from ccrawl_assets_tests.samples import rows_in
from ccrawl_assets_tests.servers.hub import READ_TOKEN

THEIRS = "lab/web"
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4)


def line(name, **more):
    return json.dumps({"id": name, "text": text(name), "metadata": {"url": f"https://site.example/{name}", **more}})


def published(hub, paths):
    hub.holds(THEIRS, {path: write(Path("up.parquet"), [row(path)]).read_bytes() for path in paths})


def downloads(hub):
    return [request for request in map(str, hub.requests) if "/resolve/" in request and ".parquet" in request]


def test_json_lines_of_other_tools_share_a_run_with_an_export(refine, corpus):
    write(corpus / "export.parquet", [row("ours")])
    write(corpus / "fineweb.parquet", [{"url": "https://site.example/fine", "text": text("fine"), "language": "en"}])
    (corpus / "a.jsonl").write_bytes(f"\ufeff{line('plain', tags=['x'], id=7)}\r\n\r\n".encode())
    (corpus / "b.json.gz").write_bytes(gzip.compress(line("packed", language="de").encode("utf-16")))
    (corpus / "c.jsonl.zst").write_bytes(b"".join(pa.compress(f"{line(n)}\n".encode(), "zstd", True) for n in "xy"))
    (corpus / "index.jsonl").write_text('{"url": "https://site.example/", "offset": 1}')
    run = refine()
    assert {name: found["markdown"] for name, found in run.kept.items()} == {
        name: text(name) for name in ("ours", "fine", "plain", "packed", "x", "y")
    }
    assert [run.kept["plain"][name] for name in ("id", "metadata_id", "tags")] == ["plain", 7, '["x"]']
    assert "text" not in run.kept["fine"] and "index.jsonl" in str(run.notices)


def test_a_bad_line_is_counted_and_a_cut_file_is_refused(refine, corpus, out):
    bad = [b'{"text": "cut', b"[1]", b'{"text": 5}', b'{"text": "\xff"}', b'{"text": "\\ud800"}', b"[" * 100_000]
    corpus.mkdir()
    (corpus / "a.jsonl").write_bytes(b"\n".join([line("a", language="en").encode(), *bad, b"{}", line("b").encode()]))
    run = refine(lang="eng")
    assert run.result.funnel.steps[0].reasons == {"bad_line": 6, "language": 2} and [*run.kept] == ["a"]
    assert rows_in(out / "removed")[1]["value"] == "line 3 of a.jsonl: it is no JSON object"
    (corpus / "b.jsonl.gz").write_bytes(gzip.compress(line("c").encode())[:-20])
    with pytest.raises(Failure, match=r"b\.jsonl\.gz is damaged"):
        refine()


def test_lines_and_files_may_differ_in_their_fields(refine, corpus):
    corpus.mkdir()
    own = json.dumps({"url": "https://site.example/c", "markdown": text("c")})
    (corpus / "a.jsonl").write_text("\n".join([line("a", year=2020), line("b", markdown="yes"), own]))
    (corpus / "b.jsonl").write_text(line("d", year="unknown", _order=1))
    run = refine(shuffle=True)
    assert {name: found["markdown"] for name, found in run.kept.items()} == {name: text(name) for name in "abcd"}
    assert [run.kept[name]["year"] for name in "ad"] == ["2020", "unknown"]


def test_the_other_data_is_rewritten_alike_and_none_of_it_is_missed(refine, corpus, tmp_path, hub):
    page = f"{text(1)} Ask [us](https://a.example) at ann@port.example. ![map](m.png)"
    write(corpus / "a.parquet", [row("a", page)]), write(tmp_path / "have/a.parquet", [row("b", page)])
    assert not refine(against=[tmp_path / "have"], mask_pii=True, images=False, dedup="exact").kept
    refine(out=tmp_path / "have/june", repo=SET)
    with pytest.raises(UsageError, match="june were deleted when they were published"):
        refine(against=[tmp_path / "have"])


def test_our_own_json_lines_are_read_back(refine, corpus, tmp_path):
    write(corpus / "a.parquet", [row("a", simhash=5, flag=True), row("b", language="deu", simhash=6, flag=None)])
    refine(out=tmp_path / "lines", format="jsonl")
    assert refine(tmp_path / "lines").kept == refine(out=tmp_path / "direct").kept != {}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.lists(SCALARS | st.lists(SCALARS, max_size=2), min_size=1, max_size=4))
def test_no_value_of_a_field_is_changed(tmp_path, values):
    (path := tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"field": value}) for value in values))
    count, schema = json_lines.examine(path, path.name, {})
    read = pa.concat_tables(json_lines.tables(path, path.name, schema))["field"].to_pylist()
    assert count == len(values) and all(
        own == given or json.loads(own) == given for own, given in zip(read, values, strict=True)
    )


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("/data/deu/**/*.parquet", ["data/deu/train/0.parquet"]),
        ("/data/*/train/[0-9].parquet", ["data/deu/train/0.parquet", "data/eng/train/1.parquet"]),
        ("/data/eng/train/1.parquet", ["data/eng/train/1.parquet"]),
        ("@refs/convert/parquet/data/eng", ["data/eng/train/1.parquet"]),
        ("@refs%2Fconvert%2Fparquet/data/deu/test/", ["data/deu/test/0.parquet"]),
    ],
)
def test_addresses_on_the_hub_list_only_their_folder(refine, hub, address, expected):
    published(
        hub, ["data/deu/train/0.parquet", "data/deu/test/0.parquet", "data/eng/train/1.parquet", "other/2.parquet"]
    )
    assert sorted(refine(f"hf://datasets/{THEIRS}{address}").kept) == expected
    assert all("/data" in request.partition("/tree/")[2] for request in map(str, hub.requests) if "/tree/" in request)


@pytest.mark.parametrize("pattern", ["20*", "20*/**", "**/*.parquet"])
def test_a_local_glob_takes_folders_whole_and_leaves_out_test_files(refine, corpus, pattern):
    for name, path in {"a": "2025/a.parquet", "b": "2026/x/b.parquet", "c": "2026/test-00000.parquet"}.items():
        write(corpus / path, [row(name)])
    assert sorted(refine(corpus / pattern).kept) == ["a", "b"]


def test_the_token_and_the_first_file_are_checked_before_the_other_footers(refine, hub, monkeypatch):
    hub.holds(
        THEIRS,
        {f"{n}.parquet": write(Path("up.parquet"), [{"url": "a", "body": str(n)}]).read_bytes() for n in range(30)},
    )
    with pytest.raises(UsageError, match="--text-column"):
        refine(f"hf://datasets/{THEIRS}")
    assert len(downloads(hub)) <= 2
    hub.requests.clear(), monkeypatch.setenv("HF_TOKEN", READ_TOKEN)
    with pytest.raises(Failure, match="token"):
        refine(f"hf://datasets/{THEIRS}", repo=SET, text_column="body")
    assert not downloads(hub)


def test_a_stopped_survey_goes_on_and_no_file_is_downloaded_twice(refine, hub, monkeypatch):
    published(hub, [f"{n:02}.parquet" for n in range(20)])
    examine, seen = surveyor._examined, []

    def failing(place, sources):
        seen.append(place.name)
        if seen.count(place.name) == 1 and "15" in place.name:
            raise Failure("gone")
        return examine(place, sources)

    monkeypatch.setattr(surveyor, "_examined", failing), monkeypatch.setattr(surveyor, "NOTE_EVERY_SECONDS", 0)
    with pytest.raises(Failure, match="gone"):
        refine(f"hf://datasets/{THEIRS}")
    hub.requests.clear()
    run = refine(f"hf://datasets/{THEIRS}", top=["markdown_length=100%"])
    assert len(run.kept) == 20 and "examined 5 of 5 new files" in str(run.notices)
    assert len([request for request in downloads(hub) if "/03.parquet" in request]) == 1


@pytest.mark.parametrize("dedup", ["minhash", "exact"])
def test_what_other_data_has_is_removed_and_that_data_is_read_once(refine, corpus, tmp_path, hub, dedup, monkeypatch):
    near = sentences(edited(words("near"), 0.9, 1))
    write(
        tmp_path / "have/a.parquet",
        [{"id": "1", "url": "https://secret.example/", "text": text("same"), "dump": "CC-1"}],
    )
    (tmp_path / "have/test-00000.jsonl").write_text(json.dumps({"text": near}))
    write(
        corpus / "a.parquet",
        [row("same"), row("twice", text("same")), row("near"), row("new"), row("copy", text("new"))],
    )
    run = refine(against=[tmp_path / "have"], dedup=dedup, repo=SET, keep_parquet=True)
    gone = {name for name, reason in run.reasons.items() if reason == "dedup/against"}
    assert gone == {"same", "twice", *["near"] * (dedup == "minhash")} and len(run.kept) == 4 - len(gone)
    assert [run.removed["same"][name] for name in ("duplicate_of", "duplicate_of_crawl_id", "value")] == [
        "1",
        "CC-1",
        "1.00",
    ]
    assert "secret" not in str(hub.datasets[SET].files) and "/have" not in str(hub.datasets[SET].files)

    write(tmp_path / "next/a.parquet", [row("same"), row("new"), row("later")])
    refine(tmp_path / "next", out=tmp_path / "sets/next", against=[tmp_path / "have", run.plan.out], dedup=dedup)
    read, tables = [], surveyor.Input.tables
    monkeypatch.setattr(surveyor.Input, "tables", lambda file, path: read.append(file.name) or tables(file, path))
    monkeypatch.setattr(
        surveyor, "_checked_sha256", lambda name, own=surveyor._checked_sha256: read.append(name) or own(name)
    )
    run = refine(tmp_path / "next", out=tmp_path / "again", against=[tmp_path / "have", run.plan.out], dedup=dedup)
    assert [*run.kept] == ["later"] and {*read} == {str(tmp_path / "next/a.parquet")}
    shutil.copy(tmp_path / "next/a.parquet", tmp_path / "have/b.parquet")
    assert not refine(tmp_path / "next", out=tmp_path / "again", against=[tmp_path / "have"], dedup=dedup).kept


def test_data_that_would_remove_every_row_is_refused(refine, corpus, out, hub):
    write(corpus / "in/a.parquet", [row("a")])
    for against in (corpus, corpus / "in", out, f"hf://datasets/{SET}"):
        with pytest.raises(UsageError, match="--against"):
            refine(corpus / "in", against=[against], repo=SET)
    assert not hub.datasets


@pytest.mark.slow
def test_a_card_for_1800_languages_stays_small_and_keeps_the_users_header(refine, corpus, hub):
    import langcodes.registry_parser

    codes = [e["Subtag"] for e in langcodes.registry_parser.parse_registry() if e["Type"] == "language"][300:2100]
    write(corpus / "a.parquet", [row(code, code, language=f"{code}_Latn") for code in codes])
    usual = {"repo": SET, "quality": False, "commit_batch": 1000}
    refine(**usual)
    dataset = hub.datasets[SET]
    dataset.advance(dataset.files | {"README.md": dataset.card.replace("---\n", "---\nlicense: mit\n", 1).encode()})
    write(corpus / "b.parquet", [row("no", language="nor")])
    refine(**usual)
    header = yaml.safe_load(dataset.card.split("---\n")[1])
    assert len(dataset.card) < 250_000 and header["license"] == "mit" and len(header["configs"]) == 1802
    assert "no" in header["language"] and len(header["language"]) > 1750


def test_every_card_names_its_languages_unless_the_user_has(refine, export, corpus, hub):
    export(repo="harbour/pages")
    assert "\nlanguage: [en]\n" in hub.datasets["harbour/pages"].card
    write(
        corpus / "a.parquet",
        [row("a"), row("b", language="srp_Latn"), row("c", language=None), row("d", language="ast")],
    )
    refine(repo=SET)
    dataset = hub.datasets[SET]
    assert "\nlanguage: [ast, en, sr]\n" in dataset.card
    dataset.advance(dataset.files | {"README.md": dataset.card.replace("[ast, en, sr]", "[en]").encode()})
    write(corpus / "b.parquet", [row("e", language="deu")])
    refine(repo=SET)
    assert "\nlanguage: [en]\n" in dataset.card


def test_a_language_goes_on_in_further_folders(refine, corpus, hub, out, monkeypatch):
    monkeypatch.setattr(files, "FLAT_FILES", 2), monkeypatch.setattr(files, "FILE_BYTES", 1)
    monkeypatch.setattr(rows, "CHUNK_BYTES", 1)
    for number in range(5):
        write(corpus / f"{number}.parquet", [row(str(number))])
    refine(repo=SET, commit_batch=2, keep_parquet=True)
    assert "data/eng/000/refined-00004.parquet" in hub.datasets[SET].files and len(load()) == len(load("eng")) == 5
    refine(corpus / "0.parquet", repo=SET, overwrite=True, keep_parquet=True)
    assert len(load()) == 1 and [path.name for path in (out / "data/eng").iterdir()] == ["refined-00000.parquet"]
