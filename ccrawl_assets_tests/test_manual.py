"""The manual's commands run, its example is real output, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ccrawl_assets import to_markdown
from ccrawl_assets.demo.crawl import demo_pages, shard_path
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.refine.test_transformers import saved
from ccrawl_assets_tests.samples import CRAWL, hold_rehearsal_models, rows_in, write_rehearsal_crawl
from ccrawl_assets_tests.servers.s3 import needs_rclone

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page, language):
    return [code for _, code in re.findall(rf"^(`{{3,}}){language}\n(.*?)^\1$", (ROOT / page).read_text(), re.S | re.M)]


@pytest.fixture
def follow(history, source, hub, tmp_path):
    """Runs a page's `sh` blocks in one shell. `console` blocks need the network, and `bash` ones an extra."""
    write_rehearsal_crawl(source.root)
    hold_rehearsal_models(hub, tmp_path)
    variables = {"SOURCE": source.url, "ORG": "harbour", "BUCKET": "s3://team"}
    variables["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    # `datasets` also asks a second host, and no variable turns that off. The stand-in takes the request as its proxy.
    variables |= {"http_proxy": hub.url, "no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}

    def run(page, language="sh"):
        script = "".join(blocks(page, language))
        ended = subprocess.run(["bash", "-euc", script], env=os.environ | variables, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    return run


@needs_rclone
@pytest.mark.slow
def test_the_tutorial_ends_in_the_best_tenth_on_a_bucket_and_on_the_hub(follow, bucket, hub):
    printed, published = follow("docs/tutorial.md"), hub.datasets["harbour/best"]
    assert "1 written, 0 skipped, 0 failed of 1" in printed and "10 written" in printed
    trained, held_out = (rows_in(bucket / "best", f"{split}/eng/*.parquet") for split in ("data", "validation"))
    assert len(trained) + len(held_out) == 22 and f"| {len(held_out)} of them held out for validation" in printed
    assert held_out and published.private and (bucket / "best/report.html").is_file()
    assert printed.endswith(f"{len(trained)} {len(held_out)}\n")


@pytest.mark.slow
def test_each_section_of_the_cookbook_makes_its_dataset(follow, source, hub):
    write(Path("examples/a.parquet"), [{"text": text(number)} for number in range(30)])
    shutil.copytree((source.root / shard_path(CRAWL, 0)).parent, "warcs")
    follow("docs/cookbook.md")

    def kept(folder):
        return {row["url"].rpartition("/")[2] for row in rows_in(Path(folder), "data/*/*.parquet")}

    assert kept("vietnamese") == {"cho-ca"}
    assert Path("asturian/report.html").exists() and kept("alike")
    assert kept("sets/july") and not kept("sets/july") & kept("sets/june")
    assert "against" in {found["reason"] for found in rows_in(Path("sets/july/removed"))}
    assert kept("technical") == {"logger", "tides"}
    assert list(Path("site/data").rglob("*.jsonl.zst"))
    assert "lantern" in kept("intranet") & kept("fineweb-like") and kept("intranet") - kept("fineweb-like")


@pytest.mark.transformers
def test_the_cookbooks_recipe_for_transformers_runs(follow, hub):
    model, _ = saved(Path("edu"), num_labels=1)
    model.classifier.bias.data += 50
    model.save_pretrained("edu")
    hub.holds("HuggingFaceFW/fineweb-edu-classifier", {path.name: path.read_bytes() for path in Path("edu").iterdir()})
    write(Path("pages/a.parquet"), [row("a")])
    follow("docs/cookbook.md", "bash")
    assert [found["edu"] > 2.5 for found in rows_in(Path("edu-like/data/eng"))] == [True]


def test_the_readme_shows_a_bundled_page_and_its_real_markdown():
    (before,), (after,) = blocks("README.md", "html"), blocks("README.md", "markdown")
    (page,) = (page for page in demo_pages() if page.url.endswith("logger"))
    for excerpt, whole in ((before, page.body.decode()), (after, to_markdown(page.body, page.url))):
        assert re.search(".*".join(map(re.escape, re.split(r"\s*…\s*", excerpt.strip()))), whole, re.S)


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = [
        (page.name, path, anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
        if not (target := page.parent / (path or page.name)).exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []
