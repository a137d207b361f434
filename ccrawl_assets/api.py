"""The Python API: the flow's extractor and stages in the caller's own process, without Dagster."""

import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from ccrawl_assets.corpus.pipelines import EXPORT, Mode
from ccrawl_assets.corpus.results import NoRow
from ccrawl_assets.document import Document, Extractor, Stage
from ccrawl_assets.engine.plugins import EXTRACTOR, STAGE, Given, Maker, Plugin, Reference, Role
from ccrawl_assets.export.batches import answered, batches
from ccrawl_assets.export.chain import Chain
from ccrawl_assets.export.rows import Converter, Job
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.registry import DEFAULT_EXTRACTOR, ENGINES, built_in
from ccrawl_assets.steps.media import types_in
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.text.markup import without_markup
from ccrawl_assets.warc.capture import Capture

ExtractorChoice = str | Extractor | type[Extractor]
StageChoice = str | Stage | type[Stage]


def extract(
    html: str | bytes,
    url: str = "",
    extractor: ExtractorChoice = DEFAULT_EXTRACTOR,
    *,
    stages: Sequence[StageChoice] = (),
    links: bool = True,
    images: bool = True,
) -> Document | None:
    """One page with the columns of its row; None where it has no content or a stage drops it.

    Bytes are decoded as a browser would. Relative links are resolved against `url`. Raises ValueError for an
    unknown extractor or a page past a limit, and whatever your own extractor or stage raises.
    """
    chain = _chain(EXPORT, _html_extractor(extractor), stages, links=links, images=images)
    if isinstance(html, str):
        capture = Capture(url, html.encode(errors="replace"), {"content-type": "text/html; charset=utf-8"})
    else:
        capture = Capture(url, bytes(html))
    (engine,) = chain.engines.values()
    (answer,) = Converter(chain, raises=True)([Job(capture, engine.stamp(""))])
    return None if isinstance(answer.result, NoRow) else _document(answer.result)


def read(
    path: str | os.PathLike[str],
    extractor: ExtractorChoice | None = None,
    *,
    stages: Sequence[StageChoice] = (),
    links: bool = True,
    images: bool = True,
    on_skip: Callable[[str, str], object] | None = None,
    media: str = "html",
) -> Iterator[Document]:
    """The documents of a WARC, WET, ARC or WACZ file, in order and as `markdown convert` would write them.

    The default extractor is `sift`, and `wet` for a WET file. `on_skip` is given the URL and the reason for each
    page that gives no document, and the first error of each kind is logged.
    A file that is cut short or corrupt raises ValueError where that shows.
    """
    from ccrawl_assets.sources.local import LocalFile  # it loads pyarrow, which `extract` does without

    file = LocalFile(Path(os.path.expanduser(path)))
    chosen = _extractor(file.default_extractor if extractor is None else extractor)
    chain = _chain(file.pipeline, chosen, stages, links=links, images=images, media=media)
    (engine,) = file.engines_for(chain.engines.values())
    converter, stamps = Converter(chain), [engine.stamp(file.crawl)]

    def documents() -> Iterator[Document]:
        monitor = Monitor()
        with closing(file.open(types_in(media)).captures()) as captures:
            for batch in batches(captures, file.crawl, chain.screen()):
                for capture, (answer,) in answered(batch, stamps, converter):
                    for notice in answer.notices():
                        monitor.notice_once(*notice)
                    if not isinstance(answer.result, NoRow):
                        yield _document(answer.result)
                    elif on_skip:
                        on_skip(capture.url, answer.result.reason)

    return documents()


def to_markdown(
    html: str | bytes,
    url: str = "",
    extractor: ExtractorChoice = DEFAULT_EXTRACTOR,
    *,
    links: bool = True,
    images: bool = True,
) -> str:
    """The Markdown alone, which is quicker than `extract`; empty where there is no content."""
    chosen = _html_extractor(extractor)
    if not isinstance(chosen, str):
        document = extract(html, url, extractor, links=links, images=images)
        return document.markdown if document else ""
    page = Page(html, url) if isinstance(html, str) else Page.served(bytes(html), url, {})
    return without_markup(built_in(chosen).extract(page) or "", links, images)


def _document(row: dict[str, Any]) -> Document:
    return Document(row["url"], row.pop("markdown").decode(), row)


def _chain(pipeline: Mode, extractor: str | Maker, stages: Sequence[StageChoice], **options: object) -> Chain:
    makers = [_maker(STAGE, stage) for stage in (stages if isinstance(stages, list | tuple) else [stages])]
    return Chain(pipeline, [extractor], makers, options, _describe)


def _describe(makers: list[Maker]) -> list[Plugin]:
    return [Plugin.of(maker.make(), maker) for maker in makers]


def _html_extractor(choice: ExtractorChoice) -> str | Maker:
    chosen = _extractor(choice)
    if isinstance(chosen, str) and ENGINES[chosen].source_kind != "warc":
        raise UsageError(f"Extractor {chosen!r} passes on the text of WET files and cannot read HTML. Choose another.")
    return chosen


def _extractor(choice: ExtractorChoice) -> str | Maker:
    is_built_in = isinstance(choice, str) and choice.lower() in ENGINES
    return str(choice).lower() if is_built_in else _maker(EXTRACTOR, choice)


def _maker(role: Role, choice: Any) -> Maker:
    if isinstance(choice, str):
        return _made_once(role, Reference.typed(role, choice, tuple(ENGINES) * (role == EXTRACTOR)))
    return _made_once(role, Given(role, choice)) if inspect.isclass(choice) else Given(role, choice)


@lru_cache(maxsize=32)
def _made_once(role: Role, maker: Maker) -> Maker:
    """A model is loaded by the first call that names it, and not by every one."""
    return Given(role, maker.make())
