"""Captures to rows, or to the reasons why there are none: the extractor and the stages. Runs in the workers."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ccrawl_assets.corpus.results import NoRow, Result
from ccrawl_assets.document import Document
from ccrawl_assets.engine.plugins import Maker, as_markdown, explained
from ccrawl_assets.export.chain import Chain
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.registry import built_in
from ccrawl_assets.steps.base import BuiltInStage, Phase
from ccrawl_assets.steps.language import DROP_REASON, Language
from ccrawl_assets.steps.signals import WITH_LINKS
from ccrawl_assets.steps.user_stage import UserStage
from ccrawl_assets.support.errors import PageRefused
from ccrawl_assets.support.urls import url_columns
from ccrawl_assets.warc.capture import Capture
from ccrawl_assets.warc.payload import payload

DOCUMENTS_PER_PAGE_LIMIT = 8  # a stage gets one page's time for so many documents of a batch


class Job(NamedTuple):
    capture: Capture
    stamp: str  # the extractor, as name@version


class Answer(NamedTuple):
    result: Result
    cpu_seconds: float = 0.0
    warning: str = ""

    def notices(self) -> Iterator[tuple[str, str]]:
        """What the author of a plug-in should hear, once for each topic."""
        if self.warning:
            yield self.warning, self.warning
        if isinstance(result := self.result, NoRow) and result.detail:
            yield (
                result.detail if result.reason == "timeout" else result.reason,
                f"{result.detail}; such pages count as {result.reason}",
            )


class _Draft:
    """A job on its way. It ends with `no_row`, or with a document that every stage has kept."""

    def __init__(self, job: Job) -> None:
        self.job, self.extractor = job, job.stamp.partition("@")[0]
        self.document = Document(job.capture.url, "")
        self.no_row: NoRow | None = None
        self.cpu_seconds, self.warning = 0.0, ""

    def is_kept(self, needs_text: bool = True) -> bool:
        if not self.no_row and (reason := self.document.drop_reason):
            language = self.document.columns["language"] if reason == DROP_REASON else None
            self.no_row = NoRow(reason, filtered=True, language=language)
        elif not self.no_row and needs_text and (not self.document.markdown or self.document.markdown.isspace()):
            self.no_row = NoRow("empty")
        return not self.no_row


class Converter:
    def __init__(self, chain: Chain, raises: bool = False) -> None:
        """Makes the plug-ins. Unless it `raises`, an error costs its page alone and becomes a reason."""
        self._chain, self._raises = chain, raises
        self._extractors = {
            name: chain.makers[name].make() if name in chain.makers else built_in(name) for name in chain.engines
        }
        self._user_stages = [UserStage(plugin, maker, chain.columns) for plugin, maker in chain.plugins]
        self._page_stages = chain.stages(Phase.PAGE)
        self._empty_row = {column.name: column.empty for column in chain.columns if column.name != "markdown"}

    def __call__(self, jobs: Sequence[Job], allow: Callable[[float], None] = lambda pages: None) -> list[Answer]:
        """`allow` is told before each piece of work how many pages' time it may take."""
        drafts, by_extractor = list(map(_Draft, jobs)), defaultdict(list)
        for _, same_page in groupby(drafts, lambda draft: id(draft.job.capture)):
            decoded = None  # once, however many extractors read it
            for draft in same_page:
                allow(1)
                started = time.process_time()
                try:
                    decoded = decoded or self._decode(draft.job.capture)
                    self._extract(draft, *decoded)
                except (Exception, SystemExit) as error:
                    self._fail(draft, error, self._chain.makers.get(draft.extractor) if decoded else None)
                draft.cpu_seconds = time.process_time() - started
                by_extractor[draft.extractor].append(draft)
        for batch in [] if self._chain.fetch_only else by_extractor.values():
            started = time.process_time()
            self._run_stages(batch, allow)
            batch[0].cpu_seconds += time.process_time() - started
        return [Answer(draft.no_row or self._row(draft), draft.cpu_seconds, draft.warning) for draft in drafts]

    def _decode(self, capture: Capture) -> tuple[Page, Document]:
        """The page, and its document as far as no extractor is needed."""
        document = Document(capture.url, "", self._empty_row | url_columns(capture.url))
        if capture.is_plain_text:
            body, page = capture.body, Page(capture.body.decode(errors="replace"), capture.url)
        else:
            body = payload(capture)
            page = Page.served(body, capture.final_url or capture.url, capture.headers)
            document.columns["title"] = page.title
            for stage in self._page_stages:
                stage.read(page, document)
        document.columns |= {"html_length": len(body)} | capture.columns
        return page, document

    def _extract(self, draft: _Draft, page: Page, begun: Document) -> None:
        draft.document = Document(begun.url, "", begun.columns | {"extractor": draft.job.stamp}, begun.drop_reason)
        if not draft.is_kept(needs_text=False):
            return
        if self._chain.fetch_only:
            draft.document.columns["html"] = page.html.encode(errors="replace")
            return
        markdown = self._extractors[draft.extractor].extract(page)
        if draft.extractor in self._chain.makers and markdown is not None:
            markdown = as_markdown(markdown)
        draft.document.markdown = markdown or ""

    def _run_stages(self, batch: list[_Draft], allow: Callable[[float], None]) -> None:
        # Users' stages may want the language. It is identified again afterwards, since they may change the text.
        self._run_built_in([*self._chain.stages(Phase.MARKUP), *[Language()] * bool(self._user_stages)], batch, allow)
        for stage in self._user_stages:
            if kept := [draft for draft in batch if draft.is_kept()]:
                self._run_user_stage(stage, kept, allow)
        self._run_built_in(self._chain.stages(Phase.TEXT), batch, allow)

    def _run_built_in(self, stages: list[BuiltInStage], batch: list[_Draft], allow: Callable[[float], None]) -> None:
        for draft in batch if stages else ():
            allow(1)
            try:
                for stage in stages:
                    if draft.is_kept():
                        stage.apply([draft.document])
                draft.is_kept()
            except Exception as error:
                self._fail(draft, error)

    def _run_user_stage(self, stage: UserStage, batch: list[_Draft], allow: Callable[[float], None]) -> None:
        allow(max(1, len(batch) / DOCUMENTS_PER_PAGE_LIMIT))
        try:
            documents = stage.applied([draft.document for draft in batch])
        except (Exception, SystemExit) as error:
            if len(batch) == 1:
                self._fail(batch[0], error, stage.maker, f"{stage.name}:")
            for draft in batch if len(batch) > 1 else ():  # to find the one that it raises on
                self._run_user_stage(stage, [draft], allow)
            return
        for draft, document in zip(batch, documents, strict=True):
            document.columns |= url_columns(draft.job.capture.url) | {"extractor": draft.job.stamp}
            draft.document, draft.warning = document, draft.warning or stage.warning(document)

    def _fail(self, draft: _Draft, error: BaseException, culprit: Maker | None = None, label: str = "") -> None:
        if self._raises:
            raise error
        known = {MemoryError: "out_of_memory"} | ({} if label else {RecursionError: "too_deep"})
        reason = error.reason if isinstance(error, PageRefused) else known.get(type(error))  # type: ignore[arg-type]
        detail = f"{culprit.label} raised on {draft.job.capture.url[:200]}: {explained(error)}" if culprit else ""
        draft.no_row = NoRow(reason or f"error:{label}{type(error).__name__}", detail=detail)

    def _row(self, draft: _Draft) -> dict[str, Any]:
        row, markdown = draft.document.columns, draft.document.markdown.encode()
        if self._user_stages:
            row = {name: row[name] for name in self._empty_row}
        row.pop(WITH_LINKS, None)
        return row | {"markdown": markdown, "markdown_length": len(markdown)}
