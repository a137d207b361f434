"""The fingerprint by which `dedup` finds near duplicates."""

from dataclasses import dataclass

from ccrawl_assets.document import Document
from ccrawl_assets.steps.base import BuiltInStage
from ccrawl_assets.support.declare import Column
from ccrawl_assets.text.simhash import simhash


@dataclass(frozen=True)
class Simhash(BuiltInStage):
    columns = (Column("simhash", "uint64", "Fingerprint of the Markdown; near duplicates differ in few bits"),)
    always_runs = True

    def sentence(self) -> str:
        return "Compute the simhash."

    def apply(self, documents: list[Document]) -> None:
        for document in documents:
            document.columns["simhash"] = simhash(document.markdown)
