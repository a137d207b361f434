"""Removes junk by the quality rules."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import Choices, InputFile, Step, Verdict
from ccrawl_assets.steps.language import identify, standard_code
from ccrawl_assets.steps.markup import LINK_MEASURES
from ccrawl_assets.steps.quality.judge import Judge
from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.literal import as_code
from ccrawl_assets.text.scans import SCANS

FORMER = {"link_text_share": "link_share", **{column.name: name for name, column in LINK_MEASURES.items()}}


@dataclass(frozen=True)
class Quality(Step):
    quality: bool = option(True, "remove junk by the quality rules")
    quality_rules: str = option("", "TOML file of the rules that you change")

    name, always_runs, reads = "quality", True, ("language", *FORMER)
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
        return {"quality_rules": digest_of(asdict(self.rules))} if self.rules != Rules.read() else {}

    def measured_by(self) -> object:
        return self.rules.lists, self.rules.stop_words

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        changed = ", ".join(map(as_code, self.rules.changes_from(Rules.read())))
        unseen = f" The rules about links could not judge {_unlinked(files):,} rows that came without them."
        changes = f", with these changes: {changed}" * bool(changed)
        return f"Remove junk by the quality rules{changes}.{unseen * bool(_unlinked(files))}"

    def warnings(self, files: Sequence[InputFile] = ()) -> list[str]:
        unseen = f"{_unlinked(files):,} rows were exported with --links=false by version 0.2, so the rules about links"
        return [f"{unseen} cannot judge them. Export them again with --overwrite"] * bool(_unlinked(files))

    def measure(self, document: Document) -> None:
        columns, text = document.columns, document.markdown
        language = standard_code(columns["language"]) if columns.get("language") else identify(text)[0]
        former = {FORMER[name]: columns[name] for name in FORMER.keys() & columns if isinstance(columns[name], float)}
        measures = self._judge.measure(SCANS.of(text)[0], language, {} if former and "](" in text else former)
        columns["_measures"], columns["_language"] = measures, language

    def judge(self, columns: Mapping[str, Any]) -> Verdict | None:
        passes, rule, value = self._judge.judge(columns["_measures"], columns["_language"])
        return Verdict(rule, f"{round(value, 4):g}", not passes) if rule else None


def _unlinked(files: Sequence[InputFile]) -> int:
    return sum(file.rows for file in files if file.lacks_links)
