"""Removes junk and pornography by the quality rules."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from xxhash import xxh3_64_hexdigest

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import Choices, InputFile, Step, Verdict
from ccrawl_assets.steps.quality.adult import word_lists
from ccrawl_assets.steps.quality.judge import FORMER, Judge, language_of
from ccrawl_assets.steps.quality.junk import shipped_weights
from ccrawl_assets.steps.quality.rules import ADULT_SCORE, JUNK_SCORE, Rules
from ccrawl_assets.steps.rating import ADULT_RATING
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.literal import as_code

FILTERED = {
    "max_junk_score": "junk (error pages, login walls, generated lists, spam and garbled text, by a small model)",
    "max_adult_score": "pornography (by its words, its address and its own rating)",
}


@dataclass(frozen=True)
class Quality(Step):
    quality: bool = option(True, "remove junk and pornography by the quality rules")
    quality_rules: str = option("", "TOML file of the rules that you change")

    name, always_runs, method = "quality", True, "2"
    reads = ("language", "language_confidence", "title", "published", "author", "opt_out", ADULT_RATING, *FORMER)
    columns = (
        Column(JUNK_SCORE, "float64", "From 0 to 1: how likely it is a wall, a generated list, spam or garbled"),
        Column(ADULT_SCORE, "float64", "From 0 to 1: how surely it is pornography"),
    )
    notes = (Column("_measures", "binary", "As doubles"), Column("_language", "string", "Whose rules apply"))

    @classmethod
    def of(cls, choices: Choices) -> list[Self]:
        if choices.options["quality_rules"] and not choices.options["quality"]:
            raise UsageError("--quality-rules has no effect with --quality=false. Leave out one of them.")
        return super().of(choices) * choices.options["quality"]

    @cached_property
    def rules(self) -> Rules:
        return Rules.read(self.quality_rules)

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.rules)

    def settings(self) -> dict[str, Any]:
        changes = self.rules.changes_from(Rules.read())
        return {"quality_rules": changes} if changes else {}

    def measured_by(self) -> object:
        return self.rules.lists, self.rules.stop_words, xxh3_64_hexdigest(shipped_weights() + word_lists().encode())

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        changed = ", ".join(map(as_code, self.rules.changes_from(Rules.read())))
        unseen = f" The rules about links could not judge {_unlinked(files):,} rows that came without them."
        changes = f", with these changes: {changed}" * bool(changed)
        active = {rule.name for rule in self.rules.of("")}
        removed = " and ".join(text for name, text in FILTERED.items() if name in active) or "some junk"
        caveat = " No filter is complete: some such pages remain, and some good ones are lost."
        return f"Remove {removed} by the quality rules{changes}.{caveat}{unseen * bool(_unlinked(files))}"

    def warnings(self, files: Sequence[InputFile] = ()) -> list[str]:
        unseen = f"{_unlinked(files):,} rows were exported with --links=false by version 0.2, so the rules about links"
        return [f"{unseen} cannot judge them. Export them again with --overwrite"] * bool(_unlinked(files))

    def measure(self, document: Document) -> None:
        language, is_sure = language_of(document)
        measures = self._judge.measures(document, language, is_sure)
        document.columns |= {name: measures[name] for name in (JUNK_SCORE, ADULT_SCORE)}
        document.columns |= {"_measures": array("d", self._judge.in_order(measures)).tobytes(), "_language": language}

    def judge(self, columns: Mapping[str, Any]) -> Verdict | None:
        return self._judge.verdict(array("d", columns["_measures"]), columns["_language"])


def _unlinked(files: Sequence[InputFile]) -> int:
    return sum(file.rows for file in files if file.lacks_links)
