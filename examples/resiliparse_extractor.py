"""Resiliparse as an extractor.

pip install resiliparse
ccrawl-assets markdown export --extractor sift,examples.resiliparse_extractor:Resiliparse --out ./md
ccrawl-assets compare ./md
"""

from importlib.metadata import version as installed_version

from resiliparse.extract.html2text import extract_plain_text

from ccrawl_assets import Page


class Resiliparse:
    """Main content as plain text, found by Resiliparse."""

    name, version = "resiliparse", installed_version("resiliparse")

    def extract(self, page: Page) -> str | None:
        return extract_plain_text(page.html, main_content=True, alt_texts=False) or None
