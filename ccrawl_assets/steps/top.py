"""Keeps the best share of each language."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xxhash import xxh3_64_intdigest

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import CorpusStep, InputFile, Room
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.literal import as_code
from ccrawl_assets.support.units import parse_percent

if TYPE_CHECKING:
    import pyarrow as pa

TOP = "top"


@dataclass(frozen=True)
class Top(CorpusStep):
    top: tuple[str, ...] = option(
        (), "COLUMN=10%: keep that share of each language, highest first; a row must pass each", repeatable=True
    )

    name, judges_last, is_stored = TOP, True, False
    notes = (Column("_tie", "uint64", "Orders equal scores, so that no file or site is preferred"),)
    reasons = {TOP: "its score is below the cut for its language"}

    @cached_property
    def _percents(self) -> dict[str, Decimal]:
        """By column. As in SQL, its letter case does not matter."""
        percents: dict[str, Decimal] = {}
        for text in self.top:
            column, _, share = map(str.strip, text.rpartition("="))
            if not column:
                raise UsageError(f"--top takes a column and a share, as in edu=10%, not {text!r}.")
            percent = parse_percent(share, "--top", "edu=10%")
            if percents.setdefault(column.lower(), percent) != percent:
                raise UsageError(f"--top names {column} twice.")
        return dict(sorted(percents.items()))

    @property
    def reads(self) -> tuple[str, ...]:  # type: ignore[override]
        return "language", *self._percents

    def settings(self) -> dict[str, Any]:
        return {TOP: [f"{column}={percent:f}%" for column, percent in self._percents.items()]}

    def measured_by(self) -> object:
        return self.reads

    def scores(self) -> Sequence[str]:
        return list(self._percents)

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        shares = (f"the best {percent:f}% by {as_code(column)}" for column, percent in self._percents.items())
        return f"Of each language, keep the rows that are among {' and '.join(shares)}."

    def require_columns(self, schema: "pa.Schema") -> None:
        from pyarrow import types

        numbers = [
            f.name for f in schema if types.is_integer(f.type) or types.is_floating(f.type) or types.is_decimal(f.type)
        ]
        if odd := self._percents.keys() - map(str.lower, numbers):
            known = ", ".join(numbers)[:300]
            raise UsageError(f"--top needs a column of numbers, and none is called {min(odd)!r}. There are: {known}.")

    def loaded(self, schema: "pa.Schema", is_final: bool) -> Iterable[str]:
        return [name for name in schema.names if name.lower() in self._percents]

    def measure(self, document: Document) -> None:
        document.columns["_tie"] = xxh3_64_intdigest(f"{document.url} {document.markdown}".encode())

    def keys(self, rows: "pa.Table") -> "pa.Table":
        import pyarrow as pa

        from ccrawl_assets.steps.language import folders_of
        from ccrawl_assets.storage.tables import strings

        scores = {name.lower(): rows[name] for name in rows.schema.names}
        numbered = {f"score{at}": scores[column] for at, column in enumerate(self._percents)}
        return pa.table({"language": folders_of(strings(rows, "language")), "tie": rows["_tie"]} | numbered)

    def decide(self, room: Room) -> str:
        """A share is rounded up, so each language keeps a row. A row without a score is never among the best."""
        room.database.execute("CREATE TABLE sizes AS SELECT language, count(*) AS size FROM keys GROUP BY ALL")
        failures = []
        for at, (column, percent) in enumerate(self._percents.items()):
            score, (parts, whole) = f"score{at}", (percent / 100).as_integer_ratio()
            is_scored, name = f"coalesce(NOT isnan({score}::DOUBLE), false)", column.replace("'", "''")
            room.database.execute(f"""
                CREATE TABLE cut{at} AS
                SELECT language, {score} AS least{at}, tie AS tie{at}, row AS row{at}
                FROM keys JOIN sizes USING (language) WHERE {is_scored}
                QUALIFY row_number() OVER (PARTITION BY language ORDER BY {score} DESC, tie DESC, row DESC)
                    = (size::HUGEINT * {parts} + {whole - 1}) // {whole}
            """)
            is_below = f"least{at} IS NOT NULL AND ({score}, tie, row) < (least{at}, tie{at}, row{at})"
            failures.append(f"WHEN NOT {is_scored} OR {is_below} THEN '{name}=' || coalesce({score}::TEXT, 'null')")
        cuts = "".join(f" LEFT JOIN cut{at} USING (language)" for at in range(len(failures)))
        value = f"CASE {' '.join(failures)} END"
        return f"SELECT row, '{TOP}' AS reason, {value} AS value FROM keys {cuts} WHERE value NOT NULL"
