"""What a page declares about its reuse: opt-outs and Creative Commons licences."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import InputFile, Step, Verdict, require_column
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.support.errors import UsageError

if TYPE_CHECKING:
    import pyarrow as pa

    from ccrawl_assets.extractors.page import Page

ROBOT_NAMES = ("robots", "ccbot", "x-robots-tag")
ADDRESSED = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)", re.S)
OPT_OUTS = {"noai": "noai", "noindex": "noindex", "none": "noindex"}
LICENCE_URL = re.compile(
    r"creativecommons\.org/(?:licenses/(?P<terms>by(?:-nc|-nd|-sa){0,2})|publicdomain/(?P<free>zero|mark))"
    r"(?:/(?P<version>\d\.\d))?",
    re.I,
)
LICENCE_NAME = re.compile(
    r"\bCC[ -]?(?:(?P<terms>BY(?:[ -](?:NC|ND|SA)){0,2})|(?P<free>0))\b[ -]?(?P<version>\d\.\d)?", re.I
)
LICENCE_LINK_HEADER = re.compile(r"<([^<>]*)>[^<]{0,200}?rel=\"?[\w ]*license", re.I)


@dataclass(frozen=True)
class Terms(Step):
    respect_opt_out: bool = option(False, "drop pages that declare noai, noindex or a TDM reservation")

    columns = (
        Column("opt_out", "string", "Which of noai, noindex and tdm the page declares, joined by commas"),
        Column("license", "string", "A declared Creative Commons licence, such as CC-BY-SA-4.0"),
    )
    always_runs, is_given, reads = True, True, ("opt_out", "extractor")
    reasons = {"opt_out": "the page opts out"}

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        if self.respect_opt_out:
            return "Drop pages that declare `noai`, `noindex` or a text and data mining reservation."
        return "Record the opt-outs and the licence that each page declares."

    def read(self, page: "Page", document: Document) -> None:
        opt_out, licence = declared_terms(page.headers, page.declared.named)
        document.columns |= {"opt_out": opt_out, "license": licence}

    def judge(self, columns: Mapping[str, Any]) -> Verdict | None:
        return Verdict("opt_out", str(columns["opt_out"])) if self.respect_opt_out and columns["opt_out"] else None

    def require(self, file: InputFile, rows: "pa.Table") -> None:
        require_column(file, "opt_out", "--respect-opt-out")
        stamps = rows["extractor"].unique().to_pylist() if file.has("extractor") else []
        # In a refined set, null stands for an input that had no such column.
        if (file.is_ours and rows["opt_out"].null_count) or "wet" in (
            str(s).partition("@")[0] for s in (file.extractor, *stamps)
        ):
            raise UsageError(
                f"--respect-opt-out cannot be applied to {file.name}: it has rows whose opt-outs were never read, as "
                "in WET files. Leave that file out of the input."
            )


def declared_terms(headers: Mapping[str, str], named: Iterable[tuple[str, str]]) -> tuple[str, str]:
    """The values of the `opt_out` and `license` columns."""
    opt_outs: set[str] = set()
    licence = ""
    for name, value in _declarations(headers, named):
        if name in ROBOT_NAMES:
            opt_outs.update(_robot_opt_outs(value.lower()) if "no" in value.lower() else ())
        elif name == "tdm-reservation":
            opt_outs |= {"tdm"} if value.strip() == "1" else set()
        elif "licen" in name or "rights" in name:
            licence = licence or _licence(value)
    return ",".join(sorted(opt_outs)), licence


def _declarations(headers: Mapping[str, str], named: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for name in ("x-robots-tag", "tdm-reservation"):
        yield from ((name, line) for line in headers.get(name, "").splitlines())
    yield from (("license", address) for address in LICENCE_LINK_HEADER.findall(headers.get("link", "")))
    yield from named


def _robot_opt_outs(directives: str) -> Iterator[str]:
    """`googlebot: noindex` speaks to another robot, up to the next name."""
    applies = True
    for directive in re.split("[,;]", directives):
        if addressed := ADDRESSED.fullmatch(directive):
            applies, directive = addressed[1] in ROBOT_NAMES, addressed[2]
        if applies and ":" not in directive:
            yield from (OPT_OUTS[word] for word in directive.split() if word in OPT_OUTS)


def _licence(value: str) -> str:
    found = LICENCE_URL.search(value) or LICENCE_NAME.search(value)
    if not found:
        return ""
    if found["terms"]:
        name = "CC-" + found["terms"].upper().replace(" ", "-")
    else:
        name = "CC-PDM" if found["free"].lower() == "mark" else "CC0"
    return f"{name}-{found['version']}" if found["version"] else name
