"""Whether a page rates itself as for adults only."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import Step
from ccrawl_assets.support.declare import Column

if TYPE_CHECKING:
    from ccrawl_assets.extractors.page import Page

ADULT_RATING = "adult_rating"
# The two values that search engines obey. `mature` and `restricted` also stand on pages about beer and games.
FOR_ADULTS = re.compile(r"\s*(?:adults?(?: only)?\s*$|RTA-5042-1996-1400-1577-RTA)", re.I)


@dataclass(frozen=True)
class Rating(Step):
    columns = (Column(ADULT_RATING, "bool", "The page's `rating` tag or header says that it is for adults"),)
    always_runs, since, summary = True, 3, "Record whether each page rates itself as for adults."

    def read(self, page: "Page", document: Document) -> None:
        ratings = [page.headers.get("rating", ""), *(value for name, value in page.declared.named if name == "rating")]
        document.columns[ADULT_RATING] = any(map(FOR_ADULTS.match, ratings))
