import json

import lxml.html

from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets_tests.samples import CRAWL, page

HOSTILE = (
    "&lt;/pre&gt;&lt;script&gt;alert(1)&lt;/script&gt; &lt;img src=//evil.example/x&gt; <img src=//evil.example/y>"
)


def test_figures_and_a_report_in_which_page_text_stays_text(export, cli, source, out):
    write_crawl(
        source.root,
        CRAWL,
        [[page("a"), page('"><script>', HOSTILE), page("b", "")._replace(body=b"Same."), page("c", "")]],
    )
    export(extractor="raw,wet")
    found = json.loads(cli("compare", out, "--json", "--html", "report.html").out)
    raw = found["extractors"]["raw"]
    assert (raw["rows"], raw["skipped"], raw["cpu_seconds"] >= 0) == (3, {"empty": 1}, True)
    assert (found["overlap"]["wet"], found["identical"]["raw"]["wet"]) == ({"raw": 3, "wet": 4}, 1)
    report = lxml.html.parse("report.html")
    assert report.xpath("//script | //*[@src or @href]") == []
    assert "<script>alert(1)</script>" in report.getroot().text_content()
    assert "Mean document" in cli("compare", out).out


def test_a_folder_without_files_is_a_usage_error(cli, out):
    assert cli("compare", out).code == 2
