"""Structured fields as assets: a site's pages in groups, a scraper for one group, and its values."""

from pathlib import Path

import dagster as dg
import pydantic

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.defs.checks import table
from ccrawl_assets.defs.config import config_class, options_from
from ccrawl_assets.defs.failures import plain_failures
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import source_key
from ccrawl_assets.defs.resources import Source
from ccrawl_assets.errors import UsageError
from ccrawl_assets.fields.inputs import pages_of, read_json, read_json_lines, site_of
from ccrawl_assets.fields.learn.scrapers import learn
from ccrawl_assets.fields.page_store import PageStore
from ccrawl_assets.fields.scraper import check_example, check_schema, read_scraper, write_scraper
from ccrawl_assets.fields.table import write_values
from ccrawl_assets.monitor import Monitor
from ccrawl_assets.options import Options
from ccrawl_assets.retry import Retry
from ccrawl_assets.runtime.plan import Plan
from ccrawl_assets.runtime.selection import open_datasets

GROUPS, SCRAPER, VALUES = (dg.AssetKey(["fields", name]) for name in ("page_groups", "scraper", "values"))
MAX_LISTED_GROUPS = 100


class ScraperConfig(dg.Config):
    schema_file: str = pydantic.Field("", description="JSON Schema of the fields")
    examples_file: str = pydantic.Field(
        "", description='JSON lines: {"page": URL, "values": {...}}; they choose the group'
    )
    query: str = pydantic.Field(
        "", description="what to extract, when there are no examples; the largest group is used"
    )


class ValuesConfig(dg.Config):
    min_fill_rate: float = pydantic.Field(0.5, description="least share of pages with a value, for each field")


def _path_of(context: dg.AssetExecutionContext, asset: dg.AssetKey) -> Path:
    event = context.instance.get_latest_materialization_event(asset)
    if not event or not event.asset_materialization:
        raise UsageError(f"Materialize {asset.to_user_string()} first.")
    return Path(str(event.asset_materialization.metadata["path"].value))


def fields_assets(defaults: Options) -> list[dg.AssetsDefinition]:
    site = (str, pydantic.Field("", description="the host whose pages are wanted"))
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
            (plan.out / "fields").mkdir(parents=True, exist_ok=True)
            pages = (page for page in pages_of(captures) if page.site == wanted)
            store = PageStore.create(plan.out / "fields/pages.sqlite", pages, monitor)
            groups = [{"group": group_id, "pages": size} for _, group_id, size in store.groups()]
            if not groups:
                raise UsageError(f"These shards hold no page of {wanted}.")
        return dg.MaterializeResult(
            metadata={"path": dg.MetadataValue.path(store.path), "groups": table(groups[:MAX_LISTED_GROUPS])}
        )

    return [page_groups, scraper, values]


@dg.asset(key=SCRAPER, deps=[GROUPS], group_name="fields")
def scraper(context: dg.AssetExecutionContext, config: ScraperConfig) -> dg.MaterializeResult:
    """Locators for one group, learned from examples or from a query."""
    with plain_failures():
        if not (config.schema_file and (config.examples_file or config.query)):
            raise UsageError("Set `schema_file`, and `examples_file` or `query`.")
        store = PageStore(_path_of(context, GROUPS))
        schema = check_schema(read_json(Path(config.schema_file)), config.schema_file)
        lines = read_json_lines(Path(config.examples_file)) if config.examples_file else ()
        examples = {
            url: given for url, given in (check_example(entry, schema, place) for place, entry in lines) if given
        }
        group = next(filter(None, map(store.group_of, examples)), None) if examples else store.groups()[0][:2]
        if group is None:
            raise UsageError("None of the examples' URLs is among the site's pages.")
        pages = store.pages(*group)
        learned = learn(pages, pages.by_index(examples), schema, config.query)
    for name in learned.unlearned:
        context.log.warning(f"Could not learn {name!r}, so its values will be null.")
    path = store.path.with_name("scraper.json")
    write_scraper(learned.scraper | {"group": group}, path)
    return dg.MaterializeResult(
        metadata={"path": dg.MetadataValue.path(path), "group": group[1], "locators": learned.scraper["locators"]}
    )


@dg.asset(
    key=VALUES,
    deps=[SCRAPER],
    group_name="fields",
    kinds={"parquet"},
    check_specs=[dg.AssetCheckSpec("fill_rate", asset=VALUES, description="Each field has a value on enough pages.")],
)
def values(context: dg.AssetExecutionContext, config: ValuesConfig) -> dg.MaterializeResult:
    """A row for each page of the group, with a column for each field."""
    with plain_failures():
        learned, store = read_scraper(_path_of(context, SCRAPER)), PageStore(_path_of(context, GROUPS))
    path = store.path.with_name("values.parquet")
    rows, filled = write_values(store.pages(*learned["group"]), learned, path)
    rates = [
        {"field": name, "fill_rate": rate, "passed": rate >= config.min_fill_rate} for name, rate in filled.items()
    ]
    check = dg.AssetCheckResult(
        passed=all(rate["passed"] for rate in rates), metadata={"fields": table(rates)} if rates else {}
    )
    return dg.MaterializeResult(
        metadata={"path": dg.MetadataValue.path(path), "dagster/row_count": rows}, check_results=[check]
    )
