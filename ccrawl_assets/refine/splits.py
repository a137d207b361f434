"""Which of a dataset's files are for training, as its card says or, without one, as their names do."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from ccrawl_assets.storage.hub.card import FRONT_MATTER
from ccrawl_assets.support.errors import UsageError

HELD_OUT = r"test(?:ing|mini)?|eval(?:uation)?|val(?:id(?:ation)?)?|dev(?:test)?|h[eo]ld[_-]?out"
SPLIT = re.compile(rf"(?<![a-z])(?:(train(?:ing)?)|{HELD_OUT})(?![a-z])", re.I)
HELD_OUT_FILE = re.compile(
    rf"(?:^|/)(?:{HELD_OUT})(?:[-_]\d+(?:-of-\d+)?(?:-[0-9a-f]+)?)?\.(?:parquet|json[\w.]*)$", re.I
)
OUR_HELD_OUT_FILE = re.compile(r"(?:^|/)validation/.+/refined-\d+\.")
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
        chosen = {path for config in group for path in _training_files_of(config, paths, named)}
        if kept := [path for path in paths if path in chosen and not REJECTED.search(path.removeprefix(named))]:
            return kept
    if not named and any(matching(paths, globs) for config in configs for globs in _splits(config).values()):
        raise UsageError(f"The input has no training split. To use {paths[0]} all the same, name it or its folder.")
    return _by_name(paths, named) or list(paths)


def _training_files_of(config: Mapping[str, Any], paths: Sequence[str], named: str) -> list[str]:
    if REJECTED.search(str(config.get("config_name"))):
        return []
    if not (splits := _splits(config)):
        return _by_name(matching(paths, [f"{_folder(config)}**"]), named)
    names = [name for name in splits if _is_training(name)] or [name for name in splits if _is_training(name) is None]
    return matching(paths, [glob for name in names if not REJECTED.search(name) for glob in splits[name]])


def _splits(config: Mapping[str, Any]) -> dict[str, list[str]]:
    files, splits = config.get("data_files") or [], defaultdict[str, list[str]](list)
    entries = [{"split": split, "path": path} for split, path in files.items()] if isinstance(files, dict) else files
    for entry in _listed(entries):
        split, globs = (str(entry.get("split")), entry.get("path")) if isinstance(entry, dict) else ("train", entry)
        splits[split] += (_folder(config) + str(glob).removeprefix("./").lstrip("/") for glob in _listed(globs))
    return splits


def _folder(config: Mapping[str, Any]) -> str:
    return f"{str(config.get('data_dir') or '').strip('/')}/".lstrip("/")


def _is_training(name: str) -> bool | None:
    """By the last split that it names, if any."""
    found = SPLIT.findall(name)
    return bool(found[-1]) if found else None


def matching(paths: Sequence[str], globs: list[str]) -> list[str]:
    def pattern(glob: str) -> str:
        parts = GLOB_SIGN.split(glob)
        return "".join(GLOB_SIGNS.get(part, part) if n % 2 else re.escape(part) for n, part in enumerate(parts))

    matches = re.compile("|".join(map(pattern, globs))).fullmatch
    return [path for path in paths if matches(path)]


def _by_name(paths: Sequence[str], named: str) -> list[str]:
    """A word such as `test` in a longer name counts only beside one such as `train`."""
    own = {path: path.removeprefix(named) for path in paths}
    has_splits = any(map(_is_training, own.values()))
    return [
        path
        for path, name in own.items()
        if not (
            REJECTED.search(name)
            or HELD_OUT_FILE.search(name)
            or OUR_HELD_OUT_FILE.search(name)
            or (has_splits and _is_training(name) is False)
        )
    ]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
