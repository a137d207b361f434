"""Masks e-mail addresses and public IP addresses, in every column of text."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import AS_READ, REWRITE, Step
from ccrawl_assets.steps.markup import UNREWRITTEN
from ccrawl_assets.support.declare import option
from ccrawl_assets.support.urls import doc_id
from ccrawl_assets.text.masking import mask, mask_markdown

if TYPE_CHECKING:
    import pyarrow as pa

NOTES = (UNREWRITTEN, AS_READ)  # whole texts, which are not stored
NAMES_A_MACHINE = re.compile(r"(?:^|_)(?:ip|host|addr(?:ess)?)(?:_|$)", re.I)
OWN_NAMES = ("doc_id", "extractor", "crawl_id", "warc_filename")  # the publisher chose these, and no page did


@dataclass(frozen=True)
class MaskPii(Step):
    mask_pii: bool = option(False, "mask e-mail and public IP addresses in every text column, outside code")

    name, rewrites, is_stored, method = REWRITE, True, False, "2"
    summary = (
        "Mask e-mail addresses and public IP addresses in the text, its link targets and every other column of "
        "text, `url` included. Not masked are code blocks and code spans in the text, the columns `extractor`, "
        "`crawl_id` and `warc_filename`, four small numbers that read as a version or a section, addresses spelled "
        "in plain words, and all other personal data, such as names and telephone numbers."
    )

    def loaded(self, schema: "pa.Schema", is_final: bool) -> Iterable[str]:
        return [field.name for field in schema if is_final and re.search("string|json", str(field.type))]

    def measure(self, document: Document) -> None:
        document.columns.setdefault(UNREWRITTEN, document.markdown)
        document.markdown, document.columns = mask_markdown(document.markdown), self.shown(document.columns)

    def shown(self, columns: dict[str, Any]) -> dict[str, Any]:
        return masked_columns(columns)


def masked_columns(columns: Mapping[str, Any]) -> dict[str, Any]:
    """A `doc_id` follows its URL, or it would confirm a guess at the address."""
    masked = {name: value if name in OWN_NAMES or name in NOTES else _masked(value) for name, value in columns.items()}
    for name in filter(NAMES_A_MACHINE.search, columns):  # so four small numbers are no version
        masked[name] = mask(f"ip {masked[name]}")[3:] if isinstance(masked[name], str) else masked[name]
    if masked.get("url") != columns.get("url") and columns.get("doc_id") == doc_id(columns["url"]):
        masked["doc_id"] = doc_id(masked["url"])
    return masked


def _masked(value: Any) -> Any:
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {key: _masked(inner) for key, inner in value.items()}
    return type(value)(map(_masked, value)) if type(value) in (list, tuple) else value
