"""What the user chose that changes the rows."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ccrawl_assets.corpus.columns import columns_of
from ccrawl_assets.corpus.pipelines import PIPELINES, Mode
from ccrawl_assets.engine.step import Choices, steps_of
from ccrawl_assets.recipes import EXPORT_STEPS
from ccrawl_assets.steps.user_stages import PLUGINS
from ccrawl_assets.support.declare import Column
from ccrawl_assets.support.errors import UsageError

FETCH_ONLY = "fetch_only"
DEFAULTS: dict[str, Any] = {
    **{declared.name: declared.default for step in EXPORT_STEPS for declared in step.options()},
    PLUGINS: [],  # users' stages, as name@version, in order
    FETCH_ONLY: False,
}


@dataclass(frozen=True)
class Recipe:
    """Defaults are never stored, so a release can add a setting and stored recipes keep their digests."""

    pipeline: Mode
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
        choices = Choices({**self.settings, "language_model": ""})  # that is a digest here, and adds no column
        steps = steps_of((kind for kind in EXPORT_STEPS if kind.columns), choices)
        return columns_of(
            self.pipeline, (c for step in sorted(steps, key=lambda step: step.since) for c in step.added())
        )

    @property
    def filters(self) -> str:
        """Equal for two recipes that choose among the same pages in the same way."""
        names = [option.name for step in EXPORT_STEPS if step.does("screen", "judge") for option in step.options()]
        return json.dumps([self[name] for name in (*names, PLUGINS)])

    def difference(self, stored: Mapping[str, Any]) -> str:
        """How a stored recipe differs from this one; empty if it does not."""
        return differences(DEFAULTS | dict(stored), DEFAULTS | self.to_json())


def differences(there: Mapping[str, Any], here: Mapping[str, Any]) -> str:
    def shown(settings: Mapping[str, Any], name: str) -> str:
        return json.dumps(settings[name]) if name in settings else "the default"

    return "; ".join(
        f"{name.replace('_', '-')} is {shown(there, name)} there and {shown(here, name)} here"
        for name in dict.fromkeys(("pipeline", "extractor", *here, *there))
        if there.get(name) != here.get(name)
    )
