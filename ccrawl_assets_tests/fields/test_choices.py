"""Which of several places a field is read from, and when that gets a warning."""

import pytest

from ccrawl_assets.fields.inputs import HtmlPage
from ccrawl_assets.fields.learn.scrapers import learn
from ccrawl_assets.fields.runtime import scrape

CLUBS = ["Harbour Gulls", "Quay Otters", "Reef Terns", "Dune Seals", "Cove Eels", "Pier Crabs"]
NAMES = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fir", "Gorse", "Hazel"]


def pages_of(body):
    return [
        HtmlPage(f"{n}.html", f"<title>{name} - Site</title><h1>{name}</h1>{body(n)}") for n, name in enumerate(NAMES)
    ]


def values(pages, scraper, name):
    return [scrape(page.root(), scraper)[name] for page in pages]


def test_a_link_beside_a_menu_is_not_a_part_of_it():
    menu = "<ul>" + "".join(f"<li><a href=/c>{club}</a>" for club in CLUBS) + "</ul>"
    pages = pages_of(lambda n: f"<a class=own href=/c>{CLUBS[n % 6]}</a>{menu}")
    learned = learn(pages, {n: {"club": CLUBS[n]} for n in range(3)}, {"properties": {"club": {}}})
    assert values(pages, learned.scraper, "club")[:6] == CLUBS and not learned.warnings(pages)


def test_examples_of_one_club_teach_the_page_and_not_the_menu():
    menu = "<ul id=clubs>" + "".join(f"<li><a href=/c>{club}</a>" for club in CLUBS) + "</ul>"
    pages = pages_of(lambda n: f"{menu}<div><div><p>Rower<p>{CLUBS[max(0, n - 5)]}</div></div>")
    learned = learn(pages[:6], {n: {"club": CLUBS[0]} for n in range(3)}, {"properties": {"club": {}}})
    assert values(pages, learned.scraper, "club")[5:] == CLUBS[:3]
    assert "every page gives the same value" in learned.warnings(pages)[0]


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ({"description": "Who makes it, „Hersteller“ on the page"}, CLUBS[:3]),
        ({"title": "重さ"}, ["1 kg", "2 kg", "3 kg"]),
        ({"enum": ["Neu", "Gebraucht"]}, ["Neu", "Gebraucht", "Neu"]),
        ({"pattern": "^[A-Z]{2}-\\d{4}$"}, ["AB-1000", "AB-1001", "AB-1002"]),
        ({"examples": ["12:30", "08:15"]}, ["10:00", "11:00", "12:00"]),
        ({}, [None] * 3),
    ],
)
def test_the_schema_finds_a_field_whose_name_is_not_on_the_page(field, expected):
    pages = pages_of(
        lambda n: (
            f"<dl><dt>Hersteller<dd>{CLUBS[n % 6]}<dt>重さ<dd>{n + 1} kg</dl><p>{['Neu', 'Gebraucht'][n % 2]}"
            f"<div>Nr. AB-{1000 + n} lieferbar</div><i>{10 + n}:00</i>"
        )
    )
    assert values(pages, learn(pages, {}, {"properties": {"name": {}, "it": field}}).scraper, "it")[:3] == expected


@pytest.mark.parametrize(
    "layout",
    [
        "<table><tr><th>Draught<th>Beam<tr><td>{0}<td>{1}</table>",
        "<div><b>{1}</b><i>Beam</i></div><div><b>{0}</b><i>Draught</i></div><div><b>{1}</b><i>Keel</i></div>",
        "<p>Beam: {1} | Draught: {0}",
        "<p><b>Beam</b>: {1}<br><b>Draught</b>: {0}",
        "<p>Draught {0}<p>Beam {1}",
        "<p><span class=boat-draught>{0}</span><span>{1}</span>",
    ],
)
def test_a_label_may_stand_above_after_or_inside_its_value(layout):
    pages = pages_of(lambda n: layout.format(f"{n + 1} fathoms", f"{n + 20} yards"))
    scraper = learn(pages, {}, {"properties": {"name": {}, "draught": {}}}).scraper
    assert values(pages, scraper, "draught") == [f"{n + 1} fathoms" for n in range(8)]


def test_a_half_match_is_never_taken_in_silence_and_a_bad_pattern_is_named():
    pages = pages_of(lambda n: f"<p>Users' rating: <b>{n}.5</b><p>Fuel tank: <b>{n}0 gal</b>")
    learned = learn(pages, {}, {"properties": {"name": {"pattern": "("}, "age_rating": {}, "fuel_use": {}}})
    assert [warning.split("'")[1] for warning in sorted(learned.warnings(pages), key=lambda w: w.split("'")[1])] == [
        "age_rating",
        "fuel_use",
        "name",
    ]


@pytest.mark.parametrize("key", ["enum", "examples"])
@pytest.mark.parametrize("given", ["Alder, Birch", {"Alder": 1}, [{"name": "Alder"}], 5])
def test_a_hint_that_is_no_list_of_values_is_named_and_changes_no_value(key, given):
    pages = pages_of(lambda n: "")
    learned = learn(pages, {}, {"properties": {"name": {key: given}}})
    assert learned.warnings(pages) == [f"the `{key}` of 'name' is no list of texts or numbers, so it was not used."]
    assert values(pages, learned.scraper, "name") == NAMES


def test_the_price_is_not_the_old_one_nor_another_products():
    others = "".join(f"<li><a href=/p>Rope</a><b class=price>${{}}{k}.00</b>" for k in range(4))
    pages = pages_of(
        lambda n: f"<p><s>${n}9.99</s> <b>${n}5.50</b><h2>See also</h2><ul>{others.format(*[n + 1] * 4)}</ul>"
    )
    scraper = learn(pages, {}, {"properties": {"price": {"type": "number"}}}).scraper
    assert values(pages, scraper, "price") == [10 * n + 5.5 for n in range(8)]


def test_a_list_ends_before_its_link_to_more():
    pages = pages_of(
        lambda n: "<p>Clubs: " + " ".join(f"<a>{text}</a>" for text in [*CLUBS[n % 3 : n % 3 + 1 + n % 2], "See all"])
    )
    scraper = learn(pages, {}, {"properties": {"clubs": {"type": "array"}}}).scraper
    assert values(pages, scraper, "clubs")[:2] == [CLUBS[:1], CLUBS[1:3]]


@pytest.mark.parametrize("row", ["<tr><th>{}<td>{}", "<tr><td><b>{}</b><td>{}", "<dt>{}<dd>{}"])
@pytest.mark.parametrize("examples", [{}, {n: {"weight": f"{n + 1} kg"} for n in (0, 2, 3)}], ids=["query", "examples"])
def test_a_missing_row_is_not_filled_from_the_next(row, examples):
    def body(n):
        rows = [("Weight", f"{n + 1} kg")] * (n % 4 != 1) + [("Shipping weight", f"{n + 3} kg"), ("Club", CLUBS[n % 6])]
        return f"<{'dl' if 'dt' in row else 'table'} id=facts>" + "".join(row.format(*cells) for cells in rows)

    pages = pages_of(body)
    learned = learn(pages, examples, {"properties": {"name": {}, "weight": {}}})
    assert values(pages, learned.scraper, "weight") == [None if n % 4 == 1 else f"{n + 1} kg" for n in range(8)]


def test_a_missing_number_is_not_the_next_that_reads_as_one():
    pages = pages_of(lambda n: f"<dl><dt>Area<dd>5{n}.5 m²{f'<dt>Built<dd>195{n}' * (n % 4 != 2)}<dt>Redone<dd>200{n}")
    learned = learn(pages, {n: {"built": 1950 + n} for n in (0, 1, 3)}, {"properties": {"built": {"type": "integer"}}})
    assert values(pages, learned.scraper, "built")[4:] == [1954, 1955, None, 1957]


@pytest.mark.parametrize("menu", ["<div>Cart $0.00</div>", "<nav><a href=/>Start</a><a href=/r>Rent</a></nav>"])
def test_a_headline_is_not_found_by_the_menu_before_it(menu):
    pages = [HtmlPage(name, f"{menu}<main><h1>{name}</h1><p>In stock") for name in NAMES]
    learned = learn(pages, {n: {"name": NAMES[n]} for n in range(3)}, {"properties": {"name": {}}})
    badged = HtmlPage("new", f"{menu}<main><p>Bestseller</p><h1>Ivy</h1><p>In stock")
    assert values([badged], learned.scraper, "name") == ["Ivy"]


@pytest.mark.parametrize(
    ("name", "field", "expected"),
    [("sku", {}, "HB-1000"), ("rent", {"type": "number", "description": "Rent (Kaltmiete, not Warmmiete)"}, 800)],
)
def test_a_fields_own_label_beats_the_headline_and_a_negated_label(name, field, expected):
    pages = pages_of(
        lambda n: f"<dl><dt>Warmmiete<dd>{990 + n} €<dt>Kaltmiete<dd>{800 + n} €<dt>SKU<dd>HB-{1000 + n}</dl>"
    )
    assert values(pages, learn(pages, {}, {"properties": {name: field}}).scraper, name)[0] == expected
