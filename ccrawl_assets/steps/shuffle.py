"""Asks for the kept rows in a seeded order, which `refine/shuffling.py` then makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from ccrawl_assets.engine.step import Choices, InputFile, Step
from ccrawl_assets.support.declare import option
from ccrawl_assets.support.errors import UsageError

SEEDED = ("shuffle", "validation", "max_tokens")


@dataclass(frozen=True)
class Shuffle(Step):
    shuffle: bool = option(False, "put each language's rows in a seeded order")
    seed: int = option(0, "for --shuffle, --validation and --max-tokens", most=2**32 - 1)

    name = "shuffle"

    @classmethod
    def of(cls, choices: Choices) -> list[Self]:
        if choices.options["seed"] and not any(choices.options[name] for name in SEEDED):
            raise UsageError("--seed has no effect without --shuffle, --validation or --max-tokens.")
        return super().of(choices)

    def measured_by(self) -> Any:
        return None

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        return f"Shuffle the rows of each language, with the seed {self.seed}." * self.shuffle
