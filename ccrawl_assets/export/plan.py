"""Options checked and turned into a chain, recipes and work, without touching the network."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

from ccrawl_assets.corpus.pipelines import Mode
from ccrawl_assets.engine.describe import describe
from ccrawl_assets.engine.plugins import EXTRACTOR, STAGE, Maker, Reference, listed
from ccrawl_assets.engine.step import Step, settings_of
from ccrawl_assets.export.chain import Chain
from ccrawl_assets.export.work import Work
from ccrawl_assets.extractors.registry import ENGINES
from ccrawl_assets.options import Options
from ccrawl_assets.sources.base import Shard
from ccrawl_assets.sources.crawl_ids import LABEL, LATEST, archives_name, crawl_id, is_news
from ccrawl_assets.steps.markup import Markup
from ccrawl_assets.storage.hub.account import REPO_NAME, Account
from ccrawl_assets.storage.output import Output
from ccrawl_assets.support.declare import ALL, Use
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.spans import parse_spans
from ccrawl_assets.support.units import parse_bytes

SHARDS_PER_PART = 25_000  # for {part} in a repo's name: four repos for a crawl


class Plan:
    def __init__(
        self, options: Options, pipeline: Mode, account: Account | None = None, unpublished: Collection[str] = ()
    ) -> None:
        """The files of the `unpublished` extractors stay local even where a repo is named."""
        # One configuration serves both pipelines in Dagster, and a snapshot would rename an export's files.
        self.options = options = options if pipeline.is_live else replace(options, snapshot="")
        self.pipeline, self.account, self._unpublished = pipeline, account or Account(), unpublished
        self.crawl = _crawl(options)
        self.output = Output(options.out, pipeline.folder, options.retries, options.timeout)
        self.out = self.output.folder
        self.publishes = bool(options.repo) and options.push
        self.deletes_files = self.publishes and (not options.keep_parquet or bool(self.output.bucket))
        self._check_options()
        stages: list[Maker] = [Reference.typed(STAGE, name) for name in listed(options.stage)]
        described = partial(describe, wall_seconds=options.stage_timeout)
        chosen = options.values(Use.REFETCH if pipeline.is_live else ALL)
        self.chain = Chain(pipeline, extractors_named(options.extractor), stages, chosen, described)
        self.extractors = list(self.chain.engines)
        self.kinds = sorted({engine.source_kind for engine in self.chain.engines.values()})
        self.recipes = {name: self.chain.recipe(name) for name in self.extractors}
        self._check_chain()

    def repo(self, crawl: str, extractor: str) -> str:
        """With `{part}` left in: history counts the repos that share a crawl as one corpus."""
        if not self.publishes or extractor in self._unpublished:
            return ""
        return self.options.repo.replace("{crawl}", crawl).replace("{extractor}", extractor)

    def versions(self, crawl: str, extractor: str) -> tuple[str, str]:
        """What history records of a file, and of finished work."""
        repo, snapshot = self.repo(crawl, extractor), self.options.snapshot
        file_version = self.recipes[extractor].digest + (f"+{snapshot}" if snapshot else "")
        return file_version, f"{file_version}@{repo}{self.account.mark}" if repo else file_version

    def work(self, shard: Shard, extractor: str) -> Work:
        recipe, dataset = self.recipes[extractor], shard.dataset
        repo, (file_version, version) = self.repo(dataset.crawl, extractor), self.versions(dataset.crawl, extractor)
        repo = repo.replace("{part}", str(int(shard.name) // SHARDS_PER_PART if dataset.is_numbered else 0))
        engine, url = self.chain.engines[extractor], repo and self.account.url_of(repo)
        return Work(shard, recipe, engine, self.output, repo, file_version, version, self.options.min_yield, url)

    def works(self, shards: Iterable[Shard]) -> list[Work]:
        return [self.work(shard, extractor) for shard in shards for extractor in self.extractors]

    def aim(self, work: Work) -> str:
        """Recipe and repo, as the stored names of unfinished commands and scheduled exports have them."""
        return f"{work.file_version}@{work.repo}{self.account.mark}"

    def _check_options(self) -> None:
        options = self.options
        if options.task and not (options.out or self.publishes):
            raise UsageError("Tasks share only their storage, so give them all the same --out or --repo.")
        parse_spans(options.shards or "all")
        parse_bytes(options.gap, "--gap"), parse_bytes(options.max_span, "--max-span")
        if self.publishes and not REPO_NAME.fullmatch(re.sub("{crawl}|{extractor}|{part}", "x", options.repo)):
            raise UsageError(
                f"{options.repo!r} is no repo name. Write owner/name; it may hold {{crawl}}, {{extractor}}, {{part}}."
            )
        if (
            self.publishes
            and "{part}" in options.repo
            and (options.archives or options.locations or is_news(self.crawl))
        ):
            raise UsageError("{part} in --repo counts a CC-MAIN crawl's numbered shards, and these have no numbers.")
        if options.snapshot and not LABEL.fullmatch(options.snapshot):
            raise UsageError(
                f"{options.snapshot!r} is no snapshot label. Use up to 64 letters, digits, dots and dashes."
            )
        if not (options.contact.isascii() and options.contact.isprintable()):
            raise UsageError("--contact goes into a header, so it must be one line of ASCII.")
        if options.source_kind.strip().lower() not in ("", "warc", "wet"):
            raise UsageError(f"There is no source kind {options.source_kind!r}. Choose warc or wet.")

    def _check_chain(self) -> None:
        options, chain, kind = self.options, self.chain, self.options.source_kind.strip().lower()
        for engine in chain.engines.values():
            if kind and kind != engine.source_kind:
                raise UsageError(
                    f"Extractor {engine.name!r} reads {engine.source_kind.upper()} files, not {kind.upper()}. "
                    f"Leave out --source-kind, or choose {'extractor wet' if kind == 'wet' else 'another extractor'}."
                )
        if self.publishes and len({*self.extractors} - {*self._unpublished}) > 1 and "{extractor}" not in options.repo:
            raise UsageError("One repo holds one extractor's rows. Put {extractor} in --repo, or choose one extractor.")
        if chain.fetch_only and (flag := _flag_set_in([s for s in chain.on_text if not isinstance(s, Markup)])):
            raise UsageError(
                f"{flag} needs the text, and --fetch-only extracts none. Pass it to `markdown convert` later."
            )
        if chain.fetch_only and len(self.extractors) > 1:
            raise UsageError("--fetch-only runs no extractor. Choose them at `markdown convert`.")
        obstacles = {
            "A live fetch gives no WET files": self.pipeline.is_live,
            "--media chooses among the records of WARC files": "media" in chain.settings,
            "CC-NEWS has no WET files": is_news(self.crawl),
            "The index that --locations lists points into WARC files": options.locations,
            f"{(flag := _flag_set_in(chain.on_pages))} needs headers and tags, which WET files lack": flag,
        }
        for obstacle, applies in obstacles.items() if "wet" in self.kinds else ():
            if applies:
                raise UsageError(f"{obstacle}, so extractor 'wet' cannot work. Choose another.")


def _flag_set_in(steps: Iterable[Step]) -> str:
    return next(("--" + name.replace("_", "-").replace("stages", "stage") for name in settings_of(steps)), "")


def extractors_named(typed: str) -> list[str | Maker]:
    names = dict.fromkeys(name if ":" in name else name.lower() for name in listed(typed) or [""])
    return [name if name in ENGINES else Reference.typed(EXTRACTOR, name, tuple(ENGINES)) for name in names]


def _crawl(options: Options) -> str:
    if not (options.archives or options.name):
        return crawl_id(options.crawl)
    if not (options.archives and options.name):
        raise UsageError("--archives and --name go together: the place of your archives, and what to call them.")
    if crawl_id(options.crawl) != LATEST or options.locations:
        raise UsageError("--archives takes the place of --crawl and --locations. Give one of them.")
    return archives_name(options.name)
