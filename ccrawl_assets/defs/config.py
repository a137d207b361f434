"""The options as Dagster configuration."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import dagster as dg
import pydantic

from ccrawl_assets.options import RUNS, Options, Use, options_for

KEYS_HELP = "partition keys, for a run that is not launched on partitions"


def launchpad_options() -> list[str]:
    return [option.name for option in options_for(RUNS) if Use.SELECTION not in option.metadata["use"]]


def config_class(name: str, defaults: Options, names: Iterable[str], **extra: Any) -> type[dg.Config]:
    declared = {option.name: option for option in options_for(~Use(0))}
    schema: dict[str, Any] = {
        option: (
            declared[option].type,
            pydantic.Field(getattr(defaults, option), description=declared[option].metadata["help"]),
        )
        for option in names
    }
    return pydantic.create_model(name, __base__=dg.Config, **schema, **extra)


def batch_config_class(defaults: Options) -> type[dg.Config]:
    keys: Any = (list[str], pydantic.Field([], description=KEYS_HELP))
    return config_class("ShardsConfig", defaults, launchpad_options(), shard_keys=keys)


def options_from(config: dg.Config, **selection: Any) -> Options:
    return Options(**config.model_dump(include={option.name for option in fields(Options)}) | selection)


def run_config(options: Options, keys: list[str]) -> dict[str, Any]:
    values = {name: getattr(options, name) for name in launchpad_options()}
    return {"ops": {"shards": {"config": values | {"shard_keys": keys}}}}
