"""One capture and one recipe to a row, or to the reason why there is none. Runs in the workers."""

from functools import cache, cached_property
from typing import Any

from ccrawl_assets.corpus import language, pii
from ccrawl_assets.corpus.identity import doc_id, host_of
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.results import NoRow, Result
from ccrawl_assets.corpus.signals import signals
from ccrawl_assets.corpus.simhash import simhash
from ccrawl_assets.corpus.terms import declared_terms
from ccrawl_assets.crawl.capture import Capture
from ccrawl_assets.crawl.payload import payload
from ccrawl_assets.errors import PageRefused
from ccrawl_assets.extract import registry
from ccrawl_assets.extract.page import Page, Style, decode

_extractor = cache(registry.extractor)


class Conversion:
    """Decodes a capture once, however many recipes ask for it."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture

    def result(self, recipe: Recipe) -> Result:
        """The row lacks the columns that the capture or the whole file supplies."""
        try:
            return self._result(recipe)
        except PageRefused as refusal:
            return NoRow(refusal.reason)
        except MemoryError:
            return NoRow("out_of_memory")
        except RecursionError:
            return NoRow("too_deep")
        except Exception as error:
            return NoRow(f"error:{type(error).__name__}")

    @cached_property
    def _decoded(self) -> tuple[Page, dict[str, Any]]:
        capture = self._capture
        url, columns = capture.url, {"title": "", "opt_out": "", "license": ""}
        if capture.is_plain_text:
            body, page = capture.body, Page(capture.body.decode(errors="replace"), url)
        else:
            body = payload(capture)
            page = Page(decode(body, capture.headers.get("content-type", "")), capture.final_url or url)
            columns["opt_out"], columns["license"] = declared_terms(capture.headers, page.slimmed.terms)
            columns["title"] = page.title
        return page, columns | {"doc_id": doc_id(url), "url": url, "host": host_of(url), "html_length": len(body)}

    def _result(self, recipe: Recipe) -> Result:
        page, columns = self._decoded
        if recipe.respect_opt_out and columns["opt_out"]:
            return NoRow("opt_out", filtered=True)
        if recipe.fetch_only:
            return columns | {"html": page.text.encode(errors="replace")}
        markdown = _extractor(recipe.extractor).extract(page, Style(recipe.links, recipe.images))
        if not markdown:
            return NoRow("empty")
        if recipe.mask_pii:
            markdown, columns = pii.mask(markdown), columns | {"title": pii.mask(columns["title"])}
        code, confidence = language.identify(markdown)
        if recipe.lang and (code not in recipe.lang.split(",") or confidence < recipe.min_lang_confidence):
            return NoRow("language", filtered=True, language=code)
        encoded = markdown.encode()
        return {
            **columns,
            "markdown": encoded,
            "markdown_length": len(encoded),
            "language": code,
            "language_confidence": confidence,
            "simhash": simhash(markdown),
            **(signals(markdown) if recipe.signals else {}),
        }
