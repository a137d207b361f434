"""Language codes in one spelling, from labels and from what users type."""

import difflib
import re
from collections.abc import Collection, Iterable
from functools import cache

import pycld2

from ccrawl_assets.support.errors import UsageError

# CLD2 calls Bokmål Norwegian and Bhojpuri Bihari; its codes for scripts and Pig Latin name no language.
SPECIAL_CODES = {"nob": "nor", "bh": "bho", "bih": "bho", "un": "", "xxx": "", "zzp": ""}
# The library would take these for a neighbour's, although identifiers and datasets tell them apart.
SPECIAL_CODES |= {code: code for code in ("cnr", "fat", "hbs", "prs", "swc")}


@cache
def _iso_639_3(code: str) -> str:
    import langcodes  # too slow for `--help`

    if code.startswith("xx-"):
        return ""
    if (code := code.partition("-")[0]) not in SPECIAL_CODES:
        code = langcodes.Language.get(code).prefer_macrolanguage().to_alpha3()
    return SPECIAL_CODES.get(code, code)


@cache
def standard_code(typed: str) -> str:
    """A language as `identify` names it, from any of its codes, such as `en-GB` or `cmn`. Empty for none."""
    try:
        return _iso_639_3(typed.strip().lower().replace("_", "-"))
    except (LookupError, ValueError):
        return ""


@cache
def three_letter_code(label: str) -> str:
    """`en`, `EN-gb` and `eng` alike, with any script, as in `srp_Latn`. A label that is no code stays as it is."""
    import langcodes

    try:
        language = langcodes.Language.get(label.strip(), normalize=False)
        code = language.to_alpha3() if len(language.language or "") == 2 else language.language or "und"
        code = code if code not in langcodes.data_dicts.LANGUAGE_ALPHA3_BIBLIOGRAPHIC.values() else _iso_639_3(code)
    except (LookupError, ValueError):
        return label
    return f"{code}_{language.script}" if language.script else code


@cache
def script_of(label: str) -> str:
    found = re.search(r"[_-]([a-z]{4})\b", label, re.I)
    return found[1].title() if found else ""


@cache
def is_a_language(label: str) -> bool:
    import langcodes

    return standard_code(label) not in ("", "und") and langcodes.tag_is_valid(label.replace("_", "-"))


@cache
def cld2_codes() -> dict[str, str]:
    """By their English names."""
    codes = dict(pycld2.LANGUAGES)
    return {name.lower(): code for name in pycld2.DETECTED_LANGUAGES if (code := standard_code(codes[name]))}


def hub_codes(labels: Iterable[str]) -> list[str]:
    """For a card's `language`, which takes two letters where a language has them, and no script."""
    import langcodes

    short = {
        three: two
        for two, three in langcodes.data_dicts.LANGUAGE_ALPHA3.items()
        if two not in ("in", "iw", "ji", "jw", "mo")
    }
    codes = (three_letter_code(label).partition("_")[0] for label in labels if is_a_language(label))
    return list(dict.fromkeys(short.get(code, code) for code in codes))


def selector(label: str) -> str:
    """What `--lang` calls the rows with just this label."""
    return f"{standard_code(label)}_{script_of(label)}".removesuffix("_")


def parse_codes(typed: str, labels: Collection[str] | None, identifier: str) -> list[str]:
    """A typed list of languages as sorted selectors. `labels` are those that can occur; None stands for any."""
    known = {name for label in labels or () for name in (selector(label), standard_code(label))}
    words = typed.replace(",", " ").replace(";", " ").split()
    for word in words:
        if selector(word) in known if labels else is_a_language(word):
            continue
        if is_a_language(word):
            own = sorted(name for name in known if name.startswith(standard_code(word)))
            advice = f"It has {', '.join(own)}." if own else "Name one that does with --language-model."
            raise UsageError(f"{identifier} does not know {word!r}. {advice}")
        spellings = cld2_codes() | {code: code for code in cld2_codes().values()}
        # Two letters that are no code are a country's, and resemble anything.
        close = difflib.get_close_matches(word.lower(), spellings, 1, cutoff=0.5 if len(word) > 2 else 1)
        hint = f"Did you mean {spellings[close[0]]!r}?" if close else "Give ISO 639-3 codes, such as eng or vie."
        raise UsageError(f"{identifier} does not know {word!r}. {hint}")
    return sorted(set(map(selector, words)))
