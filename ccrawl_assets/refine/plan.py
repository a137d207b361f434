"""The options, checked and loaded: all that can be refused before the input is looked at, and what it must have."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ccrawl_assets.corpus.folder import REFINE_FOLDER
from ccrawl_assets.engine.describe import describe
from ccrawl_assets.engine.plugins import STAGE, Maker, Reference
from ccrawl_assets.export.plan import REPO_NAME, listed
from ccrawl_assets.refine.inputs import Survey
from ccrawl_assets.refine.judging import Judging, MinHash
from ccrawl_assets.refine.options import RefineOptions
from ccrawl_assets.refine.rewriting import Rewriting
from ccrawl_assets.refine.selection import Selection
from ccrawl_assets.refine.sources import on_the_hub
from ccrawl_assets.refine.verdicts import CLUSTER_SIZE, DECONTAMINATE, DEDUP, OWN_STEPS, QUALITY, SELECT
from ccrawl_assets.steps.decontaminate.evaluation_sets import EvaluationSets
from ccrawl_assets.steps.markup import Markup
from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets.steps.tokens import TOKEN_COUNT, read_tokenizer
from ccrawl_assets.steps.where_expression import digest_of_filter
from ccrawl_assets.storage.hub.account import Account
from ccrawl_assets.storage.tables import has
from ccrawl_assets.storage.work_files import digest_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import output_folder, typed_path
from ccrawl_assets.support.html_report import require_replaceable
from ccrawl_assets.support.units import parse_bytes
from ccrawl_assets.text.minhash import MAX_HASHES

METHOD = 2  # raise it when the code gives other verdicts, keys or rows, and work files are made anew
PIPELINE, REPORT = "refine", "report.html"
LEAST_MEMORY = 200_000_000


class Recipe(NamedTuple):
    """The options that change the dataset. Defaults are left out, so that a release can add one."""

    settings: dict[str, Any]
    may_be_replaced: bool

    def to_json(self) -> dict[str, Any]:
        return {"pipeline": PIPELINE, **self.settings}

    def difference(self, stored: Mapping[str, Any]) -> str:
        if stored.get("pipeline") != PIPELINE:
            raise UsageError("The repo holds an export, which refine would replace. Publish to a repo of its own.")
        here = self.to_json()
        stored = {**stored, "where": digest_of_filter(stored["where"])} if "where" in stored else stored  # as in 0.2
        changes = "; ".join(
            f"{name.replace('_', '-')} is {_shown(stored, name)} there and {_shown(here, name)} here"
            for name in here | dict(stored)
            if stored.get(name) != here.get(name) and not self.may_be_replaced
        )
        return changes and f"{changes} (--overwrite replaces it)"


def _shown(settings: Mapping[str, Any], name: str) -> str:
    return json.dumps(settings[name]) if name in settings else "the default"


class Plan:
    def __init__(self, options: RefineOptions, account: Account | None = None) -> None:
        self.options, self.account = options, account or Account()
        self.out = output_folder(options.out, "refined").resolve()
        self.repo = options.repo if options.push else ""
        self.inputs = sorted({text if on_the_hub(text) else str(typed_path(text).resolve()) for text in options.inputs})
        self.memory_bytes = parse_bytes(options.memory, "--memory")
        self._check_places()
        self._check_options()
        self.selection = Selection(options)
        self._default_rules = Rules.read()
        self.rules = Rules.read(options.quality_rules) if options.quality_rules else self._default_rules
        makers: list[Maker] = [Reference.typed(STAGE, name) for text in options.stage for name in listed(text)]
        self.stages = list(zip(describe(makers, options.stage_timeout), makers, strict=True))
        self.evaluation_sets = (
            EvaluationSets(options.decontaminate, self._default_rules) if options.decontaminate else None
        )
        self.minhash = MinHash(options.ngram, options.bands, options.band_size) if options.dedup == "minhash" else None
        tokenizer = read_tokenizer(options.tokenizer, self.account) if options.tokenizer else ""
        markup = Markup(options.links, options.images)
        self.rewriting = Rewriting(options.text_column, markup, options.mask_pii, tokenizer, not options.quality)
        self.steps = self._steps()
        self._set_versions()

    @property
    def work_place(self) -> str:
        """A place that several datasets share has a part for each."""
        work = self.options.work
        if not work:
            return str(self.out / REFINE_FOLDER)
        place = f"s3://{work[5:].rstrip('/')}" if work.lower().startswith("s3://") else typed_path(work)
        return f"{place}/refine-{digest_of(self.options.repo or str(self.out))[:12]}"

    def judging(self) -> Judging:
        rules = self.rules if self.options.quality else None
        index = self.evaluation_sets.index() if self.evaluation_sets else None
        return Judging(
            self.options.text_column, rules, self.stages, index, self.minhash, self.rewriting._replace(tokenizer="")
        )

    def warnings(self, survey: Survey) -> list[str]:
        several = f"the input has rows of {' and '.join(survey.extractors)}"
        several += (
            ", so it may hold each page more than once"
            if self.options.dedup == "none"
            else "; one row of each page is kept"
        )
        unseen = (
            f"{survey.rows_without_links:,} rows were exported with --links=false by version 0.2, so the rules about "
            "links cannot judge them. Export them again with --overwrite"
        )
        return [
            *survey.notices,
            *self.selection.warnings(),
            *(self.evaluation_sets.warnings if self.evaluation_sets else []),
            *[several] * (len(survey.extractors) > 1),
            *[unseen] * bool(survey.rows_without_links and self.options.quality),
        ]

    def schema(self, survey: Survey) -> pa.Schema:
        """Of the dataset. Raises where the input lacks what the options need."""
        options, schema = self.options, survey.schema()
        needed = {options.text_column: "refine", "url": "refine"} | self.selection.needed_columns()
        for found in survey.one_of_each_kind():
            by_crawl = options.dedup_across == "crawl" and options.dedup != "none" and not found.crawl
            for name, user in (needed | ({"crawl_id": "--dedup-across crawl"} if by_crawl else {})).items():
                _require_column(found.schema, name, found.name, user, is_text=name == options.text_column)
            for field in found.schema:
                _require_usable(field, found.name, options.text_column)
            self.selection.reasons(found.schema.empty_table(), schema, found)
        for found in survey.inputs:
            self.selection.require_applicable(found)
        own = {CLUSTER_SIZE: pa.int64()} | ({TOKEN_COUNT: pa.int64()} if options.tokenizer else {})
        fields = [field for field in schema if field.name not in own]
        fields += [pa.field(name, pa.float64()) for name in self.rewriting.added_columns if name not in schema.names]
        for plugin, _ in self.stages:
            for column in plugin.columns:
                if column.name.lower() in {field.name.lower() for field in fields} | own.keys():
                    raise UsageError(
                        f"The stage {plugin.name} adds the column {column.name!r}, which exists. Rename it."
                    )
                fields.append(pa.field(*column[:2]))
        return pa.schema([*fields, *own.items()])

    def _steps(self) -> list[str]:
        """Those that were asked for, in order."""
        names = [plugin.name for plugin, _ in self.stages]
        if taken := next((name for name in names if name in OWN_STEPS or names.count(name) > 1), ""):
            raise UsageError(f"Two steps are named {taken!r}. Give the stage a `name` of its own.")
        steps = {SELECT: self.selection.settings(), QUALITY: self.options.quality, **dict.fromkeys(names, True)}
        steps |= {DECONTAMINATE: self.evaluation_sets, DEDUP: self.options.dedup != "none"}
        return [step for step, is_on in steps.items() if is_on]

    def _set_versions(self) -> None:
        options, usual = self.options, RefineOptions()

        def chosen(*names: str) -> dict[str, Any]:
            return {name: getattr(options, name) for name in names if getattr(options, name) != getattr(usual, name)}

        rules = digest_of(asdict(self.rules))
        scoring = (
            chosen("text_column", "quality", *(MinHash._fields if self.minhash else ())) | self.selection.settings()
        )
        loaded = {
            "quality_rules": self.rules != self._default_rules and rules,
            "stages": [plugin.stamp for plugin, _ in self.stages],
            "decontaminate": self.evaluation_sets and self.evaluation_sets.digest,
        }
        scoring |= {name: value for name, value in loaded.items() if value}
        clustering = chosen("dedup", *(("keep", "dedup_across") if options.dedup != "none" else ()))
        rewriting = chosen("links", "images", "mask_pii")
        rewriting |= {"tokenizer": digest_of(self.rewriting.tokenizer)} if options.tokenizer else {}
        sources = [maker.digest for _, maker in self.stages]
        self.scoring_version = digest_of(
            METHOD, scoring, rules, self.minhash, sources, chosen("links", "images", "mask_pii")
        )
        self.clustering_version, self.rewriting_version = digest_of(clustering), digest_of(rewriting)
        self.recipe = Recipe(scoring | clustering | rewriting | chosen("format"), options.overwrite)

    def _check_places(self) -> None:
        if not self.inputs:
            raise UsageError("Name the input: a folder of Parquet files, or hf://datasets/ORG/NAME.")
        require_replaceable(self.out / REPORT)
        for text in self.inputs:
            if address := on_the_hub(text):
                if address["repo"].lower() == self.repo.lower():
                    raise UsageError(f"--repo {self.repo} is also the input. Publish to a repo of its own.")
            elif self.out.is_relative_to(text):
                raise UsageError(f"The output {self.out} is inside the input {text}. Choose an --out beside it.")
            elif any(Path(text).is_relative_to(self.out / name) for name in ("data", "removed", REFINE_FOLDER)):
                raise UsageError(f"The input {text} is where --out {self.out} writes. Choose another --out.")

    def _check_options(self) -> None:
        options = self.options
        if self.repo and not REPO_NAME.fullmatch(self.repo):
            raise UsageError(f"{self.repo!r} is no repo name. Write owner/name.")
        if "://" in options.work and not options.work.lower().startswith("s3://"):
            raise UsageError(f"--work {options.work} is neither a folder nor an s3:// prefix.")
        if self.memory_bytes < LEAST_MEMORY:
            raise UsageError(f"--memory is {options.memory}, but must be at least 200MB.")
        if options.bands * options.band_size > MAX_HASHES:
            raise UsageError(f"--bands times --band-size is {options.bands * options.band_size}, above {MAX_HASHES}.")
        if options.quality_rules and not options.quality:
            raise UsageError("--quality-rules has no effect with --quality=false. Leave out one of them.")


def _require_column(schema: pa.Schema, name: str, file: str, user: str, is_text: bool) -> None:
    advice = " Name the text's column with --text-column." * is_text
    if not has(schema, name):
        raise UsageError(
            f"{file} has no column {name!r}, which {user} needs. It has {', '.join(schema.names)[:300]}.{advice}"
        )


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
