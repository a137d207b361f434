"""How values look: a price, a date, a telephone number and so on."""

import re
from functools import lru_cache

from ccrawl_assets.fields.amounts import CURRENCY

LONG_TEXT_CHARS = 200
FIGURE = r"\d+(?:[.,'’ ]\d+)*"
MONEY = rf"(?:[A-Z]{{1,2}})?{CURRENCY}\.? ?{FIGURE}[kKM]?(?:[.,][-–])?|{FIGURE}(?:[.,][-–]|万)? ?{CURRENCY}"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
FEET_AND_INCHES = r"\b\d(?:-|' ?|’ ?| ft\.? )\d\d?\b(?:\"|''|”| in\.?)?"
STREET = "st|street|ave|avenue|rd|road|blvd|boulevard|dr|drive|ln|lane|way|hwy|highway|pl|place|pkwy|square|ct|plaza"

FORMS = {
    name: re.compile(pattern)
    for name, pattern in {
        "email address": r"(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]+",
        "web address": r"(?:https?://|www\.)\S+|(?<![\w@.-])[a-z\d][a-z\d.-]+\.(?:com|org|net|edu|gov|io)\b\S*",
        "price": rf"(?:{MONEY})(?: ?(?:[-–]|to) ?(?:{MONEY}))?",
        "date": (
            rf"(?<!\d)(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?(?:T[\d:.+Z-]+)?|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d))(?![\d-])|"
            rf"\b(?:\d\d?(?:st|nd|rd|th|\.)?[ -])?{MONTH}[ ,-]+(?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}}\b|"
            rf"\b\d\d?(?:\.| de)? [^\W\d]{{3,10}}(?: de)? \d{{4}}\b|\b{MONTH} \d\d?\b|"
            r"\d{4}[年년] ?\d\d?[月월](?: ?\d\d?[日일])?|"
            r"\b\d+\+? (?:hour|day|week|month)s? ago"
        ),
        "product code": r"(?<![\d-])(?:97[89](?:[- ]?\d){10}|\d{12,14}|\d{9}[\dX])(?![\d-])",
        "telephone number": (
            r"(?<![\d.-])(?:\+?\d{1,3}[ .-]?)?(?:\(\d{2,4}\) ?|\d{2,4}[ ./-] ?)\d{3,4}[ .-]\d{3,4}(?![\d-])|"
            r"(?:\+\d{1,3}|(?<![\d.,-])0\d{1,4})(?:[ ./-]{1,3}\(?\d{1,8}\)?){2,5}(?<=\d\d)"
        ),
        "street address": (
            rf"(?i)\b\d+\w? [\w .'-]{{1,40}}\b(?:{STREET})\b.*|"
            r"\b(?:Rue|Calle|Via|\w+stra(?:ß|ss)e)\b.*\d.*"
        ),
        "length": rf"{FEET_AND_INCHES}|{FIGURE} ?(?:[mck]?m|in|inch(?:es)?|ft|feet)\b\.?",
        "weight": rf"(?i){FIGURE} ?(?:[mk]?g|lbs?|pounds|oz|ounces)\b\.?",
        "duration": r"(?i)\b(?:\d+ ?(?:h|hrs?|hours?|min(?:ute)?s?)\b\.?,? ?)+|\bPT\d[\dHMS]+",
        "number": rf"[-+#(]?{FIGURE}(?: ?(?:/|out of) ?{FIGURE}| ?%)?\)?",
    }.items()
}
TELLING_FORMS = ("email address", "web address", "price", "date", "telephone number")
TOWN = re.compile(r"(?:[A-Z][\w.'-]+ ){0,2}[A-Z][\w.'-]+, (?:[A-Z]{2}\b|[A-Z][a-z]+$)(?:,? \d{5})?")


def share_in(form: re.Pattern[str], text: str) -> float:
    """The share of a text that its longest match covers."""
    return max((len(found[0]) for found in form.finditer(text)), default=0) / max(len(text), 1)


@lru_cache(maxsize=20_000)
def form_of(text: str) -> str:
    if len(text) > LONG_TEXT_CHARS:
        return "web address" if " " not in text and "/" in text else "long text"
    if not re.search(r"[\d@.]", text):
        return "text"
    return next((name for name, form in FORMS.items() if share_in(form, text) > 0.6), "text")
