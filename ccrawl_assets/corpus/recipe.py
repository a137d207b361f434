"""What the user chose that changes the rows."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from ccrawl_assets.corpus.columns import columns_of
from ccrawl_assets.corpus.pipelines import PIPELINES, Pipeline
from ccrawl_assets.steps import STAGES
from ccrawl_assets.support.declare import Column
from ccrawl_assets.support.errors import UsageError

PLUGINS, FETCH_ONLY = "stages", "fetch_only"
DEFAULTS: dict[str, Any] = {
    **{declared.name: declared.default for stage in STAGES for declared in fields(stage)},
    PLUGINS: [],  # users' stages, as name@version, in order
    FETCH_ONLY: False,
}


@dataclass(frozen=True)
class Recipe:
    """Defaults are never stored, so a release can add a setting and stored recipes keep their digests."""

    pipeline: Pipeline
    extractor: str
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __getitem__(self, name: str) -> Any:
        return self.settings.get(name, DEFAULTS[name])

    def to_json(self) -> dict[str, Any]:
        return {"pipeline": self.pipeline.name, "extractor": self.extractor, **self.settings}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Recipe":
        settings = {name: value for name, value in stored.items() if name not in ("pipeline", "extractor")}
        if unknown := settings.keys() - DEFAULTS.keys() or {stored["pipeline"]} - PIPELINES.keys():
            raise UsageError(f"A newer release wrote this corpus, with {', '.join(unknown)}. Upgrade ccrawl-assets.")
        return cls(PIPELINES[stored["pipeline"]], stored["extractor"], settings)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.to_json(), sort_keys=True).encode()).hexdigest()[:16]

    @property
    def built_in_columns(self) -> tuple[Column, ...]:
        """Those of users' stages follow them."""
        return columns_of(self.pipeline, (column for stage in STAGES for column in stage.columns_with(self.settings)))

    @property
    def filters(self) -> str:
        """Equal for two recipes that choose among the same pages in the same way."""
        names = [option.name for stage in STAGES if stage.is_filter for option in fields(stage)]
        return json.dumps([self[name] for name in (*names, PLUGINS)])

    def difference(self, stored: Mapping[str, Any]) -> str:
        """How a stored recipe differs from this one; empty if it does not."""
        there, here = DEFAULTS | dict(stored), DEFAULTS | self.to_json()
        names = dict.fromkeys(("pipeline", "extractor", *here, *there))
        return "; ".join(
            f"{name.replace('_', '-')} is {json.dumps(there.get(name))} there and {json.dumps(here.get(name))} here"
            for name in names
            if there.get(name) != here.get(name)
        )
