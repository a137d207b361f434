"""Keeps libraries from work at their start that none of our code needs."""

import os
import sys
from typing import Any

THREADS = "OPENBLAS_NUM_THREADS"


class _WithoutPandas:
    def find_spec(self, name: str, *where: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def start_arrow() -> None:
    """pyarrow imports numpy, whose threads each spin for a while, and pandas, which takes as long as 100 pages.

    It looks for pandas once, when it makes its first array, and again only when it is asked for a DataFrame.
    """
    chosen = os.environ.get(THREADS)
    os.environ[THREADS] = chosen or "1"
    sys.meta_path.insert(0, finder := _WithoutPandas())
    try:
        import pyarrow as pa

        pa.array([0])
    finally:
        sys.meta_path.remove(finder)
        if chosen is None:
            del os.environ[THREADS]
