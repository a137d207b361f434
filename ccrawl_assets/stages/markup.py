"""Leaves out link targets or images."""

import re
from dataclasses import dataclass

from ccrawl_assets.declare import option
from ccrawl_assets.document import Document
from ccrawl_assets.extractors.registry import ENGINES
from ccrawl_assets.stages import syntax
from ccrawl_assets.stages.base import BuiltInStage, Phase

CODE = rf"(?P<code>{syntax.FENCED}|{syntax.CODE_SPAN}|\\.)"
IMAGES = re.compile(rf"{CODE}|\[{syntax.IMAGE}\]{syntax.TARGET}|{syntax.IMAGE}", re.S | re.M)
LINKS = re.compile(rf"{CODE}|(?<!!){syntax.LINK}", re.S | re.M)


@dataclass(frozen=True)
class Markup(BuiltInStage):
    links: bool = option(True, "keep link targets")
    images: bool = option(True, "keep images")

    phase = Phase.MARKUP

    def sentence(self) -> str:
        steps = {"Keep the text of links without their targets.": self.links, "Leave out images.": self.images}
        return " ".join(step for step, is_kept in steps.items() if not is_kept)

    def apply(self, documents: list[Document]) -> None:
        for document in documents:
            # The built-in extractors never write what the page's style leaves out.
            if document.columns["extractor"].partition("@")[0] not in ENGINES:
                document.markdown = self.rewritten(document.markdown)

    def rewritten(self, markdown: str) -> str:
        if not self.images:
            markdown = IMAGES.sub(lambda found: found["code"] or "", markdown)
        if not self.links:
            markdown = LINKS.sub(lambda found: found["code"] or found["text"], markdown)
        return markdown
