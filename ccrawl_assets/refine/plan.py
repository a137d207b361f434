"""The options, checked and loaded: all that can be refused before the input is looked at, and what it must have."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ccrawl_assets.corpus.columns import require_new
from ccrawl_assets.corpus.folder import REFINE_FOLDER, published_sets
from ccrawl_assets.corpus.recipe import differences
from ccrawl_assets.engine.describe import describe
from ccrawl_assets.engine.plugins import STAGE, Maker, Reference, listed
from ccrawl_assets.engine.step import Choices, Step, require_column, settings_of, steps_of
from ccrawl_assets.options import DECLARED, Options
from ccrawl_assets.recipes import REFINE_STEPS
from ccrawl_assets.refine.inputs import Survey
from ccrawl_assets.refine.sources import on_the_hub, settled
from ccrawl_assets.refine.surveyor import require_text
from ccrawl_assets.steps.duplicates import Duplicates
from ccrawl_assets.steps.language import USUAL_CONFIDENCE, ModelLanguage
from ccrawl_assets.steps.markup import Markup
from ccrawl_assets.steps.pii import MaskPii
from ccrawl_assets.steps.text_size import TextSize
from ccrawl_assets.steps.user_stages import UserStage
from ccrawl_assets.steps.where import digest_of_filter
from ccrawl_assets.storage.hub.account import REPO_NAME, Account
from ccrawl_assets.storage.output import Output
from ccrawl_assets.storage.stores import is_bucket
from ccrawl_assets.storage.tables import arrow_schema
from ccrawl_assets.support.declare import Use
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import state_folder
from ccrawl_assets.support.html_report import require_replaceable
from ccrawl_assets.support.units import parse_bytes

PIPELINE, REPORT = "refine", "report.html"
LEAST_MEMORY = 200_000_000


class RefineRecipe(NamedTuple):
    """The options that change the dataset. Defaults are left out, so that a release can add one."""

    settings: dict[str, Any]
    may_be_replaced: bool

    @classmethod
    def of(cls, steps: Sequence[Step], options: Options) -> "RefineRecipe":
        own = {name: options.values(Use.REFINE)[name] for name in ("text_column", "quality", "format")}
        settings = settings_of(steps) | {name: value for name, value in own.items() if value != DECLARED[name].default}
        # In this format the confidence that goes with --lang is always stated, unless it is zero.
        confidence = settings.pop("min_lang_confidence", USUAL_CONFIDENCE * ("lang" in settings))
        return cls(settings | ({"min_lang_confidence": confidence} if confidence else {}), options.overwrite)

    def to_json(self) -> dict[str, Any]:
        return {"pipeline": PIPELINE, **self.settings}

    def difference(self, stored: Mapping[str, Any]) -> str:
        if stored.get("pipeline") != PIPELINE:
            raise UsageError("The repo holds an export, which refine would replace. Publish to a repo of its own.")
        stored = {**stored, "where": digest_of_filter(stored["where"])} if "where" in stored else stored  # as in 0.2
        if isinstance(stored.get("quality_rules"), str) and "quality_rules" in self.settings:
            stored = {**stored, "quality_rules": self.settings["quality_rules"]}  # 0.2 hashed its own defaults too
        changes = "" if self.may_be_replaced else differences(stored, self.to_json())
        return changes and f"{changes} (--overwrite replaces it)"


class RefinePlan:
    def __init__(self, options: Options, account: Account | None = None, steps: list[Step] | None = None) -> None:
        self.options, self.account = options, account or Account()
        self.output = Output(options.out, "refined", options.retries, options.timeout)
        self.out, self.repo = self.output.folder.resolve(), options.repo if options.push else ""
        self.inputs = sorted(set(map(settled, options.inputs)))
        self.memory_bytes = parse_bytes(options.memory, "--memory")
        self.against = sorted(set(map(settled, options.step_options.get("against", ()))))
        self._needs_urls = True
        self._check()
        self.against = [text for text in self.against if Path(text).exists() or not self.out.is_relative_to(text)]
        self._steps = steps or self._chosen_steps()
        self.recipe = RefineRecipe.of(self._steps, options)

    @property
    def work_place(self) -> str:
        """A place that several datasets share has a part for each."""
        place = self.output.bucket or str(self.out)
        if not self.options.work:
            return f"{place}/{REFINE_FOLDER}"
        return f"{settled(self.options.work)}/refine-{digest_of(self.options.repo or place)[:12]}"

    @property
    def signatures_place(self) -> str:
        """Of the data of `--against`, which runs with another `--out` use again."""
        return f"{settled(self.options.work)}/signatures" if self.options.work else str(state_folder("signatures"))

    def for_signing(self, text_column: str) -> "RefinePlan":
        """With only the steps that give the data of `--against` its keys."""
        plan, step = copy(self), next(step for step in self._steps if isinstance(step, Duplicates))
        rewriting = [step for step in self._steps if isinstance(step, Markup | MaskPii)]
        plan._steps, plan.against, plan._needs_urls = (
            [TextSize(), *rewriting, replace(step, dedup_across="all")],
            [],
            False,
        )
        plan.options = replace(self.options, text_column=text_column)
        return plan

    def steps_for(self, survey: Survey) -> list[Step]:
        """In order. Raises where the input lacks what they need."""
        steps, schema, text = list(self._steps), survey.schema(), self.options.text_column
        for file in survey.one_of_each_kind():
            require_text(file, text)
            if self._needs_urls:
                require_column(file, "url", "refine", f" It has {', '.join(file.schema.names)[:300]}.")
            for field in file.schema:
                _require_usable(field, file.name, text)
            for step in steps:
                step.require(file, file.schema.empty_table())
        require_new(steps, schema.names)
        for step in steps:
            step.require_columns(schema_of(steps, schema))
        if isinstance(steps[0], ModelLanguage):  # it need not see what is cheaper to remove
            steps.insert(steps.index(TextSize()), steps.pop(0))
        for step in [step for step in steps if step.waits_for_columns]:
            _move_behind_its_columns(step, steps, schema)
        for step in [step for step in steps if step.judges_last]:
            waiting = [other for other in steps[steps.index(step) + 1 :] if not other.judges_last]
            last = max(steps.index(one) for one in (step, *waiting) if one.filters or {*step.reads} & _added_names(one))
            steps.remove(step)
            steps.insert(last, step)
        return steps

    def _chosen_steps(self) -> list[Step]:
        options = self.options
        makers: list[Maker] = [Reference.typed(STAGE, name) for name in listed(options.stage)]
        stages = list(zip(describe(makers, options.stage_timeout), makers, strict=True))
        names = [*{kind.name for kind in REFINE_STEPS if kind is not UserStage}, *(plugin.name for plugin, _ in stages)]
        if taken := next((name for name in names if names.count(name) > 1), ""):
            raise UsageError(f"Two steps are named {taken!r}. Give the stage a `name` of its own.")
        steps = steps_of(REFINE_STEPS, Choices(options.values(Use.REFINE), stages, self.account))
        return [step for step in steps if step.chosen() or not step.is_given]

    def _check(self) -> None:
        options, out = self.options, self.output.bucket or str(self.out)
        if not self.inputs:
            raise UsageError("Name the input: a folder of Parquet files, or hf://datasets/ORG/NAME.")
        require_replaceable(self.out / REPORT)
        for text in self.inputs:
            if (address := on_the_hub(text)) and address["repo"].lower() == self.repo.lower():
                raise UsageError(f"--repo {self.repo} is also the input. Publish to a repo of its own.")
            if Path(out).is_relative_to(text):
                raise UsageError(f"The output {out} is inside the input {text}. Choose an --out beside it.")
            if any(
                Path(text).is_relative_to(Path(out, name)) for name in ("data", "validation", "removed", REFINE_FOLDER)
            ):
                raise UsageError(f"The input {text} is where --out {out} writes. Choose another --out.")
        for text in self.against:
            if text in self.inputs or ((address := on_the_hub(text)) and address["repo"].lower() == self.repo.lower()):
                raise UsageError(f"--against {text} is also the input or --repo, so it would remove every row.")
            if Path(text).is_relative_to(out):
                raise UsageError(f"--against {text} is where --out writes. Choose another --out.")
            if published := next((one for one in published_sets(Path(text)) if one != self.out), None):
                raise UsageError(
                    f"The rows of {published} were deleted when they were published, so --against {text} would miss "
                    "them. Name their repo and the other sets one by one."
                )
        if self.repo and not REPO_NAME.fullmatch(self.repo):
            raise UsageError(f"{self.repo!r} is no repo name. Write owner/name.")
        if "://" in options.work and not is_bucket(options.work):
            raise UsageError(f"--work {options.work} is neither a folder nor an s3:// prefix.")
        if self.memory_bytes < LEAST_MEMORY:
            raise UsageError(f"--memory is {options.memory}, but must be at least 200MB.")
        if options.task and not (options.out or options.work):
            raise UsageError("Tasks share their work files, so give them all the same --out or --work.")


def _move_behind_its_columns(step: Step, steps: list[Step], schema: pa.Schema) -> None:
    awaited = {*step.reads} & {name for other in steps for name in _added_names(other)}  # also if the input has them
    if givers := [at for at, other in enumerate(steps) if awaited & _added_names(other)]:
        texts = [
            field.name
            for field in schema
            if field.name.lower() in {*step.reads} - awaited and "string" in str(field.type)
        ]
        if texts and any(other.does("shown") for other in steps[: givers[-1]]):
            raise UsageError(
                f"A clause of --where needs {min(awaited)}, and by then {texts[0]} is masked. "
                "Name the two in separate clauses, joined by AND."
            )
        steps.insert(givers[-1] + 1, step.moved())
        steps.remove(step)


def schema_of(steps: Sequence[Step], schema: pa.Schema) -> pa.Schema:
    """Of the dataset: the input's columns, and then those that the steps add."""
    added = arrow_schema([column for step in steps for column in _added(step)])
    return pa.schema([*(field for field in schema if field.name not in added.names), *added])


def _added(step: Step) -> Sequence[Any]:
    return () if step.is_given else step.added()


def _added_names(step: Step) -> set[str]:
    return {column.name.lower() for column in _added(step)}


def _require_usable(field: pa.Field, file: str, text_column: str) -> None:
    """For the columns that the steps read."""
    kind, types = field.type, pa.types
    if field.name in (text_column, "url", "language"):
        wanted, fits = "text", kind == pa.string()
    elif field.name == "language_confidence":
        wanted, fits = "a number", types.is_floating(kind) or types.is_integer(kind)
    elif field.name == "crawl_date":
        wanted, fits = (
            "a date, or text as YYYY-MM-DD",
            kind == pa.string() or types.is_date(kind) or types.is_timestamp(kind),
        )
    else:
        is_read = field.name in ("doc_id", "crawl_id", "warc_record_id", "final_url", "opt_out", "extractor")
        wanted, fits = "text", not is_read or kind == pa.string() or types.is_integer(kind)
    if not fits and kind != pa.null():
        raise UsageError(f"In {file} the column {field.name} is {kind}, and must be {wanted}. Cast it, or rename it.")
