"""The asset `rows`: for each input file, its kept rows by language, its removed rows, and their counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.engine.step import shown
from ccrawl_assets.refine.distributions import SAMPLES, Samples
from ccrawl_assets.refine.examples import Examples
from ccrawl_assets.refine.inputs import Input
from ccrawl_assets.refine.judging import REPORTED
from ccrawl_assets.refine.passes import Batch, Pass
from ccrawl_assets.refine.totals import Totals
from ccrawl_assets.refine.workspace import ROWS, Made, Workspace
from ccrawl_assets.steps.duplicates import HELD_OUT, KEPT_COPY
from ccrawl_assets.steps.language import folders_of
from ccrawl_assets.steps.tokens import TOKEN_COUNT, Tokens
from ccrawl_assets.storage.tables import conformed, doc_ids, strings, values, with_columns
from ccrawl_assets.storage.work_files import Draft

PIECES = "pieces"  # the kept rows themselves. They are as large as the dataset, and are deleted when it is written
REMOVED, EXAMPLES, VALIDATION = "removed", "examples", "validation"
REMOVED_COLUMNS = pa.schema(
    dict.fromkeys(("doc_id", "url", "crawl_id", "step", "reason", *KEPT_COPY, "value"), pa.string())
)
CHUNK_BYTES, HELD_BYTES = 8 << 20, 64 << 20


class SortedRows:
    def __init__(self, last: Pass) -> None:
        self._space, self.last = last.space, last

    def name(self, found: Input, kind: str = ROWS) -> str:
        return self.last.name(found, kind)

    def make_missing(self, inputs: Sequence[Input]) -> None:
        space, missing = self._space, []
        for found in inputs:
            if (item := space.store.find(self.name(found))) and space.store.find(self.name(found, PIECES)):
                space.watcher.made(_made(item.name, item.facts, False, found))
            else:
                missing.append(found)
        self.make(missing)

    def make(self, inputs: Sequence[Input]) -> None:
        space = self._space
        if inputs:
            space.watcher.begin(ROWS, len(inputs))
            for found, batches in self.last.run(inputs):
                self._store(found, (_sorted(space, found, batch) for batch in batches))

    def _store(self, found: Input, batches: Iterable[tuple[pa.Table, pa.Table]]) -> None:
        space, name = self._space, self.name(found)
        outcomes, totals = Counter[tuple[str, ...]](), Totals()
        examples, counts_tokens = (
            Examples(found.rows / max(1, space.survey.rows)),
            any(isinstance(step, Tokens) for step in space.steps),
        )
        with space.store.writing(name) as rest, space.store.writing(self.name(found, PIECES)) as pieces:
            samples = Samples(space.scores)
            languages, lists = _Buffers(pieces), _Buffers(rest)
            for verdicts, kept in batches:
                is_kept = verdicts["step"].is_null()
                lists.add(REMOVED, conformed(verdicts, REMOVED_COLUMNS).filter(pc.invert(is_kept)))
                if len(own := verdicts.filter(is_kept)):
                    totals.add_rows(own, kept[space.text_column], kept[TOKEN_COUNT] if counts_tokens else None)
                    for label, table in _by_label(kept, own):
                        languages.add(label, table)
                groups = verdicts.group_by(["step", "reason", "language"], use_threads=False).aggregate(
                    [([], "count_all")]
                )
                for step, reason, folder, count in zip(*groups.to_pydict().values(), strict=True):
                    outcomes[step or "", reason if step else "", folder] += count
                examples.offer_rows(verdicts)
                samples.offer(verdicts)
            languages.flush()
            lists.flush()
            rest.add(EXAMPLES, examples.table())
            for language, table in samples.tables():
                rest.add(f"{SAMPLES}/{language}", table)
            counts = [(*outcome, count) for outcome, count in sorted(outcomes.items())]
            rest.facts = {"outcomes": counts, "totals": totals.to_json(), "examples": examples.summary()}
        space.watcher.made(_made(name, rest.facts, True, found))


def _made(name: str, facts: dict[str, Any], is_new: bool, found: Input) -> Made:
    kept = sum(count for step, *_, count in facts["outcomes"] if not step)
    return Made(ROWS, name, {"rows": found.rows, "kept": kept, "removed": found.rows - kept}, is_new, found.key)


def _sorted(space: Workspace, found: Input, batch: Batch) -> tuple[pa.Table, pa.Table]:
    """The verdicts with each row's names, text and folder, and the kept rows as they are published."""
    rows, is_kept = batch.rows, batch.verdicts["step"].is_null()
    labels = (values(batch.verdicts, f"{REPORTED}language", pa.string()), strings(rows, "language"))
    kept, language = rows.filter(is_kept), pc.coalesce(*labels).combine_chunks()
    if batch.passing:
        starts = accumulate(map(len, batch.passing), initial=0)
        parts = (
            with_columns(kept[at : at + len(new)], zip(new.schema.names, new.columns, strict=True))
            for at, new in zip(starts, batch.passing, strict=False)
        )
        kept = pa.concat_tables(conformed(part, space.schema) for part in parts)
        language = pc.replace_with_mask(language, is_kept.combine_chunks(), strings(kept, "language").combine_chunks())
    own = {
        name: values(batch.verdicts, name, pa.string()) for name in KEPT_COPY[1:2]
    }  # that of --against is not masked yet
    names = pa.table(
        {"doc_id": doc_ids(rows), "url": strings(rows, "url"), "value": strings(batch.verdicts, "value")} | own
    )
    if hiding := [step for step in space.steps if step.does("shown")]:
        names = pa.Table.from_pylist([shown(hiding, row) for row in names.to_pylist()], names.schema)
    more = {
        "crawl_id": strings(rows, "crawl_id", found.crawl),
        "language": folders_of(language),
        "text": strings(rows, space.text_column),
    }
    return with_columns(batch.verdicts, [*zip(names.schema.names, names.columns, strict=True), *more.items()]), kept


def _by_label(kept: pa.Table, verdicts: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    """A label is a language's folder, under `validation/` for the held-out rows."""
    is_held_out = values(verdicts, HELD_OUT, pa.bool_()).fill_null(False)
    labels = pc.binary_join_element_wise(pc.if_else(is_held_out, f"{VALIDATION}/", ""), verdicts["language"], "")
    names = labels.unique().to_pylist()
    return ((name, kept.filter(pc.equal(labels, name)) if len(names) > 1 else kept) for name in names)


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
