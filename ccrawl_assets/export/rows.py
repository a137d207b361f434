"""Captures to rows, or to the reasons why there are none: the extractor and the stages. Runs in the workers."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from ccrawl_assets.corpus.results import NoRow, Result
from ccrawl_assets.document import Document
from ccrawl_assets.engine.plugins import Maker, as_markdown, explained
from ccrawl_assets.engine.runner import EMPTY, Entry, Runner, is_blank
from ccrawl_assets.export.chain import Chain
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.registry import built_in
from ccrawl_assets.steps.language import Language
from ccrawl_assets.steps.media import converted
from ccrawl_assets.steps.user_stages import UserStage
from ccrawl_assets.support.errors import PageRefused
from ccrawl_assets.support.urls import url_columns
from ccrawl_assets.warc.capture import HTML, Capture
from ccrawl_assets.warc.payload import payload

GROUP_SECONDS = 0.02  # of parsing, which also bounds the memory that a group holds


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


class _Draft(Entry):
    """A job on its way. It ends with `no_row`, with a step that has removed it, or as a row."""

    def __init__(self, job: Job) -> None:
        super().__init__(Document(job.capture.url, ""))
        self.job, self.extractor = job, job.stamp.partition("@")[0]
        self.no_row: NoRow | None = None
        self.cpu_seconds = 0.0


class _Source:
    """A capture, which is decoded and read once, however many extractors have a draft of it."""

    __slots__ = ("body", "capture", "document", "drafts", "page")
    body: bytes
    document: Document
    page: Page

    def __init__(self, drafts: list[_Draft]) -> None:
        self.drafts, self.capture = drafts, drafts[0].job.capture


_Phase = Callable[[_Source, _Draft], None]


class Converter:
    def __init__(self, chain: Chain, raises: bool = False) -> None:
        """Makes the plug-ins. Unless it `raises`, an error costs its page alone and becomes a reason."""
        self._chain, self._raises = chain, raises
        self._extractors = {
            name: chain.makers[name].make() if name in chain.makers else built_in(name) for name in chain.engines
        }
        for step in chain.on_text:
            step.prepare()
        self._studying = [step for step in chain.on_pages if step.does("study")]
        self._columns = {column.name: column for column in chain.columns if column.name != "markdown"}
        self._empty_row = {name: column.empty for name, column in self._columns.items()}
        self._unmeasured = {name: value for name, value in self._empty_row.items() if name not in Language.reads}

    def __call__(self, jobs: Sequence[Job], allow: Callable[[float], None] = lambda pages: None) -> list[Answer]:
        """`allow` is told before each piece of work how many pages' time it may take."""
        drafts, by_extractor = list(map(_Draft, jobs)), defaultdict(list)
        # Parsing pushes the interpreter out of the processor's caches, so the later phases take several pages in a row.
        for group in self._studied(drafts, allow):
            self._each(group, self._read, allow)
            self._each(group, self._extract, allow)
        for draft in drafts:
            by_extractor[draft.extractor].append(draft)
        runner = Runner(self._columns, allow)
        for batch in [] if self._chain.fetch_only else by_extractor.values():
            started = time.process_time()
            runner.run(self._chain.on_text, [draft for draft in batch if not draft.no_row])
            batch[0].cpu_seconds += time.process_time() - started
        warning = min(runner.warnings, default="")
        return [Answer(self._result(draft), draft.cpu_seconds, warning) for draft in drafts]

    def _studied(self, drafts: list[_Draft], allow: Callable[[float], None]) -> Iterator[list[_Source]]:
        group, seconds = list[_Source](), 0.0
        for _, same_page in groupby(drafts, lambda draft: id(draft.job.capture)):
            group.append(_Source(list(same_page)))
            self._each(group[-1:], self._study, allow)
            if (seconds := seconds + group[-1].drafts[0].cpu_seconds) > GROUP_SECONDS:
                yield group
                group.clear()
                seconds = 0
        yield group

    def _each(self, group: list[_Source], phase: _Phase, allow: Callable[[float], None]) -> None:
        """Only extracting is done for each draft. The time of the other phases counts for the first."""
        clock, is_own = time.process_time(), phase == self._extract
        for source in group:
            for draft in () if source.drafts[0].no_row else source.drafts[: None if is_own else 1]:
                allow(1)
                try:
                    phase(source, draft)
                except (Exception, SystemExit) as error:
                    culprit = self._chain.makers.get(draft.extractor) if is_own else None
                    for failed in [draft] if is_own else source.drafts:
                        failed.no_row = self._failure(failed, error, culprit)
                started, clock = clock, time.process_time()
                draft.cpu_seconds += clock - started

    def _study(self, source: _Source, _: _Draft) -> None:
        capture = source.capture
        if capture.is_plain_text:
            source.body, source.page = capture.body, Page(capture.body.decode(errors="replace"), capture.url)
            return
        source.body = payload(capture)
        html = source.body if capture.media_type == HTML else b""  # of other files the steps read only the headers
        source.page = Page.served(html, capture.final_url or capture.url, capture.headers)
        source.page.declared  # noqa: B018 - which parses it
        with suppress(Exception):  # `read` meets it again, unless an earlier step drops the page
            for step in self._studying:
                step.study(source.page)

    def _read(self, source: _Source, _: _Draft) -> None:
        """The document as far as no extractor is needed."""
        capture = source.capture
        document = source.document = Document(capture.url, "", self._unmeasured | url_columns(capture.url))
        if not capture.is_plain_text:
            document.columns["title"] = source.page.title
            if self._chain.on_records:
                document.columns["media_type"] = capture.media_type
            for step in self._chain.on_pages:
                step.read(source.page, document)
                if verdict := step.judge(document.columns):
                    document.drop(verdict.reason)
            if not (capture.media_type == HTML or document.drop_reason):
                document.markdown, title, published = converted(capture, source.body)
                document.columns |= {"title": title, "published": published or document.columns["published"]}
        document.columns |= {"html_length": len(source.body)} | capture.columns

    def _extract(self, source: _Source, draft: _Draft) -> None:
        page, begun = source.page, source.document
        draft.document = Document(begun.url, "", begun.columns | {"extractor": draft.job.stamp})
        if begun.drop_reason:
            draft.no_row = NoRow(begun.drop_reason, filtered=True)
            return
        if self._chain.fetch_only:
            draft.document.columns["html"] = page.html.encode(errors="replace")
            return
        is_page = draft.job.capture.is_plain_text or draft.job.capture.media_type == HTML
        markdown = self._extractors[draft.extractor].extract(page) if is_page else begun.markdown
        if draft.extractor in self._chain.makers and markdown is not None:
            markdown = as_markdown(markdown)
        draft.document.markdown = markdown or ""
        draft.no_row = NoRow(EMPTY.reason) if is_blank(draft.document.markdown) else None

    def _result(self, draft: _Draft) -> Result:
        columns, step = draft.document.columns, draft.step
        if draft.error:
            return self._failure(
                draft, draft.error, *((step.maker, f"{step.name}:") if isinstance(step, UserStage) else ())
            )
        if isinstance(step, Language):
            return NoRow("language", filtered=True, language=columns["language"])
        if step and draft.verdict:
            return NoRow(draft.verdict.reason, filtered=draft.verdict is not EMPTY)
        if draft.no_row:
            return draft.no_row
        markdown = draft.document.markdown.encode()
        row = {name: columns.get(name, empty) for name, empty in self._empty_row.items()}
        return row | {"markdown": markdown, "markdown_length": len(markdown)}

    def _failure(self, draft: _Draft, error: BaseException, culprit: Maker | None = None, label: str = "") -> NoRow:
        if self._raises:
            raise error
        known = {MemoryError: "out_of_memory"} | ({} if label else {RecursionError: "too_deep"})
        reason = error.reason if isinstance(error, PageRefused) else known.get(type(error))  # type: ignore[arg-type]
        detail = f"{culprit.label} raised on {draft.job.capture.url[:200]}: {explained(error)}" if culprit else ""
        return NoRow(reason or f"error:{label}{type(error).__name__}", detail=detail)
