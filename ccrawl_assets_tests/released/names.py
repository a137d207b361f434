"""The names that programs and deployments may rely on."""

import argparse
import inspect

import ccrawl_assets
from ccrawl_assets.cli.parser import build_parser
from ccrawl_assets.corpus.pipelines import PIPELINES
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.definitions import build_definitions
from ccrawl_assets.options import Options

FUNCTIONS = ("to_markdown", "extract", "read")


def flags(parser, command=""):
    for action in parser._actions:
        yield from (f"{command}{flag}" for flag in action.option_strings if flag not in ("-h", "--help", "--version"))
        for name, inner in action.choices.items() if isinstance(action, argparse._SubParsersAction) else ():
            yield from flags(inner, f"{command}{name} ")


def interface():
    recipes = {name: Recipe(pipeline, "sift", {"signals": True}) for name, pipeline in PIPELINES.items()}
    return {
        "assets": sorted(key.to_user_string() for key in build_definitions(Options()).resolve_all_asset_keys()),
        "flags": sorted(flags(build_parser())),
        "public": sorted(ccrawl_assets.__all__),
        "columns": {name: [f"{c.name} {c.type}" for c in recipe.built_in_columns] for name, recipe in recipes.items()},
    } | {name: list(inspect.signature(getattr(ccrawl_assets, name)).parameters) for name in FUNCTIONS}


def dagster_names():
    repository = build_definitions(Options()).get_repository_def()
    jobs = [job for job in repository.get_all_jobs() if not job.name.startswith("__")]
    configured = [(op.name, op) for job in repository.get_all_jobs() for op in job.graph.iterate_op_defs()]
    configured += [(f"resources/{name}", resource) for name, resource in repository.get_top_level_resources().items()]
    names = {
        "jobs": {job.name for job in jobs},
        "automation": {definition.name for definition in (*repository.schedule_defs, *repository.sensor_defs)},
        "checks": {key.to_user_string() for key in repository.asset_graph.asset_check_keys},
        "configuration": {
            f"{name}/{key}" for name, one in configured for key in getattr(one.config_schema.config_type, "fields", ())
        },
    }
    return {kind: sorted(found) for kind, found in names.items()}
