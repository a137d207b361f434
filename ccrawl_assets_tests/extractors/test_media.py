import zipfile

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ccrawl_assets
from ccrawl_assets.extractors.pdf import read_pdf
from ccrawl_assets.extractors.text import decoded, read_markdown, read_text
from ccrawl_assets_tests.extractors.reading import GFM, rendered
from ccrawl_assets_tests.pdfs import LOCK, SCAN, pdf, typed
from ccrawl_assets_tests.samples import by_record, page, prose, response, rows_in, wacz

STORY = (
    "The ferry left the north quay at seven, with nineteen passengers and a crate of hens. Fog lay over the estuary, "
    "so the master kept to the marked channel and sounded his horn every two minutes. By the time they reached the "
    "southern landing the sun had come through, and the bus for the market town was already waiting by the slipway."
)
NOTES = (
    "Sharpening a plane iron takes about five minutes once you have the habit. Start on the coarse stone, and keep\r\n"
    "the bevel flat until you can feel a burr along the whole edge. Then move to the fine stone, and finish on a\r\n"
    "strip of leather. A well set plane should give a shaving that is thin enough to read a newspaper through it.\r\n"
)
REPORT = pdf(typed(STORY), info="/Title (Crossing report) /CreationDate (D:20240115103000+01'00')")
RECORDS = {
    "page": (page("a").body, "text/html"),
    "report": (REPORT, "application/pdf"),
    "download": (pdf(typed(prose(1)), info="/Title (Microsoft Word - x.doc)"), "application/octet-stream"),
    "notes.txt": (NOTES.encode("utf-16"), "text/plain"),
    "README.md": (b"# Tides\r\n\r\nSee *the* [table](t.md).\r\n", "text/plain; charset=utf-8"),
    "scan": (pdf(SCAN, SCAN), "application/pdf"),
    "locked": (pdf(typed(STORY), trailer=LOCK), "application/pdf"),
    "cut": (REPORT[:-200], "application/pdf"),
    "broken": (b"%PDF-1.4 nothing %%EOF", "application/pdf"),
    "word": (b"PK\x03\x04 %%EOF", "application/pdf"),
    "binary": (b"ELF\0\1\2", "text/plain"),
    "style": (b"p { margin: 0 }", "text/css"),
}


def archive_of(records):
    return by_record(
        *(
            response(body, content_type=kind, url=f"https://site.example/{name}")
            for name, (body, kind) in records.items()
        )
    )


@pytest.fixture
def archive(tmp_path):
    (path := tmp_path / "in/mixed.warc.gz").parent.mkdir()
    path.write_bytes(archive_of(RECORDS))
    return path


def by_name(rows):
    return {row["url"].rpartition("/")[2]: row for row in rows}


@pytest.mark.slow
def test_each_kind_is_a_row_or_a_reason_and_goes_on_through_refine(cli, history, archive, out, tmp_path):
    done = cli(
        "markdown", "export", "--archives", archive.parent, "--name", "own", "--media", "PDF, text,html", "--out", out
    )
    assert (done.code, "text/css 200: 1" in done.out + done.err) == (0, True)
    rows = by_name(rows_in(out))
    assert {name: (row["media_type"], row["title"], row["published"]) for name, row in rows.items()} == {
        "page": ("text/html", "Note a", None),
        "report": ("application/pdf", "Crossing report", "2024-01-15"),
        "download": ("application/pdf", "", None),
        "notes.txt": ("text/plain", "", None),
        "README.md": ("text/markdown", "Tides", None),
    }
    assert (rows["report"]["markdown"], rows["report"]["language"]) == (STORY, "eng")
    assert rows["README.md"]["markdown"] == "# Tides\n\nSee *the* [table](t.md)."
    assert {name: row["reason"] for name, row in by_name(rows_in(out / "skipped")).items()} == {
        "scan": "scanned_pdf",
        "locked": "encrypted_pdf",
        "cut": "cut_off_pdf",
        "broken": "bad_pdf",
        "word": "bad_pdf",
        "binary": "not_text",
    }
    assert cli("refine", out, "--out", tmp_path / "clean").code == 0
    kept = by_name(rows_in(tmp_path / "clean", "data/**/*.parquet"))
    assert (kept["report"]["media_type"], kept["notes.txt"]["media_type"]) == ("application/pdf", "text/plain")


@pytest.mark.parametrize("flags", [(), ("--media", "HTML")])
def test_by_default_only_pages_are_converted(cli, history, archive, out, flags):
    assert cli("markdown", "convert", archive, "--out", out, *flags).code == 0
    (file,) = out.glob("*.parquet")
    assert (list(by_name(rows_in(out))), "media_type" in pq.read_schema(file).names) == (["page"], False)


def test_files_without_text_do_not_fail_a_shard(cli, history, archive, out):
    archive.write_bytes(archive_of({f"scan{n}": RECORDS["scan"] for n in range(25)} | RECORDS))
    done = cli("markdown", "export", "--archives", archive.parent, "--name", "own", "--media", "pdf", "--out", out)
    assert (done.code, list(by_name(rows_in(out)))) == (0, ["report", "download"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(("--media", "video"), "takes html, pdf and text"), (("--media", "pdf", "--extractor", "wet"), "WARC")],
)
def test_media_that_cannot_be_read_are_refused(command, flags, cause):
    done = command(*flags)
    assert (done.code, cause in done.err) == (2, True)


def test_one_pdf_goes_to_standard_output(cli, tmp_path):
    (tmp_path / "Report.PDF").write_bytes(REPORT)
    assert cli("markdown", "convert", tmp_path / "Report.PDF").out == STORY + "\n"


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_zip_of_wacz_files_is_read_whole(tmp_path, method):
    inner = {
        f"{name}.wacz": wacz({"archive/a.warc.gz": archive_of({name: RECORDS[name]})}) for name in ("page", "report")
    }
    (path := tmp_path / "all.wacz").write_bytes(wacz(inner, method))
    assert [document.columns["warc_filename"] for document in ccrawl_assets.read(path, media="html,pdf")] == [
        "all.wacz#page.wacz#archive/a.warc.gz",
        "all.wacz#report.wacz#archive/a.warc.gz",
    ]
    path.write_bytes(wacz({"outer.wacz": wacz(inner)}))
    with pytest.raises(ValueError, match=r"outer\.wacz.*no WACZ"):
        list(ccrawl_assets.read(path))


@pytest.mark.parametrize(
    ("before", "kind"),
    [(b"\r\n ", "application/pdf"), (b"\xef\xbb\xbf", "application/force-download"), (b"", "text/html")],
)
def test_a_pdf_is_known_by_its_first_bytes(archive, before, kind):
    archive.write_bytes(archive_of({"report": (before + REPORT, kind)}))
    assert [document.markdown for document in ccrawl_assets.read(archive, media="html,pdf")] == [STORY]


def test_a_tag_that_a_text_mentions_declares_nothing():
    text = 'Write <meta charset="koi8-r"> at the café.'
    assert decoded(text.encode(), "text/plain", "") == text


@pytest.mark.parametrize("text", ["Tides\n=====", "---\nid: 1\n---\n\n# Tides\nHigh", "<img src=a.png>\n\n# Tides"])
def test_a_markdown_files_title_is_its_first_heading(text):
    assert read_markdown(text).title == "Tides"


def test_a_sentence_runs_on_over_the_end_of_a_page():
    first, second = STORY.split(" so the master")
    assert read_pdf(pdf(typed(first), typed("so the master" + second)), "").markdown == STORY


def test_a_pdfs_text_stays_text():
    text = f"{STORY} Type <script>alert(1)</script> or <b>x</b> in the box."
    assert rendered(read_pdf(pdf(typed(text)), "").markdown).text_content().strip() == text


def test_lines_of_spaces_and_colour_codes_change_nothing():
    assert read_text("  \nHigh\n \t\n\x1b[32mat\x1b[0m\nnoon\n   ").markdown == "High\n\nat  \nnoon"


def test_plain_text_keeps_its_lines_and_its_columns():
    table = "Port      High\nDover     06:10\n\nRye       06:40\nDeal      06:25"
    assert (
        read_text(f"# 1 *tides*\n  - low\n\n\n{table}\n").markdown
        == f"\\# 1 \\*tides\\*  \n\\- low\n\n```\n{table}\n```"
    )


@given(
    st.lists(st.sampled_from([*"*_`~[]()<>!#-+=|&;:.$\\", " ", "   ", "\t", "\n", "\r\n", "a", "1.", "&amp;", "<b>"]))
)
def test_plain_text_renders_as_itself(pieces):
    text = "".join(pieces)
    markdown = read_text(text).markdown
    assert rendered(markdown).text_content().split() == text.split()
    assert {token.type.removesuffix("_open").removesuffix("_close") for token in GFM.parse(markdown)} <= {
        "paragraph",
        "inline",
        "fence",
    }
