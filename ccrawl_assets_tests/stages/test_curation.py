import hashlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.steps.host_list import HostList
from ccrawl_assets.steps.signals import signals
from ccrawl_assets.steps.terms import declared_terms
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.samples import CRAWL, REPO, page, prose, rows_in
from ccrawl_assets_tests.stages.test_rows import GERMAN


@pytest.mark.parametrize(
    ("headers", "html", "expected"),
    [
        ({}, '<META NAME="Robots" CONTENT="NoIndex, noai">', ("noai,noindex", "")),
        ({}, '<meta name=robots content="index, max-image-preview:none, noimageai">', ("", "")),
        ({}, "<meta name=googlebot content=noindex><!-- <meta name=robots content=noai> --><p>noai", ("", "")),
        ({}, "<meta content=1 name=tdm-reservation>", ("tdm", "")),
        ({"tdm-reservation": "0", "x-robots-tag": "googlebot: nofollow, noindex"}, "", ("", "")),
        ({"tdm-reservation": "1", "x-robots-tag": "otherbot: noai\nCCBot: none"}, "", ("noindex,tdm", "")),
        (
            {},
            '<a rel="noopener license" href="//creativecommons.org/licenses/by-nc-sa/3.0/de/">',
            ("", "CC-BY-NC-SA-3.0"),
        ),
        ({}, '<meta name="DC.rights" content="CC BY 4.0">', ("", "CC-BY-4.0")),
        ({}, '<a href="https://creativecommons.org/licenses/by/2.0/">Photo</a>', ("", "")),
        ({"link": '<https://creativecommons.org/publicdomain/zero/1.0/>; rel="license"'}, "", ("", "CC0-1.0")),
    ],
)
def test_declared_terms(headers, html, expected):
    assert declared_terms(headers, Page(html, "").declared.named) == expected


def test_a_host_list_as_people_keep_one(tmp_path):
    lines = [
        "\ufeff# mine",
        "",
        "Ads.Example.  # why",
        "127.0.0.1 localhost",
        "0.0.0.0 a.example b.example",
        "https://c.example:8080/x?y",
        "*.d.example",
        "||e.example^",
        "Bücher.example",
    ]
    (tmp_path / "hosts").write_text("\r\n".join(lines), newline="")
    blocklist = HostList.read(tmp_path / "hosts")
    hosts = sorted(f"{name}.example" for name in ("ads", *"abcde", "xn--bcher-kva"))
    assert "".join(blocklist.blocks).split() == hosts
    assert blocklist.digest == hashlib.sha256("\n".join(hosts).encode()).hexdigest()[:16]  # as stored recipes have it
    urls = [
        "http://WWW.ads.example/",
        "http://bücher.example",
        "http://notads.example/",
        "http://x.example/ads.example",
    ]
    assert list(map(blocklist.covers, urls)) == [True, True, False, False]


def test_a_line_that_is_no_host_is_named(tmp_path):
    (tmp_path / "hosts").write_text("a.example\nhosts to block in de")
    with pytest.raises(UsageError, match="line 2"):
        HostList.read(tmp_path / "hosts")


def test_signals():
    markdown = (
        "A line.\n\nA line.\n\n[ab](https://a.example/x_(y)) $x^2$ 港の\n\n```\n| --- |\n$a$\n```\n\n| a |\n| --- |"
    )
    assert signals(markdown) == {
        "word_count": 9,
        "repeated_line_share": 0.25,
        "link_text_share": round(2 / 30, 4),
        "sentence_line_share": 0.5,
        "code_block_count": 1,
        "table_count": 1,
        "formula_count": 1,
    }


def test_filters_drop_nothing_unless_asked_and_count_what_they_drop(export, source, out, hub, tmp_path):
    kept = page("kept", f"<p>{prose(1)} Ask me@harbour.org</p>")
    pages = [
        kept,
        kept._replace(url="https://site.example/copy"),
        page("de", GERMAN),
        page("no", X_Robots_Tag="noai"),
        page("https://www.spam.example/"),
    ]
    write_crawl(source.root, CRAWL, [pages])
    (tmp_path / "hosts").write_text("spam.example")
    export()
    assert [row["opt_out"] for row in rows_in(out)] == ["", "", "", "noai", ""]
    switches = dict.fromkeys(("dedup_digest", "respect_opt_out", "mask_pii", "signals", "overwrite"), True)
    summary = export(lang="en", block_hosts="hosts", repo=REPO, **switches).summary
    assert summary.filtered == {"duplicate_digest": 1, "language": 1, "opt_out": 1, "blocked_host": 1}
    assert (summary.pages, summary.languages, summary.filtered_languages) == (5, {"eng": 1}, {"deu": 1})
    (row,) = hub.datasets[REPO].rows()
    assert row["markdown"].endswith("Ask email@example.com")
    assert row["word_count"] == 82
    assert rows_in(out / "skipped") == []
    for step in ("block list", "already seen", "`noai`", "Mask e-mail", "languages eng", "`word_count`", "`opt_out` 1"):
        assert step in hub.datasets[REPO].card


def test_adblock_filters_count_only_where_they_are_about_a_whole_host(export, tmp_path):
    partial = [
        "a.example##.banner",
        "a.example,b.example#@#.ad",
        "a.example#?#div:has(> a)",
        "||a.example/ads.js",
        "a.example/ads/",
        "@@||a.example^",
        "||a.example^$third-party,script",
        "||a.example^*/ads",
        "-banner-",
        "|https://a.example/x",
        "/ad[0-9]/",
    ]
    whole = ["[Adblock Plus 2.0]", "! Title", "||c.example^", "||d.example^$document,important", "e.example"]
    (tmp_path / "hosts").write_text("\n".join(whole + partial))
    assert "".join(HostList.read("hosts").blocks).split() == ["c.example", "d.example", "e.example"]
    assert f"left out {len(partial)} Adblock filters" in export(block_hosts="hosts").said


def test_a_list_without_hosts_gets_a_warning(export, tmp_path):
    (tmp_path / "hosts").write_text("# later\n\n")
    assert "names no host" in export(block_hosts="hosts").said


NAMES = st.lists(st.text("ab-1", min_size=1, max_size=2), max_size=2).map(
    lambda labels: ".".join(["x", *labels, "org"])
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(NAMES, st.sampled_from(["{}", "0.0.0.0 {}", "||{}^", "https://{}/", " {} # why"]))), NAMES)
def test_a_list_covers_exactly_its_hosts(tmp_path, monkeypatch, lines, asked):
    monkeypatch.setattr("ccrawl_assets.steps.host_list.HOSTS_PER_BLOCK", 2)
    (tmp_path / "hosts").write_text("\n".join(form.format(name) for name, form in lines))
    hosts = HostList.read("hosts")
    assert all(hosts.covers(f"http://www.{name}/") for name, _ in lines)
    assert hosts.covers(f"http://{asked}") == any(f".{asked}".endswith(f".{name}") for name, _ in lines)


@pytest.mark.parametrize("extractor", ["raw", "own:Linked"])
def test_the_share_of_link_text_is_measured_without_link_targets_too(export, own, tmp_path, extractor):
    for links in (True, False):
        export(extractor=extractor, signals=True, links=links, out=str(links))
    with_links, without = ([row["link_text_share"] for row in rows_in(tmp_path / name)] for name in ("True", "False"))
    assert with_links == without
    assert min(without) > 0


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        (" ||a.example/ads.js\nb.example", "b"),
        ("a.example/ads.js$script\nb.example", "b"),
        ("[Adblock Plus 2.0]\nhttps://a.example/ads.js\n||b.example^", "b"),
        ('||a.example^\n.b.example\n"c.example"\n0.0.0.0 d.example#note', "abcd"),
        ("::  a.example # ad\n0.0.0.0  b.example\n.c.example \n::1 localhost.localdomain\n# d.example", "abc"),
    ],
)
def test_untidy_and_mixed_lists(tmp_path, text, hosts):
    (tmp_path / "hosts").write_text(text)
    assert "".join(HostList.read("hosts").blocks).split() == [f"{name}.example" for name in hosts]
