"""A card's YAML header, edited as text. Loading and dumping it would turn `no` into false and `1.10` into 1.1."""

import re
from functools import lru_cache
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

DOCUMENT_END = re.compile(r"^\.\.\.(?:[ \t].*)?\n", re.M)
MAX_CHARS = 8 << 20


class FrontMatter:
    def __init__(self, text: str = "") -> None:
        """Raises ValueError unless the text is a YAML mapping, or nothing."""
        text = DOCUMENT_END.sub("", text)  # entries are added after it
        try:
            root = yaml.compose(text, yaml.SafeLoader) if len(text) <= MAX_CHARS else ScalarNode("", "")
            if root is not None and not isinstance(root, MappingNode):
                raise ValueError("it is no mapping")
            if root and (root.flow_style or root.start_mark.column):
                root.flow_style = False
                text = yaml.serialize(root, allow_unicode=True)
        except (yaml.YAMLError, RecursionError) as error:
            raise ValueError(str(error)) from error
        self.text = text
        self._has_aliases = any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text))

    def _entries(self, key: str) -> list[tuple[Node, Node]]:
        root = _composed(self.text)
        return [(name, value) for name, value in (root.value if root else ()) if name.value == key]

    def get(self, key: str) -> Node | None:
        return next((value for _, value in self._entries(key)), None)

    def _rewrite(self, key: str, values: list[Node]) -> None:
        """An alias may point into the entry that goes, so the header is written anew: the values, without comments."""
        root = yaml.compose(self.text, yaml.SafeLoader)
        root.value = [entry for entry in root.value if entry[0].value != key] + [(node_of(key), v) for v in values]
        self.text = yaml.serialize(root, allow_unicode=True)

    def remove(self, key: str) -> None:
        if self._has_aliases:
            self._rewrite(key, [])
        for name, value in reversed(self._entries(key)):
            end = self.text.find("\n", max(_end_of(value) - 1, name.end_mark.index)) + 1 or len(self.text)
            self.text = self.text[: name.start_mark.index] + self.text[end:]

    def set(self, key: str, value: Node) -> None:
        if self._has_aliases:
            self._rewrite(key, [value])
            return
        self.remove(key)
        entry = MappingNode("tag:yaml.org,2002:map", [(node_of(key), value)], flow_style=False)
        self.text += yaml.serialize(entry, allow_unicode=True)


@lru_cache(maxsize=1)
def _composed(text: str) -> Any:
    return yaml.compose(text, yaml.SafeLoader)


def node_of(value: Any) -> Node:
    return yaml.representer.SafeRepresenter(default_flow_style=False, sort_keys=False).represent_data(value)


def items_of(node: Node | None) -> list[Node]:
    """One value counts as a list of one."""
    if isinstance(node, SequenceNode):
        return list(node.value)
    return [] if node is None or node.tag.endswith(":null") else [node]


def child_of(node: Node, key: str) -> Node | None:
    entries = node.value if isinstance(node, MappingNode) else ()
    return next((value for name, value in entries if name.value == key), None)


def field_of(node: Node, key: str) -> str:
    """The text of a mapping's scalar, or nothing."""
    return str(child.value) if isinstance(child := child_of(node, key), ScalarNode) else ""


def _end_of(node: Node) -> int:
    """A block's own end lies past the comments that follow it."""
    if isinstance(node, ScalarNode) or getattr(node, "flow_style", False) or not node.value:
        return int(node.end_mark.index)
    last = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return _end_of(last)
