"""Names each document's language, with CLD2 or a user's model, and keeps the chosen ones."""

import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pycld2

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import Choices, InputFile, Step, Verdict, require_column
from ccrawl_assets.models.model import Model
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.text.language_codes import (
    cld2_codes,
    is_a_language,
    parse_codes,
    script_of,
    standard_code,
    three_letter_code,
)
from ccrawl_assets.text.prose import sample
from ccrawl_assets.text.scan import Scan
from ccrawl_assets.text.scans import LONGEST_REUSED

if TYPE_CHECKING:
    import pyarrow as pa

USUAL_CONFIDENCE = 0.8
SCRIPT, SCORE = "language_script", "language_score"  # as FineWeb-2 has them
NO_LANGUAGE, FOLDER_NAME = "und", r"^[A-Za-z][A-Za-z0-9_-]{0,31}$"


@dataclass(frozen=True)
class Language(Step):
    lang: str = option("", "keep these languages: ISO 639 codes, joined by commas", repeatable=True)
    min_lang_confidence: float | None = option(None, "least language_confidence (default: 0.8 with --lang)", most=1)
    language_model: str = option(
        "", "a fastText language identifier to use, by its path or as ORG/REPO/FILE", is_path=True
    )
    takes_labels: bool = False  # from its input, so they can be of any language

    columns = (
        Column("language", "string", "ISO 639-3 code of the prose; empty under 40 characters"),
        Column("language_confidence", "float64", "From 0 to 1"),
    )
    always_runs, is_given, reads = True, True, ("language", "language_confidence", SCRIPT, SCORE)
    reasons = {"language": "not one of the chosen languages", "language_confidence": "its language is too uncertain"}

    @classmethod
    def of(cls, choices: Choices) -> list[Any]:
        (step,) = super().of(choices)
        if not step.language_model:
            return [replace(step, takes_labels="inputs" in choices.options)]
        model = Model.named(step.language_model, choices.account)
        return [ModelLanguage(step.lang, step.min_lang_confidence, step.language_model, model=model)]

    @cached_property
    def wanted(self) -> list[str]:
        return (
            parse_codes(self.lang, self._labels(), f"The language identifier {self.language_model}".strip())
            if self.lang
            else []
        )

    def _labels(self) -> Collection[str] | None:
        return None if self.takes_labels else cld2_codes().values()

    def _identified(self, markdown: str) -> tuple[str, float]:
        return identify(markdown)

    def columns_of(self, markdown: str) -> dict[str, Any]:
        return dict(zip(self.reads, self._identified(markdown), strict=False))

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
        stated = [file.has("language_confidence") for file in files if self.is_given] or [True]
        scope = "" if all(stated) else ", in the files that state a confidence"
        sentences = {
            "Identify the language with CLD2.": not files and self.is_given,
            f"Keep the languages {', '.join(self.wanted)}.": self.wanted,
            f"Keep rows whose language is known with a confidence of {self.least_confidence} or more{scope}.": any(
                stated
            )
            and self.least_confidence,
        }
        return " ".join(sentence for sentence, applies in sentences.items() if applies)

    def require(self, file: InputFile, rows: "pa.Table") -> None:
        if self.wanted:
            require_column(file, "language", "--lang", " Give --language-model to identify the languages.")
        if self.min_lang_confidence:
            require_column(file, "language_confidence", "--min-lang-confidence")

    def measure(self, document: Document) -> None:
        document.columns |= self.columns_of(document.markdown)

    def judge(self, columns: Mapping[str, Any]) -> Verdict | None:
        if self.wanted and (code := standard_code(label := columns["language"] or "")) not in self.wanted:
            script = script_of(label) or (self.is_given and columns.get(SCRIPT))
            if f"{code}_{script}" not in self.wanted:
                return Verdict("language", label)
        confidence = columns.get("language_confidence", 1) or 0
        return (
            None
            if confidence >= self.least_confidence or not self.least_confidence
            else Verdict("language_confidence", f"{confidence:g}")
        )


@dataclass(frozen=True)
class ModelLanguage(Language):
    model: Model = field(kw_only=True)

    is_given, rewrites = False, True

    def __post_init__(self) -> None:
        if self.model.path.is_dir() or 2 * sum(map(is_a_language, self.model.labels)) <= len(self.model.labels):
            raise UsageError(f"--language-model {self.language_model} is no fastText file whose labels are languages.")

    def _labels(self) -> Collection[str]:
        return self.model.labels

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"language_model": self.model.digest}

    def measured_by(self) -> object:
        return self.model.digest

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        return f"Identify the language with the model {self.model.sentence}. {super().sentence(files)}".strip()

    def require(self, file: InputFile, rows: "pa.Table") -> None:
        pass

    def prepare(self) -> None:
        self.model.probabilities([""])

    def measure(self, document: Document) -> None:
        """FineWeb's own columns must not go on telling of the old label."""
        super().measure(document)
        own = {SCRIPT: script_of(document.columns["language"]), SCORE: document.columns["language_confidence"]}
        document.columns |= {name: new for name, new in own.items() if type(document.columns.get(name)) is type(new)}

    def _identified(self, markdown: str) -> tuple[str, float]:
        if not (text := _prose(markdown)):
            return "", 0.0
        (found,) = self.model.probabilities([text])
        return three_letter_code(self.model.labels[found.argmax()]), round(float(found.max()), 4)


def folders_of(labels: "pa.Array") -> "pa.Array":
    """Each is a path and a Hub config, where `default` has every language."""
    import pyarrow as pa
    import pyarrow.compute as pc

    own = labels.unique()
    folders = pa.array(map(three_letter_code, own.to_pylist()), pa.string()).take(pc.index_in(labels, own))
    is_safe = pc.and_(
        pc.match_substring_regex(folders, FOLDER_NAME),
        pc.invert(pc.is_in(folders, pa.array(["default", "validation"]))),
    )
    return pc.if_else(is_safe, folders, NO_LANGUAGE)


class _OfThread(threading.local):
    """A new scan would fetch its memory again for each page, and the API may be called from several threads."""

    def __init__(self) -> None:
        self.scan = Scan()


_own = _OfThread()


def _prose(markdown: str) -> str:
    is_reused = len(markdown) <= LONGEST_REUSED
    (scan := _own.scan if is_reused else Scan()).read(markdown.encode())
    return sample(scan)


def identify(markdown: str) -> tuple[str, float]:
    """The main language, and the share of the sampled prose that is in it: halved when CLD2 is unsure."""
    if not (text := _prose(markdown)):
        return "", 0.0
    reliable, _, guesses = pycld2.detect(text, isPlainText=True)
    if guesses[0][1] == "un":
        reliable, guesses = False, pycld2.detect(text, isPlainText=True, bestEffort=True)[2]
    language = standard_code(guesses[0][1])
    percent = sum(guess[2] for guess in guesses if standard_code(guess[1]) == language) if language else 0
    return language, min(percent, 100) / (100 if reliable else 200)
