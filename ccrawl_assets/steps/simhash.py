"""A fingerprint of the text, as ccrawl has it."""

from dataclasses import dataclass

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import Step
from ccrawl_assets.support.declare import Column
from ccrawl_assets.text.simhash import simhash


@dataclass(frozen=True)
class Simhash(Step):
    columns = (Column("simhash", "uint64", "Fingerprint of the Markdown; near duplicates differ in few bits"),)
    always_runs = True
    summary = "Compute the simhash."

    def measure(self, document: Document) -> None:
        document.columns["simhash"] = simhash(document.markdown)
