"""What the card of a refined dataset says."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from importlib.resources import files

import pyarrow as pa

from ccrawl_assets.corpus.card import COMMON_CRAWLS_LICENCE, MARKDOWN, TERMS_OF_USE, stage_sentence
from ccrawl_assets.corpus.columns import columns_of
from ccrawl_assets.corpus.pipelines import PIPELINES
from ccrawl_assets.home import typed_path
from ccrawl_assets.hub.card import Card, as_code
from ccrawl_assets.refine.files import SUFFIXES, Written, language_of
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.plan import CLUSTER_SIZE, Plan
from ccrawl_assets.refine.rules import Rules
from ccrawl_assets.refine.sources import on_the_hub
from ccrawl_assets.refine.tokens import TOKEN_COUNT
from ccrawl_assets.refine.workshop import Workshop
from ccrawl_assets.stages import STAGES
from ccrawl_assets.stages.pii import MaskPii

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


def refined_card(
    shop: Workshop, there: Mapping[str, Written], planned: int, funnel: Funnel, earlier_languages: Collection[str]
) -> Card:
    plan, rows, sizes = shop.plan, Counter[str](), Counter[str]()
    for path, written in there.items():
        rows[language_of(path)] += written.rows
        sizes[language_of(path)] += written.size
    from_common_crawl = [found.is_common_crawls or found.crawl.startswith("CC-") for found in shop.survey.inputs]
    of_stages = {column.name: column.meaning for plugin, _ in plan.stages for column in plugin.columns}
    text = _template.render(
        repo=plan.repo,
        sources=sorted({address["repo"] for text in plan.inputs if (address := on_the_hub(text))}),
        files=len(there),
        planned=planned,
        rows=rows,
        sizes=sizes,
        tokens={one.name: one.tokens for one in funnel.languages} if len(there) == planned and funnel.tokens else {},
        funnel=funnel,
        steps=list(sentences(plan)),
        columns=[(field, (MEANINGS | of_stages).get(field.name, "From the input")) for field in shop.schema],
        from_common_crawl=from_common_crawl,
        terms_of_use=TERMS_OF_USE,
    )
    globs, is_common_crawls = {"default": "*"} | {name: name for name, _ in rows.most_common()}, all(from_common_crawl)
    return Card(
        text,
        {name: f"data/{folder}/refined-*.{SUFFIXES[plan.options.format]}" for name, folder in globs.items()},
        shop.schema if plan.options.format == "parquet" else _as_read_from_json(shop.schema),
        licence=COMMON_CRAWLS_LICENCE if is_common_crawls else {},
        outdated_licence={} if is_common_crawls else COMMON_CRAWLS_LICENCE,
        metadata={"task_categories": ["text-generation"], "tags": ["common-crawl"] * is_common_crawls + ["markdown"]},
        outdated_configs=earlier_languages,
    )


def _as_read_from_json(schema: pa.Schema) -> pa.Schema:
    """`datasets` rounds a 64-bit hash and adds a time to a day, unless it is told to leave them as JSON."""
    return pa.schema(
        field.with_type(pa.json_())
        if field.type == pa.uint64() or (field.name in DAYS and field.type == pa.string())
        else field
        for field in schema
    )


def sentences(plan: Plan) -> Iterator[str]:
    """The steps, in Markdown."""
    options = plan.options
    yield from plan.selection.sentences()
    if options.quality:
        changed = [as_code(change) for change in plan.rules.changes_from(Rules.read())]
        yield "Remove junk by the quality rules" + (f", with these changes: {', '.join(changed)}." if changed else ".")
    for plugin, _ in plan.stages:
        yield stage_sentence(plugin)
    if plan.evaluation_sets:
        yield f"Remove pages that quote {', '.join(map(as_code, plan.evaluation_sets.files))}."
    if options.dedup != "none":
        near = (
            f" and near ones (MinHash on runs of {options.ngram} words, {options.bands} bands of {options.band_size})"
        )
        scope = "within each crawl" if options.dedup_across == "crawl" else "across all crawls"
        yield f"Remove exact duplicates{near * bool(plan.minhash)} {scope}, and keep the {options.keep} copy."
    if plan.rewriting.markup.is_set:
        yield plan.rewriting.markup.sentence()
    if options.mask_pii:
        yield MaskPii().sentence()
    if options.tokenizer:
        path = typed_path(options.tokenizer)  # a local path is nobody else's business
        yield f"Count tokens with {as_code(path.name if path.exists() else options.tokenizer)}."
