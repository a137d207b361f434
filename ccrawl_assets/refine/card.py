"""What the card of a refined dataset says."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.resources import files

import pyarrow as pa

from ccrawl_assets.corpus.card import COMMON_CRAWLS_LICENCE, MARKDOWN, TERMS_OF_USE
from ccrawl_assets.corpus.columns import EXPORT_COLUMNS
from ccrawl_assets.refine.files import DATA, SUFFIXES, FileFacts, language_of, placed
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.provenance import COMMON_CRAWLS, licence_of
from ccrawl_assets.refine.workspace import Workspace
from ccrawl_assets.storage.hub.card import Card, Splits
from ccrawl_assets.text.language_codes import hub_codes

LISTED_LANGUAGES = 50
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
        held_out=sum(written.rows for path, written in files.items() if not path.startswith(DATA)),
        first=next(
            language_of(path)
            for path in sorted(files, key=lambda path: (not path.startswith(DATA), -rows[language_of(path)]))
        ),
        listed=LISTED_LANGUAGES,
        tokens={one.name: one.tokens for one in funnel.languages} if funnel.tokens else {},
        funnel=funnel,
        steps=list(filter(None, (step.sentence(space.survey.inputs) for step in space.steps))),
        columns=[(field, meanings.get(field.name, "From the input")) for field in space.schema],
        from_common_crawl=from_common_crawl,
        terms_of_use=TERMS_OF_USE,
    )
    tags = ["common-crawl"] * all(from_common_crawl) + ["markdown"]
    metadata = {"task_categories": ["text-generation"], "tags": tags}
    configs = _configs(files, ["default", *(name for name, _ in rows.most_common())], folder)
    return replace(
        _card(space, text, configs), licence=licence_of(sources), metadata=metadata, languages=hub_codes(configs)
    )


def _configs(paths: Iterable[str], names: list[str], folder: str) -> dict[str, Splits]:
    configs: dict[str, dict[str, list[str]]] = {name: {} for name in names}
    for path in sorted(paths):
        top, language, *below, file = path.split("/")
        for name, own in (("default", "*"), (language, language)):
            glob = placed(f"{top}/{own}/{'[0-9]*/' * len(below)}refined-*.{file.partition('.')[2]}", folder)
            globs = configs[name].setdefault("train" if top == DATA else top, [])
            globs += [glob] * (glob not in globs)
    return dict(configs)


def unfinished_card(space: Workspace) -> Card:
    """Its config matches no file yet, so that nobody loads a part for the whole."""
    glob = f"{DATA}/*/refined-*.{SUFFIXES[space.plan.options.format]}"
    text = "**This dataset is being uploaded.** It can be loaded once it is whole."
    return _card(space, text, {"default": {"train": [glob]}})


def _card(space: Workspace, text: str, configs: Mapping[str, Splits]) -> Card:
    is_parquet = space.plan.options.format == "parquet"
    schema = space.schema if is_parquet else _as_read_from_json(space.schema)
    return Card(text, configs, schema, outdated_licence=COMMON_CRAWLS_LICENCE)


def _as_read_from_json(schema: pa.Schema) -> pa.Schema:
    """`datasets` rounds a 64-bit hash and adds a time to a day, unless it is told to leave them as JSON."""
    return pa.schema(
        field.with_type(pa.json_())
        if field.type == pa.uint64() or (field.name in DAYS and field.type == pa.string())
        else field
        for field in schema
    )
