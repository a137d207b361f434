"""The assets as the UI runs them, in this process."""

import dagster as dg
import pytest
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.definitions.partitions.context import partition_loading_context
from dagster._core.loader import LoadingContextForTest

from ccrawl_assets.definitions import Refine, build_definitions
from ccrawl_assets.defs.history import History
from ccrawl_assets.options import Options
from ccrawl_assets_tests.defs.test_assets import key, materialized
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.samples import REPO, rows_in

pytestmark = pytest.mark.slow


@pytest.fixture
def run(instance, corpus, out):
    write(corpus / "a.parquet", [row("one"), row("junk", "Home")])
    write(corpus / "b.parquet", [row("two"), row("copy", text("one"))])

    def launch(*assets, span=(), **options):
        built = build_definitions(
            refine=Refine(inputs=[str(corpus)], out=str(out), workers=1, min_free_gb=0, **options)
        )
        tags = dict(
            zip(("dagster/asset_partition_range_start", "dagster/asset_partition_range_end"), span, strict=False)
        )
        if not assets:
            return built.resolve_job_def("refine").execute_in_process(instance=instance, raise_on_error=False)
        keys = [key(f"refine/{name}") for name in assets]
        job = built.resolve_implicit_global_asset_job_def().get_subset(asset_selection={*keys})
        return job.execute_in_process(instance=instance, tags=tags, raise_on_error=False)

    return launch


def test_the_job_refines_publishes_checks_and_fills_the_partitions(run, instance, hub):
    result = run(repo="harbour/set")
    assert result.success and len(hub.datasets["harbour/set"].rows()) == 2
    checks = {check.check_name: check.passed for check in result.get_asset_check_evaluations()}
    assert checks == {"rows_add_up": True, "no_kept_duplicates": True, "steps_remove_some": True}
    assert materialized(result, "refine/dataset")[None]["kept"].value == 2
    assert materialized(result, "refine/hub_commit")[None]["url"].value.endswith("/datasets/harbour/set")
    keys = instance.get_dynamic_partitions("refine_inputs")
    assert len(keys) == 2 and all(
        instance.get_materialized_partitions(key(name)) == {*keys} for name in ("refine/scores", "refine/rows")
    )


def test_the_job_says_where_the_set_is_and_counts_its_splits(run, out):
    figures = materialized(run(validation="50%"), "refine/dataset")[None]
    counts = [len(rows_in(out, f"{split}/*/*")) for split in ("data", "validation")]
    assert [figures[name].value for name in ("out", "train", "validation")] == [str(out), *counts]


def test_a_backfill_goes_step_by_step_and_the_command_shares_its_history(run, cli, instance, corpus, out):
    assert run("inputs").success
    first, last = keys = instance.get_dynamic_partitions("refine_inputs")
    assert list(materialized(run("scores", span=(last, last)), "refine/scores")) == [last]
    assert sorted(materialized(run("scores", span=(first, last)), "refine/scores")) == keys
    assert len({*History(instance).versions(key("refine/scores")).values()}) == 2
    assert materialized(run("clusters"), "refine/scores") == {}
    assert run("rows", span=(first, last)).success and not (out / "data").exists()
    assert run("dataset").success and len(rows_in(out, "data/*/*")) == 2
    (corpus / "a.parquet").rename(corpus / "c.parquet")
    assert "scoring" not in cli("refine", corpus, "--out", out, "--min-free-gb", 0).err
    assert [name[0] for name in instance.get_dynamic_partitions("refine_inputs")] == ["b", "c"]


@pytest.mark.parametrize("top", [[], ["markdown_length=50%"]])
def test_a_backfill_of_every_asset_goes_through_with_and_without_a_cut(run, instance, out, top):
    assert run("inputs", top=top).success
    keys = instance.get_dynamic_partitions("refine_inputs")
    for name in ("scores", "clusters", "ranks", "cuts", "rows", "dataset"):
        span = keys if name in ("scores", "ranks", "rows") else ()
        result = run(name, span=span, top=top)
        assert {*materialized(result, f"refine/{name}")} == {*(span or [None])}
        assert name != "clusters" or not materialized(result, "refine/ranks")
    assert len(rows_in(out, "data/*/*")) == 2 - len(top)


def test_a_warning_does_not_fail_the_run_and_a_bad_setting_says_why(run):
    (warning,) = (check for check in run(lang="fra").get_asset_check_evaluations() if not check.passed)
    assert warning.severity == dg.AssetCheckSeverity.WARN and "select removed 4 of 4" in warning.description
    for result, words in ((run(where="scor > 1"), "scor"), (run("hub_commit"), "needs `repo`")):
        assert words in result.get_step_failure_events()[0].event_specific_data.error.message


def test_the_input_is_by_default_what_the_deployment_exports(monkeypatch):
    monkeypatch.setenv("CCRAWL_ASSETS_REFINE_STAGE", "own:A, own:B")
    monkeypatch.setenv("CCRAWL_ASSETS_REFINE_MIN_LANG_CONFIDENCE", "0.5")
    built = build_definitions(Options(repo=REPO))
    resource = built.resources["refine"]
    assert (resource.inputs, resource.stage, resource.min_lang_confidence) == (
        [f"hf://datasets/{REPO}"],
        ["own:A", "own:B"],
        0.5,
    )
    assert key("hub_commit/sift") in built.resolve_asset_graph().get(key("refine/inputs")).parent_keys


def test_the_job_leaves_nothing_shown_as_out_of_date(run, instance, corpus):
    run()
    write(corpus / "c.parquet", [row("three")])
    run()
    graph = build_definitions().resolve_asset_graph()
    with partition_loading_context(dynamic_partitions_store=instance):
        resolver = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
        assert [resolver.get_stale_causes(key(f"refine/{name}")) for name in ("clusters", "dataset")] == [[], []]
