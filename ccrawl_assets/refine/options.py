"""Every option of `refine`. They feed its flags, its Dagster resource and its environment variables."""

from dataclasses import Field, dataclass, fields
from typing import Any

from ccrawl_assets import options as export
from ccrawl_assets.support.declare import flag_of, option
from ccrawl_assets.support.errors import UsageError

CHOICES = {
    "dedup": ("minhash", "exact", "none"),
    "keep": ("newest", "longest"),
    "dedup_across": ("all", "crawl"),
    "format": ("parquet", "jsonl"),
}


def _as_in_export(name: str) -> Any:
    declared = export.DECLARED[name]
    return option(declared.default, **declared.metadata)


@dataclass(frozen=True)
class RefineOptions:
    inputs: tuple[str, ...] = option((), "Parquet files, folders of them, or hf://datasets/ORG/NAME", repeatable=True)
    text_column: str = option("markdown", "the column that holds the text")
    out: str = option("", "folder for the dataset, the removed rows and the report; a per-user one if not given")
    format: str = option("parquet", "parquet, or jsonl for JSON lines in zstd")

    lang: str = _as_in_export("lang")
    min_lang_confidence: float | None = _as_in_export("min_lang_confidence")
    block_hosts: str = _as_in_export("block_hosts")
    only_hosts: str = _as_in_export("only_hosts")
    respect_opt_out: bool = _as_in_export("respect_opt_out")
    where: str = option("", "keep the rows for which this SQL expression is true")

    quality: bool = option(True, "remove junk by the quality rules")
    quality_rules: str = option("", "TOML file of the rules that you change")
    stage: tuple[str, ...] = option((), export.DECLARED["stage"].metadata["help"], repeatable=True)
    stage_timeout: float = _as_in_export("stage_timeout")
    decontaminate: tuple[str, ...] = option(
        (), "remove pages that quote this JSON lines, CSV, Parquet or text file, or a folder of them", repeatable=True
    )

    dedup: str = option("minhash", "minhash, exact or none")
    keep: str = option("newest", "which of a cluster to keep: newest or longest")
    dedup_across: str = option("all", "all, or crawl to keep each crawl's own copy")
    ngram: int = option(5, "MinHash: words in a run", least=1, most=64)
    bands: int = option(14, "MinHash: bands; more find less similar pages", least=1, most=128)
    band_size: int = option(8, "MinHash: hashes in a band; more find only closer pages", least=1, most=64)

    links: bool = _as_in_export("links")
    images: bool = _as_in_export("images")
    mask_pii: bool = _as_in_export("mask_pii")
    tokenizer: str = option("", "add token_count, by this tokenizer.json or this model on the Hub")

    repo: str = option("", "Hub dataset to publish to")
    push: bool = _as_in_export("push")
    private: bool | None = _as_in_export("private")
    commit_batch: int = _as_in_export("commit_batch")
    keep_parquet: bool = _as_in_export("keep_parquet")
    overwrite: bool = option(
        False, "replace a dataset that had other inputs, or a published one that had other options"
    )

    workers: int = option(0, "processes; 0 uses every core", most=1024)
    memory: str = option("2GB", "what grouping duplicates may hold; the rest goes to disk")
    work: str = option("", "folder or s3:// prefix for work files (default: .refine in --out)")
    min_free_gb: float = _as_in_export("min_free_gb")
    retries: int = _as_in_export("retries")
    timeout: float = _as_in_export("timeout")

    def __post_init__(self) -> None:
        for declared in fields(self):
            export.require_in_range(declared, getattr(self, declared.name))
        for name, choices in CHOICES.items():
            typed = getattr(self, name)
            if typed.strip().lower() not in choices:
                raise UsageError(f"{flag_of(DECLARED[name])} is {typed!r}, but must be {' or '.join(choices)}.")
            object.__setattr__(self, name, typed.strip().lower())

    @classmethod
    def of(cls, **values: Any) -> "RefineOptions":
        """From flags or configuration, which give lists."""
        frozen: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
        return cls(**frozen)


DECLARED: dict[str, "Field[Any]"] = {declared.name: declared for declared in fields(RefineOptions)}
