"""The options as Dagster configuration."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import dagster as dg
import pydantic

from ccrawl_assets.corpus.pipelines import Mode
from ccrawl_assets.options import DECLARED, Options, options_for
from ccrawl_assets.support.declare import RUNS, Use

KEYS_HELP = "partition keys, for a run that is not launched on partitions"
OF_THE_SOURCE = ("source", "archives", "name")  # empty in a run's configuration, for the resource to fill in


def launchpad_options(pipeline: Mode | None = None) -> list[str]:
    use = Use[pipeline.name.upper()] if pipeline else RUNS
    return [option.name for option in options_for(use) if Use.SELECTION not in option.metadata["use"]]


def config_class(name: str, defaults: Options, names: Iterable[str], **extra: Any) -> type[dg.Config]:
    values = without_source(defaults).values()
    helps = {option: DECLARED[option].metadata["help"] for option in names}
    schema: dict[str, Any] = {
        option: (
            Any if option == "shards" else DECLARED[option].type,
            pydantic.Field(
                values[option], description=text + "; else the source resource's" * (option in OF_THE_SOURCE)
            ),
        )
        for option, text in helps.items()
    }
    return pydantic.create_model(name, __base__=dg.Config, **schema, **extra)


def without_source(options: Options) -> Options:
    return replace(options, source="", archives="", name="")


def batch_config_class(defaults: Options) -> type[dg.Config]:
    keys: Any = (list[str], pydantic.Field([], description=KEYS_HELP))
    return config_class("ShardsConfig", defaults, launchpad_options(), shard_keys=keys)


def options_from(config: dg.Config, **selection: Any) -> Options:
    values = config.model_dump(include=set(DECLARED)) | selection
    return Options.of(**values | {"shards": shards_from(values.get("shards", ""))})


def shards_from(value: object) -> str:
    """YAML reads `5` as a number, and `[1, 4-6]` as a list."""
    return ",".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)


def entries_from(value: object) -> list[str]:
    """One value or a list of them. YAML reads `no`, which is Norway and Norwegian, as false."""
    entries = value if isinstance(value, list) else [] if value in ("", None) else [value]
    return ["no" if entry is False else str(entry) for entry in entries]


def run_config(options: Options, keys: list[str]) -> dict[str, Any]:
    values = {name: options.values()[name] for name in launchpad_options()}
    return {"ops": {"shards": {"config": values | {"shard_keys": keys}}}}
