"""Outcomes as Dagster events."""

import re
from typing import Any
from urllib.parse import quote

import dagster as dg
from dagster._core.events import StepMaterializationData

from ccrawl_assets.corpus.sample import readable
from ccrawl_assets.defs.keys import file_key, final_key, source_key
from ccrawl_assets.export.ledger import LedgerEntry
from ccrawl_assets.export.outcomes import Committed, SourceRead, Written

VERSION_TAG = "dagster/data_version"
SUMMARY_ENTRY, RUN_START_ENTRY, REPEATED_ENTRY = "summary", "run_started", "done_before_this_run"


def materialization(outcome: SourceRead | Written | Committed, run_start: float = 0) -> dg.AssetMaterialization:
    if isinstance(outcome, SourceRead):
        metadata = {"address": outcome.address, "bytes": outcome.size, "etag": outcome.etag}
        return dg.AssetMaterialization(source_key(outcome.kind), partition=outcome.key, metadata=metadata)
    if isinstance(outcome, Written):
        asset, metadata = file_key(outcome.work), _file_metadata(outcome, run_start)
    else:
        asset, metadata = final_key(outcome.work), _commit_metadata(outcome)
    tags = {VERSION_TAG: str(LedgerEntry.of(outcome))}
    return dg.AssetMaterialization(asset, partition=outcome.work.shard.key, metadata=metadata, tags=tags)


def said_again(earlier: dg.AssetMaterialization) -> dg.AssetMaterialization:
    return earlier.with_metadata({**earlier.metadata, REPEATED_ENTRY: True})


def repeated(earlier: dg.EventLogEntry, run: dg.DagsterRun, step: str) -> dg.EventLogEntry:
    """A materialization as an event of this run, with its own time."""
    assert earlier.asset_materialization
    said = said_again(earlier.asset_materialization)
    event = earlier.get_dagster_event()._replace(
        job_name=run.job_name, step_key=step, message="Done already.", event_specific_data=StepMaterializationData(said)
    )
    return earlier._replace(run_id=run.run_id, job_name=run.job_name, step_key=step, dagster_event=event)


def choice(topic: str, name: str, value: str) -> dg.AssetObservation:
    return dg.AssetObservation(source_key("warc"), "Chosen for later runs", {topic: name, "value": value})


def chosen(observation: dg.AssetObservation | None, topic: str, name: str) -> str:
    """The reverse of `choice`."""
    metadata = observation.metadata if observation else {}
    return str(metadata["value"].value) if topic in metadata and metadata[topic].value == name else ""


def _file_metadata(written: Written, run_start: float) -> dict[str, Any]:
    work, summary, stages = written.work, written.checked.summary, written.work.recipe["stages"]
    counts = {"skipped": summary.skipped, "filtered": summary.filtered, "fetch_errors": summary.errors}
    counts |= {"not_pages": summary.not_pages} if summary.not_pages else {}
    return {
        # A file that is published may be deleted.
        **({"file": work.file_name} if work.repo else {"path": dg.MetadataValue.path(work.out.shown(work.file_name))}),
        "extractor": summary.extractor,
        **({"stages": ", ".join(stages)} if stages else {}),
        "pages": summary.pages,
        "rows": summary.rows,
        "dagster/partition_row_count": summary.rows,
        "html_bytes": summary.html_bytes,
        "markdown_bytes": summary.markdown_bytes,
        "parquet_bytes": summary.parquet_bytes,
        **{name: dict(counter.most_common()) for name, counter in counts.items() if counter or name != "fetch_errors"},
        "languages": dict(summary.languages.most_common(10)),
        **{f"{phase}_seconds": round(seconds, 3) for phase, seconds in written.seconds.items()},
        **({RUN_START_ENTRY: dg.MetadataValue.timestamp(run_start)} if written.seconds else {}),
        "preview": dg.MetadataValue.md(as_code_block(written.preview)),
        SUMMARY_ENTRY: summary.to_json() | {"sample": readable(summary.sample)},
    }


def as_code_block(text: str) -> str:
    """Fenced, so that the UI loads none of a page's images."""
    fence = max(re.findall("`{2,}", text), key=len, default="``") + "`"
    return f"{fence}markdown\n{text}\n{fence}"


def _commit_metadata(committed: Committed) -> dict[str, Any]:
    path, _, summary, revision = committed.stored
    url = dg.MetadataValue.url(f"{committed.work.repo_url}/blob/{revision or 'main'}/{quote(path, safe='/=')}")
    metadata = {
        "url": url,
        "repo": committed.work.repo,
        "path": path,
        "rows": summary.rows,
        "parquet_bytes": summary.parquet_bytes,
    }
    how = (
        {"revision": revision, "publish_seconds": round(committed.seconds, 3)} if revision else {"already_there": True}
    )
    return metadata | how
