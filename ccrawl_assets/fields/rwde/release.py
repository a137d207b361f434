"""The groups and queries of an unpacked release."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ccrawl_assets.fields.inputs import read_json_lines
from ccrawl_assets.fields.rwde.archives import SPLITS
from ccrawl_assets.fields.rwde.truth import Truth, read_truth
from ccrawl_assets.fields.scraper import check_locators, check_schema
from ccrawl_assets.support.errors import UsageError

Json = dict[str, Any]
FILE_NAME = re.compile(r"(?!\.)[^/\\\x00-\x1f]{1,200}")
VIEWS = {"raw_html": ".html", "simplified_html": "_simplified.html", "mapped_html": "_mapped.html"}


@dataclass(frozen=True)
class Query:
    query_id: str
    text: str
    schema: Json
    locators: dict[str, Json]


@dataclass(frozen=True)
class Group:
    root: Path
    split: str
    site: str
    group_id: str

    @property
    def folder(self) -> Path:
        return self.root / self.split / self.site / self.group_id

    def view(self, kind: str, page_id: str) -> Path:
        return self.folder / kind / f"{page_id}{VIEWS[kind]}"

    def page_ids(self) -> list[str]:
        return sorted(path.stem for path in (self.folder / "raw_html").glob("*.html"))

    def extracted(self, query_id: str) -> Path:
        return self.folder / "extracted_html" / query_id

    def truth_path(self, query_id: str, field: str) -> Path:
        return self.root / "groundtruth" / self.split / self.site / self.group_id / query_id / f"{field}.txt"

    def truth_heading(self, query_id: str, field: str) -> list[str]:
        return [self.split, self.site, self.group_id, query_id, field]

    def truths(self, query: Query) -> dict[str, Truth]:
        return {name: read_truth(self.truth_path(query.query_id, name)) for name in query.schema["properties"]}

    def queries(self) -> list[Query]:
        queries: dict[str, Query] = {}
        for place, entry in read_json_lines(self.folder / "query.jsonl"):
            query = parse_query(entry, place)
            if queries.setdefault(query.query_id, query) is not query:
                raise UsageError(f"{place}: the query_id {query.query_id!r} is used twice.")
        return list(queries.values())


def parse_query(entry: Json, place: str) -> Query:
    if not (isinstance(entry.get("query_id"), str) and isinstance(entry.get("query"), str)):
        raise UsageError(f"{place}: a query needs a query_id and a query, both text.")
    schema = check_schema(entry.get("schema"), place)
    for name in (entry["query_id"], *schema["properties"]):
        if not FILE_NAME.fullmatch(name):
            raise UsageError(f"{place}: {name!r} cannot be the name of a file in a release.")
    return Query(
        entry["query_id"], entry["query"], schema, check_locators(entry.get("reference_xpath") or {}, schema, place)
    )


def groups_in(root: Path) -> Iterator[Group]:
    folders = [folder for split in SPLITS for folder in sorted((root / split).glob("*/*")) if folder.is_dir()]
    if not folders:
        raise UsageError(f"{root} holds no SFT or RFT groups, packed or unpacked.")
    return (Group(root, *folder.parts[-3:]) for folder in folders)
