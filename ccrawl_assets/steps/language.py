"""Language identification with CLD2, and the codes that users type."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import pycld2

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import InputFile, Step, Verdict, require_column
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.text.prose import sample
from ccrawl_assets.text.scan import Scan

if TYPE_CHECKING:
    import pyarrow as pa

USUAL_CONFIDENCE = 0.8
# CLD2 calls Bokmål Norwegian and Bhojpuri Bihari; its codes for scripts and Pig Latin name no language.
SPECIAL_CODES = {"nob": "nor", "bh": "bho", "bih": "bho", "un": "", "xxx": "", "zzp": ""}


@dataclass(frozen=True)
class Language(Step):
    lang: str = option("", "keep these languages: ISO 639 codes, joined by commas")
    min_lang_confidence: float | None = option(None, "least language_confidence (default: 0.8 with --lang)", most=1)

    columns = (
        Column("language", "string", "ISO 639-3 code of the prose; empty under 40 characters"),
        Column("language_confidence", "float64", "From 0 to 1"),
    )
    always_runs, is_given, reads = True, True, ("language", "language_confidence")
    reasons = {"language": "not one of the chosen languages", "language_confidence": "its language is too uncertain"}

    @cached_property
    def wanted(self) -> list[str]:
        return [code for code in parse_codes(self.lang).split(",") if code] if self.lang else []

    @property
    def least_confidence(self) -> float:
        return self._usual_confidence if self.min_lang_confidence is None else self.min_lang_confidence

    @property
    def _usual_confidence(self) -> float:
        return USUAL_CONFIDENCE if self.wanted else 0

    def settings(self) -> dict[str, Any]:
        is_usual = self.least_confidence == self._usual_confidence
        codes = sorted(code.replace("bho", "bih") for code in self.wanted)  # as stored recipes spell it
        return {"lang": ",".join(codes), "min_lang_confidence": None if is_usual else self.least_confidence}

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        stated = [file.has("language_confidence") for file in files] or [True]
        scope = "" if all(stated) else ", in the files that state a confidence"
        sentences = {
            "Identify the language with CLD2.": not files,
            f"Keep the languages {', '.join(self.wanted)}.": self.wanted,
            f"Keep rows whose language is known with a confidence of {self.least_confidence} or more{scope}.": any(
                stated
            )
            and self.least_confidence,
        }
        return " ".join(sentence for sentence, applies in sentences.items() if applies)

    def require(self, file: InputFile, rows: "pa.Table") -> None:
        if self.wanted:
            require_column(file, "language", "--lang")
        if self.min_lang_confidence:
            require_column(file, "language_confidence", "--min-lang-confidence")

    def measure(self, document: Document) -> None:
        document.columns |= language_columns(document.markdown)

    def judge(self, columns: Mapping[str, Any]) -> Verdict | None:
        if self.wanted and standard_code(code := columns["language"] or "") not in self.wanted:
            return Verdict("language", code)
        confidence = columns.get("language_confidence", 1) or 0
        return (
            None
            if confidence >= self.least_confidence or not self.least_confidence
            else Verdict("language_confidence", f"{confidence:g}")
        )


def language_columns(markdown: str) -> dict[str, Any]:
    return dict(zip(Language.reads, identify(markdown), strict=True))


@cache
def _iso_639_3(code: str) -> str:
    import langcodes  # too slow for `--help`

    if code.startswith("xx-"):
        return ""
    if code not in SPECIAL_CODES:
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


def identify(markdown: str) -> tuple[str, float]:
    """The main language, and the share of the sampled prose that is in it: halved when CLD2 is unsure."""
    (scan := Scan()).read(markdown.encode())
    text = sample(scan)
    if not text:
        return "", 0.0
    reliable, _, guesses = pycld2.detect(text, isPlainText=True)
    if guesses[0][1] == "un":
        reliable, guesses = False, pycld2.detect(text, isPlainText=True, bestEffort=True)[2]
    language = _iso_639_3(guesses[0][1])
    percent = sum(guess[2] for guess in guesses if _iso_639_3(guess[1]) == language) if language else 0
    return language, min(percent, 100) / (100 if reliable else 200)


def parse_codes(typed: str) -> str:
    """A typed list of languages as the sorted codes that `identify` gives, joined by commas."""
    codes = dict(pycld2.LANGUAGES)
    known = {name.lower(): code for name in pycld2.DETECTED_LANGUAGES if (code := _iso_639_3(codes[name]))}
    chosen = set()
    for word in typed.lower().replace(",", " ").replace(";", " ").split():
        code = standard_code(word)
        if code not in known.values():
            spellings = known | {code: code for code in known.values()}
            close = difflib.get_close_matches(word, spellings, 1, cutoff=0.5)
            hint = f"Did you mean {spellings[close[0]]!r}?" if close else "Give ISO 639-3 codes, such as eng or vie."
            raise UsageError(f"The language identifier does not know {word!r}. {hint}")
        chosen.add(code)
    return ",".join(sorted(chosen))
