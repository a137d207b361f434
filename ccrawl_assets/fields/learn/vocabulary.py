"""General knowledge for matching a field's name to a page: words that mean the same, and how values look."""

import re
from functools import lru_cache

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
FORMS = {
    "price salary": r"[$€£¥₹] ?\d[\d.,]*k?|\d[\d.,]* ?(?:[€£]|USD|EUR|GBP)",
    "phone fax": r"(?:\+\d{1,3}[ .-]?)?\(?\d{2,4}\)?[ ./-] ?\d{3,4}[ .-]\d{3,4}",
    "email": r"[\w.+-]+@[\w-]+\.[\w.-]+",
    "website uri": r"(?:https?://|www\.)\S+",
    "date": (
        r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}|(?:\d{1,2} )?(?:jan|feb|mar|apr|may|jun|jul|aug|"
        r"sep|oct|nov|dec)[a-z]*\.? (?:\d{1,2},? )?\d{4}"
    ),
    "address": r"\d+\w? [\w .'-]+\b(?:st|street|ave|avenue|rd|road|blvd|dr|drive|lane|way|hwy|pl|square)\b.*",
}
FILLERS = frozenset(("the", "of", "a", "an", "this", "in", "on", "for", "s"))
STEM_LETTERS = 6


def words(text: str) -> list[str]:
    """Of prose, snake_case and camelCase alike."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return [word for word in re.findall(r"[^\W\d_]+|\d+", spaced.lower()) if word not in FILLERS]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return (word.removesuffix("s") if len(word) > 3 else word)[:STEM_LETTERS]


@lru_cache(maxsize=1000)
def related(word: str) -> set[str]:
    return {stem(other) for group in SYNONYMS if stem(word) in set(map(stem, group)) for other in group}


def form_of(field_words: list[str]) -> re.Pattern[str] | None:
    meanings = {meaning for word in field_words for meaning in related(word) | {stem(word)}}
    patterns = [pattern for names, pattern in FORMS.items() if meanings & set(map(stem, names.split()))]
    return re.compile("|".join(patterns), re.I) if patterns else None
