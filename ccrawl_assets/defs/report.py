"""The comparison of extractors as an asset: totals from history, and documents from a few files."""

import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import dagster as dg
import pydantic

from ccrawl_assets.analysis.comparison import Comparison, compare_done, figure_rows
from ccrawl_assets.analysis.report import disputed_pages, write_report
from ccrawl_assets.analysis.scope import Done, in_common, with_the_same_filters
from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.defs.checks import spread, table
from ccrawl_assets.defs.config import config_class, options_from
from ccrawl_assets.defs.events import VERSION_TAG, as_code_block
from ccrawl_assets.defs.extractors import Extractors
from ccrawl_assets.defs.failures import plain_failures
from ccrawl_assets.defs.history import History, summary_in
from ccrawl_assets.defs.keys import commit_key, parquet_key
from ccrawl_assets.defs.report_links import links_to
from ccrawl_assets.defs.resources import Hub
from ccrawl_assets.export.plan import Plan, listed
from ccrawl_assets.options import Options
from ccrawl_assets.refine.sources import Sources
from ccrawl_assets.sources.crawl_ids import crawl_among
from ccrawl_assets.storage.output import Output
from ccrawl_assets.support.errors import Failure, UsageError
from ccrawl_assets.support.html_report import require_replaceable
from ccrawl_assets.support.literal import as_text
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry

TOTALLED_SHARDS = 2000
CPU_ENTRIES = ("read_and_write_seconds", "convert_seconds")
PREVIEWED_PAGES, PREVIEWED_CHARS = 3, 1500


def report_asset(defaults: Options, offered: Extractors) -> dg.AssetsDefinition:
    report_config = config_class(
        "ReportConfig",
        defaults,
        ["out", "retries", "timeout"],
        extractors=(str, pydantic.Field("", description="a comma list; all that have run if not given")),
        crawls=(str, pydantic.Field("", description="a comma list of crawls or names of archives; all if not given")),
        files=(int, pydantic.Field(3, ge=1, description="shards whose documents are read, here or from the Hub")),
    )

    @dg.asset(deps=[parquet_key(EXPORT, name) for name in offered], group_name="reports", kinds={"duckdb"})
    def extractor_comparison(
        context: dg.AssetExecutionContext,
        config: report_config,  # type: ignore[valid-type]
        hub: Hub,
    ) -> dg.MaterializeResult:
        """The extractors side by side on the shards that all have done, published or not."""
        settings: Any = config
        with plain_failures(), ExitStack() as held:
            options, history = options_from(config), History(context.instance)
            output, folder = Plan(options, EXPORT).output, Path(held.enter_context(tempfile.TemporaryDirectory()))
            out = output.folder
            done, counts = _done(history, listed(settings.extractors.lower()), listed(settings.crawls))
            sources = Sources(hub.account(), Retry(options.retries, Monitor()), options.timeout, lambda: folder)
            files = _Files(history, sources, output, folder, held, context.log.warning).of_some(done, settings.files)
            comparison = compare_done(done, counts, files)
            require_replaceable(out / "report.html")
            write_report(comparison, folder, out / "report.html")
            output.send("report.html", keeps_local=True)
            return dg.MaterializeResult(metadata=links_to(out / "report.html") | _metadata(comparison, folder))

    return extractor_comparison


def _done(history: History, chosen: list[str], crawls: list[str]) -> tuple[dict[str, dict[str, Done]], dict[str, int]]:
    written = {name: history.written(parquet_key(EXPORT, name)) for name in history.extractors(EXPORT)}
    known = {key.partition("/")[0] for keys in written.values() for key in keys}
    starts = tuple(f"{crawl_among(typed, known)}/" for typed in crawls) or ""
    written = {name: own for name, keys in written.items() if (own := {key for key in keys if key.startswith(starts)})}
    if not written or {*chosen} - written.keys():
        raise UsageError(
            f"Export some shards with each extractor first. These have run: {', '.join(written) or 'none'}."
        )
    written = {name: keys for name, keys in written.items() if name in chosen or not chosen}
    names, common = in_common(written)
    if not names:
        raise UsageError(f"No two of {', '.join(written)} have done the same shard. Export one shard with both.")
    totalled, done = spread(common, TOTALLED_SHARDS), dict[str, dict[str, Done]]()
    for name in names:
        records = history.latest(parquet_key(EXPORT, name), totalled).items()
        done[name] = {
            key: Done(summary, _cpu_seconds(record), record.timestamp)
            for key, record in records
            if (summary := summary_in(record))
        }
    alike = with_the_same_filters(done, set.intersection(*map(set, done.values())))
    done = {name: {key: own[key] for key in sorted(alike)} for name, own in done.items()}
    return done, {name: len(keys) for name, keys in written.items()}


def _values(record: dg.EventLogRecord | None) -> dict[str, Any]:
    event = record and record.asset_materialization
    return {name: entry.value for name, entry in event.metadata.items()} | dict(event.tags or {}) if event else {}


def _cpu_seconds(record: dg.EventLogRecord) -> float | None:
    values = _values(record)
    return sum(values[name] for name in CPU_ENTRIES) if values.keys() >= {*CPU_ENTRIES} else None


class _Files:
    """Gathers files in one folder, from wherever they are."""

    def __init__(
        self,
        history: History,
        sources: Sources,
        output: Output,
        folder: Path,
        held: ExitStack,
        warn: Callable[[str], None],
    ) -> None:
        self._history, self._sources, self._out, self._folder, self._held = history, sources, output, folder, held
        self._warn, self._unreadable = warn, set[str]()

    def of_some(self, done: dict[str, dict[str, Done]], count: int) -> dict[str, dict[str, Path]]:
        files: dict[str, dict[str, Path]] = {name: {} for name in done}
        keys = sorted(next(iter(done.values())), key=lambda key: zlib.crc32(key.encode()))
        for key in keys:
            found = dict(self._of_shard(key, done)) if len(files[next(iter(done))]) < count else {}
            for name, path in found.items() if len(found) == len(done) else ():
                files[name][key] = self._folder / f"{name}-{keys.index(key)}.parquet"
                files[name][key].symlink_to(path)
        return files

    def _of_shard(self, key: str, done: dict[str, dict[str, Done]]) -> Iterator[tuple[str, Path]]:
        for name, own in done.items():
            assets, recipe = (parquet_key(EXPORT, name), commit_key(EXPORT, name)), own[key].summary.recipe
            file, commit = (_values(self._history.latest(asset, [key]).get(key)) for asset in assets)
            local = Path(file.get("path") or self._out.folder / file["file"])
            if stored := self._out.stored(local.name):
                (local := self._folder / local.name).write_bytes(b"".join(stored.pieces()))
            if (summary := Summary.read(local)) and summary.recipe == recipe:
                yield name, local
            elif commit.get(VERSION_TAG, "").startswith(recipe.digest) and (fetched := self._fetched(commit)):
                yield name, fetched
            else:
                return

    def _fetched(self, commit: dict[str, Any]) -> Path | None:
        """History outlives a repo, and the other repos' shards may be enough."""
        try:
            place = commit["repo"] not in self._unreadable and self._sources.file(commit["repo"], commit["path"])
            return self._held.enter_context(self._sources.fetched(place, place.stamp)) if place else None
        except Failure as error:
            self._unreadable.add(commit["repo"])
            self._warn(f"No documents are read from {commit['repo']}. {error}")
            return None


def _metadata(comparison: Comparison, folder: Path) -> dict[str, Any]:
    matrices = {"documents_in_both": comparison.overlap, "identical_text": comparison.identical}
    pages = [
        f"### {as_text(page.url)}\n\n"
        + "\n\n".join(f"**{name}**\n\n{as_code_block(text[:PREVIEWED_CHARS])}" for name, text in page.texts.items())
        for page in disputed_pages(comparison, folder)[:PREVIEWED_PAGES]
    ]
    return {
        "compared": " ".join(comparison.scope),
        "extractors": table(figure_rows(comparison)),
        **{
            title: table([{"extractor": name, **row} for name, row in rows.items()])
            for title, rows in matrices.items()
            if rows
        },
        **({"where_they_disagree_most": dg.MetadataValue.md("\n\n".join(pages))} if pages else {}),
    }
