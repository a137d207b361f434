"""The dataset card. Our part stands between two markers, and whatever a user wrote is kept."""

import re
import zlib
from importlib.resources import files
from typing import Any

import jinja2
import yaml

from ccrawl_assets.corpus.columns import columns_of
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.extract.registry import ENGINES
from ccrawl_assets.hub.totals import Totals
from ccrawl_assets.units import format_bytes

BEGIN = re.compile(r"<!-- ccrawl-assets rewrites [^>]*?lines: ([0-9a-f ]*)-->")
END = "<!-- ccrawl-assets: end -->"
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)", re.S)
TERMS_OF_USE = "https://commoncrawl.org/terms-of-use"
DEFAULT_METADATA = {
    "license": "other",
    "license_name": "common-crawl-terms-of-use",
    "license_link": TERMS_OF_USE,
    "task_categories": ["text-generation"],
    "tags": ["common-crawl", "markdown"],
}

_environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)
_environment.filters |= {
    "size": format_bytes,
    "number": "{:,}".format,
    # Stamps can come from another tool's files.
    "code": lambda text: "`" + re.sub(r"[^\w@.+:-]", "?", text) + "`",
}
_template = _environment.from_string(files(__package__).joinpath("card.md.j2").read_text("utf-8"))


def updated_card(existing: str, repo: str, totals: Totals) -> str:
    metadata, body = _split(existing.removeprefix("\ufeff").replace("\r\n", "\n"))
    above, fingerprints, rest = [*BEGIN.split(body, 1), "", ""][:3]
    inside, _, below = rest.partition(END)
    # A line inside our part that we did not write is a user's, and moves below it.
    ours = fingerprints.split()
    edits = "\n".join(line for line in inside.splitlines() if not line.strip() or _fingerprint(line) not in ours)
    generated = _generated(repo, totals)
    lines = " ".join(sorted({_fingerprint(line) for line in generated.splitlines() if line.strip()}))
    begin = f"<!-- ccrawl-assets rewrites this part at every commit. Write above or below it. Its lines: {lines} -->"
    front = yaml.safe_dump(_with_configs(metadata, totals), sort_keys=False, allow_unicode=True)
    parts = (f"---\n{front}---", above, begin, generated, END, re.sub(r"\n{3,}", "\n\n", edits), below)
    return "\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n"


def _fingerprint(line: str) -> str:
    return f"{zlib.crc32(line.strip().encode()):08x}"


def _split(card: str) -> tuple[dict[str, Any], str]:
    found = FRONT_MATTER.match(card)
    try:
        metadata = yaml.safe_load(found[1] or "{}") if found else None
    except yaml.YAMLError:
        metadata = None
    return (metadata, card[found.end() :]) if found and isinstance(metadata, dict) else ({}, card)


def _with_configs(metadata: dict[str, Any], totals: Totals) -> dict[str, Any]:
    patterns = {"default": "*"} | {crawl: crawl for crawl in sorted(totals.crawls, reverse=True)}
    theirs = [config for config in metadata.get("configs") or () if config.get("config_name") not in patterns]
    # Declared, so that files from before a column was appended load beside newer ones.
    features = [{"name": column.name, "dtype": column.type} for column in columns_of(totals.recipe)]
    configs = [
        {"config_name": name, "data_files": [{"split": "train", "path": f"data/crawl={pattern}/**/*.parquet"}]}
        for name, pattern in patterns.items()
    ]
    if not any(config.get("default") for config in theirs):
        configs[0]["default"] = True  # type: ignore[assignment]
    defaults = {} if "license" in metadata else DEFAULT_METADATA
    info = [{"config_name": name, "features": [dict(feature) for feature in features]} for name in patterns]
    return defaults | metadata | {"configs": configs + theirs, "dataset_info": info}


def _generated(repo: str, totals: Totals) -> str:
    overall = Summary(totals.recipe, "")
    for summary in totals.crawls.values():
        overall.add(summary)
    return _template.render(
        repo=repo,
        recipe=totals.recipe,
        engine=ENGINES[totals.recipe.extractor],
        versions=sorted(totals.versions.items()),
        crawls=[(crawl, totals.files_of(crawl), totals.crawls[crawl]) for crawl in sorted(totals.crawls, reverse=True)],
        files=totals.versions.total(),
        overall=overall,
        columns=columns_of(totals.recipe),
        terms_of_use=TERMS_OF_USE,
    )
