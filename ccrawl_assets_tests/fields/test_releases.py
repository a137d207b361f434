import io
import json
import shutil
import subprocess
import tarfile

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrawl_assets.demo.crawl import archive
from ccrawl_assets.fields.runtime import parse_html
from ccrawl_assets.fields.rwde import archives
from ccrawl_assets.fields.rwde.truth import Truth, TruthRow, read_truth, write_truth
from ccrawl_assets.fields.views import Views
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.fields.shop import SCHEMA, article, product
from ccrawl_assets_tests.samples import SHARED, needs_shared

SITES = ("shop.example", "other.example")


@pytest.fixture
def warcs(tmp_path):
    for half in (0, 1):
        pages = [
            page for site in SITES for n in range(half, 8, 2) for page in (product(n, site)[0], article(n + 1, site))
        ]
        (tmp_path / f"{half}.warc.gz").write_bytes(archive(pages))
    return "0.warc.gz", "1.warc.gz"


@pytest.fixture
def release(cli, warcs, tmp_path):
    examples = [{"page": product(n, site)[0].url, "values": product(n)[1]} for site in SITES for n in range(3)]
    (tmp_path / "queries.jsonl").write_text(json.dumps({"query": "The lamp", "schema": SCHEMA, "examples": examples}))
    assert cli("fields", "build", *warcs, "--queries", "queries.jsonl", "--out", "release").code == 0
    return tmp_path / "release"


def test_groups_span_archives_and_keep_sites_and_templates_apart(cli, warcs):
    lines = list(map(json.loads, cli("fields", "group", *warcs).out.splitlines()))
    assert (
        len({(line["site"], line["group"]) for line in lines})
        == len({(line["site"], line["group"], "/p/" in line["url"]) for line in lines})
        == 4
    )


def test_a_built_release_verifies_and_its_locators_reproduce_its_truth(cli, release):
    subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=release, check=True)
    verified = cli("fields", "verify", release, "--locators").out
    assert verified.splitlines()[3].split() == ["Total", "2", "2", "2", "16", "16", "16", "1"]
    assert "reproduce 96 of 96" in verified
    assert json.loads(cli("fields", "evaluate", release, "--json").out)["f1"] > 0.9
    with archives.unpacked(release) as root:
        (group,) = root.glob("RFT/*/*")
        items = json.loads((group / "extracted_html/q01_gt/0000.json").read_text())
        simplified = {
            int(e.get("_item_id")): e.text_content()
            for e in lxml.html.parse(group / "simplified_html/0000_simplified.html").xpath("//*[@_item_id]")
        }
        assert [simplified[number] for number in items["answer_item_ids"]["material"]] == [product(0)[1]["material"]]
        assert "Material" in [simplified[number] for number in items["support_item_ids"]]
        assert "By post" not in (group / "extracted_html/q01/0000_extracted.html").read_text()


@pytest.mark.parametrize(
    ("pattern", "old", "new", "message"),
    [
        (
            "SFT/*/*/query.jsonl",
            '"direct"',
            '"zip"',
            "query.jsonl, line 1, field 'name': the combine rule 'zip' is unknown",
        ),
        ("SFT/*/*/query.jsonl", '"q01"', '"../q"', "cannot be the name of a file"),
        ("groundtruth/SFT/*/*/*/name.txt", '" 1 ', '" 2 ', "name.txt, line 3: the count is 2"),
        ("SFT/*/*/*/q01/scraper.jsonl", '"uid"', '"id"', "scraper.jsonl, line 1: expected exactly"),
        ("RFT/*/*/*/q01/0000_ids.json", "{", "{,", "0000_ids.json, line 1: invalid JSON"),
    ],
)
def test_errors_name_file_and_line(cli, release, tmp_path, pattern, old, new, message):
    with archives.unpacked(release) as root:
        (path,) = shutil.copytree(root, tmp_path / "open").glob(pattern)
    path.write_text(path.read_text().replace(old, new, 1))
    finished = cli("fields", "verify", "open")
    assert finished.code == 1
    assert message in finished.err


def test_a_changed_archive_fails_its_sum(cli, release):
    (release / "RFT.tar.gz").write_bytes(b"other")
    assert "line 2: RFT.tar.gz does not match" in cli("fields", "verify", release).err


@pytest.mark.parametrize(
    ("name", "kind", "size"),
    [("SFT/../../x", tarfile.REGTYPE, 0), ("SFT/link", tarfile.SYMTYPE, 0), ("SFT/big", tarfile.REGTYPE, 2000)],
)
def test_unpacking_stays_inside_its_folder_and_its_limit(tmp_path, monkeypatch, name, kind, size):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    member = tarfile.TarInfo(name)
    member.type, member.size, member.linkname = kind, size, "elsewhere"
    with tarfile.open(tmp_path / "SFT.tar.gz", "w:gz") as tar:
        tar.addfile(member, io.BytesIO(bytes(size)))
    with pytest.raises(UsageError, match=r"no plain file|limit"), archives.unpacked(tmp_path):
        pass


@pytest.mark.parametrize(
    "text",
    [
        'SFT a g q f\n2 2 2\n0000 "u" 0 \n\n0001 "u" 2 x y\tz\n',
        "\ufeffauto\ta\tf\r\n9\t9\t9\t9\r\n0000\t0\t<NULL>\r\n0001\t2\tx y\tz\r\n",
    ],
)
def test_truth_in_both_formats(tmp_path, text):
    (tmp_path / "f.txt").write_text(text, newline="")
    assert [row.values for row in read_truth(tmp_path / "f.txt").rows.values()] == [[], ["x y", "z"]]


@given(
    values=st.lists(
        st.text(st.characters(codec="utf-8"), min_size=1).map(lambda text: " ".join(text.split())).filter(bool)
    )
)
def test_truth_reads_back(tmp_path_factory, values):
    path, truth = (
        tmp_path_factory.getbasetemp() / "truth.txt",
        Truth(["SFT", "a", "g", "q", "f"], {"0000": TruthRow("u", values)}),
    )
    write_truth(path, truth)
    assert read_truth(path) == truth


def test_simplified_and_mapped_views_share_their_ids():
    views = Views(parse_html(f"<div>a <b>b</b><p>{'c' * 600}</p>&lt;d<script>x</script><style>y</style></div>"))
    simplified, mapped = (
        [(e.get("_item_id"), e.text_content()) for e in parse(view).xpath("//*[@_item_id]")]
        for view in (views.simplified(), views.mapped())
        for parse in [lxml.html.fromstring]
    )
    assert simplified == [("1", "a b"), ("2", "c" * 500), ("3", "<d")]
    assert [(number, text[:2]) for number, text in mapped] == [(number, text[:2]) for number, text in simplified]


@needs_shared
def test_public_files(cli):
    assert cli("fields", "verify", SHARED / "fields/swde-release").out.splitlines()[1].split()[:5] == [
        "SFT",
        "12",
        "12",
        "12",
        "160",
    ]
    assert read_truth(SHARED / "fields/swde-format/book-amazon-author.txt").rows["0000"].values == ["Stieg Larsson"]
