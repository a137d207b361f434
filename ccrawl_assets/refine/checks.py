"""What must hold before a dataset is written. The stored rows are counted, and not the steps' own tallies."""

from collections.abc import Iterator

from ccrawl_assets.engine.step import Check, CorpusStep
from ccrawl_assets.recipes import REFINE_STEPS
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.rows import PIECES, REMOVED, SortedRows
from ccrawl_assets.refine.workspace import Workspace
from ccrawl_assets.steps.user_stages import UserStage

NEARLY_ALL = 0.9
ROWS_ADD_UP, STEPS_REMOVE_SOME = "rows_add_up", "steps_remove_some"
CHECKS = {
    ROWS_ADD_UP: "Each input file's rows are its kept rows plus its removed ones, each of which has a reason.",
    **{name: text for kind in REFINE_STEPS if issubclass(kind, CorpusStep) for name, text in kind.checks.items()},
    STEPS_REMOVE_SOME: f"No step removes over {NEARLY_ALL:.0%} of the rows that reach it, and no filter removes none.",
}


def check(space: Workspace, rows: SortedRows, funnel: Funnel) -> list[Check]:
    uneven, odd = "; ".join(list(_uneven_files(space, rows))[:5]), "; ".join(_odd_steps(space, funnel))
    sums = f"{funnel.rows:,} = {funnel.kept:,} kept + {funnel.rows - funnel.kept:,} removed"
    of_steps = (one.corpus_step.checked(space.store.get(one.decisions_name()).facts) for one in rows.last.before)
    return [
        Check(ROWS_ADD_UP, not uneven, uneven or sums),
        *(check for checks in of_steps for check in checks),
        Check(STEPS_REMOVE_SOME, not odd, odd or "each step removed some rows and kept some", is_warning=True),
    ]


def _uneven_files(space: Workspace, rows: SortedRows) -> Iterator[str]:
    for file in space.survey.inputs:
        kept, item = (
            sum(chunk.rows for chunk in space.store.get(rows.name(file, PIECES)).chunks),
            space.store.get(rows.name(file)),
        )
        removed = sum(
            len(table) - table["reason"].null_count for table in space.store.tables(item.name, item.labelled(REMOVED))
        )
        if kept + removed != file.rows:
            yield f"{file.name} has {file.rows:,} rows, but {kept:,} are kept and {removed:,} removed"


def _odd_steps(space: Workspace, funnel: Funnel) -> Iterator[str]:
    stages = {step.name for step in space.steps if isinstance(step, UserStage)}
    for step in funnel.steps:
        if step.removed > NEARLY_ALL * step.rows:
            yield f"{step.name} removed {step.removed:,} of {step.rows:,} rows, most as {next(iter(step.reasons))}"
        elif step.rows and not step.removed and step.name not in stages:
            yield f"{step.name} removed none of {step.rows:,} rows"
