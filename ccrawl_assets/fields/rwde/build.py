"""Builds a release from crawl pages and queries."""

import hashlib
import json
import math
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ccrawl_assets import __version__
from ccrawl_assets.fields.inputs import HtmlPage, read_json_lines, site_of
from ccrawl_assets.fields.learn.model import Labeller
from ccrawl_assets.fields.learn.scrapers import Learned, learn
from ccrawl_assets.fields.page_store import PageStore, StoredPages
from ccrawl_assets.fields.runtime import located
from ccrawl_assets.fields.rwde.archives import PARTS, pack, sha256, write_sums
from ccrawl_assets.fields.rwde.release import FILE_NAME, Group, Query, parse_query
from ccrawl_assets.fields.rwde.verify import verify
from ccrawl_assets.fields.rwde.write import write_page, write_query
from ccrawl_assets.fields.scraper import check_example, new_scraper
from ccrawl_assets.support.errors import Failure, UsageError
from ccrawl_assets.support.monitor import Monitor

MIN_GROUP_PAGES = 3
MAX_GROUP_PAGES = 10_000  # page ids have four digits
MIN_ANSWERED = 0.5
TRIED_PAGES = 20


@dataclass(frozen=True)
class Request:
    site: str  # empty for every site
    query: Query
    examples: dict[str, dict[str, Any]]  # by URL


def read_requests(path: Path) -> list[Request]:
    requests = []
    for number, (place, entry) in enumerate(read_json_lines(path), 1):
        query = parse_query({"query_id": f"q{number:02d}"} | entry, place)
        listed = entry.get("examples") or []
        examples = dict(
            check_example(example, query.schema, place)
            for example in (listed if isinstance(listed, list) else [listed])
        )
        site = site_of(str(entry.get("site") or ""))
        requests.append(Request(site, query, {url: values for url, values in examples.items() if values is not None}))
    if not requests:
        raise UsageError(f"{path} holds no queries.")
    return requests


def _learned(request: Request, pages: StoredPages, labeller: Labeller | None) -> Learned | None:
    """None where the query is not about this group."""
    query, examples = request.query, pages.by_index(request.examples)
    if request.examples and not examples:
        return None
    if query.locators:
        learned = Learned(new_scraper(query.schema, query.locators, "given locators"), [])
    else:
        learned = learn(pages, examples, query.schema, query.text, labeller)
    roots = [pages[index].root() for index in range(0, len(pages), math.ceil(len(pages) / TRIED_PAGES))]
    answered = sum(any(located(root, locator) for locator in learned.scraper["locators"].values()) for root in roots)
    return learned if answered >= MIN_ANSWERED * len(roots) else None


def _answered_groups(
    store: PageStore, requests: list[Request], labeller: Labeller | None
) -> Iterator[tuple[str, str, list[tuple[Query, Learned]]]]:
    for site, group_id, size in store.groups():
        if size >= MIN_GROUP_PAGES and FILE_NAME.fullmatch(site):
            pages = store.pages(site, group_id, MAX_GROUP_PAGES)
            tried = (
                (request.query, _learned(request, pages, labeller))
                for request in requests
                if request.site in ("", site)
            )
            if answered := [(query, learned) for query, learned in tried if learned]:
                yield site, group_id, answered


def _rft_sites(sites: Iterable[str], share: float) -> set[str]:
    """Whole sites, so that no template is in both splits."""
    ranked = sorted(sites, key=lambda site: hashlib.sha256(site.encode()).digest())
    count = round(share * len(ranked))
    return set(ranked[: min(max(count, 1), len(ranked) - 1) if 0 < share < 1 else count])


def build(
    pages: Iterable[HtmlPage],
    requests: list[Request],
    release: Path,
    rft_share: float,
    labeller: Labeller | None,
    monitor: Monitor,
) -> dict[str, Counter[str]]:
    """Returns the release's statistics."""
    sites = {request.site for request in requests}
    release.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=release) as scratch:
        root = Path(scratch)
        store = PageStore.create(
            root / "pages.sqlite", (page for page in pages if "" in sites or page.site in sites), monitor
        )
        groups, labels = list(_answered_groups(store, requests, labeller)), defaultdict(list)
        if not groups:
            raise Failure(
                f"No query found its fields in a group of {MIN_GROUP_PAGES} or more "
                "pages. Check the sites, or add examples."
            )
        rft_sites = _rft_sites({site for site, _, _ in groups}, rft_share)
        for site, group_id, answered in groups:
            group = Group(root, "RFT" if site in rft_sites else "SFT", site, group_id)
            group_pages = store.pages(site, group_id, MAX_GROUP_PAGES)
            for index, page in enumerate(group_pages):
                write_page(group, index, page)
            for query, learned in answered:
                write_query(group, replace(query, locators=learned.scraper["locators"]), learned, group_pages)
                labels[learned.scraper["labels"]].append(f"{site}/{group_id}/{query.query_id}")
                for name in learned.unlearned:
                    monitor.notice(
                        f"{site}/{group_id}/{query.query_id}: could not learn {name!r}; its values are empty"
                    )
        statistics = verify(root)
        archives = [pack(root, part, release) for part in PARTS]
    listed = {archive.name: {"bytes": archive.stat().st_size, "sha256": sha256(archive)} for archive in archives}
    manifest = {
        "built_with": f"ccrawl-assets {__version__}",
        "splits": statistics,
        "archives": listed,
        "labels": labels,
    }
    (release / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")
    write_sums(release, [*archives, release / "manifest.json"])
    return statistics
