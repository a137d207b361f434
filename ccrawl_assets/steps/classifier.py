"""Scores each document with a user's model."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import Choices, InputFile, Step
from ccrawl_assets.models.model import Model
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.literal import as_code
from ccrawl_assets.support.units import some_of
from ccrawl_assets.text.plain import plain_text

TYPED = re.compile(r"\s*(?P<column>[A-Za-z]\w{0,62})\s*=\s*(?P<model>[^#]*[^#\s])\s*(?:#\s*(?P<label>.*\S))?\s*", re.A)
GOOD, OTHER = "good", "other"  # the labels of a model that we have trained
WORKERS_ON_A_GPU = 4  # each holds the model there


@dataclass(frozen=True, kw_only=True)
class Classifier(Step):
    """There is one for each model."""

    classifier: tuple[str, ...] = option(
        (), "NAME=MODEL[#LABEL]: add the column NAME, by a fastText or transformers model", repeatable=True
    )
    column: str
    model: Model
    label: str

    name, adds_new_columns = "classifier", True

    @classmethod
    def of(cls, choices: Choices) -> list[Self]:
        return [cls._typed(text, choices.account) for text in choices.options["classifier"]]

    @classmethod
    def _typed(cls, text: str, account: Any) -> Self:
        if not (typed := TYPED.fullmatch(text)):
            raise UsageError(f"--classifier {text} is not NAME=MODEL or NAME=MODEL#LABEL, as in edu=model.bin.")
        model = Model.named(typed["model"], account)
        labels, label = model.labels, (typed["label"] or "").removeprefix("__label__")
        label = label or (labels[0] if len(labels) == 1 else GOOD * ({*labels} == {GOOD, OTHER}))
        alike = [own for own in labels if own == label] or [own for own in labels if own.lower() == label.lower()]
        if len(alike) != 1:
            fault = f"has no label {label!r}" if label else "has several labels"
            choice = f"Add one of these after a #: {some_of(sorted(labels), 20)}"
            raise UsageError(f"The model {typed['model']} {fault}. {choice}.")
        return cls(column=typed["column"], model=model, label=alike[0])

    @property
    def filters(self) -> bool:
        return False

    @property
    def most_workers(self) -> int:
        return WORKERS_ON_A_GPU * self.model.uses_gpu

    def settings(self) -> dict[str, Any]:
        return {"classifier": [f"{self.column}={self.model.digest}#{self.label}"]}

    def added(self) -> tuple[Column, ...]:
        return (Column(self.column, "float64", "A classifier's score"),)

    def scores(self) -> Sequence[str]:
        return [self.column]

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        label = f"the probability of {as_code(self.label)} in" if len(self.model.labels) > 1 else "the output of"
        return f"Add {as_code(self.column)}: {label} the model {self.model.sentence}."

    def prepare(self) -> None:
        self.model.probabilities([""])

    def measure_batch(self, documents: list[Document], columns: Mapping[str, Column]) -> Iterable[str]:
        scores = self.model.probabilities([plain_text(document.markdown) for document in documents])
        for document, score in zip(documents, scores[:, self.model.labels.index(self.label)].tolist(), strict=True):
            document.columns[self.column] = score
        return ()
