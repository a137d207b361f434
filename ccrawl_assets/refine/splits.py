"""Which of a dataset's files are for training, as its card says or, without one, as their names do."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from ccrawl_assets.errors import UsageError
from ccrawl_assets.hub.card import FRONT_MATTER

TRAINING = re.compile(r"(?<![a-z])train(?:ing)?(?![a-z])", re.I)
HELD_OUT = re.compile(r"(?<![a-z])(?:test(?:ing)?|eval(?:uation)?|val(?:id(?:ation)?)?|dev)(?![a-z])", re.I)
REJECTED = re.compile(r"[_-]removed(?:/|$)|^removed$", re.I)
GLOB_SIGN = re.compile(r"(\*\*/?|\*|\?|\[[\w-]+\])")
GLOB_SIGNS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def header_of(card: bytes, name: str) -> dict[str, Any]:
    found = FRONT_MATTER.match(card.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))
    try:
        header = yaml.load(found[1] or "", getattr(yaml, "CSafeLoader", yaml.SafeLoader)) if found else None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())[:200]
        raise UsageError(
            f"The header of {name} is not YAML ({cause}), so its splits and licence are unknown."
        ) from None
    return header if isinstance(header, dict) else {}


def training_files(paths: Sequence[str], header: Mapping[str, Any], named: str = "") -> list[str]:
    """`paths` lie under `named`, the folder that the user has chosen. One with only held-out files is taken whole."""
    configs = [config for config in _listed(header.get("configs")) if isinstance(config, dict)]
    defaults = [config for config in configs if config.get("default") or config.get("config_name") == "default"]
    for group in (defaults, configs):
        globs = [glob for config in group for glob in _training_globs(config)]
        if chosen := _by_name(_matching(paths, globs), named, only_rejected=True):
            return chosen
    return _by_name(paths, named, only_rejected=False) or list(paths)


def _training_globs(config: Mapping[str, Any]) -> Iterator[str]:
    files, folder = config.get("data_files") or [], str(config.get("data_dir") or "").strip("/")
    entries = [{"split": split, "path": path} for split, path in files.items()] if isinstance(files, dict) else files
    for entry in () if REJECTED.search(str(config.get("config_name"))) else _listed(entries):
        split, globs = (str(entry.get("split")), entry.get("path")) if isinstance(entry, dict) else ("train", entry)
        if not HELD_OUT.search(split) and not REJECTED.search(split):
            yield from (f"{folder}/{str(glob).removeprefix('./')}".lstrip("/") for glob in _listed(globs))


def _matching(paths: Sequence[str], globs: list[str]) -> list[str]:
    def pattern(glob: str) -> str:
        parts = GLOB_SIGN.split(glob)
        return "".join(GLOB_SIGNS.get(part, part) if n % 2 else re.escape(part) for n, part in enumerate(parts))

    matches = re.compile("|".join(map(pattern, globs))).fullmatch
    return [path for path in paths if matches(path)]


def _by_name(paths: Sequence[str], named: str, only_rejected: bool) -> list[str]:
    """A name such as `test` counts only beside one such as `train`."""
    own = {path: path.removeprefix(named) for path in paths}
    has_splits = not only_rejected and any(map(TRAINING.search, own.values()))
    return [
        path for path, name in own.items() if not REJECTED.search(name) and not (has_splits and HELD_OUT.search(name))
    ]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
