"""What every page of a run goes through. The recipe, the columns and the card's steps are all read from here."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Any

from ccrawl_assets.corpus.columns import EXPORT_COLUMNS, require_new
from ccrawl_assets.corpus.pipelines import Mode
from ccrawl_assets.corpus.recipe import FETCH_ONLY, Recipe
from ccrawl_assets.engine.plugins import Maker, Plugin
from ccrawl_assets.engine.step import Choices, Extract, Screen, Step, settings_of, steps_of
from ccrawl_assets.extractors.registry import ENGINES, Engine
from ccrawl_assets.recipes import EXPORT_STEPS
from ccrawl_assets.steps.media import Media
from ccrawl_assets.steps.user_stages import UserStage
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.warc.capture import Capture


class Chain:
    def __init__(
        self,
        pipeline: Mode,
        extractors: Sequence[str | Maker],
        stages: Sequence[Maker],
        options: Mapping[str, Any],
        describe: Callable[[list[Maker]], list[Plugin]],
    ) -> None:
        """A string in `extractors` names a built-in one. `options` are those of the steps."""
        self.pipeline, self.fetch_only = pipeline, pipeline.is_live and bool(options.get(FETCH_ONLY))
        makers = [*(maker for maker in extractors if not isinstance(maker, str)), *stages]
        described = iter(describe(makers) if makers else ())
        self.engines: dict[str, Engine] = {}
        self.makers: dict[str, Maker] = {}  # of the extractors that are plug-ins
        for chosen in extractors:
            engine = ENGINES[chosen] if isinstance(chosen, str) else Engine.of(next(described))
            if self.engines.setdefault(engine.name, engine) != engine:
                raise UsageError(f"Two extractors are named {engine.name!r}. Give each a `name` of its own.")
            self.makers |= {} if isinstance(chosen, str) else {engine.name: chosen}
        steps = steps_of(EXPORT_STEPS, Choices(options, list(zip(described, stages, strict=True))))
        self.settings = settings_of(steps) | ({FETCH_ONLY: True} if self.fetch_only else {})
        extraction = next(at for at, step in enumerate(steps) if isinstance(step, Extract))
        self.on_records: list[Step] = [step for step in steps if isinstance(step, Media) and step.chosen()]
        self.on_captures = [step for step in steps[:extraction] if step.does("screen")]
        self.on_pages = [step for step in steps[:extraction] if step.does("read")]
        self.on_text = steps[extraction + 1 :]
        self.stages = [step for step in steps if isinstance(step, UserStage)]
        require_new(steps, ["crawl", *EXPORT_COLUMNS])  # readers of a repo make the first from the path
        self.columns = (*self.recipe("").built_in_columns, *(c for stage in self.stages for c in stage.columns))

    def recipe(self, extractor: str) -> Recipe:
        return Recipe(self.pipeline, extractor, self.settings)

    def steps(self, extractor: str) -> list[Step | Engine]:
        """In the order in which a page meets them."""
        engine = self.engines[extractor]
        on_pages, on_text = self.on_pages * (engine.source_kind == "warc"), self.on_text * (not self.fetch_only)
        return [*self.on_records, *self.on_captures, *on_pages, engine, *on_text]

    def code(self, extractor: str) -> list[str]:
        """What a file records of the code that made it, beyond the recipe: a name, and a digest or a method."""
        plugins = [(self.engines[extractor].stamp(""), self.makers[extractor])] if extractor in self.makers else []
        plugins += [(stage.plugin.stamp, stage.maker) for stage in self.stages]
        methods = [step.stamp for step in (*self.on_records, *self.on_text) if step.method]
        return [f"{stamp} {maker.digest}" for stamp, maker in plugins] + methods

    def screen(self) -> Screen:
        """For one shard: the first reason that a step has for dropping a capture unread."""
        screens = [step.screen() for step in self.on_captures]
        return lambda capture: next(filter(None, (screen(capture) for screen in screens)), "")

    def is_unwanted(self, url: str) -> bool:
        return bool(self.screen()(Capture(url, refusal="not_fetched")))

    def for_workers(self) -> "Chain":
        """Without the steps that screen captures, whose lists may be large."""
        rest = copy(self)
        rest.on_captures = []
        return rest
