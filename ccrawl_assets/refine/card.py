"""What the card of a refined dataset says."""

from collections import Counter
from collections.abc import Iterator, Mapping
from importlib.resources import files
from typing import Any

import pyarrow as pa

from ccrawl_assets.corpus.card import COMMON_CRAWLS_LICENCE, MARKDOWN, TERMS_OF_USE, stage_sentence
from ccrawl_assets.corpus.columns import columns_of
from ccrawl_assets.corpus.pipelines import PIPELINES
from ccrawl_assets.refine.files import SUFFIXES, Written, language_of
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.provenance import COMMON_CRAWLS, licence_of
from ccrawl_assets.refine.verdicts import CLUSTER_SIZE
from ccrawl_assets.refine.workshop import Workshop
from ccrawl_assets.steps import STAGES
from ccrawl_assets.steps.pii import MaskPii
from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets.steps.tokens import TOKEN_COUNT
from ccrawl_assets.storage.hub.card import Card, as_code
from ccrawl_assets.storage.tables import has
from ccrawl_assets.support.home import typed_path

MEANINGS = {
    **{
        column.name: column.meaning
        for pipeline in PIPELINES.values()
        for column in columns_of(pipeline, (column for stage in STAGES for column in stage.columns))
    },
    CLUSTER_SIZE: "This row and its removed duplicates, as a count",
    TOKEN_COUNT: "Tokens of the text, without special tokens",
}
DAYS = ("crawl_date", "published")
_template = MARKDOWN.from_string(files(__package__).joinpath("card.md.j2").read_text("utf-8"))


def refined_card(shop: Workshop, files: Mapping[str, Written], funnel: Funnel, folder: str) -> Card:
    """`folder` is where the files lie in the repo."""
    plan, rows, sizes = shop.plan, Counter[str](), Counter[str]()
    for path, written in files.items():
        rows[language_of(path)] += written.rows
        sizes[language_of(path)] += written.size
    sources = shop.survey.sources
    from_common_crawl = [source.is_common_crawls for source in sources]
    of_stages = {column.name: column.meaning for plugin, _ in plan.stages for column in plugin.columns}
    text = _template.render(
        repo=plan.repo,
        repos=sorted({source.repo for source in sources} - {""}),
        licensed=sorted({(s.repo, *s.licence) for s in sources if s.licence[0] and s.licence != COMMON_CRAWLS.licence}),
        rows=rows,
        sizes=sizes,
        tokens={one.name: one.tokens for one in funnel.languages} if funnel.tokens else {},
        funnel=funnel,
        steps=list(sentences(shop)),
        columns=[(field, (MEANINGS | of_stages).get(field.name, "From the input")) for field in shop.schema],
        from_common_crawl=from_common_crawl,
        terms_of_use=TERMS_OF_USE,
    )
    globs = {"default": "*"} | {name: name for name, _ in rows.most_common()}
    tags = ["common-crawl"] * all(from_common_crawl) + ["markdown"]
    return _card(shop, text, folder, globs, licence_of(sources), {"task_categories": ["text-generation"], "tags": tags})


def unfinished_card(shop: Workshop) -> Card:
    """Its config matches no file yet, so that nobody loads a part for the whole."""
    return _card(
        shop, "**This dataset is being uploaded.** It can be loaded once it is whole.", "data", {"default": "*"}
    )


def _card(
    shop: Workshop,
    text: str,
    folder: str,
    globs: Mapping[str, str],
    licence: Mapping[str, Any] = {},
    metadata: Mapping[str, Any] = {},
) -> Card:
    kind = shop.plan.options.format
    return Card(
        text,
        {name: f"{folder}/{language}/refined-*.{SUFFIXES[kind]}" for name, language in globs.items()},
        shop.schema if kind == "parquet" else _as_read_from_json(shop.schema),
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


def sentences(shop: Workshop) -> Iterator[str]:
    """What was done to these inputs, in Markdown."""
    plan, options, kinds = shop.plan, shop.plan.options, shop.survey.one_of_each_kind()
    yield from plan.selection.sentences(shop.schema, [found.schema for found in kinds])
    if options.quality:
        changed = [as_code(change) for change in plan.rules.changes_from(Rules.read())]
        unseen = (
            f" The rules about links could not judge {shop.survey.rows_without_links:,} rows that came without them."
        )
        changes = f", with these changes: {', '.join(changed)}." if changed else "."
        yield f"Remove junk by the quality rules{changes}{unseen * bool(shop.survey.rows_without_links)}"
    for plugin, maker in plan.stages:
        yield f"{stage_sentence(plugin)} Source code: {as_code(maker.digest)}."
    if plan.evaluation_sets:
        yield f"Remove pages that quote {', '.join(map(as_code, plan.evaluation_sets.files))}."
    if options.dedup != "none":
        near = (
            f" and near ones (MinHash on runs of {options.ngram} words, {options.bands} bands of {options.band_size})"
        )
        scope = "within each crawl" if options.dedup_across == "crawl" else "across all crawls"
        is_dated = any(
            found.crawl or has(found.schema, "crawl_date") or has(found.schema, "crawl_id") for found in kinds
        )
        keep = options.keep if is_dated else "longest"
        yield f"Remove exact duplicates{near * bool(plan.minhash)} {scope}, and keep the {keep} copy."
        if len(shop.survey.extractors) > 1:
            yield "Keep one row of a page that several extractors have read."
    if plan.rewriting.markup.is_set:
        yield plan.rewriting.markup.sentence()
    if options.mask_pii:
        yield MaskPii().sentence()
    if options.tokenizer:
        path = typed_path(options.tokenizer)  # a local path is nobody else's business
        yield f"Count tokens with {as_code(path.name if path.exists() else options.tokenizer)}."
