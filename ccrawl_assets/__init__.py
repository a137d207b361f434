"""Common Crawl to Markdown Parquet. The public Python API is `to_markdown`."""

__version__ = "0.1.0"
__all__ = ["__version__", "to_markdown"]


def to_markdown(
    html: str | bytes, url: str = "", extractor: str = "sift", *, links: bool = True, images: bool = True
) -> str:
    """One page as Markdown; empty when the extractor finds no content.

    Bytes are decoded as a browser would. Relative links are resolved against `url`.
    Raises ValueError for an unknown extractor or a page past the nesting limit.
    """
    # Imported here so that `ccrawl-assets --help` does not load a parser.
    from ccrawl_assets.extract.page import Page, Style, decode
    from ccrawl_assets.extract.registry import html_extractor

    page = Page(html if isinstance(html, str) else decode(html, ""), url)
    return html_extractor(extractor).extract(page, Style(links, images)) or ""
