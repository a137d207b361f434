"""Structured fields as assets: a site's pages in groups, a scraper for one group, and its values."""

from itertools import chain
from pathlib import Path
from statistics import mode
from typing import Any
from urllib.parse import quote

import dagster as dg
import pydantic

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.defs.checks import table
from ccrawl_assets.defs.config import config_class, options_from
from ccrawl_assets.defs.failures import plain_failures
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import source_key
from ccrawl_assets.defs.resources import Source
from ccrawl_assets.defs.site_files import latest_file
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.selection import open_datasets
from ccrawl_assets.fields.drift import Scraping
from ccrawl_assets.fields.inputs import pages_of, read_json, read_json_lines, site_of
from ccrawl_assets.fields.learn.scrapers import learn
from ccrawl_assets.fields.page_store import PageStore
from ccrawl_assets.fields.scraper import (
    check_example,
    check_schema,
    evidence_rows,
    read_scraper,
    shorten,
    weaknesses,
    write_scraper,
)
from ccrawl_assets.fields.table import first_rows, write_values
from ccrawl_assets.options import Options
from ccrawl_assets.support.errors import Failure, UsageError
from ccrawl_assets.support.home import output_folder, typed_path
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.units import some_of

GROUPS, SCRAPER, VALUES = (dg.AssetKey(["fields", name]) for name in ("page_groups", "scraper", "values"))
MAX_LISTED_GROUPS = 100
PREVIEW_ROWS, PREVIEW_CHARS = 10, 80
SITE_HELP = "the site, if not the one whose pages were grouped last"
WARN = dg.AssetCheckSeverity.WARN


class ScraperConfig(dg.Config):
    schema_file: str = pydantic.Field(description="JSON Schema of the fields")
    examples_file: str = pydantic.Field(
        "", description='JSON lines: {"page": URL, "values": {...}}; they choose the group'
    )
    query: str = pydantic.Field(
        "", description="what to extract, when there are no examples; the largest group is used"
    )
    site: str = pydantic.Field("", description=SITE_HELP)


class ValuesConfig(dg.Config):
    min_fill_rate: float = pydantic.Field(0.5, description="least share of pages with a value, for each field")
    site: str = pydantic.Field("", description=SITE_HELP)


def _folder_of(site: str, pages: Path) -> Path:
    """Earlier releases kept the pages directly in `fields`."""
    return pages.parent if pages.parent.name == quote(site, safe="") else pages.with_name(quote(site, safe=""))


def _warnings(context: dg.AssetExecutionContext, check: str, warnings: list[str], if_none: str) -> dg.AssetCheckResult:
    for warning in warnings:
        context.log.warning(warning)
    # As a table, since a description is shown as Markdown and warnings quote pages.
    metadata = {"warnings": table([{"warning": warning} for warning in warnings])} if warnings else {}
    description = f"{len(warnings):,} to look at." if warnings else if_none
    return dg.AssetCheckResult(
        check_name=check, passed=not warnings, severity=WARN, description=description, metadata=metadata
    )


def fields_assets(defaults: Options) -> list[dg.AssetsDefinition]:
    site = (str, pydantic.Field(description="the host whose pages are wanted"))
    groups_config = config_class(
        "GroupsConfig",
        defaults,
        ("crawl", "archives", "name", "shards", "source", "out", "retries", "timeout"),
        site=site,
    )

    @dg.asset(key=GROUPS, deps=[source_key("warc")], group_name="fields")
    def page_groups(context: dg.AssetExecutionContext, config: groups_config, source: Source) -> dg.MaterializeResult:  # type: ignore[valid-type]
        """One site's pages from the chosen shards, grouped by structure."""
        with plain_failures():
            wanted = site_of(config.site)  # type: ignore[attr-defined]
            if not wanted:
                raise UsageError("Set `site` to the host whose pages are wanted.")
            plan, monitor = Plan(source.completing(options_from(config)), EXPORT), Monitor()
            datasets = open_datasets(plan, History(context.instance), Retry(plan.options.retries, monitor))
            shards = datasets.newest(plan.crawl, "warc").select("warc", plan.options.shards)
            readings = (shard.dataset.open(shard.name, "warc") for shard in shards)
            captures = (
                capture for reading in readings for capture in reading.captures() if wanted in capture.url.lower()
            )
            pages = (page for page in pages_of(captures) if page.site == wanted)
            if (first := next(pages, None)) is None:
                raise UsageError(f"These shards hold no page of {wanted}.")
            path = output_folder(plan.options.out, EXPORT.folder) / "fields" / quote(wanted, safe="") / "pages.sqlite"
            path.parent.mkdir(parents=True, exist_ok=True)
            store = PageStore.create(path, chain([first], pages), monitor)
        groups = [
            {"group": group, "pages": size, "first page": store.pages(wanted, group, 1).urls[0]}
            for _, group, size in store.groups()[:MAX_LISTED_GROUPS]
        ]
        return dg.MaterializeResult(
            metadata={"site": wanted, "path": dg.MetadataValue.path(path), "groups": table(groups)}
        )

    return [page_groups, scraper, values]


@dg.asset(
    key=SCRAPER,
    deps=[GROUPS],
    group_name="fields",
    check_specs=[dg.AssetCheckSpec("evidence", asset=SCRAPER, description="Each field is learned, and none is weak.")],
)
def scraper(context: dg.AssetExecutionContext, config: ScraperConfig) -> dg.MaterializeResult:
    """Locators for one group, learned from examples or from a query."""
    with plain_failures():
        if not (config.schema_file and (config.examples_file or config.query)):
            raise UsageError("Set `schema_file`, and `examples_file` or `query`.")
        site, path = latest_file(context, GROUPS, config.site)
        store, schema = PageStore(path), check_schema(read_json(typed_path(config.schema_file)), config.schema_file)
        lines = read_json_lines(typed_path(config.examples_file)) if config.examples_file else ()
        examples = {
            url: given for url, given in (check_example(entry, schema, place) for place, entry in lines) if given
        }
        if not (examples or config.query):
            raise UsageError(f"{config.examples_file} has no line with values. Add some, or set `query`.")
        groups = {url: store.group_of(url) for url in examples}
        if examples and not any(groups.values()):
            raise UsageError(f"None of the examples' URLs is among the pages of {site}: {some_of(list(examples))}.")
        group = mode(filter(None, groups.values())) if examples else store.groups()[0][:2]
        pages = store.pages(*group)
        learned = learn(pages, pages.by_index(examples), schema, config.query)
        path = _folder_of(site, path) / "scraper.json"
        if not learned.scraper["locators"]:
            raise Failure(f"No field could be learned, so nothing is written. {' '.join(learned.warnings(pages))}")
    write_scraper(learned.scraper | {"group": group}, path)
    unused = [
        f"the example {url} is not used: "
        + (f"its page is in {own[1]}, not {group[1]}." if own else f"no page of {site} has that URL.")
        for url, own in groups.items()
        if own != group
    ]
    metadata: dict[str, Any] = {"site": site, "group": group[1], "evidence": table(evidence_rows(learned.scraper))}
    return dg.MaterializeResult(
        metadata=metadata | {"path": dg.MetadataValue.path(path), "locators": learned.scraper["locators"]},
        check_results=[
            _warnings(context, "evidence", unused + learned.warnings(pages), "Each field has good evidence.")
        ],
    )


@dg.asset(
    key=VALUES,
    deps=[SCRAPER],
    group_name="fields",
    kinds={"parquet"},
    check_specs=[
        dg.AssetCheckSpec("fill_rate", asset=VALUES, description="Each field has a value on enough pages."),
        dg.AssetCheckSpec("drift", asset=VALUES, description="Each field is filled and formed as when it was learned."),
    ],
)
def values(context: dg.AssetExecutionContext, config: ValuesConfig) -> dg.MaterializeResult:
    """A row for each page of the group, with a column for each field."""
    with plain_failures():
        site, stored = latest_file(context, GROUPS, config.site)
        store, scraping = PageStore(stored), Scraping(read_scraper(latest_file(context, SCRAPER, site)[1]))
        path, group = _folder_of(site, stored) / "values.parquet", store.group_for(scraping.scraper)
        write_values(store.pages(site, group), scraping, path)
    for weakness in weaknesses(scraping.scraper):
        context.log.warning(weakness)
    rates = [
        {"field": name, "fill_rate": profile.fill_rate, "passed": profile.fill_rate >= config.min_fill_rate}
        for name, profile in scraping.profiles.items()
    ]
    filled = dg.AssetCheckResult(
        check_name="fill_rate",
        passed=all(rate["passed"] for rate in rates),
        metadata={"fields": table(rates)} if rates else {},
    )
    same = "As it was learned." if "evidence" in scraping.scraper else "The scraper is too old to tell. Learn it again."
    preview = [
        {name: shorten(cell, PREVIEW_CHARS) for name, cell in list(row.items())[1:]}
        for row in first_rows(path, PREVIEW_ROWS)
    ]
    metadata: dict[str, Any] = {
        "site": site,
        "group": group,
        "path": dg.MetadataValue.path(path),
        "dagster/row_count": scraping.pages,
    }
    return dg.MaterializeResult(
        metadata=metadata | {"preview": table(preview)},
        check_results=[filled, _warnings(context, "drift", scraping.drift(), same)],
    )


def fields_job(defaults: Options) -> Any:
    groups = {"site": "", "crawl": defaults.crawl, "shards": defaults.shards or ("all" if defaults.archives else "0")}
    asked = {GROUPS: groups, SCRAPER: {"schema_file": "", "examples_file": "", "query": ""}}
    return dg.define_asset_job(
        "extract_fields",
        dg.AssetSelection.assets(GROUPS, SCRAPER, VALUES),
        config={"ops": {key.to_python_identifier(): {"config": config} for key, config in asked.items()}},
        description="Groups one site's pages, learns a scraper from examples or a query, and writes its table.",
    )
