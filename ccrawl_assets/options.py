"""Every option of a run, declared once for the flags, Dagster's Launchpad and the environment."""

import math
import os
from dataclasses import Field, dataclass, field, fields
from enum import Flag, auto
from typing import Any

from ccrawl_assets.errors import UsageError
from ccrawl_assets.extract.registry import DEFAULT_EXTRACTOR, ENGINES

ENVIRONMENT_PREFIX = "CCRAWL_ASSETS_"
BOOLEANS = dict.fromkeys(("true", "t", "1", "yes", "on"), True) | dict.fromkeys(("false", "f", "0", "no", "off"), False)


class Use(Flag):
    EXPORT = auto()
    REFETCH = auto()
    CONVERT = auto()
    # In the UI these are chosen by picking assets and partitions, so the Launchpad leaves them out.
    SELECTION = auto()


RUNS = Use.EXPORT | Use.REFETCH
ALL = RUNS | Use.CONVERT
ARCHIVES = Use.EXPORT | Use.CONVERT


def option(default: Any, use: Use, help: str, least: float = 0, most: float = math.inf) -> Any:
    return field(default=default, metadata={"use": use, "help": help, "least": least, "most": most})


@dataclass(frozen=True)
class Options:
    crawl: str = option("latest", RUNS | Use.SELECTION, "a crawl id such as CC-MAIN-2026-30 or 2026-30, or latest")
    shards: str = option("0", RUNS | Use.SELECTION, "N, N-M, a comma list of those, or all")
    limit: int = option(0, RUNS | Use.SELECTION, "keep only the first N of those shards")
    extractor: str = option(DEFAULT_EXTRACTOR, ALL | Use.SELECTION, f"{', '.join(ENGINES)}, or a comma list")
    source_kind: str = option("", RUNS | Use.SELECTION, "warc or wet; follows the extractor")
    source: str = option("https", RUNS, "https, s3, or a URL, s3:// prefix or folder that holds crawl-data/")
    out: str = option("", ALL, "folder for Parquet files; a per-user data folder if not given")
    overwrite: bool = option(False, ALL, "redo finished work, and replace local files of another recipe")

    repo: str = option("", RUNS, "Hub dataset to publish to; may contain {crawl} and {extractor}")
    push: bool = option(True, RUNS, "publish, if a repo is named")
    private: bool = option(False, RUNS, "create the repo as private")
    commit_batch: int = option(100, RUNS, "files in one commit", least=1, most=1000)
    keep_parquet: bool = option(False, RUNS, "keep local files after their commit")

    parallel: int = option(3, RUNS, "shards in flight", least=1, most=256)
    workers: int = option(0, ALL, "conversion processes; 0 uses every core", most=1024)
    min_free_gb: float = option(2.0, RUNS, "pause while the output disk has less free space")
    retries: int = option(8, RUNS, "attempts at a download or commit")
    timeout: float = option(30.0, RUNS, "seconds a server may stay silent; the Hub gets twice as long", least=0.1)
    retry_failed: bool = option(False, RUNS, "also try shards set aside after failing three runs")

    links: bool = option(True, ALL, "keep link targets")
    images: bool = option(True, ALL, "keep images")
    lang: str = option("", ALL, "keep these languages: ISO 639 codes, joined by commas")
    min_lang_confidence: float = option(0.8, ALL, "least confidence for --lang", most=1)
    dedup_digest: bool = option(False, ALL, "skip payloads already seen in the shard")
    respect_opt_out: bool = option(False, ALL, "drop pages that declare noai, noindex or a TDM reservation")
    block_hosts: str = option("", ALL, "file of hosts to drop, with their subdomains")
    mask_pii: bool = option(False, ALL, "mask e-mail and public IP addresses outside code")
    signals: bool = option(False, ALL, "append columns of quality signals")

    locations: str = option("", Use.EXPORT | Use.SELECTION, "file of index records to convert in place of shards, or -")
    part_size: int = option(50_000, Use.EXPORT | Use.SELECTION, "index records in one part", least=1, most=1_000_000)
    gap: str = option("1MiB", Use.EXPORT, "fetch index records this close together in one request")
    max_span: str = option("16MiB", Use.EXPORT, "longest merged request")

    fetch_workers: int = option(0, Use.REFETCH, "fetches at once for each shard; 0 follows the file limit")
    rate: float = option(1.0, Use.REFETCH, "requests a second to one host; 0 is unlimited")
    max_redirects: int = option(5, Use.REFETCH, "redirects to follow", most=50)
    fetch_timeout: float = option(30.0, Use.REFETCH, "seconds on the network for one page", least=0.1)
    fetch_only: bool = option(False, Use.REFETCH, "store the HTML and convert nothing")
    allow_private: bool = option(False, Use.REFETCH, "also fetch loopback, private and other non-public addresses")
    contact: str = option("", Use.REFETCH, "e-mail address or URL for site owners, sent in the User-Agent")
    snapshot: str = option("", Use.REFETCH, "label under which to fetch the same shards again")

    min_yield: float = option(0.5, RUNS, "check: least share of unfiltered pages that give a row", most=1)
    min_overlap: float = option(
        0.9, Use.EXPORT, "check: least share of documents that extractors have in common", most=1
    )
    min_row_ratio: float = option(0.9, Use.EXPORT, "check: least ratio of two extractors' row counts", most=1)
    max_identical: float = option(0.9, Use.EXPORT, "check: greatest share of identical text between extractors", most=1)

    def __post_init__(self) -> None:
        for declared in fields(self):
            least, most, value = declared.metadata["least"], declared.metadata["most"], getattr(self, declared.name)
            if declared.type in (int, float) and not (least <= value <= most and math.isfinite(value)):
                bounds = f"at least {least}" if most == math.inf else f"from {least} to {most}"
                raise UsageError(f"{flag_of(declared)} is {value}, but must be {bounds}.")

    @classmethod
    def from_environment(cls) -> "Options":
        """The defaults of a Dagster deployment: CCRAWL_ASSETS_REPO, CCRAWL_ASSETS_SHARDS and so on."""
        typed = ((declared, os.environ.get(variable_of(declared))) for declared in fields(cls))
        return cls(
            **{declared.name: parse_value(declared, text, variable_of(declared)) for declared, text in typed if text}
        )


def options_for(use: Use) -> list["Field[Any]"]:
    return [declared for declared in fields(Options) if declared.metadata["use"] & use]


def flag_of(declared: "Field[Any]") -> str:
    return "--" + declared.name.replace("_", "-")


def variable_of(declared: "Field[Any]") -> str:
    return ENVIRONMENT_PREFIX + declared.name.upper()


def parse_value(declared: "Field[Any]", text: str, name: str) -> Any:
    kind: Any = declared.type
    try:
        return BOOLEANS[text.strip().lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        expected = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise UsageError(f"{name} takes {expected}, not {text!r}.") from None
