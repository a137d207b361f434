import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrawl_assets import extract
from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets.extractors.metadata.days import day_in
from ccrawl_assets.text.masking import EMAIL_MASK
from ccrawl_assets_tests.samples import CRAWL, SHARED, needs_shared, page, prose, rows_in

COLUMNS = ("headline", "published", "author", "canonical_url", "description")


def columns(head="", byline="", after="", extractor="sift", long=False):
    text = "".join(f"<p>{prose(seed)}</p>" for seed in range(1, 30 if long else 3))
    body = f"<body><article><h1>Tides at noon</h1>{byline}{text}</article>{after}"
    html = f"<html><title>Tides at noon | Harbour</title>{head}{body}"
    return extract(html, "https://harbour.example/a/b", extractor).columns


def linked(thing):
    return f"<script type=application/ld+json>{json.dumps(thing)}</script>"


@pytest.mark.parametrize("extractor", ["sift", "raw", "h2m", "readability"])
def test_every_extractor_gives_the_declared_values(extractor):
    graph = [
        {"@type": "WebSite", "datePublished": "2001-01-01", "author": "Harbour"},
        {"@type": ["NewsArticle"], "datePublished": "2024-03-05T23:00:00Z", "author": [{"@id": "#a"}, "Deck Crew"]},
        {"@type": "Person", "@id": "#a", "name": "Port Office"},
    ]
    head = linked({"@graph": graph}) + "<link rel=canonical href=../c><meta name=description content=' High\n water '>"
    found = columns(head, extractor=extractor)
    expected = ["Tides at noon", "2024-03-05", "Port Office, Deck Crew", "https://harbour.example/c", "High water"]
    assert [found[name] for name in COLUMNS] == expected


@pytest.mark.parametrize(
    ("byline", "published", "author"),
    [
        ("<p>By Port Office on March 5, 2024</p>", "2024-03-05", "Port Office"),
        (
            "<div><a class=author href=/x>Port Office</a> <time datetime=2024-03-05>today</time>",
            "2024-03-05",
            "Port Office",
        ),
        ("<div class=byline><b>Port Office</b> <b>Deck Crew</b></div>", None, "Port Office, Deck Crew"),
        ("<p>Updated 9 May 2025, published 5. März 2024</p>", "2024-03-05", None),
        ("<p>2024年3月5日 作者：港务局</p>", "2024-03-05", "港务局"),
        ("<p>Last updated: <time datetime=2025-05-09>9 May 2025</time></p>", None, None),
        ("<p>By the way, it rained.</p><p>3/4/2024</p>", None, None),
    ],
)
def test_a_byline_is_read_and_nothing_is_guessed(byline, published, author):
    found = columns(byline=byline, after="<footer>© 1 January 2020 Harbour</footer>")
    assert (found["published"], found["author"]) == (published, author)


@pytest.mark.parametrize(
    ("head", "after", "published"),
    [
        ("<meta name=x-published-date content=2024-03-05>", "", "2024-03-05"),
        ("", "<p>Posted on 5 March 2024</p>", "2024-03-05"),
        ("", "<p>The next fair is on 5 March 2024</p>", None),
    ],
)
def test_a_date_in_an_unusual_place_needs_a_label(head, after, published):
    assert columns(head, after=f"<div>{'<p><a href=/x>More</a>' * 3}</div>{after}", long=True)["published"] == published


@pytest.mark.parametrize("kind", ["comment", "review"])
def test_a_comments_author_and_date_are_not_the_pages(kind):
    comment = f"<div class={kind}><b class=author>Deck Crew</b><time datetime=2024-03-05>then</time><p>Thanks</div>"
    found = columns(after=comment * 2, head="<link rel=canonical href='javascript:x'>")
    assert [found[name] for name in COLUMNS[1:]] == [None] * 4


@pytest.mark.parametrize(("path", "is_kept"), [("", False), ("/a/", False), ("/a/b", True), ("/tides", True)])
def test_the_address_of_a_front_page_or_section_is_not_the_pages(path, is_kept):
    address = f"https://www.harbour.example{path}"
    assert columns(f"<meta property=og:url content={address}>")["canonical_url"] == (address if is_kept else None)


@given(st.dates(date(1990, 1, 1), date(2099, 12, 31)))
def test_a_day_is_read_in_each_usual_form(day):
    forms = ("%Y-%m-%dT10:00", "%B %d, %Y", "%d %b %Y", "%d.%m.%Y", "%Y/%m/%d")
    assert {day_in(day.strftime(form)) for form in forms} == {day.isoformat()}


KEYS = st.sampled_from(["@type", "@graph", "@id", "author", "name", "datePublished", "headline", "mainEntity"])
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["Article", "2024-03-05", "\ud800", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
)


@given(JSON, JSON)
def test_any_json_ld_gives_text_or_null(author, rest):
    found = columns(linked([{"@type": "Article", "author": author, "description": author}, rest]))
    assert all(found[name] is None or found[name].encode() for name in COLUMNS)


def test_masking_covers_the_columns(export, source, out):
    head = "<meta name=description content='Ask a@b.org'><link rel=canonical href='/?from=a@b.org'>"
    write_crawl(source.root, CRAWL, [[page("n", f"<h1>Note n for a@b.org</h1><p>{prose(1)}", head)]])
    export(mask_pii=True)
    (row,) = rows_in(out)
    assert [EMAIL_MASK in row[name] for name in ("headline", "description", "canonical_url")] == [True] * 3


@pytest.mark.parametrize(
    ("declared", "author"), [("Text: Deck Crew", "Deck Crew"), ("Published: December", None), ("Sail with us!", None)]
)
def test_a_label_or_a_slogan_is_no_name(declared, author):
    assert columns(f"<meta name=author content='{declared}'>")["author"] == author


@needs_shared
def test_the_public_cases():
    cases = list(map(json.loads, (SHARED / "cases/refine/metadata.jsonl").read_bytes().splitlines()))
    found = {case["name"]: extract(case["html"], case["url"]).columns[case["column"]] for case in cases}
    assert found == {case["name"]: case["value"] for case in cases}


@pytest.mark.parametrize(
    ("language", "line", "published"),
    [
        ("hr-HR", "3. srpnja 2020.", "2020-07-03"),
        ("cs", "3. srpna 2020", "2020-08-03"),
        ("pl", "3 listopada 2020", "2020-11-03"),
        ("lt", "3 kovo 2020", "2020-03-03"),
        ("", "١٥ مارس ٢٠٢١", "2021-03-15"),
        ("ar", "الاثنين، 4 تشرين الأول 2021", "2021-10-04"),
        ("vi", "Thứ Hai, 15 Tháng 3, 2021", "2021-03-15"),
        ("no such", "15 May 2021", "2021-05-15"),
        ("de", "Das Fest beginnt am 4. Mai 2031 um zehn Uhr.", None),
    ],
)
def test_a_date_line_is_read_in_the_pages_language(language, line, published):
    assert columns(f"<html lang='{language}'>", f"<p>{line}</p>")["published"] == published


@pytest.mark.parametrize(
    ("head", "byline"),
    [
        ("<link rel=author href=../about.html>", ""),
        ("<link rel=author href=/humans.txt><meta name=author content=/humans.txt>", ""),
        ("", "<h2 id=authoring-themes>Authoring Themes</h2>"),
        ("", "<ul><li><a href=#authors>Authors Of Plugins</a><li><a href=authority.html>Root Authority</a></ul>"),
    ],
)
def test_an_address_or_a_section_is_no_author(head, byline):
    assert columns(head, byline)["author"] is None
