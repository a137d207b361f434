"""Keeps the rows for which an SQL expression is true."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

from ccrawl_assets.engine.step import SELECT, Choices, InputFile, Step, Verdict
from ccrawl_assets.support.declare import option
from ccrawl_assets.support.literal import as_code

if TYPE_CHECKING:
    import pyarrow as pa

    from ccrawl_assets.steps.expression import Expression

DIGEST = re.compile("scrypt:[0-9a-f]{24}")
SHOWN_CHARS = 60


@dataclass(frozen=True, kw_only=True)
class Where(Step):
    """There is one for each group of clauses, so that none waits for a column that another reads."""

    where: str = option("", "keep the rows for which this SQL expression is true")
    clause: str = ""
    every_name: tuple[str, ...] = ()  # only the first has these and `where`, and speaks for all
    name: str = SELECT  # type: ignore[misc]
    reads: tuple[str, ...] = ()  # type: ignore[misc]

    waits_for_columns, reasons = True, {"where": "the expression is false or null"}

    @classmethod
    def of(cls, choices: Choices) -> list[Self]:
        typed = choices.options["where"]
        clauses = _parsed(typed).clauses() if typed.strip() else {}
        steps = [cls(clause=clause, reads=names) for names, clause in clauses.items()]
        if steps:
            steps[0] = replace(steps[0], where=typed, every_name=tuple(sorted({*chain(*clauses)})))
        return steps

    def moved(self) -> Self:
        return replace(self, name="where")

    def settings(self) -> dict[str, Any]:
        return {"where": digest_of_filter(self.where)}

    def measured_by(self) -> object:
        return self.clause

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        """The expression may hold what it is meant to take down, so only its columns are named."""
        names = ", ".join(map(as_code, self.every_name))
        return f"Keep the rows that pass the publisher's own filter on {names or 'no column'}." if self.where else ""

    def loaded(self, schema: "pa.Schema", is_final: bool) -> Iterable[str]:
        return ()

    def judge_table(self, rows: "pa.Table") -> Iterable[Verdict | None]:
        holds = _parsed(self.clause).holds(rows).to_pylist()
        named = [name for name in rows.schema.names if name.lower() in self.reads]
        failed = iter(_shortened(rows.select(named).filter([not kept for kept in holds])) if holds else ())
        return [None if kept else Verdict("where", next(failed, "")) for kept in holds]


@lru_cache(maxsize=64)
def _parsed(typed: str) -> "Expression":
    from ccrawl_assets.steps.expression import Expression

    return Expression(typed)


def _shortened(rows: "pa.Table") -> Iterable[str]:
    """As `score=0.2, host=a.example`."""
    from ccrawl_assets.storage.tables import beginnings

    columns = [[f"{name}={text}" for text in beginnings(rows[name], SHOWN_CHARS)] for name in rows.schema.names]
    return map(", ".join, zip(*columns, strict=True))


@lru_cache(maxsize=2)
def digest_of_filter(expression: str) -> str:
    """What the Hub gets in place of the expression. It is slow to take, so that guessing at a name in it is too."""
    text = expression.strip().encode(errors="replace")
    if not text or DIGEST.fullmatch(expression):
        return expression.strip()
    return "scrypt:" + hashlib.scrypt(text, salt=b"ccrawl-assets --where", n=1 << 14, r=8, p=1, dklen=12).hex()
