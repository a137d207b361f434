"""The fingerprint by which `dedup` finds near duplicates."""

from dataclasses import dataclass

from ccrawl_assets.declare import Column
from ccrawl_assets.document import Document
from ccrawl_assets.stages._simhash import simhash
from ccrawl_assets.stages.base import BuiltInStage


@dataclass(frozen=True)
class Simhash(BuiltInStage):
    columns = (Column("simhash", "uint64", "Fingerprint of the Markdown; near duplicates differ in few bits"),)
    always_runs = True

    def sentence(self) -> str:
        return "Compute the simhash."

    def apply(self, documents: list[Document]) -> None:
        for document in documents:
            document.columns["simhash"] = simhash(document.markdown)
