from array import array
from mmap import mmap
from typing import Any

class Vectors:
    labels_start: int
    matrix_start: int
    def __init__(self, mapped: mmap, at: int, header: Any) -> None: ...
    def of(self, text: str) -> array[float]: ...
