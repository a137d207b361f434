"""One SQL expression over a row's columns, which can reach nothing else."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import duckdb
import pyarrow as pa

from ccrawl_assets.support.database import connect
from ccrawl_assets.support.errors import UsageError

MAX_CHARS = 100_000
BEYOND_THE_ROW = {"SUBQUERY": "a query", "WINDOW": "a window", "STAR": "* or COLUMNS", "PARAMETER": "a parameter"}
UNSTABLE = "SELECT function_name FROM duckdb_functions() WHERE stability != 'CONSISTENT' OR function_type = 'aggregate'"
CLOCKS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}


class Expression:
    def __init__(self, expression: str) -> None:
        self._expression = expression.strip().removesuffix(";")
        self._database = connect(enable_external_access=False, autoload_known_extensions=False, threads=1)
        self._database.execute("SET python_enable_replacements = false; SET lock_configuration = true")
        if len(expression) > MAX_CHARS:
            raise UsageError(f"--where is over {MAX_CHARS:,} characters. For a list of hosts, use --only-hosts.")
        self._require_one_expression()

    def holds(self, table: pa.Table) -> pa.ChunkedArray:
        """For each row; null counts as false."""
        self._database.register("document", table)
        try:
            result: Any = self._database.sql(f"SELECT {self._expression}\nFROM document").to_arrow_table()
        except duckdb.Error as error:
            raise self._refusal(" ".join(str(error).partition("\nLINE")[0].split())) from None
        finally:
            self._database.unregister("document")
        if result.schema.types != [pa.bool_()] or len(result) != len(table):
            raise self._refusal(f"it must give true or false for each row, not {result.schema.types[0]}")
        return result[0].fill_null(False)

    def clauses(self) -> dict[tuple[str, ...], str]:
        """The parts that are joined by AND, by the names that they read, in lower case."""
        (statement,), found = self._parsed(self._expression), defaultdict(list)
        (whole,) = statement["node"]["select_list"]
        for clause in whole["children"] if whole["type"] == "CONJUNCTION_AND" else [whole]:
            names = {name.lower() for part in _parts(clause) for name in _names_in(part)}
            found[tuple(sorted(names))].append(clause)
        if len(found) == 1:
            return dict.fromkeys(found, self._expression)
        return {
            names: self._written(statement, whole | {"children": parts} if parts[1:] else parts[0])
            for names, parts in found.items()
        }

    def _written(self, statement: dict[str, Any], clause: dict[str, Any]) -> str:
        tree = {"error": False, "statements": [statement | {"node": statement["node"] | {"select_list": [clause]}}]}
        query = self._database.execute("SELECT json_deserialize_sql(?)", [json.dumps(tree)]).fetchall()[0][0]
        return str(query).removeprefix("SELECT ")

    def _require_one_expression(self) -> None:
        try:
            statements, model = self._parsed(self._expression), self._parsed("true")[0]["node"]
        except RecursionError:
            raise self._refusal("it is nested too deeply") from None
        node = statements[0]["node"]
        clauses = (name for name in model if name != "select_list" and not name.startswith("query_location"))
        if len(statements) > 1 or len(node.get("select_list", ())) != 1 or any(node[c] != model[c] for c in clauses):
            raise self._refusal("it must be one expression, such as url LIKE '%/docs/%'")
        unstable = {name for (name,) in self._database.execute(UNSTABLE).fetchall()} | CLOCKS
        for part in _parts(node["select_list"]):
            if part.get("class") in BEYOND_THE_ROW:
                raise self._refusal(f"it holds {BEYOND_THE_ROW[part['class']]}, and may use only the row's own columns")
            name = (part.get("function_name") or "".join(part.get("column_names", ()))).lower()
            if name in (unstable if "function_name" in part else CLOCKS):
                raise self._refusal(f"{name} does not depend on the row alone. For a sample, write hash(url) % 10 = 0")

    def _parsed(self, expression: str) -> list[dict[str, Any]]:
        serialized = self._database.execute("SELECT json_serialize_sql(?)", [f"SELECT {expression}"]).fetchall()[0][0]
        tree = json.loads(serialized)
        if tree["error"]:
            raise self._refusal(" ".join(tree["error_message"].partition("\nLINE")[0].split()))
        return list(tree["statements"])

    def _refusal(self, cause: str) -> UsageError:
        return UsageError(f"Cannot use --where {self._expression!r:.200}: {cause[:300].rstrip('.')}.")


def _names_in(part: dict[str, Any]) -> list[str]:
    """DuckDB parses the `url` of `url.lower()` as a schema."""
    before = part.get("catalog") or part.get("schema") or ""
    return [*part.get("column_names", ()), *[before] * (before not in ("", "main", "system"))]


def _parts(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict):
            yield part
        waiting += part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
