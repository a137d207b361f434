"""A dataset's card. Our part stands between two markers, and whatever a user wrote is kept."""

import re
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
from yaml import Node, SequenceNode

from ccrawl_assets.storage.hub.front_matter import FrontMatter, child_of, field_of, items_of, node_of

BEGIN = re.compile(r"<!-- ccrawl-assets rewrites [^>]*?lines: ([0-9a-f ]*)-->")
END = "<!-- ccrawl-assets: end -->"
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)", re.S)
OUR_GLOB = re.compile(r"data/crawl=|(?:data|validation)/(?:\*|[^/]+/(?:[^/]+/)?refined-)|staging/")
DTYPES = {
    "halffloat": "float16",
    "float": "float32",
    "double": "float64",
    "date32[day]": "date32",
    "extension<arrow.json>": "json",
}
MOST_DESCRIBED = 20  # further configs are written briefly; with ten times as many, their types come from the files

Splits = Mapping[str, Sequence[str]]  # the globs of each


@dataclass(frozen=True)
class Card:
    text: str
    configs: Mapping[str, Splits]  # the first is the default
    schema: pa.Schema
    licence: Mapping[str, Any] = field(default_factory=dict)  # metadata, unless the user has chosen a licence
    outdated_licence: Mapping[str, Any] = field(default_factory=dict)  # removed, if the card still has exactly this
    metadata: Mapping[str, Any] = field(default_factory=dict)  # for a new card
    languages: Sequence[str] = ()  # unless the user has set them
    outdated_configs: Collection[str] = ()

    def replacing(self, configs: Collection[str], licence: Mapping[str, Any] | None) -> "Card":
        """What an earlier card of ours has set."""
        earlier = self.outdated_licence if licence is None else licence
        return replace(self, outdated_configs=configs, outdated_licence={} if earlier == self.licence else earlier)

    def written_into(self, existing: str) -> str:
        front, body = _split(existing.removeprefix("\ufeff").replace("\r\n", "\n"))
        above, fingerprints, rest = [*BEGIN.split(body, 1), "", ""][:3]
        inside, _, below = rest.partition(END)
        # A line inside our part that we did not write is a user's, and moves below it.
        ours = fingerprints.split()
        edits = "\n".join(line for line in inside.splitlines() if not line.strip() or _fingerprint(line) not in ours)
        own_lines = [*self.text.splitlines(), _language_line(self.languages) * bool(self.languages)]
        lines = " ".join(sorted({_fingerprint(line) for line in own_lines if line.strip()}))
        begin = (
            f"<!-- ccrawl-assets rewrites this part at every commit. Write above or below it. Its lines: {lines} -->"
        )
        self._describe(front, is_new=len(ours) < 2)  # one line is the note of a first upload
        stated = _texts(front.get("language"))
        if self.languages and (not stated or _fingerprint(_language_line(stated)) in ours):
            front.set("language", _on_one_line(list(self.languages)))
        parts = (f"---\n{front.text}---", above, begin, self.text, END, re.sub(r"\n{3,}", "\n\n", edits), below)
        return "\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n"

    def _describe(self, front: FrontMatter, is_new: bool) -> None:
        if all(_texts(front.get(key)) == _texts(node_of(value)) for key, value in self.outdated_licence.items()):
            for key in self.outdated_licence:
                front.remove(key)
        for key, value in {
            **({} if front.get("license") else self.licence),
            **(self.metadata if is_new else {}),
        }.items():
            if not front.get(key):
                front.set(key, node_of(value))
        # A config under one of our names that leads to other files is the user's, and stays.
        our_globs = {glob for splits in self.configs.values() for globs in splits.values() for glob in globs}
        taken = {
            field_of(item, "config_name")
            for item in items_of(front.get("configs"))
            if any(not OUR_GLOB.match(glob) and glob not in our_globs for glob in _globs(item))
        }
        own = {name: splits for name, splits in self.configs.items() if name not in taken}
        not_theirs = ("", *({*own, *self.outdated_configs} - taken))
        theirs = {
            key: [item for item in items_of(front.get(key)) if field_of(item, "config_name") not in not_theirs]
            for key in ("configs", "dataset_info")
        }
        theirs["configs"] += [item for item in items_of(front.get("configs")) if not field_of(item, "config_name")]
        configs: list[dict[str, Any]] = [
            {
                "config_name": name,
                "data_files": [
                    {"split": split, "path": globs[0] if len(globs) == 1 else list(globs)}
                    for split, globs in splits.items()
                ],
            }
            for name, splits in own.items()
        ]
        if next(iter(self.configs), None) in own and not any(
            field_of(config, "default").lower() == "true" for config in theirs["configs"]
        ):
            configs[0]["default"] = True
        # Declared, so that files from before a column was appended load beside newer ones.
        info = [
            {"config_name": name, "features": _features(self.schema)}
            for name in list(own)[: None if len(own) <= 10 * MOST_DESCRIBED else MOST_DESCRIBED]
        ]
        for key, ours in (("configs", configs), ("dataset_info", info)):
            items = [*map(node_of, ours[:MOST_DESCRIBED]), *map(_on_one_line, ours[MOST_DESCRIBED:]), *theirs[key]]
            front.set(key, SequenceNode("tag:yaml.org,2002:seq", items, flow_style=False))


def _on_one_line(value: Any) -> Node:
    node: Any = node_of(value)
    node.flow_style = True
    return node


def _language_line(codes: Sequence[str]) -> str:
    return f"language: {','.join(codes)}"


def _texts(node: Node | None) -> list[str]:
    return [str(item.value) for item in items_of(node)]


def _globs(config: Node) -> list[str]:
    splits = items_of(child_of(config, "data_files"))
    return [glob for split in splits for glob in _texts(child_of(split, "path") or split)]


def _fingerprint(line: str) -> str:
    return f"{zlib.crc32(line.strip().encode()):08x}"


def _split(card: str) -> tuple[FrontMatter, str]:
    found = FRONT_MATTER.match(card)
    try:
        return (FrontMatter(found[1] or ""), card[found.end() :]) if found else (FrontMatter(), card)
    except ValueError:
        return FrontMatter(), card


def _features(fields: Any) -> list[dict[str, Any]]:
    return [{"name": field.name, **_feature(field.type)} for field in fields]


def _feature(kind: pa.DataType) -> dict[str, Any]:
    """As the `datasets` library spells a type."""
    if pa.types.is_struct(kind):
        return {"struct": _features(kind)}
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        item = _feature(kind.value_type)
        length = {"length": kind.list_size} if pa.types.is_fixed_size_list(kind) else {}
        return {"list": item.get("dtype") or item.get("struct") or item, **length}
    return {"dtype": DTYPES.get(str(kind), str(kind))}
