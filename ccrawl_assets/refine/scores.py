"""The asset `scores`: for each input file, its rows' verdicts and the keys by which duplicates are found."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.engine.pool import Lost, Pool
from ccrawl_assets.refine.earlier_inputs import RowRun
from ccrawl_assets.refine.inputs import Input
from ccrawl_assets.refine.judging import LEFT_OUT, USED_COLUMNS, Scorer
from ccrawl_assets.refine.verdicts import FAULTS, QUALITY, Scores
from ccrawl_assets.refine.workshop import SCORES, Job, Made, Workshop, answered
from ccrawl_assets.storage.tables import with_columns
from ccrawl_assets.storage.work_files import Draft, digest_of
from ccrawl_assets.support.errors import Failure

VERDICTS, CHANGES, KEYS = "verdicts", "changes", "keys"


def scores_name(shop: Workshop, found: Input) -> str:
    return f"{SCORES}/{digest_of(shop.plan.scoring_version, found.sha256, found.crawl)}"


def score(shop: Workshop, inputs: Sequence[Input]) -> None:
    """Those that are not scored yet."""
    missing = []
    for found in inputs:
        if item := shop.store.find(scores_name(shop, found)):
            shop.watcher.made(Made(SCORES, item.name, _figures(item.facts), False, found.key))
        else:
            missing.append(found)
    if not missing:
        return
    shop.watcher.begin(SCORES, len(missing))
    plan, seconds = shop.plan, shop.plan.options.stage_timeout * bool(shop.plan.stages)
    with Pool(
        plan.options.workers, partial(Scorer, plan.judging()), wall_seconds=seconds, monitor=shop.watcher
    ) as pool:
        samples: dict[Input, RowRun] = defaultdict(RowRun)
        for found, answers in groupby(answered(pool, "score", _jobs(shop, missing, samples)), itemgetter(0)):
            with shop.store.writing(name := scores_name(shop, found)) as draft:
                _fill(shop, found, draft, (reply for _, replies in answers for reply in replies))
                draft.facts["sample"] = list(vars(samples.pop(found)).values())
            shop.watcher.made(Made(SCORES, name, _figures(draft.facts), True, found.key))


def _jobs(shop: Workshop, inputs: Sequence[Input], samples: dict[Input, RowRun]) -> Iterator[Job]:
    plan, every_column = shop.plan, shop.survey.schema()
    text = plan.options.text_column
    for found, tables in shop.read(inputs):
        for table in tables:
            reasons = plan.selection.reasons(table, every_column, found)
            samples[found].add(table, text)
            sent = table.select([name for name in table.schema.names if plan.stages or name in (text, *USED_COLUMNS)])
            if reasons.null_count < len(table):
                sent = with_columns(sent, [(text, pc.if_else(pc.is_null(reasons), table[text].cast(pa.string()), ""))])
            yield Job(found, sent.append_column(LEFT_OUT, reasons), (found.crawl,))


def _fill(shop: Workshop, found: Input, draft: Draft, replies: Iterable[Scores | Lost]) -> None:
    stages = [plugin.name for plugin, _ in shop.plan.stages]
    rows = passed = reached = 0
    faults: list[str] = []
    for reply in replies:
        # A dead worker cannot say which stage it was in.
        scores = (
            Scores.lost("+".join(stages) or QUALITY, reply.reason, reply.about()) if isinstance(reply, Lost) else reply
        )
        draft.add(VERDICTS, scores.verdicts)
        draft.add(CHANGES, scores.changes)
        if len(scores.keys):
            draft.add(
                KEYS, with_columns(scores.keys, [("row", pc.add(scores.keys["row"], pa.scalar(rows, pa.uint32())))])
            )
        for verdict in scores.verdicts.to_pylist() if stages or isinstance(reply, Lost) else ():
            reached += isinstance(reply, Lost) or verdict["step"] in stages
            if (isinstance(reply, Lost) or verdict["step"] in stages) and FAULTS.match(verdict["reason"]):
                faults.append("{step} failed with {reason}: {detail}".format(**verdict))
        for warning in (*scores.warnings, *faults[:1], *faults[-1:] * isinstance(reply, Lost)):
            shop.watcher.notice_once(warning, f"warning: {warning}")
        rows, passed = rows + len(scores.verdicts), passed + len(scores.keys)
        shop.watcher.advance(found.key, len(scores.verdicts), rows / max(1, found.rows))
        shop.watcher.check_stop()
    if len(faults) > max(1, (reached + passed) / 2):
        raise Failure(f"On {len(faults):,} rows of {found.name}, {faults[0]}. Mend the stage, and run again.")
    draft.facts = {"rows": rows, "passed": passed}


def _figures(facts: dict[str, Any]) -> dict[str, Any]:
    return {name: facts[name] for name in ("rows", "passed")}
