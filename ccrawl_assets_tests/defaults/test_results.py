import gzip
import json
import re
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from ccrawl_assets import read
from ccrawl_assets.demo.crawl import DemoPage, archive, write_crawl
from ccrawl_assets_tests.defaults.conftest import SET, kept_in, names
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.samples import CRAWL, REPO, SHARED, by_record, needs_shared, page, record, response, rows_in
from ccrawl_assets_tests.stages.test_rows import GERMAN
from training.pages import read_pages

QUESTIONS = [text(f"question {n}", 12) for n in range(20)]
STAGE = """import helper
class Mark:
    name, version = "mark", "1"
    def apply(self, documents):
        for document in documents:
            document.markdown += helper.MARK
"""
WAITING = """import time
class Wait:
    name, version = "wait", "1"
    def apply(self, documents):
        time.sleep(600 * any({} in document.url for document in documents))
"""

pytestmark = pytest.mark.slow


def table(separator, above="", first=""):
    lines = (
        separator.join([str(n), first * (n == 2) + question, "A", text(n, 9)]) for n, question in enumerate(QUESTIONS)
    )
    return above + separator.join(["id", "question", "answer", "why"]) + "\n" + "\n".join(lines)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", table(",", "sep=,\n")),
        ("a.csv", table(";", "Harbour exam, second edition\n\nSpring\n")),
        ("a.tsv", table("\t", first='"')),
        ("a.csv", table(",", first='"').replace(f"{QUESTIONS[15]},", f'{QUESTIONS[15]}",')),
        ("licensed_nurse_exam.jsonl", "\n".join(json.dumps({"q": question}) for question in QUESTIONS)),
        ("readme_questions.txt", "\n".join(QUESTIONS)),
        ("LICENSE_exam.txt", "\n".join(QUESTIONS)),
        ("a.tsv", "".join(f"{n}\t" + q.replace(" ", "\\n", 5) + "\n" for n, q in enumerate(QUESTIONS))),
        ("a.csv", "".join(f'{n}, "{q.replace(" ", ", ")}"\n' for n, q in enumerate(QUESTIONS))),
    ],
    ids=["sep", "title", "open quote", "quote closed later", "licensed", "readme", "LICENSE", "escapes", "spaces"],
)
def test_every_question_of_an_evaluation_file_counts(refine, out, name, content):
    write(Path("in/a.parquet"), [row("clean"), *(row(n, f"{text(f'p{n}')} {q}") for n, q in enumerate(QUESTIONS))])
    Path("sets").mkdir()
    Path("sets", name).write_text(content)
    Path("sets/LICENSE.txt").write_text(text("clean"))
    refine("in", "--decontaminate", "sets")
    assert names(kept_in(out)) == ["clean"]


def test_an_evaluation_file_that_cannot_be_read_is_refused(refine, months):
    Path("sets").mkdir()
    Path("sets/a.txt").write_text(QUESTIONS[0])
    Path("sets/b.xlsx").write_bytes(b"PK")
    assert "cannot read" in refine("jan", "--decontaminate", "sets", code=2).err


@pytest.mark.parametrize("edited", ["marks.py", "helper.py"])
def test_an_edited_stage_runs_again_and_the_card_lists_each_source(refine, command, months, hub, out, edited):
    Path("marks.py").write_text(STAGE)
    Path("helper.py").write_text("MARK = ' Old.'")
    flags = ["--stage", "marks:Mark", "--repo"]
    refine("jan", *flags, SET)
    command("--shards", 0, "--out", "md", *flags, REPO)
    Path(edited).write_text(Path(edited).read_text().replace("helper.MARK", "' Newer.'").replace("Old", "Newer"))
    refine("jan", *flags, SET)
    assert {found["markdown"][-7:] for found in hub.datasets[SET].rows()} == {" Newer."}
    assert "other code of mark@1" in command("--out", "md", *flags, REPO).err
    assert sorted(re.findall(r"`\w{12}` \((\d) of the shards\)", hub.datasets[REPO].card)) == ["1", "2"]


def test_a_stage_that_waits_costs_its_page_and_names_it(refine, command, months, out):
    Path("waits.py").write_text(WAITING.format("'-1'"))
    flags = ["--stage", "waits:Wait", "--stage-timeout", 0.5]
    assert "no answer for https://site.example/jan-1 " in refine("jan", *flags).err
    assert [(found["step"], found["reason"]) for found in rows_in(out / "removed")] == [("wait", "timeout")]
    assert "no answer for https://site.example/0-1 " in command("--shards", 0, "--out", "md", *flags).err
    assert len(rows_in(Path("md"))) == 3


def test_a_stage_that_waits_on_every_page_stops_the_run(command):
    Path("waits.py").write_text(WAITING.format("''"))
    finished = command("--stage", "waits:Wait", "--stage-timeout", 0.2, "--parallel", 1)
    assert (finished.code, "none for the pages before it" in finished.err) == (1, True)


@pytest.mark.parametrize("flags", [["--repo", REPO], []], ids=["repo", "out"])
def test_a_renamed_archive_has_its_rows_once_and_may_grow(cli, history, hub, out, flags):
    def export():
        arguments = ["--archives", "warcs", "--name", "own", "--out", out, "--min-free-gb", 0, "--workers", 1]
        finished = cli("markdown", "export", *arguments, *flags)
        assert finished.code == 0
        return finished.counts, names(hub.datasets[REPO].rows() if flags else rows_in(out))

    Path("warcs/2026").mkdir(parents=True)
    Path("warcs/a.warc.gz").write_bytes(archive([page(1)]))
    export()
    moved = Path("warcs/a.warc.gz").rename("warcs/2026/b.warc.gz")
    assert export() == (f"0 {'committed' if flags else 'written'}, 1 skipped, 0 failed of 1", ["1"])
    moved.rename("warcs/c.warc.gz").write_bytes(archive([page(1), page(2)]))
    Path("warcs/d.warc.gz").write_bytes(archive([page(3)]))
    assert export()[1] == export()[1] == ["1", "2", "3"]
    Path("warcs/d.warc.gz").rename("warcs/rotated.warc.gz")
    Path("warcs/d.warc.gz").write_bytes(archive([page(4)]))
    refused = cli("markdown", "export", "--archives", "warcs", "--name", "own", "--out", out, *flags)
    assert refused.code == 2 and "rotated.warc.gz holds what was exported as d.warc.gz" in refused.err


def crawl_of(pages):
    samples = [DemoPage(found.address, found.body, (("Content-Type", found.content_type),)) for found in pages]
    write_crawl(Path("real"), CRAWL, [samples[0::2], samples[1::2]], kinds=["warc"])
    return ["markdown", "export", "--source", "real", "--shards", "all", "--min-free-gb", 0]


@needs_shared
def test_refine_and_the_export_leave_out_links_and_images_alike(cli, refine, out):
    export, flags = crawl_of(read_pages(SHARED.glob("pages/*"))), ["--links=false", "--images=false"]
    cli(*export, "--out", "whole")
    cli(*export, "--out", "plain", *flags)
    refine("whole", *flags, "--quality=false", "--dedup", "none", "--workers", 2)
    refined, exported = ({r["url"]: r["markdown"] for r in rows} for rows in (kept_in(out), rows_in(Path("plain"))))
    assert len(exported) > 2000 and refined == exported


@needs_shared
def test_an_unselected_crawl_is_published_by_default(cli, refine, hub):
    assert cli(*crawl_of(read_pages([SHARED / "unselected/crawl"])), "--out", "md", "--repo", REPO).code == 0
    summary = json.loads(refine(f"hf://datasets/{REPO}", "--repo", SET, "--json").out)
    assert summary["rows"] == len(hub.datasets[REPO].rows()) > summary["kept"] == len(hub.datasets[SET].rows()) > 20
    assert not hub.datasets[SET].private and "license_name: common-crawl" in hub.datasets[SET].card


@pytest.mark.parametrize("by", ["export", "refine"])
def test_lists_of_links_are_known_after_their_targets_are_gone(command, refine, source, out, by):
    items = "".join(f"<li><a href='/{n}'>{text(n, 12)}</a>" for n in range(20))
    teasers = "".join(f"<h2><a href='/{n}'>{text(n, 6)}</a></h2><p>{text(-n, 24)}" for n in range(1, 9))
    write_crawl(source.root, CRAWL, [[page("list", items), page("teasers", teasers), page("prose", text(1))]])
    command("--out", "md", f"--links={by != 'export'}")
    if by == "refine":
        refine("md", "--out", "plain", "--links=false", "--quality=false")
    refine("md" if by == "export" else "plain")
    assert [found["reason"] for found in rows_in(out / "removed")] == ["max_junk_score"] * 2
    Path("rules.toml").write_text("max_junk_score = false\nmax_link_share = 0.55\nmax_teaser_share = 0.82")
    refine("md" if by == "export" else "plain", "--quality-rules", "rules.toml")
    assert [found["reason"] for found in rows_in(out / "removed")] == ["max_link_share", "max_teaser_share"]


def test_a_least_confidence_counts_without_a_language(command, refine, source, out):
    write_crawl(source.root, CRAWL, [[page("sure", GERMAN), page("short", "Hello")]])
    command("--out", "all")
    command("--out", "sure", "--min-lang-confidence", 0.8)
    refine("all", "--min-lang-confidence", 0.8, "--quality=false")
    assert names(rows_in(Path("sure"))) == names(kept_in(out)) == ["sure"]


def test_duplicates_are_judged_by_the_published_text_and_name_a_kept_row(refine, out):
    twins = [row(n, f"{text(1)} Ask {n}@corp.org ![{n}](a.png)") for n in ("ann", "bob")]
    pictures = [row(f"picture-{n}", "![A quay](a.png)") for n in range(2)]
    again = [row("again", crawl_date=f"2026-0{n}-01", crawl_id=f"CC-MAIN-2026-0{n}") for n in (1, 2)]
    write(Path("in/a.parquet"), twins + pictures + again)
    refine("in", "--mask-pii", "--images=false", "--quality=false", "--dedup", "exact")
    kept = {(found["doc_id"], found["url"], found["crawl_id"]) for found in kept_in(out)}
    named = [(*found.values(),)[-4:-1] for found in rows_in(out / "removed") if found["step"] == "dedup"]
    assert len(kept) == len(named) == 2 and {*named} == kept
    write(Path("more/a.parquet"), [row("copy", text("again"))])
    refine(out, "more", "--out", "second", "--quality=false")
    assert sorted(found["cluster_size"] for found in kept_in(Path("second"))) == [2, 3]


def test_a_page_that_several_extractors_have_read_is_kept_once(command, refine, source, out):
    write_crawl(source.root, CRAWL, [[page(1, f"<nav>{text(2)}</nav><article>{text(1)}</article>")]])
    command("--out", "md", "--extractor", "sift,raw,wet")
    refine("md", "--quality=false")
    assert [found["extractor"][:5] for found in kept_in(out)] == ["sift@"]


def test_records_that_are_no_pages_are_counted_and_unlabelled_html_is_converted(cli, history, out):
    html = page(1).body
    untyped = record("response", b"HTTP/1.1 200 OK\r\n\r\n\xef\xbb\xbf<!-- a --> " + html, url="https://a.example/none")
    pages = [
        untyped,
        response(gzip.compress(html), "Content-Encoding: gzip\r\n", content_type="application/octet-stream"),
        response(html, status="203 Non-Authoritative Information"),
    ]
    others = [
        *[response(b"%PDF-1.4", content_type="application/pdf")] * 50,
        response(b"\x00\x01", content_type="application/octet-stream"),
        response(html, status="404 Not Found", content_type="Text/HTML; charset=utf-8"),
        response(html, content_type="<b>odd</b>/x"),
        record("revisit", b""),
    ]
    Path("a.warc.gz").write_bytes(by_record(record("warcinfo", b""), *others, *pages))
    said = cli("markdown", "convert", "a.warc.gz", "--out", out).err
    footer = json.loads(pq.read_metadata(next(out.glob("*.parquet"))).metadata[b"ccrawl_assets"])
    assert "3 rows from 3 pages and 54 other records" in said and "application/pdf 200: 50" in said
    rare = ["application/octet-stream 200", "text/html 404", "unknown 200", "revisit"]
    assert footer["not_pages"] == {"application/pdf 200": 50} | dict.fromkeys(rare, 1)
    assert len(list(read("a.warc.gz"))) == 3


def learned_prices(cli, examples, pages):
    Path("schema.json").write_text('{"properties": {"price": {"type": "number"}}}')
    lines = ({"page": name} | ({"values": {"price": examples[name]}} if name in examples else {}) for name in pages)
    Path("examples.jsonl").write_text("\n".join(map(json.dumps, lines)))
    cli("fields", "learn", "--schema", "schema.json", "--examples", "examples.jsonl", "--out", "scraper.json")
    return [
        json.loads(line)["values"]["price"] for line in cli("fields", "apply", "scraper.json", *pages).out.splitlines()
    ]


def products(price, n):
    things = [{"@type": "Product", "name": name, "offers": {"price": p}} for name, p in (("A", price), ("B", n + 90))]
    return f'<script type="application/ld+json">{json.dumps(things)}</script>'


@pytest.mark.parametrize("shown", [products, lambda price, n: f"<p>Price: {price} | Shipping: ${n + 3}.99</p>"])
def test_a_neighbours_number_is_not_taken_for_a_missing_one(cli, shown):
    prices = ["11.50", "12.75", "13.25", "Free", ""]
    for n, price in enumerate(prices):
        Path(f"{n}.html").write_text(f"<h1>Lamp {n}</h1>{shown(price, n)}")
    pages = [f"{n}.html" for n in range(len(prices))]
    assert learned_prices(cli, dict(zip(pages[:3], prices, strict=False)), pages) == [11.5, 12.75, 13.25, None, None]


@pytest.mark.parametrize("how", ["sys.path.insert(0, 'lib'); import tag", "tag = importlib.import_module('lib.tag')"])
def test_a_helper_counts_as_source_however_it_is_imported(refine, months, out, how):
    Path("lib").mkdir()
    stage = "class Tag:\n name, version = 'tag', '1'\n def apply(self, ds):\n  for d in ds: d.markdown += tag.TAG\n"
    Path("tagging.py").write_text(f"import importlib, sys\n{how}\n{stage}")
    for tag in (" one", " another"):
        Path("lib/tag.py").write_text(f"TAG = {tag!r}")
        refine("jan", "--stage", "tagging:Tag")
        assert all(kept["markdown"].endswith(tag) for kept in kept_in(out))


@pytest.mark.parametrize("wrapping", ["<div><span class=price>{}</span></div>", "<span class=price>{}</span>"])
def test_a_place_without_a_number_gives_null_and_not_the_next_match(cli, wrapping):
    prices = ["$11.50", "$12.75", "$13.25", "Sold out", "", "$16.00"]
    for n, price in enumerate(prices):
        boxes = "".join(map(wrapping.format, [price, f"${n + 90}.99"]))
        Path(f"{n}.html").write_text(f"<h1>Lamp {n}</h1><main>{boxes}</main>")
    pages = [f"{n}.html" for n in range(len(prices))]
    assert learned_prices(cli, dict(zip(pages[:3], prices, strict=False)), pages) == [
        11.5,
        12.75,
        13.25,
        None,
        None,
        16,
    ]


@needs_shared
def test_a_free_game_gets_no_other_products_price_from_a_new_scraper_or_an_old_one(cli):
    examples, free = {"3052": "59,99€", "3054": "59,99€", "3076": "39,99€"}, ["3043", "3071", "3072", "3078"]
    for name in (*examples, *free):
        Path(name).write_bytes(gzip.decompress((SHARED / f"pages/wcxb/html/{name}.html.gz").read_bytes()))
    assert not any(learned_prices(cli, examples, [*examples, *free])[3:])
    scraper = json.loads(Path("scraper.json").read_text())
    scraper["locators"]["price"]["selectors"] = [{"xpath": "//div[contains(@class, 'game_purchase_price')]"}]
    Path("scraper.json").write_text(json.dumps(scraper))
    assert cli("fields", "apply", "scraper.json", *free).out.count('"price": null') == 4
