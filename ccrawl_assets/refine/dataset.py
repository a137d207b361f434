"""The assets `dataset` and `hub_commit`. They are one step, so that only the files of one commit are held."""

import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from ccrawl_assets.corpus.folder import REFINED_FILE
from ccrawl_assets.engine.pool import usable_cores
from ccrawl_assets.engine.step import Check
from ccrawl_assets.refine.card import refined_card
from ccrawl_assets.refine.checks import check
from ccrawl_assets.refine.distributions import distributions
from ccrawl_assets.refine.earlier_inputs import listing_of
from ccrawl_assets.refine.examples import Examples
from ccrawl_assets.refine.files import (
    DATA,
    DATA_GLOBS,
    FileFacts,
    OutputFile,
    found_in_out,
    kept_parts,
    planned_files,
    write,
)
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.plan import REPORT
from ccrawl_assets.refine.publisher import DatasetPublisher, Edition
from ccrawl_assets.refine.report import report
from ccrawl_assets.refine.rows import EXAMPLES, PIECES, VALIDATION, SortedRows
from ccrawl_assets.refine.shuffling import Shuffled
from ccrawl_assets.refine.workspace import DATASET, HUB_COMMIT, INPUTS, Made, Workspace
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import Failure

LISTING = f"{INPUTS}/written"  # of what the files in the output folder were made from
MAX_WRITERS = 8  # each holds a row group


class Result(NamedTuple):
    funnel: Funnel
    checks: list[Check]
    files: dict[str, FileFacts]  # by path
    revision: str  # on the Hub
    held_out: int | None  # the rows of the validation split, if one was asked for


class DatasetWriter:
    def __init__(self, space: Workspace, rows: SortedRows, publisher: DatasetPublisher | None) -> None:
        self._space, self._rows, self._publisher = space, rows, publisher
        self._output, self._out = space.plan.output, space.plan.out
        self._deletes = bool(publisher) and not space.plan.options.keep_parquet and not self._output.bucket
        self.files: list[OutputFile] = []

    def checked(self) -> tuple[Funnel, Examples, list[Check]]:
        funnel, examples = self._counted()
        checks = check(self._space, self._rows, funnel)
        self._space.watcher.checked(checks)
        return funnel, examples, checks

    def run(self) -> Result:
        space = self._space
        funnel, examples, checks = self.checked()
        if failed := next((check for check in checks if not check.passed and not check.is_warning), None):
            raise Failure(
                f"The check {failed.name} failed: {failed.detail}. Delete {space.plan.work_place} and run again."
            )
        local, published = self._plan_files()
        missing = self._missing(local, published)
        listing = listing_of(space, lambda found: space.store.get(self._rows.last.before[0].name(found)).facts["run"])
        stored = (
            space.store.get(self._rows.name(found)) for found in sorted(space.survey.inputs, key=attrgetter("sha256"))
        )
        html = report(space, funnel, examples, checks, distributions(space, funnel, stored))
        if self._publisher and not funnel.kept:
            self._write_report(html)
            raise Failure(
                f"No row is kept, so {space.plan.repo} is left as it was. {self._output.shown(REPORT)} says why."
            )
        with space.store.writing(LISTING) as draft:
            draft.facts = listing
        self._clear(keeping=local)
        space.watcher.begin(DATASET, len(missing))
        written = published | local | self._write(missing)
        self._write_report(html)
        revision = ""
        if self._publisher:
            data = {file.path: written[file.path] for file in self.files if file.language}
            facts = {"funnel": funnel.to_json(), "inputs": listing}
            revision = self._publisher.publish(Edition(data, facts, partial(refined_card, space, data, funnel)))
            self._delete([*data] * (self._deletes or bool(self._output.bucket)))
        version = digest_of([file.version for file in self.files])
        held_out = self._held_out(written)
        figures: dict[str, object] = {"out": self._output.shown(), "rows": funnel.rows, "kept": funnel.kept}
        figures |= {} if held_out is None else {"train": funnel.kept - held_out, VALIDATION: held_out}
        figures |= {"funnel": funnel, "report": self._out / REPORT}
        space.watcher.made(Made(DATASET, version, figures, bool(missing)))
        if revision:
            figures = {"url": space.plan.account.url_of(space.plan.repo), "revision": revision, "kept": funnel.kept}
            space.watcher.made(Made(HUB_COMMIT, f"{version}@{space.plan.repo}@{revision}", figures, False))
        return Result(funnel, checks, dict(sorted(written.items())), revision, held_out)

    def _held_out(self, written: dict[str, FileFacts]) -> int | None:
        if not self._space.plan.options.step_options.get("validation"):
            return None
        return sum(file.rows for path, file in written.items() if path.startswith(f"{VALIDATION}/"))

    def _counted(self) -> tuple[Funnel, Examples]:
        store, funnel, examples = self._space.store, Funnel(self._space.steps), Examples()
        for found in self._space.survey.inputs:
            item = store.get(self._rows.name(found))
            funnel.add(item.facts)
            for table in store.tables(item.name, item.labelled(EXAMPLES) * examples.wants_any(item.facts["examples"])):
                examples.offer_table(table)
        return funnel, examples

    def _plan_files(self) -> tuple[dict[str, FileFacts], dict[str, FileFacts]]:
        """Returns the files that are current here and on the Hub. Makes the deleted rows that the others need."""
        space = self._space
        while True:
            kept = kept_parts(space, self._rows)
            shuffled = (
                Shuffled(space, kept, self._require_pieces) if space.plan.options.step_options.get("shuffle") else None
            )
            self.files = planned_files(space, self._rows, shuffled.parts() if shuffled else kept)
            local = {file.path: written for file in self.files if (written := found_in_out(space, file))}
            published = self._publisher.published(self.files) if self._publisher else {}
            missing = self._missing(local, published)
            needed = {name for file in missing for name, _ in file.parts}
            if not (shuffled.make_again(needed) if shuffled else self._require_pieces(needed)):
                return local, published

    def _require_pieces(self, names: set[str]) -> bool:
        """Whether any had to be made again."""
        gone = {f"{name}.bin" for name in names} - self._space.store.paths()
        inputs = [found for found in self._space.survey.inputs if f"{self._rows.name(found, PIECES)}.bin" in gone]
        self._rows.make(inputs)
        return bool(inputs)

    def _missing(self, local: Mapping[str, FileFacts], published: Mapping[str, FileFacts]) -> list[OutputFile]:
        missing = {file.path for file in self.files} - local.keys() - (published.keys() if self._deletes else set())
        if self._publisher and self._output.bucket:  # an upload needs the file on this machine
            missing |= {file.path for file in self.files if file.language} - published.keys()
        return [file for file in self.files if file.path in missing]

    def _clear(self, keeping: Mapping[str, FileFacts]) -> None:
        """The report goes first and comes back last, so that it never describes other files than these."""
        names = {name for glob in (*DATA_GLOBS, "removed/*") for name in self._output.paths(glob)}
        stale = [name for name in names - keeping.keys() if REFINED_FILE.fullmatch(name)]
        for path in [REPORT, *stale] if stale else ():
            self._output.delete(path)
        self._delete(stale)

    def _delete(self, paths: Sequence[str]) -> None:
        for path in paths:
            (self._out / path).unlink(missing_ok=True)
            with suppress(OSError):  # it has other files
                for folder in Path(path).parents[: -1 - path.startswith(DATA)]:
                    (self._out / folder).rmdir()

    def _write(self, files: Sequence[OutputFile]) -> dict[str, FileFacts]:
        space, written = self._space, {}
        threads = ThreadPoolExecutor(min(MAX_WRITERS, space.plan.options.workers or usable_cores()))
        space.wait_for_room()
        try:
            for file, result in zip(files, threads.map(partial(write, space), files), strict=True):
                written[file.path] = result
                space.watcher.advance(file.path, result.rows, 1)
        except KeyboardInterrupt:
            space.watcher.stop.set()
            raise
        finally:
            threads.shutdown(cancel_futures=True)
        return written

    def _write_report(self, html: str) -> None:
        store = self._space.store
        with tempfile.TemporaryDirectory(dir=store.scratch) as folder:
            Path(folder, REPORT).write_text(html, "utf-8")
            Path(folder, REPORT).replace(self._out / REPORT)
        self._output.send(REPORT, keeps_local=True)
        # On a cluster the output folder is on whichever machine ran this step.
        for path in (
            [*(file.path for file in self.files if not file.language), REPORT]
            if store.is_remote and not self._output.bucket
            else ()
        ):
            if (self._out / path).exists():
                store.put(path, self._out / path)
