"""The extractors that have assets: the built-in ones, those that packages register, and the deployment's own."""

import logging
from typing import NamedTuple

from ccrawl_assets.corpus.pipelines import Mode
from ccrawl_assets.engine.describe import described
from ccrawl_assets.engine.plugins import EXTRACTOR, Reference
from ccrawl_assets.export.plan import listed
from ccrawl_assets.extractors.registry import ENGINES, Engine
from ccrawl_assets.options import Options
from ccrawl_assets.support.errors import UsageError


class Offered(NamedTuple):
    engine: Engine
    typed: str  # as `--extractor` takes it


class Extractors(dict[str, Offered]):
    """By name."""

    @classmethod
    def of(cls, defaults: Options) -> "Extractors":
        offered = cls({name: Offered(engine, name) for name, engine in ENGINES.items()})
        for typed in EXTRACTOR.registered():
            try:
                offered._add(typed)
            except UsageError as error:  # one broken package must not take every asset away
                logging.getLogger("ccrawl_assets").warning("The extractor %s has no assets. %s", typed, error)
        for typed in listed(defaults.extractor):
            if ":" in typed:
                offered._add(typed)
        return offered

    def _add(self, typed: str) -> None:
        engine = Engine.of(described(Reference.typed(EXTRACTOR, typed)))
        self[engine.name] = Offered(engine, typed)

    def engines(self, pipeline: Mode) -> list[Engine]:
        return [engine for engine, _ in self.values() if engine.source_kind == "warc" or not pipeline.is_live]
