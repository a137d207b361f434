"""The step `select`: rows that are left out for what their columns say."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.refine.inputs import Input
from ccrawl_assets.refine.options import RefineOptions
from ccrawl_assets.steps.block_hosts import BlockHosts
from ccrawl_assets.steps.language import Language, standard_code
from ccrawl_assets.steps.only_hosts import OnlyHosts
from ccrawl_assets.steps.where_expression import Where, digest_of_filter
from ccrawl_assets.storage.hub.card import as_code
from ccrawl_assets.storage.tables import conformed, has, is_blank, strings, values, with_columns
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.warc.capture import Capture

MAX_TEXT_BYTES = 32 << 20


class Selection:
    def __init__(self, options: RefineOptions) -> None:
        self._options, language = options, Language(options.lang, options.min_lang_confidence)
        self._languages, self._confidence = ",".join(language.wanted), language.least_confidence
        self._hosts = [s for s in (BlockHosts(options.block_hosts), OnlyHosts(options.only_hosts)) if s.is_set]
        self._where = Where(options.where) if options.where.strip() else None

    def settings(self) -> dict[str, Any]:
        options = self._options
        own = {
            "lang": self._languages,
            "min_lang_confidence": self._confidence,
            "where": digest_of_filter(options.where),
        }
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

    def require_applicable(self, found: Input) -> None:
        if self._options.respect_opt_out and found.extractor == "wet":
            raise _cannot_respect(found.name)

    def sentences(self, schema: pa.Schema, of_files: list[pa.Schema]) -> list[str]:
        """A filter's own text may hold what it is meant to take down, so only its columns are named."""
        stated = [has(own, "language_confidence") for own in of_files]
        scope = "" if all(stated) else ", in the files that state a confidence"
        read = [as_code(name) for name in schema.names if self._where and name.lower() in self._where.names]
        sentences = {
            f"Keep the languages {self._languages.replace(',', ', ')}.": self._languages,
            f"Keep rows whose language is known with a confidence of {self._confidence} or more{scope}.": any(stated)
            and self._confidence,
            **{stage.sentence(): True for stage in self._hosts},
            "Drop pages that declare `noai`, `noindex` or a mining reservation.": self._options.respect_opt_out,
            f"Keep the rows that pass the publisher's own filter on {', '.join(read) or 'no column'}.": self._where,
        }
        return [sentence for sentence, applies in sentences.items() if applies]

    def reasons(self, table: pa.Table, schema: pa.Schema, file: Input) -> pa.ChunkedArray:
        """For each row the first reason to leave it out, or null. `schema` has the columns of all files."""
        found = pa.chunked_array([pa.nulls(len(table), pa.string())])
        for reason, is_out in self._tests(table, schema, file):
            found = pc.coalesce(found, pc.if_else(is_out, reason, pa.scalar(None, pa.string())))
        return found

    def _tests(self, table: pa.Table, schema: pa.Schema, file: Input) -> Iterator[tuple[Any, Any]]:
        if self._languages:
            column = strings(table, "language")
            wanted = [code for code in column.unique().to_pylist() if standard_code(code) in self._languages.split(",")]
            yield "language", pc.invert(pc.is_in(column, pa.array(wanted, pa.string())))
        if self._confidence and has(table.schema, "language_confidence"):
            is_sure = pc.greater_equal(values(table, "language_confidence", pa.float64()), self._confidence)
            yield "language_confidence", pc.invert(pc.fill_null(is_sure, False))
        for stage in self._hosts:
            screen, addresses = stage.screen(), (strings(table, name).to_pylist() for name in ("url", "final_url"))
            reasons = [screen(Capture(url, final_url=final)) or None for url, final in zip(*addresses, strict=True)]
            yield pa.array(reasons, pa.string()), pa.repeat(True, len(table))
        if self._options.respect_opt_out:
            # In a refined set, null stands for an input that had no such column.
            is_unknown = bool(file.stated) and table["opt_out"].null_count
            if is_unknown or pc.any(pc.starts_with(strings(table, "extractor"), "wet@")).as_py():
                raise _cannot_respect(file.name)
            yield "opt_out", pc.not_equal(strings(table, "opt_out"), "")
        if self._where:
            row = conformed(table, schema)
            if "crawl_id" not in table.schema.names and file.crawl:
                row = with_columns(row, [("crawl_id", pa.repeat(file.crawl, len(table)))])
            yield "where", pc.invert(self._where.holds(row))
        text = strings(table, self._options.text_column)
        yield "empty", is_blank(text)
        yield "too_large", pc.greater(pc.binary_length(text), MAX_TEXT_BYTES)


def _cannot_respect(file: str) -> UsageError:
    return UsageError(
        f"--respect-opt-out cannot be applied to {file}: it has rows whose opt-outs were never read, as in WET files. "
        "Leave that file out of the input."
    )
