import subprocess
import sys
import typing

import pytest

import ccrawl_assets
from ccrawl_assets import Document, extract, read, to_markdown
from ccrawl_assets.demo.crawl import archive, demo_pages
from ccrawl_assets_tests import own
from ccrawl_assets_tests.samples import page, rows_in


def test_extract_gives_a_document_with_its_columns():
    document = extract(page(1).body, url="https://a.example/x")
    assert isinstance(document, Document)
    assert (document.url, document.markdown) == ("https://a.example/x", to_markdown(page(1).body))
    assert [document.columns[name] for name in ("title", "host", "language")] == ["Note 1", "a.example", "eng"]
    assert extract("<script>1</script>") is None


def test_text_is_not_decoded_again():
    assert extract("<meta charset=koi8-r><p>Café", extractor="raw").markdown == "Café"


def test_plug_ins_are_given_as_objects_classes_or_names():
    for extractor in (own.shout, own.Shout, "ccrawl_assets_tests.own:Shout"):
        document = extract("<p>Ahoy", extractor=extractor, stages=[own.Score])
        assert (document.markdown, document.columns["extractor"], document.columns["score"]) == ("AHOY", "shout@1", 1)
    assert extract("<p>Ahoy", "https://a.example/0-1", "raw", stages=[own.Score()]) is None
    assert to_markdown("<p>Ahoy", extractor=own.Shout) == "AHOY"


def test_extract_raises_what_a_stage_raises():
    with pytest.raises(ZeroDivisionError):
        extract("<title>1 / 0</title>Text", extractor="raw", stages=[own.Careless])


@pytest.mark.parametrize("extractor", ["wet", "nope", object()])
def test_an_extractor_that_cannot_work_is_a_value_error(extractor):
    with pytest.raises(ValueError, match="xtractor"):
        extract("<p>x", extractor=extractor)


@pytest.mark.parametrize("kind", ["warc", "wet"])
def test_read_gives_the_rows_that_convert_writes(cli, history, tmp_path, out, kind):
    (tmp_path / "pages.gz").write_bytes(archive([*demo_pages(), page("blank")._replace(body=b" ")], kind))
    cli("markdown", "convert", "pages.gz", "--out", out)
    skipped = []
    documents = list(read("pages.gz", on_skip=lambda *skip: skipped.append(skip)))
    assert [document.columns | {"markdown": document.markdown} for document in documents] == rows_in(out)
    assert (len(documents), skipped) == (8, [("https://site.example/blank", "empty")])


def test_read_raises_for_a_missing_or_cut_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        read("absent.warc.gz")
    (tmp_path / "cut.warc.gz").write_bytes(archive(demo_pages())[:-30])
    with pytest.raises(ValueError, match="cut short"):
        list(read(tmp_path / "cut.warc.gz"))


def test_the_api_leaves_dagster_alone_and_survives_importing_the_rest(tmp_path):
    (tmp_path / "a.warc.gz").write_bytes(archive([page(1)]))
    script = (
        "import sys, ccrawl_assets as c; import ccrawl_assets.extractors.raw, ccrawl_assets.export.flow;"
        "print(len(list(c.read('a.warc.gz'))), c.extract('<p>x', extractor='raw').markdown, 'dagster' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 x False\n"


def test_the_public_names_exist_and_are_typed():
    assert all(hasattr(ccrawl_assets, name) for name in ccrawl_assets.__all__)
    assert typing.get_type_hints(extract)["return"] == Document | None


def test_read_logs_what_a_stage_raises(tmp_path, caplog):
    (tmp_path / "a.warc.gz").write_bytes(archive([page("1 / 0"), page("2 / 0"), page("pass")]))
    assert len(list(read("a.warc.gz", stages=own.Careless))) == 1
    assert caplog.text.count("ZeroDivisionError: division by zero (own.py, line") == 1
