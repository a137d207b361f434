"""The two kinds of step. One works on a document, and the other decides over the whole corpus.

`--help` imports every step, so a step imports heavy libraries only when it runs.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import Field, dataclass, fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

from ccrawl_assets.document import Document
from ccrawl_assets.engine.plugins import Maker, Plugin
from ccrawl_assets.support.declare import Column
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.warc.capture import Capture

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

    from ccrawl_assets.extractors.page import Page

SELECT, REWRITE = "select", "rewrite"  # names that several steps share
AS_READ = "_as_read"  # a note that refine gives each document: its text in the input file
Screen = Callable[[Capture], str]  # the reason for dropping a capture, or nothing


class Verdict(NamedTuple):
    reason: str
    value: str = ""  # that failed
    removes: bool = True  # or else the row has barely passed, which the report shows
    is_fault: bool = False  # of the code, and not of the document


class Check(NamedTuple):
    name: str
    passed: bool
    detail: str
    is_warning: bool = False  # the others stop the run


class Choices(NamedTuple):
    """What the steps of a run are made from."""

    options: Mapping[str, Any]
    stages: Sequence[tuple[Plugin, Maker]] = ()
    account: Any = None  # on the Hub


class InputFile(Protocol):
    """What refine knows of a file before it reads the rows."""

    @property
    def name(self) -> str: ...

    @property
    def rows(self) -> int: ...

    @property
    def extractor(self) -> str: ...

    @property
    def lacks_links(self) -> bool: ...

    @property
    def is_ours(self) -> bool: ...

    @property
    def schema(self) -> "pa.Schema": ...

    def has(self, column: str) -> bool: ...


class Room(NamedTuple):
    """What a corpus step has to decide in. The database has the table `keys`, with a number in `row`."""

    database: "duckdb.DuckDBPyConnection"
    rows: int  # the numbers are below this
    memory_bytes: int
    scratch: Path
    has_outside: bool = False  # the table `outside`, with the keys of the data of `--against`


@dataclass(frozen=True)
class Step:
    """Adds columns, rewrites the text, or gives a reason to remove a row. The fields made by `option` are its options.

    `measure` does the work, and `judge` only holds its results against the options. So refine can keep the results,
    and judge them again by other options.
    """

    name: ClassVar[str] = SELECT  # in the funnel and in `removed/`
    summary: ClassVar[str] = ""  # its `sentence`, if that is the same with any options
    columns: ClassVar[tuple[Column, ...]] = ()  # that it adds
    notes: ClassVar[tuple[Column, ...]] = ()  # columns for its own use, whose names start with `_`
    reads: ClassVar[tuple[str, ...]] = ()  # the columns that refine must load for it
    reasons: ClassVar[Mapping[str, str]] = {}  # what each means, for the report
    always_runs: ClassVar[bool] = False  # the others run when one of their options is set
    rewrites: ClassVar[bool] = False  # it changes the text, or columns that are not its own
    is_stored: ClassVar[bool] = True  # refine keeps what it measures
    is_given: ClassVar[bool] = False  # refine takes its columns from the input, and only judges
    waits_for_columns: ClassVar[bool] = False  # refine moves it behind the steps that add a column of `reads`
    judges_last: ClassVar[bool] = False  # and also behind every step that removes rows
    adds_new_columns: ClassVar[bool] = False  # a user names them, so they may replace none
    follows_text: ClassVar[bool] = False  # it has nothing to do unless a step before it `rewrites`
    method: ClassVar[str] = ""  # raised when it gives other results than before
    since: ClassVar[int] = 0  # releases only append columns, so those of a new export step get the next number

    @classmethod
    @cache
    def options(cls) -> list["Field[Any]"]:
        return [declared for declared in fields(cls) if "help" in declared.metadata]

    @classmethod
    def of(cls, choices: Choices) -> list[Self]:
        """Empty where it is not asked for."""
        step = cls(**{own.name: choices.options.get(own.name, own.default) for own in cls.options()})
        return [step] * (cls.always_runs or any(getattr(step, own.name) != own.default for own in cls.options()))

    @classmethod
    @cache
    def does(cls, *methods: str) -> bool:
        """Whether it has its own version of one of these."""
        return any(getattr(cls, method) is not getattr(Step, method) for method in methods)

    @property
    def stamp(self) -> str:
        """What a file records of a step that has a `method`."""
        return f"{self.options()[0].name if self.options() else self.name} {self.method}"

    @property
    def filters(self) -> bool:
        """Whether it has a line in the funnel even where it removes nothing."""
        return self.does("judge", "judge_table", "measure_batch")

    @property
    def most_workers(self) -> int:
        """Zero for any number."""
        return 0

    def settings(self) -> dict[str, Any]:
        """The options as the recipe holds them: in one spelling, and with a file's digest in place of its path."""
        return {own.name: getattr(self, own.name) for own in self.options()}

    def chosen(self) -> dict[str, Any]:
        """The settings that are not the defaults. Only these are stored, so a new option changes no stored recipe."""
        defaults = {own.name: own.default for own in self.options()}
        return {name: value for name, value in self.settings().items() if value != defaults.get(name)}

    def measured_by(self) -> object:
        """All that `measure` depends on, beside the row. A step with a threshold leaves that out."""
        return self.chosen()

    def added(self) -> tuple[Column, ...]:
        """Its columns with these options."""
        return self.columns

    def scores(self) -> Sequence[str]:
        """The columns whose distribution the report shows."""
        return ()

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        """What it does with these options, in Markdown for the card. An export has no `files`."""
        return self.summary

    def warnings(self, files: Sequence[InputFile] = ()) -> list[str]:
        return []

    def require(self, file: InputFile, rows: "pa.Table") -> None:
        """Raises UsageError where it cannot be applied. It is asked with no rows first."""

    def require_columns(self, schema: "pa.Schema") -> None:
        """Likewise, for all columns of the dataset."""

    def loaded(self, schema: "pa.Schema", is_final: bool) -> Iterable[str]:
        """The columns that its documents must have. `is_final` where they are about to be written."""
        return self.reads

    def moved(self) -> Self:
        """Itself in that later place."""
        return self

    def for_workers(self) -> Self:
        return self

    def prepare(self) -> None:
        """Called in each worker before any time limit, for loading a model."""

    def screen(self) -> Screen:
        """Made anew for each shard, and shown its captures in order before they are decoded or fetched."""
        raise NotImplementedError

    def study(self, page: "Page") -> None:
        """The compiled work that `read` will ask the page for. It is done first, and may raise."""

    def read(self, page: "Page", document: Document) -> None:
        """Measures the HTML, before the extractor."""

    def measure(self, document: Document) -> None:
        pass

    def measure_batch(self, documents: list[Document], columns: Mapping[str, Column]) -> Iterable[str]:
        """In place of `measure`, for a model. Where it raises, it must have changed nothing. Returns warnings."""
        raise NotImplementedError

    def judge(self, columns: Mapping[str, Any]) -> Verdict | None:
        return None

    def judge_table(self, rows: "pa.Table") -> Iterable[Verdict | None]:
        """In place of `judge`, for a query on the columns of `reads`."""
        raise NotImplementedError

    def shown(self, columns: dict[str, Any]) -> dict[str, Any]:
        """What may be stored of a row that never reached it, such as the URL of a skipped page."""
        return columns


class Extract(Step):
    """The place of the chosen extractor. The steps before it work on captures and pages, and the rest on text."""

    always_runs = True


@dataclass(frozen=True)
class CorpusStep(Step):
    """Takes keys from each file and decides over all of them. The engine applies the result to each file."""

    assets: ClassVar[tuple[str, str]] = ("ranks", "cuts")  # the names of its work on each file, and of its decision
    decided: ClassVar[tuple[Column, ...]] = ()  # columns of its decision that later steps read, but are not stored
    changes_text: ClassVar[bool] = False  # through one of those
    checks: ClassVar[Mapping[str, str]] = {}  # what each asserts

    @property
    def filters(self) -> bool:
        return True

    def keys(self, rows: "pa.Table") -> "pa.Table":
        """From the columns of `reads` and `notes`, for rows that have come so far."""
        return rows

    def decide(self, room: Room) -> str:
        """A query for `row`, `reason`, `value` and the step's columns. A row with no reason, or none here, is kept."""
        raise NotImplementedError

    def undecided(self, rows: "pa.Table") -> Mapping[str, Any]:
        """Its columns for rows that the query leaves out, if not null."""
        return {}

    def figures(self, room: Room) -> dict[str, int]:
        """Once the database has the table `decisions`."""
        return {}

    def checked(self, figures: Mapping[str, int]) -> list[Check]:
        return []


def steps_of(kinds: Iterable[type[Step]], choices: Choices) -> list[Step]:
    return [step for kind in kinds for step in kind.of(choices)]


def settings_of(steps: Iterable[Step]) -> dict[str, Any]:
    """The recipe. A step that stands several times adds to a list."""
    settings: dict[str, Any] = {}
    for name, value in (setting for step in steps for setting in step.chosen().items()):
        settings[name] = settings[name] + value if name in settings else value
    return settings


def require_column(file: InputFile, name: str, user: str, advice: str = "") -> None:
    if not file.has(name):
        raise UsageError(f"{file.name} has no column {name!r}, which {user} needs.{advice}")


def shown(steps: Iterable[Step], columns: dict[str, Any]) -> dict[str, Any]:
    for step in steps:
        columns = step.shown(columns)
    return columns
