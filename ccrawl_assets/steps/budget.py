"""Keeps a seeded sample that fills a budget of tokens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Self

from xxhash import xxh3_64_digest, xxh3_64_intdigest

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import Choices, CorpusStep, InputFile, Room
from ccrawl_assets.steps.tokens import TOKEN_COUNT
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.support.errors import UsageError

if TYPE_CHECKING:
    import pyarrow as pa

TYPED = re.compile(r"\s*(\d{1,3}(?:[,_]\d{3})+|\d{1,16}(?:\.\d{1,12})?)\s*([kmbt]?)\s*", re.I)
BUDGET, HEAP_SHIFT = "budget", 44
TRIED_FOR_THE_REST = 100_000  # rows, from the first heap that does not fit whole


@dataclass(frozen=True)
class Budget(CorpusStep):
    max_tokens: str = option("", "keep a seeded sample of up to so many tokens, such as 2B; needs --tokenizer")
    tokens: int = 0
    seed: int = 0

    name, judges_last = BUDGET, True
    reads = (TOKEN_COUNT, "doc_id", "id", "crawl_id")
    notes = (Column("_draw", "binary", "A hash of the row"),)
    reasons = {BUDGET: "it was not drawn for the budget of tokens"}

    @classmethod
    def of(cls, choices: Choices) -> list[Self]:
        if not (typed := choices.options["max_tokens"]):
            return []
        found = TYPED.fullmatch(typed)
        tokens = (
            int(Decimal(re.sub("[,_]", "", found[1])) * 1000 ** " kmbt".index(found[2].lower() or " ")) if found else 0
        )
        if not 0 < tokens < 1 << 62:
            raise UsageError(f"--max-tokens takes a number such as 500k, 20M, 2.5B or 1T, not {typed!r}.")
        if not choices.options["tokenizer"]:
            raise UsageError("--max-tokens needs --tokenizer, to count with.")
        return [cls(typed, tokens, choices.options["seed"])]

    def settings(self) -> dict[str, Any]:
        return {"max_tokens": self.tokens}

    def measured_by(self) -> object:
        return self.seed

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        return f"Keep a random sample of up to {self.tokens:,} tokens, with the seed {self.seed}."

    def measure(self, document: Document) -> None:
        names = repr([BUDGET, document.url, *(document.columns.get(name) or "" for name in self.reads[1:])])
        document.columns["_draw"] = xxh3_64_digest(
            document.markdown.encode(), xxh3_64_intdigest(names.encode(), self.seed)
        )

    def keys(self, rows: "pa.Table") -> "pa.Table":
        import pyarrow as pa

        draws = pa.array(map(int.from_bytes, rows["_draw"].to_pylist()), pa.uint64())
        return pa.table({"draw": draws, "tokens": rows[TOKEN_COUNT]})

    def decide(self, room: Room) -> str:
        """Rows are taken in the order of their draws. Only those near the end are sorted, and fill what is left."""
        import pyarrow as pa

        query = f"""
            SELECT heap, (sum(tokens) OVER (ORDER BY heap) - tokens)::BIGINT AS before,
                   (sum(size) OVER (ORDER BY heap))::BIGINT AS rows, tokens::BIGINT AS tokens
            FROM (SELECT draw >> {HEAP_SHIFT} AS heap, sum(tokens) AS tokens, count(*) AS size FROM keys GROUP BY ALL)
        """
        over = f"SELECT heap, before FROM ({query}) WHERE before + tokens > {self.tokens} ORDER BY heap LIMIT 1"
        heap, used = room.database.execute(over).fetchone() or (1 << 64 - HEAP_SHIFT, 0)
        rest, taken = f"FROM keys WHERE draw >> {HEAP_SHIFT} >= {heap}", []
        for row, tokens in room.database.execute(
            f"SELECT row, tokens {rest} ORDER BY draw, row LIMIT {TRIED_FOR_THE_REST}"
        ).fetchall():
            if used + tokens <= self.tokens:
                used += tokens
                taken.append(row)
        room.database.register("taken", pa.table({"row": pa.array(taken, pa.uint32())}))
        return f"SELECT row, '{BUDGET}' AS reason, tokens || ' tokens' AS value {rest} AND row NOT IN (FROM taken)"
