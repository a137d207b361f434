"""What the card of a refined dataset says."""

from collections import Counter
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import pyarrow as pa

from ccrawl_assets.corpus.card import COMMON_CRAWLS_LICENCE, MARKDOWN, TERMS_OF_USE
from ccrawl_assets.corpus.columns import EXPORT_COLUMNS
from ccrawl_assets.refine.files import SUFFIXES, FileFacts, language_of
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.provenance import COMMON_CRAWLS, licence_of
from ccrawl_assets.refine.workspace import Workspace
from ccrawl_assets.storage.hub.card import Card

DAYS = ("crawl_date", "published")
_template = MARKDOWN.from_string(files(__package__).joinpath("card.md.j2").read_text("utf-8"))


def refined_card(space: Workspace, files: Mapping[str, FileFacts], funnel: Funnel, folder: str) -> Card:
    """`folder` is where the files lie in the repo."""
    plan, rows, sizes = space.plan, Counter[str](), Counter[str]()
    for path, written in files.items():
        rows[language_of(path)] += written.rows
        sizes[language_of(path)] += written.size
    sources = space.survey.sources
    from_common_crawl = [source.is_common_crawls for source in sources]
    meanings = {
        c.name: c.meaning for c in (*EXPORT_COLUMNS.values(), *(c for step in space.steps for c in step.added()))
    }
    text = _template.render(
        repo=plan.repo,
        repos=sorted({source.repo for source in sources} - {""}),
        licensed=sorted({(s.repo, *s.licence) for s in sources if s.licence[0] and s.licence != COMMON_CRAWLS.licence}),
        rows=rows,
        sizes=sizes,
        tokens={one.name: one.tokens for one in funnel.languages} if funnel.tokens else {},
        funnel=funnel,
        steps=list(filter(None, (step.sentence(space.survey.inputs) for step in space.steps))),
        columns=[(field, meanings.get(field.name, "From the input")) for field in space.schema],
        from_common_crawl=from_common_crawl,
        terms_of_use=TERMS_OF_USE,
    )
    globs = {"default": "*"} | {name: name for name, _ in rows.most_common()}
    tags = ["common-crawl"] * all(from_common_crawl) + ["markdown"]
    return _card(
        space, text, folder, globs, licence_of(sources), {"task_categories": ["text-generation"], "tags": tags}
    )


def unfinished_card(space: Workspace) -> Card:
    """Its config matches no file yet, so that nobody loads a part for the whole."""
    return _card(
        space, "**This dataset is being uploaded.** It can be loaded once it is whole.", "data", {"default": "*"}
    )


def _card(
    space: Workspace,
    text: str,
    folder: str,
    globs: Mapping[str, str],
    licence: Mapping[str, Any] = {},
    metadata: Mapping[str, Any] = {},
) -> Card:
    kind = space.plan.options.format
    return Card(
        text,
        {name: f"{folder}/{language}/refined-*.{SUFFIXES[kind]}" for name, language in globs.items()},
        space.schema if kind == "parquet" else _as_read_from_json(space.schema),
        licence,
        COMMON_CRAWLS_LICENCE,
        metadata,
    )


def _as_read_from_json(schema: pa.Schema) -> pa.Schema:
    """`datasets` rounds a 64-bit hash and adds a time to a day, unless it is told to leave them as JSON."""
    return pa.schema(
        field.with_type(pa.json_())
        if field.type == pa.uint64() or (field.name in DAYS and field.type == pa.string())
        else field
        for field in schema
    )
