"""Removes pages that quote an evaluation set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import InputFile, Step, Verdict
from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.support.literal import as_code
from ccrawl_assets.text.scans import SCANS

if TYPE_CHECKING:
    from ccrawl_assets.steps.decontaminate.evaluation_sets import EvaluationSets, Index


@dataclass(frozen=True)
class Decontaminate(Step):
    decontaminate: tuple[str, ...] = option(
        (), "remove pages that quote this JSON lines, CSV, Parquet or text file, or a folder of them", repeatable=True
    )
    index: "Index | None" = None

    name, method = "decontaminate", "2"
    notes = (Column("_quoted_file", "string", "", True), Column("_quotation", "string", "How it starts", True))

    @cached_property
    def _sets(self) -> "EvaluationSets":
        from ccrawl_assets.steps.decontaminate.evaluation_sets import EvaluationSets

        return EvaluationSets(self.decontaminate, Rules.read())

    def settings(self) -> dict[str, Any]:
        return {"decontaminate": self._sets.digest}

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        return f"Remove pages that quote {', '.join(map(as_code, self._sets.files))}."

    def warnings(self, files: Sequence[InputFile] = ()) -> list[str]:
        return self._sets.warnings

    def for_workers(self) -> Self:
        return replace(self, index=self._sets.index())

    def measure(self, document: Document) -> None:
        if found := self.index and self.index.find(SCANS.of(document.markdown)[0]):
            document.columns["_quoted_file"], document.columns["_quotation"] = found

    def judge(self, columns: Mapping[str, Any]) -> Verdict | None:
        return Verdict(columns["_quoted_file"], columns["_quotation"]) if columns.get("_quoted_file") else None
