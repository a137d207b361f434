"""The columns of a file: the core's own, the pipeline's and the stages'. Releases only append."""

from collections.abc import Iterable

from ccrawl_assets.corpus.pipelines import PIPELINES, Mode
from ccrawl_assets.engine.step import Step
from ccrawl_assets.recipes import EXPORT_STEPS
from ccrawl_assets.steps.user_stages import UserStage
from ccrawl_assets.support.declare import Column
from ccrawl_assets.support.errors import UsageError

FORMAT_VERSION = 1
CORE = (
    Column("doc_id", "string", "First 16 bytes of the SHA-256 of the URL, in hex"),
    Column("url", "string", "The address as captured"),
    Column("host", "string", "Its host name, in lower case"),
    Column("crawl_date", "string", "Day of the capture, YYYY-MM-DD"),
    Column("warc_record_id", "string", "The record's id, angle brackets included"),
    Column("html_length", "int64", "Bytes of the page"),
    Column("markdown_length", "int64", "Bytes of the Markdown"),
    Column("markdown", "string", "The extracted text"),
    Column("extractor", "string", "The engine, as name@version"),
    Column("crawl_id", "string", "The crawl, or the name of the archives"),
    Column("title", "string", "The page's title element"),
)
# ccrawl's layout, with which every file starts.
OPEN_MARKDOWN_V3 = (*(column.name for column in CORE[:8]), "language", "language_confidence", "extractor", "simhash")
SKIPPED = (*CORE[:2], Column("reason", "string", "Why the page gave no row"))


def columns_of(pipeline: Mode, of_stages: Iterable[Column]) -> tuple[Column, ...]:
    by_name = {column.name: column for column in (*CORE, *pipeline.columns, *of_stages)}
    return (*(by_name.pop(name) for name in OPEN_MARKDOWN_V3), *by_name.values())


EXPORT_COLUMNS = {
    column.name: column
    for pipeline in PIPELINES.values()
    for column in columns_of(pipeline, (column for step in EXPORT_STEPS for column in step.columns))
}


def require_new(steps: Iterable[Step], names: Iterable[str]) -> None:
    """No column that a user names may have one of these names, or another step's. DuckDB ignores their case."""
    steps = list(steps)
    taken = {*map(str.lower, names), *(c.name for step in steps if not step.adds_new_columns for c in step.added())}
    for step, column in ((one, column) for one in steps if one.adds_new_columns for column in one.added()):
        if column.name.lower() in taken:
            adder = f"The stage {step.name}" if isinstance(step, UserStage) else f"--{step.name}"
            raise UsageError(f"{adder} adds the column {column.name!r}, which exists. Rename it.")
        taken.add(column.name.lower())
