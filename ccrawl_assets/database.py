"""DuckDB connections that download nothing."""

import re
from collections.abc import Iterable
from pathlib import Path

import duckdb


def connect(**settings: str | int) -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"autoinstall_known_extensions": False, **settings})


def literal_paths(paths: Iterable[Path]) -> list[str]:
    """DuckDB reads every path as a glob, and a folder's name may hold brackets."""
    return [re.sub(r"[*?\[]", r"[\g<0>]", str(path.absolute())) for path in paths]
