"""Pages past each limit, and the costliest shapes below them, through a worker under its memory cap."""

import argparse
import gzip
from pathlib import Path

import psutil

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.export.convert import one_by_one, pool_for
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.rows import Job
from ccrawl_assets.options import Options
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.warc.capture import Capture

PAGE_BYTES = 5 << 20  # where Common Crawl cuts
SHAPES = {
    "paragraphs": ("", "<p>a"),
    "links": ("", "<a href=b>a</a> "),
    "emphasis": ("<p>", "<b>a</b><i>*</i>"),
    "list": ("<ol>", "<li>a"),
    "one row": ("<table><tr><th>a<th>b<tr>", "<td>a"),
    "spans": ("<table><tr><th>a<th>b", "<tr><td rowspan=999 colspan=999>a"),
    "small tables": ("", "<table><tr><th>a<th>b<tr><td>c<td>d</table>"),
    "misplaced text": ("<table>", "a<tr><b>"),
    "misnested": ("", "<b><p>a</b>"),
    "unclosed fonts": ("", "<div><font class=c{}>a</div>"),
    "stray end tags": ("<div><span>" * 120, "</p></i></h1>a"),
    "options": ("<select>", "<option selected>a"),
    "attributes": ("<p", " class=a b{}=c"),
    "code": ("<pre>", "<span class=line>`</span>\n"),
    "listings": ("<div>", "<pre>a</pre><button>Copy</button>"),
    "formulas": ("", "<math><mi>a</mi></math>"),
    "open formulas": ("", "\\( $$ \\["),
    "hidden": ("", "<p hidden id=a>a<noscript><img></noscript>"),
    "comments": ("<script>", "<!-- <script>"),
    "scripts": ("", "<script><!--</script>"),
    "bodies": ("", "words <body class=x>"),
    "option groups": ("", "<optgroup>a"),
    "addresses": ("", "a.b-c@d.1.2.3."),
    "nesting past the limit": ("", "<div>"),
}


def captures() -> dict[str, Capture]:
    pages = {
        name: start + "".join(unit.format(number) for number in range(PAGE_BYTES // len(unit)))
        for name, (start, unit) in SHAPES.items()
    }
    bomb = Capture("", gzip.compress(b" " * (1 << 30), 1), {"content-encoding": "gzip"})
    return {name: Capture("https://a.example/", page[:PAGE_BYTES].encode()) for name, page in pages.items()} | {
        "1 GiB of gzip": bomb
    }


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--extractor", default="sift")
plan = Plan(Options.of(extractor=parser.parse_args().extractor, mask_pii=True, signals=True, workers=1), EXPORT)
for name, capture in captures().items():
    with pool_for(plan.chain, plan.options, Monitor()) as pool:
        [(result, seconds, _)] = one_by_one(pool, [Job(capture, *plan.extractors)])
        status = [Path(f"/proc/{worker.pid}/status").read_text() for worker in psutil.Process().children()]
    peak = int(status[0].partition("VmHWM:")[2].split()[0]) >> 10 if status else "?"
    print(f"{name}: {getattr(result, 'reason', 'row')} in {seconds:.1f} s, {peak} MiB", flush=True)
