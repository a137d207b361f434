"""Web archives to Markdown Parquet. The public Python API is what `__all__` names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ccrawl_assets.api import extract, read, to_markdown
    from ccrawl_assets.document import Document, Extractor, Stage
    from ccrawl_assets.extractors.page import Page

__version__ = "0.3.0"
__all__ = ["Document", "Extractor", "Page", "Stage", "__version__", "extract", "read", "to_markdown"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imported on first use, so that `ccrawl-assets --help` does not load a parser."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(import_module(f"{__name__}.api"), name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
