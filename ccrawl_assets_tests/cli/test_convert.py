import gzip

import pytest

from ccrawl_assets.demo.crawl import archive
from ccrawl_assets_tests.samples import SHARED, needs_shared, page, rows_in


def test_one_html_file_goes_to_standard_output(cli, tmp_path):
    (tmp_path / "page.html").write_bytes('<meta charset="latin1"><p>Café <a href="menu">menu</a>'.encode("latin-1"))
    finished = cli("markdown", "convert", "--links", "page.html", "--url", "https://a.example/x/", "--extractor", "raw")
    assert (finished.code, finished.out) == (0, "Café [menu](https://a.example/x/menu)\n")


def test_archives_are_named_after_their_input_and_a_bad_one_fails_alone(cli, tmp_path, out):
    (tmp_path / "a [1].warc.gz").write_bytes(archive([page(1), page(2)]))
    (tmp_path / "b.wet.gz").write_bytes(archive([page(3)], "wet"))
    (tmp_path / "c.warc.gz").write_bytes(gzip.compress(b"just some text\n"))
    finished = cli("markdown", "convert", "a [1].warc.gz", "b.wet.gz", "c.warc.gz", "--out", out)
    assert (finished.code, finished.counts) == (1, "2 written, 0 skipped, 1 failed of 3")
    assert "c.warc.gz: it is no WARC, WET or ARC archive" in finished.err
    assert sorted(path.name for path in out.glob("*.parquet")) == ["a [1].warc.gz.sift.parquet", "b.wet.gz.wet.parquet"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.warc", "is no file"),
        (".", "a folder"),
        ("b.wet.gz --extractor h2m", "only text"),
        ("b.wet.gz sub/b.wet.gz", "Two inputs"),
    ],
)
def test_usage_errors(cli, tmp_path, arguments, message):
    (tmp_path / "sub").mkdir()
    for name in ("b.wet.gz", "sub/b.wet.gz"):
        (tmp_path / name).write_bytes(archive([page(3)], "wet"))
    finished = cli("markdown", "convert", *arguments.split())
    assert finished.code == 2
    assert message in finished.err


@needs_shared
def test_archives_of_other_tools(cli, out):
    files = sorted(SHARED.glob("warc/example*"))
    assert cli("markdown", "convert", *files, "--extractor", "raw", "--out", out).code == 0
    assert len(rows := rows_in(out)) == len(files)
    assert all(row["markdown"].startswith(("# Example Domain", "# Internet Assigned")) for row in rows)


def test_convert_resumes_and_follows_a_changed_input(cli, tmp_path, out):
    for name in "ab":
        (tmp_path / f"{name}.warc.gz").write_bytes(archive([page(name)]))
    assert cli("markdown", "convert", "a.warc.gz", "--out", out).counts == "1 written, 0 skipped, 0 failed of 1"
    both = "markdown", "convert", "a.warc.gz", "b.warc.gz", "--out", out
    assert cli(*both).counts == "1 written, 1 skipped, 0 failed of 2"
    (tmp_path / "a.warc.gz").write_bytes(archive([page("c")]))
    assert cli(*both).counts == "1 written, 1 skipped, 0 failed of 2"
    assert [row["title"] for row in rows_in(out)] == ["Note c", "Note b"]


def test_another_file_of_the_same_name_replaces_nothing_unasked(cli, history, tmp_path, out):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "data.warc.gz").write_bytes(archive([page(name)]))
    cli("markdown", "convert", "a/data.warc.gz", "--out", out)
    refused = cli("markdown", "convert", "b/data.warc.gz", "--out", out)
    assert (refused.code, "another file than" in refused.err, rows_in(out)[0]["title"]) == (2, True, "Note a")
    assert cli("markdown", "convert", "b/data.warc.gz", "--out", out, "--overwrite").code == 0
    assert rows_in(out)[0]["title"] == "Note b"
