"""The two assets of a corpus step: each file's verdicts and keys, and what it decides from all keys."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, repeat

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.engine.step import Room
from ccrawl_assets.refine.earlier_inputs import RowRun
from ccrawl_assets.refine.inputs import Input
from ccrawl_assets.refine.measures import ROW
from ccrawl_assets.refine.passes import Pass
from ccrawl_assets.refine.workspace import Made, Workspace
from ccrawl_assets.storage.database import batches, insert
from ccrawl_assets.storage.tables import with_columns
from ccrawl_assets.storage.work_files import Draft


def score(current: Pass, files: Sequence[Input]) -> None:
    """Those that are not scored yet."""
    space, asset, missing = current.space, current.asset, []
    report = space.watcher.made if current.stands_for(asset) else lambda made: None
    for file in files:
        if item := space.store.find(current.name(file)):
            report(Made(asset, item.name, item.facts["figures"], False, file.key))
        else:
            missing.append(file)
    if missing:
        space.watcher.begin(asset, len(missing))
    for file, judged in current.run(missing) if missing else ():
        run, passed = RowRun(), 0
        with space.store.writing(current.name(file)) as draft:
            for rows, verdicts, keys in judged:
                run.add(rows, space.text_column)
                draft.add("verdicts", verdicts)
                passed += verdicts["step"].null_count
                for table in keys:
                    draft.add("keys", table)
            draft.facts = {"figures": {"rows": file.rows, "passed": passed}, "run": [run.first_key, run.key_sum]}
        report(Made(asset, current.name(file), draft.facts["figures"], True, file.key))


def decide(current: Pass) -> Pass:
    """Returns the next pass. The decisions are stored under the key of each input."""
    space, asset, name = current.space, current.corpus_step.assets[1], current.decisions_name()
    score(current, space.survey.inputs)
    if is_new := not space.store.find(name):
        if current.outside:
            score(current.outside, current.outside.space.survey.inputs)
        space.watcher.begin(asset, 0)
        with space.store.writing(name) as draft:
            _decide(current, draft)
    item = space.store.get(name)
    if current.stands_for(asset):
        space.watcher.made(Made(asset, name, item.facts, is_new))
    return Pass(space, current, item)


def open_pass(space: Workspace) -> Pass:
    """The first whose corpus step has not decided, or else the last."""
    current = Pass(space)
    while not current.is_final and (item := space.store.find(current.decisions_name())):
        current = Pass(space, current, item)
    return current


def last_pass(space: Workspace) -> Pass:
    current = Pass(space)
    while not current.is_final:
        current = decide(current)
    return current


def _decide(current: Pass, draft: Draft) -> None:
    space, step = current.space, current.corpus_step
    starts = list(accumulate((file.rows for file in space.survey.inputs), initial=0))
    with space.database() as database:
        if not insert(database, "keys", _keys(current, starts)):
            return
        has_outside = bool(current.outside and insert(database, "outside", _keys(current.outside, repeat(0))))
        room = Room(database, starts[-1], space.plan.memory_bytes, space.store.scratch, has_outside)
        database.execute(f"CREATE TABLE decisions AS {step.decide(room)}")
        draft.facts = step.figures(room)
        for batch in batches(database, "FROM decisions ORDER BY row"):
            rows, done = batch["row"].to_pylist(), 0
            while done < len(rows):
                number = bisect_left(starts, rows[done] + 1) - 1
                part = pa.table(batch[done : (done := bisect_left(rows, starts[number + 1]))])
                own = pc.subtract(part["row"], starts[number]).cast(pa.uint32())
                draft.add(space.survey.inputs[number].key, part.drop_columns("row").append_column(ROW, own))


def _keys(current: Pass, starts: Iterable[int]) -> Iterator[pa.Table]:
    space = current.space
    for file, start in zip(space.survey.inputs, starts, strict=False):
        item = space.store.get(current.name(file))
        for keys in space.store.tables(item.name, item.labelled("keys")):
            space.watcher.check_stop()
            yield with_columns(keys, [("row", pc.add(keys["row"], pa.scalar(start, pa.uint32())))])
