import json
import shutil

import dagster as dg
import pytest

from ccrawl_assets.definitions import build_definitions
from ccrawl_assets.defs.fields import GROUPS, SCRAPER, VALUES
from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets.options import Options
from ccrawl_assets_tests.fields.shop import SCHEMA, article, product
from ccrawl_assets_tests.samples import CRAWL, rows_in

SHOP, OTHER = "shop.example", "other.example"

pytestmark = pytest.mark.slow


@pytest.fixture
def run(source, instance, out, tmp_path):
    """Launches the assets that it is given a configuration for."""
    first = [product(n)[0] for n in range(10)] + [article(1)] + [product(n, OTHER)[0] for n in range(6)]
    changed = [product(n)[0]._replace(body=product(n)[0].body.replace(b"<img", b"<br")) for n in range(20, 28)]
    write_crawl(source.root, CRAWL, [first, changed + [article(n) for n in range(1, 12)], [article(1)]])
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    examples = [{"page": product(n)[0].url, "values": product(n)[1]} for n in range(4)]
    examples[3]["values"]["name"] = "Mistyped"
    examples.append({"page": f"https://{SHOP}/gone", "values": {"name": "Gone"}})
    (tmp_path / "examples.jsonl").write_text("\n".join(map(json.dumps, examples)))
    job = build_definitions(Options(source=source.url, out=str(out))).resolve_job_def("extract_fields")

    def launch(**configs):
        selection = [dg.AssetKey(["fields", name]) for name in configs]
        config = {"ops": {f"fields__{name}": {"config": config} for name, config in configs.items()}}
        return job.execute_in_process(config, instance, raise_on_error=False, asset_selection=selection)

    return launch


def learn_the_shop(run):
    files = {"schema_file": "schema.json", "examples_file": "examples.jsonl"}
    return run(page_groups={"site": SHOP}, scraper=files, values={"min_fill_rate": 0.9})


def rows(result, asset, entry):
    (event,) = result.asset_materializations_for_node(asset.to_python_identifier())
    return [record.data for record in event.metadata[entry].records]


def findings(result, check):
    (evaluation,) = (one for one in result.get_asset_check_evaluations() if one.check_name == check)
    return [record.data for entry in evaluation.metadata.values() for record in entry.records]


def failure(result):
    return result.get_step_failure_events()[0].step_failure_data.error.message


def test_one_job_gives_a_table_with_evidence_warnings_and_a_preview(run, out):
    result = learn_the_shop(run)
    assert len(rows_in(out / "fields" / SHOP)) == 10 and rows(result, GROUPS, "groups")[0]["pages"] == 10
    assert rows(result, SCRAPER, "evidence")[1]["found by"] == "example"
    assert rows(result, VALUES, "preview")[0]["name"] == product(0)[1]["name"]
    assert [row["field"] for row in findings(result, "fill_rate") if not row["passed"]] == ["material"]
    said = " ".join(row["warning"] for row in findings(result, "evidence"))
    assert "/gone is not used" in said and f"example's 'name' on https://{SHOP}/p/3" in said
    assert not findings(result, "drift")


def test_sites_keep_their_own_files_and_a_good_table_outlives_other_pages(run, out):
    learn_the_shop(run)
    assert f"fields/scraper for {OTHER} first" in failure(run(page_groups={"site": OTHER}, values={}))
    assert run(scraper={"schema_file": "schema.json", "query": "lamps"}, values={}).success
    assert "left as it was" in failure(run(page_groups={"site": SHOP, "shards": "2"}, values={}))
    assert [len(rows_in(out / "fields" / site)) for site in (SHOP, OTHER)] == [10, 6]
    run(page_groups={"site": SHOP, "shards": "1"})  # the products are now the smaller group
    (drift,) = findings(run(values={"site": f"www.{SHOP}"}), "drift")
    assert "'image' has a value on 0 of 8 pages" in drift["warning"]


def test_the_files_of_the_first_release_are_still_found(run, instance, out):
    learn_the_shop(run)
    for asset, name in ((GROUPS, "pages.sqlite"), (SCRAPER, "scraper.json")):
        path = shutil.move(out / "fields" / SHOP / name, out / "fields" / name)
        instance.report_runless_asset_event(dg.AssetMaterialization(asset, metadata={"path": str(path)}))
    shutil.rmtree(out / "fields" / SHOP)
    assert run(values={}).success and len(rows_in(out / "fields" / SHOP)) == 10
