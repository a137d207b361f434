"""The step `select`: rows that are left out for what their columns say."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.hub.card import as_text
from ccrawl_assets.refine.options import RefineOptions
from ccrawl_assets.refine.tables import conformed, is_blank, strings, with_columns
from ccrawl_assets.refine.where import Where
from ccrawl_assets.stages.block_hosts import BlockHosts
from ccrawl_assets.stages.language import Language, parse_codes, standard_code
from ccrawl_assets.stages.only_hosts import OnlyHosts
from ccrawl_assets.warc.capture import Capture

MAX_TEXT_BYTES = 32 << 20


class Selection:
    def __init__(self, options: RefineOptions) -> None:
        self._options, self._languages = options, parse_codes(options.lang)
        usual = Language.min_lang_confidence if self._languages else 0
        self._confidence = usual if options.min_lang_confidence is None else options.min_lang_confidence
        self._hosts = [s for s in (BlockHosts(options.block_hosts), OnlyHosts(options.only_hosts)) if s.is_set]
        self._where = Where(options.where) if options.where.strip() else None

    def settings(self) -> dict[str, Any]:
        options = self._options
        own = {"lang": self._languages, "min_lang_confidence": self._confidence, "where": options.where.strip()}
        lists = {name: digest for stage in self._hosts for name, digest in stage.settings().items()}
        return {name: v for name, v in (own | lists | {"respect_opt_out": options.respect_opt_out}).items() if v}

    def needed_columns(self) -> dict[str, str]:
        """With the flag that needs each."""
        needs = {
            ("language", "--lang"): self._languages,
            ("language_confidence", "--min-lang-confidence"): self._options.min_lang_confidence,
            ("opt_out", "--respect-opt-out"): self._options.respect_opt_out,
        }
        return dict(need for need, is_set in needs.items() if is_set)

    def warnings(self) -> list[str]:
        return [warning for stage in self._hosts for warning in stage.warnings()]

    def sentences(self) -> list[str]:
        sentences = {
            f"Keep the languages {self._languages.replace(',', ', ')}.": self._languages,
            f"Keep rows whose language is known with a confidence of {self._confidence} or more.": self._confidence,
            **{stage.sentence(): True for stage in self._hosts},
            "Drop pages that declare `noai`, `noindex` or a mining reservation.": self._options.respect_opt_out,
            f"Keep the rows where {as_text(self._options.where)}.": self._where,
        }
        return [sentence for sentence, applies in sentences.items() if applies]

    def reasons(self, table: pa.Table, schema: pa.Schema, crawl: str) -> pa.ChunkedArray:
        """For each row the first reason to leave it out, or null. `schema` has the columns of all files."""
        found = pa.chunked_array([pa.nulls(len(table), pa.string())])
        for reason, is_out in self._tests(table, schema, crawl):
            found = pc.coalesce(found, pc.if_else(is_out, reason, pa.scalar(None, pa.string())))
        return found

    def _tests(self, table: pa.Table, schema: pa.Schema, crawl: str) -> Iterator[tuple[Any, Any]]:
        if self._languages:
            column = strings(table, "language")
            wanted = [code for code in column.unique().to_pylist() if standard_code(code) in self._languages.split(",")]
            yield "language", pc.invert(pc.is_in(column, pa.array(wanted, pa.string())))
        if self._confidence and "language_confidence" in table.schema.names:
            is_sure = pc.greater_equal(table["language_confidence"].cast(pa.float64()), self._confidence)
            yield "language_confidence", pc.invert(pc.fill_null(is_sure, False))
        for stage in self._hosts:
            screen, addresses = stage.screen(), (strings(table, name).to_pylist() for name in ("url", "final_url"))
            reasons = [screen(Capture(url, final_url=final)) or None for url, final in zip(*addresses, strict=True)]
            yield pa.array(reasons, pa.string()), pa.repeat(True, len(table))
        if self._options.respect_opt_out:
            yield "opt_out", pc.not_equal(strings(table, "opt_out"), "")
        if self._where:
            row = conformed(table, schema)
            if "crawl_id" not in table.schema.names and crawl:
                row = with_columns(row, [("crawl_id", pa.repeat(crawl, len(table)))])
            yield "where", pc.invert(self._where.holds(row))
        text = strings(table, self._options.text_column)
        yield "empty", is_blank(text)
        yield "too_large", pc.greater(pc.binary_length(text), MAX_TEXT_BYTES)
