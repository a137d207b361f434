"""What every page of a run goes through. The recipe, the columns and the card's steps are all read from here."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import fields
from typing import Any

from ccrawl_assets.corpus.columns import columns_of
from ccrawl_assets.corpus.pipelines import PIPELINES, Pipeline
from ccrawl_assets.corpus.recipe import FETCH_ONLY, PLUGINS, Recipe
from ccrawl_assets.engine.plugins import Maker, Plugin
from ccrawl_assets.extractors.registry import ENGINES, Engine
from ccrawl_assets.steps import STAGES
from ccrawl_assets.steps.base import BuiltInStage, Phase, Screen
from ccrawl_assets.support.declare import Column
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.warc.capture import Capture

EVERY_COLUMN = {
    "crawl",  # readers of a repo make this one from the path
    *(
        column.name
        for pipeline in PIPELINES.values()
        for column in columns_of(pipeline, (column for stage in STAGES for column in stage.columns))
    ),
}


class Chain:
    def __init__(
        self,
        pipeline: Pipeline,
        extractors: Sequence[str | Maker],
        stages: Sequence[Maker],
        options: Mapping[str, Any],
        describe: Callable[[list[Maker]], list[Plugin]],
    ) -> None:
        """A string in `extractors` names a built-in one. `options` are those of the built-in stages."""
        self.pipeline, self.fetch_only = pipeline, pipeline.is_live and bool(options.get(FETCH_ONLY))
        built_in = (stage(**{f.name: options[f.name] for f in fields(stage) if f.name in options}) for stage in STAGES)
        self.built_in = [stage for stage in built_in if stage.is_set or stage.always_runs]
        self.settings = {name: value for stage in self.built_in for name, value in stage.chosen().items()}
        makers = [*(maker for maker in extractors if not isinstance(maker, str)), *stages]
        described = iter(describe(makers) if makers else ())
        self.engines: dict[str, Engine] = {}
        self.makers: dict[str, Maker] = {}  # of the extractors that are plug-ins
        for chosen in extractors:
            engine = ENGINES[chosen] if isinstance(chosen, str) else Engine.of(next(described))
            if self.engines.setdefault(engine.name, engine) != engine:
                raise UsageError(f"Two extractors are named {engine.name!r}. Give each a `name` of its own.")
            self.makers |= {} if isinstance(chosen, str) else {engine.name: chosen}
        self.plugins = list(zip(described, stages, strict=True))
        self.settings |= {PLUGINS: [plugin.stamp for plugin, _ in self.plugins]} if self.plugins else {}
        self.settings |= {FETCH_ONLY: True} if self.fetch_only else {}
        self.columns = self._columns()

    def _columns(self) -> tuple[Column, ...]:
        taken, added = set(EVERY_COLUMN), []
        for plugin, _ in self.plugins:
            for column in plugin.columns:
                if column.name.lower() in taken:  # DuckDB does not tell names apart by case
                    raise UsageError(
                        f"The stage {plugin.name} adds the column {column.name!r}, which exists. Rename it."
                    )
                taken.add(column.name.lower())
                added.append(column)
        return (*self.recipe("").built_in_columns, *added)

    def recipe(self, extractor: str) -> Recipe:
        return Recipe(self.pipeline, extractor, self.settings)

    def stages(self, phase: Phase) -> list[BuiltInStage]:
        has_no_text = self.fetch_only and phase in (Phase.MARKUP, Phase.TEXT)
        return [] if has_no_text else [stage for stage in self.built_in if stage.phase == phase]

    def steps(self, extractor: str) -> list[BuiltInStage | Engine | Plugin]:
        """In the order in which a page meets them."""
        engine = self.engines[extractor]
        return [
            *self.stages(Phase.CAPTURE),
            *(self.stages(Phase.PAGE) if engine.source_kind == "warc" else ()),
            engine,
            *self.stages(Phase.MARKUP),
            *(plugin for plugin, _ in self.plugins),
            *self.stages(Phase.TEXT),
        ]

    def code(self, extractor: str) -> list[str]:
        """What a file records of the code that made it, beyond the recipe: a name, and a digest or a method."""
        plugins = [(self.engines[extractor].stamp(""), self.makers[extractor])] if extractor in self.makers else []
        plugins += [(plugin.stamp, maker) for plugin, maker in self.plugins]
        return [f"{stamp} {maker.digest}" for stamp, maker in plugins] + [s.code for s in self.built_in if s.code]

    def screen(self) -> Screen:
        """For one shard: the first reason that a stage has for dropping a capture unread."""
        screens = [stage.screen() for stage in self.stages(Phase.CAPTURE)]
        return lambda capture: next(filter(None, (screen(capture) for screen in screens)), "")

    def is_unwanted(self, url: str) -> bool:
        return bool(self.screen()(Capture(url, refusal="not_fetched")))

    def for_workers(self) -> "Chain":
        """Without the stages that screen captures, whose lists may be large."""
        rest = copy(self)
        rest.built_in = [stage for stage in self.built_in if stage.phase != Phase.CAPTURE]
        return rest
