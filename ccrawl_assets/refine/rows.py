"""The asset `rows`: for each input file, its kept rows by language, its removed rows, and their counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.engine.pool import Lost, Pool
from ccrawl_assets.refine.examples import Examples
from ccrawl_assets.refine.fates import KEPT_COPY, Batch, Decisions, batches
from ccrawl_assets.refine.inputs import Input
from ccrawl_assets.refine.rewriting import Rewriter
from ccrawl_assets.refine.scores import scores_name
from ccrawl_assets.refine.workshop import ROWS, Job, Made, Workshop, answered
from ccrawl_assets.steps.tokens import TOKEN_COUNT
from ccrawl_assets.storage.tables import conformed
from ccrawl_assets.storage.work_files import Draft, Item, digest_of
from ccrawl_assets.support.errors import Failure

PIECES = "pieces"  # the kept rows themselves. They are as large as the dataset, and are deleted when it is written
REMOVED, KEPT, EXAMPLES = "removed", "kept", "examples"
REMOVED_COLUMNS = pa.schema(dict.fromkeys(("doc_id", "url", "crawl_id", "step", "reason", *KEPT_COPY), pa.string()))
CHUNK_BYTES, HELD_BYTES = 8 << 20, 64 << 20


class RowsStep:
    def __init__(self, shop: Workshop, clusters: Item) -> None:
        self._shop = shop
        self._decisions: dict[str, Decisions] = defaultdict(lambda: Decisions(clusters.name, []))
        for chunk in clusters.chunks:
            self._decisions[chunk.label].chunks.append(chunk)

    def name(self, found: Input, kind: str = ROWS) -> str:
        decided = [chunk.checksum for chunk in self._decisions[found.key].chunks]
        return f"{kind}/{digest_of(self._shop.plan.rewriting_version, scores_name(self._shop, found), decided)}"

    def make_missing(self, inputs: Sequence[Input]) -> None:
        shop, missing = self._shop, []
        for found in inputs:
            if (item := shop.store.find(self.name(found))) and shop.store.find(self.name(found, PIECES)):
                shop.watcher.made(_made(item.name, item.facts, False, found))
            else:
                missing.append(found)
        self.make(missing)

    def make(self, inputs: Sequence[Input]) -> None:
        shop = self._shop
        if not inputs:
            return
        shop.watcher.begin(ROWS, len(inputs))
        jobs = (
            Job((found, batch.fates), batch.kept)
            for found, tables in shop.read(inputs)
            for batch in batches(shop, found, tables, self._decisions[found.key])
        )
        with Pool(shop.plan.options.workers, partial(Rewriter, shop.plan.rewriting)) as pool:
            is_plain = not shop.plan.rewriting.changes_text and not shop.plan.rewriting.tokenizer
            answers = ((job.subject, [job.table]) for job in jobs) if is_plain else answered(pool, "rewritten", jobs)
            for found, of_file in groupby(answers, lambda answer: answer[0][0]):
                self._store(found, (_settled(fates, replies) for (_, fates), replies in of_file))

    def _store(self, found: Input, rewritten: Iterable[Batch]) -> None:
        shop, name, done = self._shop, self.name(found), 0
        fates, tokens, sizes = Counter[tuple[str, ...]](), Counter[str](), Counter[str]()
        examples = Examples()
        with shop.store.writing(name) as rest, shop.store.writing(self.name(found, PIECES)) as pieces:
            languages, lists = _Buffers(pieces), _Buffers(rest)
            for batch in rewritten:
                is_kept = pc.is_null(batch.fates["step"])
                lists.add(
                    REMOVED,
                    conformed(batch.fates.select(REMOVED_COLUMNS.names), REMOVED_COLUMNS).filter(pc.invert(is_kept)),
                )
                lists.add(KEPT, batch.fates.select(["exact", "crawl_id"]).filter(is_kept))
                for language, table in _by_language(batch.kept, batch.fates["language"].filter(is_kept)):
                    languages.add(language, table)
                    sizes[language] += pc.sum(pc.binary_length(table[shop.plan.options.text_column])).as_py()
                    tokens[language] += pc.sum(table[TOKEN_COUNT]).as_py() if shop.plan.options.tokenizer else 0
                steps, reasons, folders = (batch.fates[name].to_pylist() for name in ("step", "reason", "language"))
                fates.update((s or "", (s and r) or "", f) for s, r, f in zip(steps, reasons, folders, strict=True))
                examples.offer_rows(batch.fates)
                done += len(batch.fates)
                shop.watcher.advance(found.key, len(batch.fates), done / max(1, found.rows))
                shop.watcher.check_stop()
            languages.flush()
            lists.flush()
            rest.add(EXAMPLES, examples.table())
            counts = [(*fate, count) for fate, count in sorted(fates.items())]
            rest.facts = {"fates": counts, "bytes": sizes, "tokens": tokens, "examples": examples.summary()}
        shop.watcher.made(_made(name, rest.facts, True, found))


def _made(name: str, facts: dict[str, Any], is_new: bool, found: Input) -> Made:
    kept = sum(count for step, *_, count in facts["fates"] if not step)
    return Made(ROWS, name, {"rows": found.rows, "kept": kept, "removed": found.rows - kept}, is_new, found.key)


def _settled(fates: pa.Table, replies: list[pa.Table | Lost]) -> Batch:
    """Each text has been rewritten once already, and other rows may have been removed in its favour."""
    if lost := next((reply for reply in replies if isinstance(reply, Lost)), None):
        raise Failure(f"In rewriting, {lost.about()}. Run again, or leave it out with --where.")
    tables = [reply for reply in replies if len(reply)]
    return Batch(fates, pa.concat_tables(tables) if tables else pa.table({}))


def _by_language(kept: pa.Table, languages: pa.ChunkedArray) -> Iterator[tuple[str, pa.Table]]:
    names = languages.unique().to_pylist()
    return ((name, kept.filter(pc.equal(languages, name)) if len(names) > 1 else kept) for name in names)


class _Buffers:
    """Gathers small tables by label, so that a rare language makes one chunk for a file."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._sizes = draft, Counter[str]()
        self._tables: dict[str, list[pa.Table]] = defaultdict(list)

    def add(self, label: str, table: pa.Table) -> None:
        if len(table):
            self._tables[label].append(table)
            self._sizes[label] += table.nbytes
            while (largest := self._sizes.most_common(1)) and (
                largest[0][1] > CHUNK_BYTES or self._sizes.total() > HELD_BYTES
            ):
                self._write(largest[0][0])

    def flush(self) -> None:
        for label in sorted(self._tables):
            self._write(label)

    def _write(self, label: str) -> None:
        self._draft.add(label, pa.concat_tables(self._tables.pop(label), promote_options="default"))
        del self._sizes[label]
