"""Outcomes as Dagster events."""

import re
from typing import Any, NamedTuple

import dagster as dg

from ccrawl_assets.defs.keys import file_key, final_key, source_key
from ccrawl_assets.runtime.ledger import RUNS_BEFORE_SET_ASIDE, Entry
from ccrawl_assets.runtime.outcomes import Committed, Failed, SourceRead, Written
from ccrawl_assets.runtime.work import Work

VERSION_TAG = "dagster/data_version"
SUMMARY_ENTRY, RUN_START_ENTRY, REPEATED_ENTRY = "summary", "run_started", "done_before_this_run"


class FailureCount(NamedTuple):
    file_version: str
    content_failures: int
    origin: str = ""

    def __str__(self) -> str:
        return str(Entry(f"failed:{self.file_version}:{self.content_failures}", self.origin))

    @property
    def sets_aside(self) -> bool:
        return self.content_failures >= RUNS_BEFORE_SET_ASIDE

    def applies_to(self, work: Work) -> bool:
        """Another recipe, or a source that has been replaced, starts afresh."""
        return self.file_version == work.file_version and work.origin.agrees(self.origin)

    @classmethod
    def parse(cls, tag: str) -> "FailureCount":
        version, origin = Entry.parse(tag)
        parts = version.split(":")
        return cls(parts[1], int(parts[2]), origin) if len(parts) == 3 and parts[0] == "failed" else cls("", 0)


def materialization(outcome: SourceRead | Written | Committed, run_start: float = 0) -> dg.AssetMaterialization:
    if isinstance(outcome, SourceRead):
        metadata = {"address": outcome.address, "bytes": outcome.size, "etag": outcome.etag}
        return dg.AssetMaterialization(source_key(outcome.kind), partition=outcome.key, metadata=metadata)
    if isinstance(outcome, Written):
        asset, metadata = file_key(outcome.work), _file_metadata(outcome, run_start)
    else:
        asset, metadata = final_key(outcome.work), _commit_metadata(outcome)
    tags = {VERSION_TAG: str(Entry.of(outcome))}
    return dg.AssetMaterialization(asset, partition=outcome.work.shard.key, metadata=metadata, tags=tags)


def repeated(earlier: dg.AssetMaterialization) -> dg.AssetMaterialization:
    metadata: dict[str, Any] = {**earlier.metadata, REPEATED_ENTRY: True}
    return dg.AssetMaterialization(earlier.asset_key, earlier.description, metadata, earlier.partition, earlier.tags)


def failure(outcome: Failed, content_failures: int) -> dg.AssetObservation:
    work = outcome.work
    return dg.AssetObservation(
        file_key(work),
        description="Failed",
        partition=work.shard.key,
        metadata={"reason": outcome.reason, "content_failures": content_failures},
        tags={VERSION_TAG: str(FailureCount(work.file_version, content_failures, work.origin.mark))},
    )


def choice(topic: str, name: str, value: str) -> dg.AssetObservation:
    return dg.AssetObservation(source_key("warc"), "Chosen for later runs", {topic: name, "value": value})


def chosen(observation: dg.AssetObservation | None, topic: str, name: str) -> str:
    """The reverse of `choice`."""
    metadata = observation.metadata if observation else {}
    return str(metadata["value"].value) if topic in metadata and metadata[topic].value == name else ""


def _file_metadata(written: Written, run_start: float) -> dict[str, Any]:
    summary, stages = written.checked.summary, written.work.recipe["stages"]
    counts = {"skipped": summary.skipped, "filtered": summary.filtered, "fetch_errors": summary.errors}
    return {
        "path": dg.MetadataValue.path(written.work.path),
        "extractor": summary.extractor,
        **({"stages": ", ".join(stages)} if stages else {}),
        "pages": summary.pages,
        "rows": summary.rows,
        "dagster/partition_row_count": summary.rows,
        "html_bytes": summary.html_bytes,
        "markdown_bytes": summary.markdown_bytes,
        "parquet_bytes": summary.parquet_bytes,
        **{name: dict(counter.most_common()) for name, counter in counts.items()},
        "languages": dict(summary.languages.most_common(10)),
        **{f"{phase}_seconds": round(seconds, 3) for phase, seconds in written.seconds.items()},
        **({RUN_START_ENTRY: dg.MetadataValue.timestamp(run_start)} if written.seconds else {}),
        "preview": dg.MetadataValue.md(_as_code(written.preview)),
        SUMMARY_ENTRY: summary.to_json(),
    }


def _as_code(text: str) -> str:
    """Fenced, so that the UI loads none of a page's images."""
    fence = max(re.findall("`{2,}", text), key=len, default="``") + "`"
    return f"{fence}markdown\n{text}\n{fence}"


def _commit_metadata(committed: Committed) -> dict[str, Any]:
    path, _, summary, revision = committed.stored
    metadata = {"repo": committed.work.repo, "path": path, "rows": summary.rows, "parquet_bytes": summary.parquet_bytes}
    how = (
        {"revision": revision, "publish_seconds": round(committed.seconds, 3)} if revision else {"already_there": True}
    )
    return metadata | how
