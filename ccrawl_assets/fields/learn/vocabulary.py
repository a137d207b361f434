"""General knowledge of field names: words that mean the same, and the forms that they call for."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from ccrawl_assets.fields.forms import FORMS, TOWN

# After schema.org's most used properties, and the labels that pages give them.
SYNONYMS = [
    set(words.split())
    for words in (
        "name title headline",
        "price cost amount msrp fee",
        "salary pay wage compensation",
        "phone telephone tel call",
        "email mail",
        "website url homepage site web",
        "address street",
        "location place city locality where",
        "author writer creator by byline",
        "brand manufacturer maker make",
        "company employer organization organisation business",
        "category genre type kind",
        "date day time when",
        "published publication posted posting release released created",
        "modified updated",
        "description summary abstract overview synopsis",
        "rating score stars rated",
        "image photo picture thumbnail",
        "duration runtime length",
        "availability stock",
        "sku identifier code",
        "tags keywords topics",
        "color colour",
        "size dimensions",
    )
]
FILLERS = frozenset(("the", "of", "a", "an", "this", "in", "on", "for", "s"))
NEUTRAL = frozenset(("our", "your", "current", "now", "sale", "number", "no", "info", "value", "main"))
NEUTRAL |= {"text", "txt", "lbl", "label", "span", "div", "field"}  # of class names
SUFFIX = re.compile("(?<=...)(?:ing|ed|er|or|ion|e)$")
STEM_LETTERS = 6


class Kind(NamedTuple):
    """What a field's name says of its values."""

    form: re.Pattern[str]
    strength: float  # how far the form alone points to the field
    otherwise: float  # what a value of another form keeps of its score


KINDS = {
    "price cost msrp fee salary wage rent": Kind(FORMS["price"], 0.6, 0.3),
    "phone telephone tel": Kind(FORMS["telephone number"], 0.65, 0.25),
    "fax": Kind(FORMS["telephone number"], 0, 0.25),
    "email": Kind(FORMS["email address"], 0.65, 0.2),
    "website url uri homepage": Kind(FORMS["web address"], 0.55, 0.3),
    "image photo picture thumbnail": Kind(
        re.compile(r"(?i)^\S+\.(?:jpe?g|png|webp|gif|avif)\S*|^(?:http|/)\S+"), 0, 0.1
    ),
    "date published posted released updated": Kind(re.compile(rf"{FORMS['date'].pattern}|^(?:19|20)\d\d$"), 0.5, 0.45),
    "year": Kind(re.compile(r"\b(?:1[5-9]|20)\d\d\b"), 0.35, 0.3),
    "address street": Kind(FORMS["street address"], 0.6, 0.6),
    "location city": Kind(TOWN, 0.45, 0.8),
    "isbn ean gtin upc barcode": Kind(FORMS["product code"], 0.55, 0.3),
    "height width length depth": Kind(FORMS["length"], 0.45, 0.7),
    "weight mass": Kind(FORMS["weight"], 0.5, 0.7),
    "duration runtime": Kind(FORMS["duration"], 0.45, 0.7),
}


def fold(text: str) -> str:
    """Without case, width and Latin accents."""
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))).casefold()


def words(text: str) -> list[str]:
    """Of prose, snake_case and camelCase alike."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return [word for word in re.findall(r"[^\W\d_]+|\d+", fold(spaced)) if word not in FILLERS]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return SUFFIX.sub("", word.removesuffix("s") if len(word) > 3 else word)[:STEM_LETTERS]


@lru_cache(maxsize=1000)
def related(word: str) -> set[str]:
    return {stem(other) for group in SYNONYMS if {word, word.removesuffix("s"), f"{word}s"} & group for other in group}


def abbreviates(short: str, word: str) -> bool:
    """As `Dir` or `Qty` do: the word's start, or its first and last letters with some of those between."""
    if not 2 <= len(short) <= min(4, len(word) - 3):
        return False
    return (len(short) > 2 and word.startswith(short)) or bool(re.fullmatch(".*".join(short), word))


def kind_of(field_words: list[str]) -> Kind | None:
    """The first word that has one decides."""
    return next((kind for word in field_words for names, kind in KINDS.items() if word in names.split()), None)
