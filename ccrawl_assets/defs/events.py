"""Outcomes as Dagster events."""

import re
from typing import Any

import dagster as dg

from ccrawl_assets.defs.keys import source_key
from ccrawl_assets.defs.ledger import SUMMARY_ENTRY, VERSION_TAG, FailureCount, file_key, final_key
from ccrawl_assets.pipeline.outcomes import Committed, Failed, SourceRead, Written


def materialization(outcome: SourceRead | Written | Committed) -> dg.AssetMaterialization:
    if isinstance(outcome, SourceRead):
        metadata = {"address": outcome.address, "bytes": outcome.size, "etag": outcome.etag}
        return dg.AssetMaterialization(source_key(outcome.kind), partition=outcome.shard.key, metadata=metadata)
    work = outcome.work
    if isinstance(outcome, Written):
        asset, version, metadata = file_key(work), work.file_version, _file_metadata(outcome)
    else:
        asset, version, metadata = final_key(work), work.commit_version, _commit_metadata(outcome)
    return dg.AssetMaterialization(asset, partition=work.shard.key, metadata=metadata, tags={VERSION_TAG: version})


def failure(outcome: Failed, content_failures: int) -> dg.AssetObservation:
    work = outcome.work
    return dg.AssetObservation(
        file_key(work),
        description="Failed",
        partition=work.shard.key,
        metadata={"reason": outcome.reason, "content_failures": content_failures},
        tags={VERSION_TAG: str(FailureCount(work.file_version, content_failures))},
    )


def _file_metadata(written: Written) -> dict[str, Any]:
    summary = written.checked.summary
    counts = {"skipped": summary.skipped, "filtered": summary.filtered, "fetch_errors": summary.errors}
    return {
        "path": dg.MetadataValue.path(written.work.path),
        "extractor": summary.extractor,
        "pages": summary.pages,
        "rows": summary.rows,
        "dagster/partition_row_count": summary.rows,
        "html_bytes": summary.html_bytes,
        "markdown_bytes": summary.markdown_bytes,
        "parquet_bytes": summary.parquet_bytes,
        **{name: dict(counter.most_common()) for name, counter in counts.items()},
        "languages": dict(summary.languages.most_common(10)),
        **{f"{phase}_seconds": round(seconds, 3) for phase, seconds in written.seconds.items()},
        "preview": dg.MetadataValue.md(_as_code(written.preview)),
        SUMMARY_ENTRY: summary.to_json(),
    }


def _as_code(text: str) -> str:
    """Fenced, so that the UI loads none of a page's images."""
    fence = max(re.findall("`{2,}", text), key=len, default="``") + "`"
    return f"{fence}markdown\n{text}\n{fence}"


def _commit_metadata(committed: Committed) -> dict[str, Any]:
    where = {"repo": committed.work.repo, "path": committed.path}
    if committed.summary is None:
        return where | {"already_there": True}
    counts = {"rows": committed.summary.rows, "parquet_bytes": committed.summary.parquet_bytes}
    return where | counts | {"revision": committed.revision, "publish_seconds": round(committed.seconds, 3)}
