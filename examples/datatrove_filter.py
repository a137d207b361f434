"""Any datatrove filter as a stage.

pip install datatrove regex spacy
ccrawl-assets markdown export --stage examples.datatrove_filter:gopher_repetition

For another filter, make an object like the one at the end of this file and name that.
"""

from importlib.metadata import version as installed_version

from datatrove.data import Document as DatatroveDocument
from datatrove.pipeline.filters import GopherRepetitionFilter
from datatrove.pipeline.filters.base_filter import BaseFilter, get_filter_result

from ccrawl_assets import Document


class DatatroveFilter:
    def __init__(self, wrapped: BaseFilter, name: str, version: str = "1") -> None:
        """Raise `version` whenever you change the filter's settings."""
        self._wrapped, self.name = wrapped, name
        self.version = f"{version}+datatrove{installed_version('datatrove')}"
        self.__doc__ = f"Drops what datatrove's {type(wrapped).__name__} drops."

    def apply(self, documents: list[Document]) -> None:
        theirs = [
            DatatroveDocument(ours.markdown, ours.columns["doc_id"], metadata=dict(ours.columns)) for ours in documents
        ]
        for document, filtered, verdict in zip(documents, theirs, self._wrapped.filter_batch(theirs), strict=True):
            is_kept, reason = get_filter_result(verdict)
            document.markdown = filtered.text  # some filters remove lines
            if not is_kept:
                document.drop(f"{self.name}:{reason}" if reason else self.name)


gopher_repetition = DatatroveFilter(GopherRepetitionFilter(), "gopher_repetition")
