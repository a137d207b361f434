"""Every option of a run: those below and those of the steps. They feed flags, the Launchpad and the environment."""

import math
import os
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any

from ccrawl_assets.engine.plugins import PAGE_SECONDS
from ccrawl_assets.extractors.registry import DEFAULT_EXTRACTOR, ENGINES
from ccrawl_assets.recipes import EXPORT_STEPS, REFINE_STEPS
from ccrawl_assets.support.declare import ALL, RUNS, Use, flag_of, kind_of, option
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.spans import parse_task

ENVIRONMENT_PREFIX = "CCRAWL_ASSETS_"
BOOLEANS = dict.fromkeys(("true", "t", "1", "yes", "on"), True) | dict.fromkeys(("false", "f", "0", "no", "off"), False)
EXPORT, REFETCH, REFINE, SELECTION = Use.EXPORT, Use.REFETCH, Use.REFINE, Use.SELECTION
STEP_OPTIONS = {declared.name: declared for step in (*EXPORT_STEPS, *REFINE_STEPS) for declared in step.options()}


@dataclass(frozen=True)
class Options:
    crawl: str = option("latest", "a crawl id such as CC-MAIN-2026-30, 2026-30 or CC-NEWS-2026-07", RUNS | SELECTION)
    archives: str = option(
        "", "your own archives: a folder, an s3:// prefix or a list of paths and URLs", RUNS | SELECTION, is_path=True
    )
    name: str = option("", "what to call those archives, in place of a crawl id", RUNS | SELECTION)
    shards: str = option(
        "", "N, N-M, a comma list of those, or all (default: 0, or all of --archives)", RUNS | SELECTION
    )
    limit: int = option(0, "keep only the first N of those shards", RUNS | SELECTION)
    extractor: str = option(
        DEFAULT_EXTRACTOR, f"{', '.join(ENGINES)}, your own as module:name, or a comma list", ALL | SELECTION
    )
    source_kind: str = option("", "warc or wet; follows the extractor", RUNS | SELECTION)
    source: str = option("https", "https, s3, or a URL, s3:// prefix or folder with crawl-data/", RUNS, is_path=True)
    inputs: tuple[str, ...] = option(
        (),
        "Parquet files, JSON lines, folders of them, s3:// prefixes or hf://datasets/ORG/NAME",
        REFINE,
        repeatable=True,
    )
    text_column: str = option("markdown", "the column that holds the text", REFINE)
    format: str = option("parquet", "parquet, or jsonl for JSON lines in zstd", REFINE, choices=("parquet", "jsonl"))
    out: str = option(
        "", "folder or s3:// prefix for the results; a per-user data folder if not given", ALL | REFINE, is_path=True
    )
    overwrite: bool = option(False, "redo finished shards, and replace what had other inputs or options", ALL | REFINE)

    repo: str = option(
        "", "Hub dataset to publish to; an export's may contain {crawl}, {extractor} and {part}", RUNS | REFINE
    )
    push: bool = option(True, "publish, if a repo is named", RUNS | REFINE)
    private: bool | None = option(
        None,
        "create the repo as private, or with =false as public (default: public only for public pages)",
        RUNS | REFINE,
    )
    commit_batch: int = option(
        98, "data files in one commit, beside the card and the totals", RUNS | REFINE, least=1, most=1000
    )
    keep_parquet: bool = option(False, "keep local files after their commit", RUNS | REFINE)

    parallel: int = option(3, "shards, or files of an index, in flight", RUNS, least=1, most=256)
    workers: int = option(0, "conversion processes; 0 uses every core", ALL | REFINE, most=1024)
    task: str = option("", "do only share I of N, as I/N with I from 0, and keep no history", RUNS | REFINE | SELECTION)
    memory: str = option("2GB", "what a step over the whole corpus may hold; the rest goes to disk", REFINE)
    work: str = option("", "folder or s3:// prefix for work files (default: .refine in --out)", REFINE)
    min_free_gb: float = option(2.0, "pause while the output disk has less free space", RUNS | REFINE)
    retries: int = option(8, "attempts at a download or commit", RUNS | REFINE)
    timeout: float = option(
        30.0, "seconds a server may stay silent; the Hub gets twice as long", RUNS | REFINE, least=0.1
    )
    retry_failed: bool = option(False, "also try shards set aside after failing three runs", RUNS)

    stage: str = option(
        "", "your own stage, as module:name; several run in the order given", ALL | REFINE, repeatable=True
    )
    stage_timeout: float = option(
        PAGE_SECONDS, "seconds that your stage or extractor may take for one page", ALL | REFINE, least=0.1
    )
    step_options: Mapping[str, Any] = field(default_factory=dict)

    locations: str = option(
        "", "index records to convert in place of shards: a file, a folder, an s3:// address or -", EXPORT | SELECTION
    )
    part_size: int = option(50_000, "index records in one part", EXPORT | SELECTION, least=1, most=1_000_000)
    gap: str = option("64KiB", "fetch index records this close together in one request", EXPORT)
    max_span: str = option("16MiB", "longest merged request", EXPORT)

    fetch_workers: int = option(0, "fetches at once for each shard; 0 follows the file limit", REFETCH)
    rate: float = option(1.0, "requests a second to one host; 0 is unlimited", REFETCH)
    max_redirects: int = option(5, "redirects to follow", REFETCH, most=50)
    fetch_timeout: float = option(30.0, "seconds on the network for one page", REFETCH, least=0.1)
    fetch_only: bool = option(False, "store the HTML and convert nothing", REFETCH)
    allow_private: bool = option(False, "also fetch loopback, private and other non-public addresses", REFETCH)
    contact: str = option("", "e-mail address or URL for site owners, sent in the User-Agent", REFETCH)
    snapshot: str = option("", "label under which to fetch the same shards again", REFETCH)

    min_yield: float = option(0.5, "check: least share of unfiltered pages that give a row", RUNS, most=1)
    min_overlap: float | None = option(
        None,
        "check: least share of documents that extractors have in common (default: as last given, or 0.9)",
        EXPORT,
        most=1,
    )
    min_row_ratio: float | None = option(
        None, "check: least ratio of two extractors' row counts (default: as last given, or 0.9)", EXPORT, most=1
    )
    max_identical: float | None = option(
        None,
        "check: greatest share of identical text between extractors (default: as last given, or 0.9)",
        EXPORT,
        most=1,
    )

    def __post_init__(self) -> None:
        for name, value in self.values(ALL | REFINE).items():
            require_in_range(DECLARED[name], value)
        parse_task(self.task)

    @classmethod
    def of(cls, **values: Any) -> "Options":
        """From any options by name, the steps' too."""
        values = {name: _as_declared(DECLARED[name], value) for name, value in values.items()}
        of_steps = {name: values.pop(name) for name in STEP_OPTIONS if name in values}
        return cls(**values, step_options=of_steps)

    @classmethod
    def from_environment(cls) -> "Options":
        """The defaults of a Dagster deployment: CCRAWL_ASSETS_REPO, CCRAWL_ASSETS_SHARDS and so on."""
        typed = ((declared, os.environ.get(variable_of(declared))) for declared in options_for(RUNS))
        return cls.of(
            **{declared.name: parse_value(declared, text, variable_of(declared)) for declared, text in typed if text}
        )

    def values(self, use: Use = ALL) -> dict[str, Any]:
        """The reverse of `of`, for those commands."""
        return {
            name: self.step_options.get(name, declared.default) if name in STEP_OPTIONS else getattr(self, name)
            for name, declared in DECLARED.items()
            if USES[name] & use
        }


DECLARED: dict[str, "Field[Any]"] = {
    declared.name: declared
    for own in fields(Options)
    for declared in (STEP_OPTIONS.values() if own.name == "step_options" else [own])
}
OF_EXPORT, OF_REFINE = (
    {own.name for step in steps for own in step.options()} for steps in (EXPORT_STEPS, REFINE_STEPS)
)
USES = {
    name: declared.metadata["use"] if name in OF_EXPORT or name not in OF_REFINE else Use(0)
    for name, declared in DECLARED.items()
}
USES |= {name: USES[name] | REFINE for name in OF_REFINE}


def options_for(use: Use) -> list["Field[Any]"]:
    return [declared for declared in DECLARED.values() if USES[declared.name] & use]


def variable_of(declared: "Field[Any]") -> str:
    return ENVIRONMENT_PREFIX + declared.name.upper()


def _as_declared(declared: "Field[Any]", value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(value) if declared.default == () else ",".join(value)
    if choices := declared.metadata["choices"]:
        if value.strip().lower() not in choices:
            raise UsageError(f"{flag_of(declared)} is {value!r}, but must be {' or '.join(choices)}.")
        return value.strip().lower()
    return value


def require_in_range(declared: "Field[Any]", value: Any) -> None:
    least, most = declared.metadata["least"], declared.metadata["most"]
    if kind_of(declared) in (int, float) and value is not None and not (least <= value <= most and value < math.inf):
        bounds = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise UsageError(f"{flag_of(declared)} is {value}, but must be {bounds}.")


def parse_value(declared: "Field[Any]", text: str, name: str) -> Any:
    kind = kind_of(declared)
    try:
        return BOOLEANS[text.strip().lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        expected = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise UsageError(f"{name} takes {expected}, not {text!r}.") from None
