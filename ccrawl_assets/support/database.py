"""DuckDB connections that download nothing, and errors that name a damaged file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pyarrow as pa

from ccrawl_assets.support.errors import Damaged

if TYPE_CHECKING:
    import duckdb


def connect(**settings: str | int) -> "duckdb.DuckDBPyConnection":
    import duckdb  # an export and its workers do without

    return duckdb.connect(config={"autoinstall_known_extensions": False, **settings})


@contextmanager
def naming_damage(path: object) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException, UnicodeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise Damaged(f"{path} is damaged or half written ({cause}). Remove it, or export it again.") from error
