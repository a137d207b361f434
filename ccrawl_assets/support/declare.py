"""How an option and a column are declared. Flags, Dagster's configuration, schemas and cards are derived from these."""

import math
from dataclasses import Field, field
from enum import Flag, auto
from typing import Any, NamedTuple, get_args


class Use(Flag):
    """The commands that take an option."""

    EXPORT = auto()
    REFETCH = auto()
    CONVERT = auto()
    REFINE = auto()
    # In the UI these are chosen by picking assets and partitions, so the Launchpad leaves them out.
    SELECTION = auto()


RUNS = Use.EXPORT | Use.REFETCH
ALL = RUNS | Use.CONVERT


def option(
    default: Any,
    help: str,
    use: Use = ALL,
    *,
    least: float = 0,
    most: float = math.inf,
    is_path: bool = False,
    repeatable: bool = False,
    choices: tuple[str, ...] = (),
) -> Any:
    """A dataclass field. The values of a `repeatable` flag are joined by commas, unless its default is a tuple."""
    facts = {"use": use, "help": help, "least": least, "most": most, "is_path": is_path, "repeatable": repeatable}
    return field(default=default, metadata=facts | {"choices": choices})


def flag_of(declared: "Field[Any]") -> str:
    return "--" + declared.name.replace("_", "-")


def kind_of(declared: "Field[Any]") -> Any:
    """The type of one value, for an option that may have several or none."""
    return (get_args(declared.type) or [declared.type])[0]


class Column(NamedTuple):
    name: str
    type: Any  # a pyarrow type or, so that `--help` need not import pyarrow, its name
    meaning: str
    nullable: bool = False

    @property
    def empty(self) -> Any:
        """Its value in a row that has none."""
        return None if self.nullable else {"string": "", "bool": False}.get(self.type, 0)
