"""Options checked and turned into recipes, file names and repos, without touching the network."""

import hashlib
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from pathlib import Path

from ccrawl_assets.corpus.blocklist import Blocklist
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.crawl.shards import Shard, crawl_id, parse_spans
from ccrawl_assets.errors import UsageError
from ccrawl_assets.extract.registry import ENGINES
from ccrawl_assets.home import default_out, typed_path
from ccrawl_assets.hub.paths import Slot
from ccrawl_assets.options import Options
from ccrawl_assets.units import parse_bytes

REPO_NAME = re.compile(r"(?!.*(?:--|\.\.))\w(?:[\w.-]{0,94}\w)?/\w(?:[\w.-]{0,94}\w)?", re.A)
LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


@dataclass(frozen=True)
class Work:
    """One shard through one recipe."""

    shard: Shard
    recipe: Recipe
    path: Path
    repo: str  # empty when nothing is published
    snapshot: str

    @property
    def label(self) -> str:
        return f"{self.shard.key} {self.recipe.extractor}"

    @property
    def slot(self) -> Slot:
        listing = self.shard.listing
        series = f"locations-{listing}" if listing else f"snapshot-{self.snapshot}" if self.snapshot else ""
        return Slot(self.shard.crawl, series, self.shard.number)

    @property
    def file_version(self) -> str:
        """What history records when the file is written."""
        return self.recipe.digest + (f"+{self.snapshot}" if self.snapshot else "")

    @property
    def commit_version(self) -> str:
        """What history records when the file is published."""
        endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/")
        elsewhere = "#" + hashlib.sha256(endpoint.encode()).hexdigest()[:8] if endpoint else ""
        return f"{self.file_version}@{self.repo}{elsewhere}"


class Plan:
    def __init__(self, options: Options, pipeline: str, unpublished: Collection[str] = ()) -> None:
        """The files of the `unpublished` extractors stay local even where a repo is named."""
        # One configuration serves both pipelines in Dagster, and these two would rename an export's files.
        options = options if pipeline == "refetch" else replace(options, fetch_only=False, snapshot="")
        self.options, self.pipeline, self._unpublished = options, pipeline, unpublished
        self.extractors = _extractors(options, pipeline)
        self.crawl = crawl_id(options.crawl)
        parse_spans(options.shards)
        self.gap, self.max_span = parse_bytes(options.gap, "--gap"), parse_bytes(options.max_span, "--max-span")
        self.out = (typed_path(options.out) if options.out else default_out(pipeline)).absolute()
        self.publishes = bool(options.repo) and options.push
        self.deletes_files = self.publishes and not options.keep_parquet
        self._check_combinations()
        self.blocklist = Blocklist.read(typed_path(options.block_hosts)) if options.block_hosts else Blocklist()
        self.recipes = {name: self._recipe(name) for name in self.extractors}

    @property
    def kinds(self) -> list[str]:
        return sorted({ENGINES[name].source_kind for name in self.extractors})

    def repo(self, crawl: str, extractor: str) -> str:
        if not self.publishes or extractor in self._unpublished:
            return ""
        return self.options.repo.replace("{crawl}", crawl).replace("{extractor}", extractor)

    def work(self, shard: Shard, extractor: str) -> Work:
        suffix = ".".join(filter(None, (self.options.snapshot, "refetch"))) + "." if self.pipeline == "refetch" else ""
        path = self.out / f"{shard.crawl}.{extractor}.{shard.name}.{suffix}parquet"
        return Work(shard, self.recipes[extractor], path, self.repo(shard.crawl, extractor), self.options.snapshot)

    def works(self, shards: list[Shard]) -> list[Work]:
        return [self.work(shard, extractor) for shard in shards for extractor in self.extractors]

    def _recipe(self, extractor: str) -> Recipe:
        options = self.options
        chosen = {field.name: getattr(options, field.name) for field in fields(Recipe) if field.name != "pipeline"}
        chosen |= {"pipeline": self.pipeline, "extractor": extractor, "block_hosts": self.blocklist.digest}
        if options.lang:
            from ccrawl_assets.corpus.language import parse_codes  # slow to import, and rarely needed here

            chosen["lang"] = parse_codes(options.lang)
        if not chosen["lang"]:
            del chosen["min_lang_confidence"]
        return Recipe(**chosen)

    def _check_combinations(self) -> None:
        options = self.options
        if self.publishes and not REPO_NAME.fullmatch(re.sub("{crawl}|{extractor}", "x", options.repo)):
            raise UsageError(
                f"{options.repo!r} is no repo name. Write owner/name, with {{crawl}} or {{extractor}} if wanted."
            )
        if self.publishes and len({*self.extractors} - {*self._unpublished}) > 1 and "{extractor}" not in options.repo:
            raise UsageError("One repo holds one extractor's rows. Put {extractor} in --repo, or choose one extractor.")
        if any(parent.exists() and not parent.is_dir() for parent in (self.out, *self.out.parents)):
            raise UsageError(f"--out {self.out} is a file, or lies under one. Name a folder.")
        if options.snapshot and not LABEL.fullmatch(options.snapshot):
            raise UsageError(
                f"{options.snapshot!r} is no snapshot label. Use up to 64 letters, digits, dots and dashes."
            )
        if not (options.contact.isascii() and options.contact.isprintable()):
            raise UsageError("--contact goes into a header, so it must be one line of ASCII.")
        for name in ("lang", "mask_pii", "signals"):
            if options.fetch_only and getattr(options, name):
                flag = "--" + name.replace("_", "-")
                raise UsageError(
                    f"{flag} needs the text, and --fetch-only extracts none. Pass it to `markdown convert` later."
                )
        if options.fetch_only and len(self.extractors) > 1:
            raise UsageError("--fetch-only runs no extractor. Choose them at `markdown convert`.")
        if "wet" in self.extractors and options.respect_opt_out:
            raise UsageError(
                "WET files hold no headers or meta tags, so --respect-opt-out cannot work with extractor 'wet'."
            )
        if "wet" in self.extractors and options.locations:
            raise UsageError("The index points into WARC files, so --locations cannot work with extractor 'wet'.")


def _extractors(options: Options, pipeline: str) -> list[str]:
    names = list(dict.fromkeys(options.extractor.lower().replace(",", " ").split()))
    kind = options.source_kind.strip().lower()
    if kind not in ("", "warc", "wet"):
        raise UsageError(f"There is no source kind {options.source_kind!r}. Choose warc or wet.")
    for name in names or [""]:
        if name not in ENGINES:
            raise UsageError(f"There is no extractor {name!r}. Choose from {', '.join(ENGINES)}.")
        needs = ENGINES[name].source_kind
        if pipeline == "refetch" and needs == "wet":
            raise UsageError(
                "Extractor 'wet' passes on Common Crawl's text, and a live fetch has none. Choose another."
            )
        if kind and kind != needs:
            raise UsageError(
                f"Extractor {name!r} reads {needs.upper()} files, not {kind.upper()}. "
                f"Leave out --source-kind, or choose {'extractor wet' if kind == 'wet' else 'another extractor'}."
            )
    return names
