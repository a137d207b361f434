"""Where input rows came from: how open that place is, and the licence and credit that it asks for."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from ccrawl_assets.corpus.card import COMMON_CRAWLS_LICENCE
from ccrawl_assets.corpus.summary import COMMON_CRAWL, Summary
from ccrawl_assets.storage.hub.repo import Openness

FOOTER_KEY = "ccrawl_assets_refine"
LICENCE_KEYS = ("license", "license_name", "license_link")
SEVERAL_LICENCES = {"license": "other", "license_name": "see-the-terms"}
LINK = re.compile(r"https?://[^\s<>()\"]+")


class Provenance(NamedTuple):
    openness: int = Openness.UNKNOWN
    repo: str = ""  # only a public one is ever named
    licence: tuple[str, ...] = ("", "", "")  # the values of LICENCE_KEYS
    is_common_crawls: bool = False

    @classmethod
    def of_card(cls, header: Mapping[str, Any], repo: str, openness: Openness) -> "Provenance":
        """`repo` is empty for a folder."""
        values = (header.get(key) or "" for key in LICENCE_KEYS)
        kind, name, link = (", ".join(map(str, value)) if isinstance(value, list) else str(value) for value in values)
        is_named = openness == Openness.PUBLIC
        is_safe = LINK.fullmatch(link) and (is_named or not repo or repo.lower() not in link.lower())
        return cls(openness, repo * is_named, (kind, name, link * bool(is_safe)))

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Provenance":
        return cls(int(stored[0]), str(stored[1]), tuple(map(str, stored[2])), bool(stored[3]))


COMMON_CRAWLS = Provenance(Openness.PUBLIC, "", tuple(COMMON_CRAWLS_LICENCE.values()), True)


def stated_in(footer: pq.FileMetaData, summary: Summary | None) -> tuple[Provenance, ...]:
    """What a file of ours says of its own rows."""
    if summary is None:
        refined = json.loads((footer.metadata or {}).get(FOOTER_KEY.encode(), "{}"))
        return tuple(map(Provenance.from_json, refined.get("sources", ())))
    if not {*summary.providers} <= {COMMON_CRAWL} or not (summary.providers or _names_a_crawl(footer, summary)):
        return (Provenance(),)
    # An archive's name proves nothing, and a refetch has its pages from wherever this machine could reach.
    is_proved = not summary.providers and not summary.recipe.pipeline.is_live
    return (COMMON_CRAWLS if is_proved else COMMON_CRAWLS._replace(openness=Openness.UNKNOWN),)


def _names_a_crawl(footer: pq.FileMetaData, summary: Summary) -> bool:
    """The first release recorded no providers, even for a user's own archives."""
    if summary.columns or not footer.num_rows:
        return True
    statistics = footer.row_group(0).column(footer.schema.names.index("crawl_id")).statistics
    return bool(statistics and statistics.has_min_max and statistics.min.startswith("CC-"))


def combined(place: Provenance, stated: Collection[Provenance], is_on_the_hub: bool) -> set[Provenance]:
    """For one file: a repo decides how open its files are, and a card comes before a footer."""
    if not stated:
        return {place}
    if not is_on_the_hub:
        return {*stated}
    licences = {one.licence for one in stated}
    licence = place.licence if any(place.licence) or len(licences) > 1 else licences.pop()
    own = place._replace(licence=licence, is_common_crawls=all(one.is_common_crawls for one in stated))
    return {own, *(one for one in stated if one.repo)}


def licence_of(sources: Iterable[Provenance]) -> dict[str, Any]:
    """For the header of a card. Empty where any source has none."""
    licences = {source.licence for source in sources}
    if not all(licence[0] for licence in licences):
        return {}
    if len(licences) > 1:
        kinds = sorted({kind for licence in licences for kind in licence[0].split(", ")})
        return dict(SEVERAL_LICENCES) if "other" in kinds else {"license": kinds if kinds[1:] else kinds[0]}
    header: dict[str, Any] = {key: value for key, value in zip(LICENCE_KEYS, licences.pop(), strict=True) if value}
    return header | ({"license": header["license"].split(", ")} if ", " in header["license"] else {})
