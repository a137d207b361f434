import pytest
from babel.numbers import format_currency, get_decimal_symbol
from hypothesis import given
from hypothesis import strategies as st

from ccrawl_assets.fields.amounts import number_in
from ccrawl_assets.fields.inputs import HtmlPage
from ccrawl_assets.fields.learn.scrapers import learn
from ccrawl_assets.fields.runtime import parse_html, scrape, visible_text

SHOPS = {"en_US": "USD", "de_DE": "EUR", "de_CH": "CHF", "fr_FR": "EUR", "nl_NL": "EUR", "pt_BR": "BRL", "sv_SE": "SEK"}
SHOPS |= {
    "da_DK": "DKK",
    "pl_PL": "PLN",
    "en_IN": "INR",
    "ru_RU": "RUB",
    "tr_TR": "TRY",
    "ar_EG": "EGP",
    "it_IT": "EUR",
}
WRITTEN = {
    1299: [
        "CHF 1’299.00",
        "1'299.–",
        "1.299 €",
        "€1,299",
        "1.299,-",
        "kr. 1.299",
        "Rp1.299",
        "１，２９９円",
        "1 299:-",
        "1.299–1.499 €",
    ],
    84.5: ["84€50", "84 € 50", "$84⁵⁰", "84,5", "٨٤٫٥٠"],
    84: ["84 € 12 Stück", "84 m", "84k run", "K-84", "Lamp – 84 €", "Lamp - $84", "84 1000"],
    12800: ["1万2,800円", "1만 2천800원", "1.28万", "$12.8k"],
    1_200_000: ["$1.2M", "1,2 Mio. €", "₹12 lakh", "₹12,00,000", "1.200.000 ₫"],
    1.299: ["1.299", "1.299 kg", "$1.299"],
    -5: ["-$5.00", "−5", "-R$ 5,00", "-CHF 5.00", "–5,00 €"],
    0.00001: ["1e-05"],
    None: ["none", "9" * 400],
}


@pytest.mark.parametrize("number", WRITTEN)
def test_numbers_as_shops_write_them(number):
    assert {text: number_in(text) for text in WRITTEN[number]} == dict.fromkeys(WRITTEN[number], number)


@given(st.integers(1, 10**10), st.sampled_from(sorted(SHOPS)))
def test_any_price_in_a_common_locale(cents, locale):
    written = format_currency(cents / 100, SHOPS[locale], locale=locale)
    assert number_in(written) == number_in(written, get_decimal_symbol(locale)) == cents / 100


@given(st.text("0123456789 .,'€$k万千-eE+⁵", max_size=20))
def test_no_text_fails(text):
    assert isinstance(number_in(text), float | None)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("$84<sup>50</sup>", "$84.50"),
        ("<b>$</b><b>84</b><b>50</b>", "$84.50"),
        ("1.299<sup>00</sup> €", "1.299,00 €"),
        ("<div>$84</div><div class=cents>50</div>", "$84.50"),
        ("$84<sup>1</sup>", "$84 1"),
        ("<b>$84</b> <i>12</i> reviews", "$84 12 reviews"),
        ("<b>19</b><b>84</b>", "1984"),
    ],
)
def test_cents_in_an_element_of_their_own(html, text):
    assert visible_text(parse_html(f"<div>{html}</div>")) == text


@pytest.mark.parametrize("has_examples", [False, True])
@pytest.mark.parametrize(
    ("language", "written", "scale"),
    [("es-CL", "${}.990", 1000), ("en", "${}<sup>99</sup>", 1), ("en", "<i>$</i><b>{}</b><b>99</b>", 1)],
)
def test_a_sites_way_of_writing_prices_is_learned(language, written, scale, has_examples):
    html = f"<html lang={language}><h1>Lamp</h1><p>Price: <span>{written}</span>"
    pages = [HtmlPage(f"{n}.html", html.format(n)) for n in range(11, 17)]
    values = [{"price": round((n + 0.99) * scale, 2)} for n in range(11, 17)]
    examples = dict(enumerate(values[:3])) if has_examples else {}
    scraper = learn(pages, examples, {"properties": {"price": {"type": "number"}}}).scraper
    assert [scrape(page.root(), scraper) for page in pages] == values
