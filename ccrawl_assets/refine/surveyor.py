"""Takes the survey: lists the inputs, and examines each file that has changed since the last time."""

import base64
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from ccrawl_assets.corpus import seal
from ccrawl_assets.corpus.columns import EXPORT_COLUMNS
from ccrawl_assets.corpus.folder import REFINE_FOLDER, refined_folder_of
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.engine.step import require_column
from ccrawl_assets.refine.inputs import FIRST_SURVEY, OTHER_TEXT, SURVEY, TEXT, Input, Survey
from ccrawl_assets.refine.provenance import COMMON_CRAWLS, Provenance, combined, stated_in
from ccrawl_assets.refine.sources import Place, Sources
from ccrawl_assets.refine.splits import REJECTED
from ccrawl_assets.steps.markup import LINK_SHARES
from ccrawl_assets.storage import json_lines
from ccrawl_assets.storage.column_types import plain
from ccrawl_assets.storage.tables import arrow_schema, tables_of
from ccrawl_assets.storage.work_files import WorkStore
from ccrawl_assets.support.database import naming_damage
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import BadContent, Damaged, UsageError
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.units import counted

# Lists about a corpus that lie beside its files: of skipped pages, of removed rows, and `dedup`'s rows to keep.
LIST_COLUMNS = {
    "doc_id",
    "url",
    "reason",
    "crawl_id",
    "step",
    "duplicate_of",
    "duplicate_of_url",
    "duplicate_of_crawl_id",
    "file",
    "row",
    "cluster_size",
    "value",
}
MAX_ROWS = 2**32 - 2  # rows are numbered in 32 bits
USUAL_TYPES = {field.name: field.type for field in arrow_schema([*EXPORT_COLUMNS.values()])}
THREADS, QUICK_SECONDS, NOTE_EVERY_SECONDS = 4, 5, 30
EXAMINED = "examined"  # work files: what is known of the files of one typed input, even after a stop


class Surveyor:
    def __init__(
        self,
        sources: Sources,
        monitor: Monitor,
        text_column: str,
        store: WorkStore | None = None,
        earlier: Survey | None = None,
    ) -> None:
        self._sources, self._monitor, self._text_column, self._store = sources, monitor, text_column, store
        self._earlier = earlier.inputs if earlier else []

    def survey(self, typed: Sequence[str], out: Path | None = None, for_training: bool = True) -> Survey:
        """Without the files that refine has written to `out`. Held-out splits count unless it is `for_training`."""
        inputs: dict[str, Input] = {}
        sources, notices = set[Provenance](), list[str]()
        for text in typed:
            places, provenance, left_out = self._sources.listed(text)
            if not for_training:
                places, left_out = places + [place for place in left_out if not REJECTED.search(place.name)], []
            places = [place for place in places if not out or refined_folder_of(Path(_real(place.name))) != out]
            files = self._with_text(
                [one.with_text_in(self._text_column) for one in self._examined(text, places, for_training)], notices
            )
            if not (files := _without_repeats(files, text, notices)):
                if not for_training and out and out.is_relative_to(text):
                    continue  # the first of the sets that this folder is for
                raise UsageError(
                    f"{text} holds no Parquet files or JSON lines of documents. If they were published, name "
                    "hf://datasets/ORG/NAME."
                )
            if left_out:
                notices.append(
                    f"left out {len(left_out):,} of the files of {text}, such as {left_out[0].name}, which are not "
                    "in its training split. To use such files, name their folder"
                )
            inputs |= {_real(one.name): one for one in files}
            sources |= {source for one in files for source in _provenance_of(one, provenance)}
        survey = Survey(list(typed), _agreeing(sorted(inputs.values())), sorted(sources), notices)
        if survey.rows > MAX_ROWS and for_training:
            raise UsageError(f"The input has {survey.rows:,} rows, and the limit is {MAX_ROWS:,}. Refine it in parts.")
        return survey

    def _has_text(self, file: Input) -> bool:
        return any(map(file.has, (self._text_column, TEXT, OTHER_TEXT)))

    def _with_text(self, files: list[Input], notices: list[str]) -> list[Input]:
        """JSON lines of other things, such as an index, often lie beside a corpus."""
        lines = (file for file in files if json_lines.is_json_lines(file.name))
        others = {file for file in lines if not self._has_text(file)}
        if len(others) == len(files):
            return files
        notices += (
            [f"left out {counted(len(others), 'file')} without JSON lines of text, such as {min(others).name}"]
            if others
            else []
        )
        return [file for file in files if file not in others]

    def _examined(self, typed: str, places: list[Place], is_stored_later: bool) -> list[Input]:
        name = f"{EXAMINED}/{digest_of(typed)}"
        item = self._store and self._store.find(name)
        noted_files = Survey.from_json(item.facts).inputs if item else []
        known = {found.place[:3]: found for found in (*self._earlier, *noted_files)}
        new = [place for place in places if place[:3] not in known]
        started = noted = time.monotonic()
        try:
            for count, found in enumerate(self._examining(new), 1):
                known |= {found.place[:3]: found}
                if time.monotonic() - noted > NOTE_EVERY_SECONDS:
                    self._monitor.inform(f"examined {count:,} of {len(new):,} new files of {typed}")
                    self._note(name, places, known)
                    noted = time.monotonic()
        finally:
            # A quick survey that is then refused leaves no folder behind.
            if new and (not is_stored_later or time.monotonic() - started > QUICK_SECONDS):
                self._note(name, places, known)
        files = (known[place[:3]]._replace(place=place, typed=typed) for place in places)
        return [file for file in files if not {"doc_id", "url"} < {*file.schema.names} <= LIST_COLUMNS]

    def _examining(self, places: list[Place]) -> Iterator[Input]:
        """The first alone, so that a refused token or a missing column shows at once."""
        if not places:
            return
        yield (first := _examined(places[0], self._sources))
        is_list = json_lines.is_json_lines(first.name) or {*first.schema.names} <= LIST_COLUMNS
        if first.place.is_remote and not is_list and not self._has_text(first):
            require_text(first, self._text_column)
        threads = ThreadPoolExecutor(THREADS)
        try:
            for found in threads.map(lambda place: _examined(place, self._sources), places[1:]):
                yield found
                self._monitor.check_stop()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _note(self, name: str, places: list[Place], known: dict[tuple, Input]) -> None:
        if self._store and (files := [known[place[:3]] for place in places if place[:3] in known]):
            with self._store.writing(name) as draft:
                draft.facts = Survey([], files, [], []).to_json()


def _agreeing(files: list[Input]) -> list[Input]:
    """A field of JSON lines is text in all files where it is in one, as it would be within a file."""
    texts = {
        f.name for one in {file.columns: file for file in files}.values() for f in one.schema if f.type == pa.string()
    }

    def widened(file: Input) -> Input:
        own = file._replace(takes_text=False).schema
        schema = pa.schema(field.with_type(pa.string()) if field.name in texts else field for field in own)
        return file._replace(columns=_encoded(schema, file.place))

    return [widened(file) if json_lines.is_json_lines(file.name) else file for file in files]


def require_text(file: Input, column: str) -> None:
    has = f" It has {', '.join(file.schema.names)[:300]}."
    is_unreadable = file.rows and file.schema.names == ["url"] and json_lines.is_json_lines(file.name)
    advice = (
        " Each line must be one JSON object." if is_unreadable else f"{has} Name the text's column with --text-column."
    )
    require_column(file, column, "refine", advice)


def _provenance_of(file: Input, place: Provenance) -> set[Provenance]:
    is_common_crawls = not file.stated and file.crawl.startswith("CC-")
    place = place._replace(is_common_crawls=is_common_crawls)
    if is_common_crawls and not any(place.licence):
        place = place._replace(licence=COMMON_CRAWLS.licence)
    return combined(place, file.stated, bool(file.place.revision))


def _real(name: str) -> str:
    return os.path.realpath(name) if name.startswith("/") else name


def _without_repeats(files: list[Input], typed: str, notices: list[str]) -> list[Input]:
    """A refined set inside the input is left out where the files that it was made from are there too."""
    folders = {found.name: None if found.place.is_remote else refined_folder_of(Path(found.name)) for found in files}
    hashes = {found.sha256 for found in files}
    repeats = {folder for folder in {*folders.values()} if folder and set() < _made_from(folder) <= hashes}
    notices += (f"left out {folder}, which was refined from other files of {typed}" for folder in sorted(repeats))
    return [found for found in files if folders[found.name] not in repeats]


def _made_from(folder: Path) -> set[str]:
    """The hashes of the files in the last survey there."""
    store = WorkStore(str(folder / REFINE_FOLDER), folder, Retry(1, Monitor()), 0)
    item = store.find(SURVEY) or store.find(FIRST_SURVEY)
    return {entry[1] for entry in item.facts["inputs"]} if item else set()


def _examined(place: Place, sources: Sources) -> Input:
    if json_lines.is_json_lines(place.name):
        sha256 = _remote_digest(place) or seal.examine(Path(place.name))[1]
        with sources.fetched(place, sha256) as path:
            rows, schema = json_lines.examine(path, place.name, USUAL_TYPES)
        return Input(place, sha256, rows, _encoded(schema, place), "", False, ())
    with naming_damage(place.name):
        footer = sources.footer(place)
        schema = plain(footer.schema.to_arrow_schema())
    summary = None
    with suppress(BadContent):  # the seal tells whether the file is damaged
        summary = Summary.from_metadata(footer, place.size)
    lacks_links = bool(summary and not summary.recipe["links"]) and not {*schema.names} & {*LINK_SHARES}
    sha256, columns = _remote_digest(place) or _checked_sha256(place.name), _encoded(schema, place)
    extractor = summary.recipe.extractor if summary else ""
    return Input(place, sha256, footer.num_rows, columns, extractor, lacks_links, stated_in(footer, summary))


def _remote_digest(place: Place) -> str:
    return place.stamp if place.revision else digest_of(*place[1:3]) * place.is_remote


def _encoded(schema: pa.Schema, place: Place) -> str:
    if twice := [name for name, count in Counter(map(str.lower, schema.names)).items() if count > 1]:
        raise UsageError(f"{place.name} has two columns of the same name, {twice[0]!r}. Rename one.")
    return base64.b64encode(schema.serialize()).decode()


def _checked_sha256(name: str) -> str:
    holds, sha256 = seal.examine(Path(name))
    if holds:
        return sha256
    if seal.is_broken(Path(name)):
        raise Damaged(f"{name} is damaged: its bytes do not match its own hash. Remove it, or export it again.")
    for _ in tables_of(Path(name), name):  # without a seal, only reading shows damage
        pass
    return sha256
