"""What the card of an exported corpus says."""

from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2

from ccrawl_assets.corpus.recipe import FETCH_ONLY
from ccrawl_assets.corpus.summary import COMMON_CRAWL, Summary
from ccrawl_assets.corpus.totals import Totals
from ccrawl_assets.engine.step import Step
from ccrawl_assets.extractors.registry import Engine
from ccrawl_assets.steps.user_stages import UserStage, described
from ccrawl_assets.storage.hub.card import Card
from ccrawl_assets.storage.tables import arrow_schema
from ccrawl_assets.support.declare import Column
from ccrawl_assets.support.literal import as_code, as_text
from ccrawl_assets.support.units import format_bytes
from ccrawl_assets.text.language_codes import hub_codes

TERMS_OF_USE = "https://commoncrawl.org/terms-of-use"
COMMON_CRAWLS_LICENCE = {"license": "other", "license_name": "common-crawl-terms-of-use", "license_link": TERMS_OF_USE}

MARKDOWN = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)
MARKDOWN.filters |= {"size": format_bytes, "number": "{:,}".format, "code": as_code, "text": as_text}
_template = MARKDOWN.from_string(files(__package__).joinpath("card.md.j2").read_text("utf-8"))


class CrawlTotal(NamedTuple):
    name: str
    files: int
    total: Summary
    is_selection: bool  # some of its files hold only the records of a list

    @property
    def common_crawls_files(self) -> int:
        return self.total.providers[COMMON_CRAWL] if self.total.providers else self.files

    @property
    def hosts(self) -> list[str]:
        return [name for name, _ in self.total.providers.most_common(10) if name not in ("", COMMON_CRAWL)]


def corpus_card(repo: str, steps: Sequence[Step | Engine], columns: Sequence[Column], totals: Totals) -> Card:
    """`steps` is what a page goes through, in order."""
    selections = {crawl for crawl, series in totals.slots if series.startswith("locations-")}
    crawls = [
        CrawlTotal(name, totals.files_of(name), total, name in selections)
        for name, total in sorted(totals.crawls.items(), reverse=True)
    ]
    overall = Summary(totals.recipe, "")
    for crawl in crawls:
        overall.add(crawl.total)
    is_common_crawls = all(crawl.common_crawls_files == crawl.files for crawl in crawls)
    text = _template.render(
        repo=repo,
        is_live=totals.recipe.pipeline.is_live,
        is_common_crawls=is_common_crawls,
        reads_wet=any(isinstance(step, Engine) and step.source_kind == "wet" for step in steps),
        steps=[_sentence(step, totals, overall.code) for step in steps],
        crawls=crawls,
        overall=CrawlTotal("", totals.versions.total(), overall, False),
        columns=columns,
        terms_of_use=TERMS_OF_USE,
    )
    globs = {"default": "*"} | {crawl.name: crawl.name for crawl in crawls}
    return Card(
        text,
        {name: {"train": [f"data/crawl={pattern}/**/*.parquet"]} for name, pattern in globs.items()},
        arrow_schema(columns),
        licence=COMMON_CRAWLS_LICENCE if is_common_crawls else {},
        outdated_licence={} if is_common_crawls else COMMON_CRAWLS_LICENCE,
        languages=hub_codes(sorted(overall.languages, key=lambda name: (-overall.languages[name], name))),
        metadata={"task_categories": ["text-generation"], "tags": ["common-crawl"] * is_common_crawls + ["markdown"]},
    )


def _sentence(step: Step | Engine, totals: Totals, code: Counter[str]) -> str:
    if isinstance(step, Step) and not isinstance(step, UserStage):
        older = totals.versions.total() - code[step.stamp] if step.method else 0
        return step.sentence() + f" {older:,} of the shards come from an earlier release, which did less." * bool(older)
    entries = sorted((entry.split(), count) for entry, count in code.items())
    digests = [
        f"{as_code(digest)} ({count:,} of the shards)"
        for (stamp, digest), count in entries
        if stamp.partition("@")[0] == step.name and "@" in stamp
    ]
    sources = f" Source code: {', '.join(digests)}." * bool(digests)
    if isinstance(step, Step):
        return step.sentence() + sources
    if totals.recipe[FETCH_ONLY]:
        return "Store the decoded HTML without converting it."
    versions = (f"{as_code(stamp)} ({count:,} of the shards)" for stamp, count in sorted(totals.versions.items()))
    return f"Extract with {as_code(step.name)}{described(step.description)} Versions: {', '.join(versions)}.{sources}"
