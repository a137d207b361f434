"""Reads a day from a short text, in the forms and the languages of most of the web."""

import re
from datetime import date
from functools import lru_cache

# How each month's name starts, in the languages of most of the web.
MONTH_STARTS = (
    "jan jän ene gen sty led oca янв січ ιαν tammi",
    "feb fév fev lut úno şub фев лют φεβ helmi",
    "mar mär mrz maa bře мар бер μαρ μάρ",
    "apr avr abr kwi dub nis апр кві απρ huhti",
    "may mai mag mei maj kvě мая май тра μαΐ μαϊ μάι touko",
    "jun juin giu cze června haz июн чер ιουν ιούν kesä",
    "jul juil lug lip července tem июл лип ιουλ ιούλ heinä",
    "aug aoû ago agu sie srp ağu авг сер αυγ αύγ elo",
    "sep set wrz zář eyl сен вер σεπ syys",
    "oct okt ott out paź říj eki окт жов οκτ loka",
    "nov lis kas ноя лис νοε νοέ marras",
    "dec déc dez dic des gru pro ara дек гру δεκ joulu",
)
MONTHS = {start: number for number, starts in enumerate(MONTH_STARTS, 1) for start in starts.split()}
YEAR = r"(?P<year>199\d|20\d\d)"
MONTH_NAME = r"(?P<name>[^\W\d_][^\s\d_.,:/|()-]{2,11}(?: ال[^\W\d]+)?)"
DIGITS = str.maketrans("٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹", "0123456789" * 2)
HAS_YEAR = re.compile(YEAR)
FORMS = [
    re.compile(form)
    for form in (
        rf"(?<!\d){YEAR}(?:[-/.年년] ?)(?P<month>\d\d?)(?:[-/.月월] ?)(?P<day>\d\d?)",
        rf"(?<![^\W\d]){MONTH_NAME}\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? ?{YEAR}",
        rf"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?[ -](?:de |of )?{MONTH_NAME}[.,،]*[ -](?:de )?{YEAR}",
        rf"(?<!\d)(?P<day>\d\d?),? [Tt]h(?:áng|g) (?P<month>\d\d?),? (?:năm )?{YEAR}",
        rf"(?<![\d.])(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{YEAR}",
        rf"(?<![\d/])(?P<first>\d\d?)[/-](?P<second>\d\d?)[/-]{YEAR}",
        rf"^{YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    )
]


def day_in(text: str, language: str = "") -> str | None:
    """The first day that a short text names. One that could be read in two ways, such as 3/4/2020, is none."""
    found = first_day(text, language)
    return found and found[1]


def first_day(text: str, language: str) -> tuple[int, str] | None:
    """With the place where it starts."""
    text = text[:200].strip()
    text = text if text.isascii() else text.translate(DIGITS)
    if not HAS_YEAR.search(text):
        return None
    days = []
    for form in FORMS:
        if (found := form.search(text)) and (day := day_of(found.groupdict(), language)):
            days.append((found.start(), day))
            if not found.start():
                break
    return min(days, default=None)


@lru_cache(maxsize=64)
def _months_in(language: str) -> dict[str, int]:
    """Whole names. The same one may be another month next door: Croatian `listopad` is October, and Polish November."""
    if language in ("", "en"):
        return {}
    from babel import Locale, UnknownLocaleError  # only pages that spell a month out wait for it

    try:
        locales = [Locale.parse(name) for name in (language, *("ar_SY", "ar_MA", "ar_DZ") * (language == "ar"))]
    except (ValueError, UnknownLocaleError):
        return {}
    forms = (locale.months[use]["wide"] for locale in locales for use in ("format", "stand-alone"))
    return {name.lower(): number for names in forms for number, name in names.items()}


def _month(name: str, language: str) -> int:
    own = _months_in(
        "ar" if "\u0621" <= name[0] <= "\u064a" and language != "fa" else language.lower()[:3].strip("-_ ")
    )
    return own.get(name) or next((MONTHS[name[:length]] for length in range(8, 2, -1) if name[:length] in MONTHS), 0)


def day_of(parts: dict[str, str], language: str = "") -> str | None:
    if "name" in parts:
        month, day = _month(parts["name"].lower(), language), int(parts["day"])
    elif "first" in parts:
        month, day = sorted((int(parts["first"]), int(parts["second"])))
        month = month if day > 12 or day == month else 0
    else:
        month, day = int(parts["month"]), int(parts["day"])
    try:
        return date(int(parts["year"]), month, day).isoformat()
    except ValueError:
        return None
