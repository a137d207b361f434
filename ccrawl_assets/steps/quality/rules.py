"""The quality rules: ours from `rules.toml`, with a user's file laid over them."""

import difflib
import math
import re
import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any, NamedTuple

from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import typed_path
from ccrawl_assets.support.textfile import read_blocks
from ccrawl_assets.text.language_codes import standard_code
from ccrawl_assets.text.lexicon import MAX_LISTS
from ccrawl_assets.text.measures import Meter
from ccrawl_assets.text.scan import Scan

STOP_WORDS, JUNK_SCORE, ADULT_SCORE = "stop_words", "junk_score", "adult_score"
LIST_NAME = re.compile(r"[a-z][a-z0-9_]{0,40}")
MAX_FILE_BYTES = 16 << 20


class Rule(NamedTuple):
    name: str
    measure: str
    limit: float
    is_minimum: bool


def default_rules() -> str:
    return files(__package__).joinpath("rules.toml").read_text("utf-8")


def meanings() -> dict[str, str]:
    """What the comment beside each rule says."""
    return dict(re.findall(r"^(m\w+) = \S+ +# (.+)", default_rules(), re.M))


@dataclass
class Rules:
    limits: dict[str, dict[str, float | None]] = field(default_factory=dict)  # by language; "" is for all
    stop_words: dict[str, list[str]] = field(default_factory=dict)
    lists: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def read(cls, typed: str = "") -> "Rules":
        rules = cls()
        rules._lay_over(tomllib.loads(default_rules()))
        if typed:
            path = typed_path(typed)
            if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
                raise UsageError(f"{path} is over {MAX_FILE_BYTES >> 20} MiB, which is too much for a file of rules.")
            try:
                rules._lay_over(tomllib.loads("\n".join(read_blocks(path))))
            except (tomllib.TOMLDecodeError, RecursionError) as error:
                raise UsageError(f"{path} is not TOML: {error}. Write one rule a line, as min_words = 80.") from None
            except _BadRule as error:
                raise UsageError(f"{path}: {error} `refine --show-rules` prints every rule.") from None
        return rules

    def of(self, language: str) -> list[Rule]:
        limits = self.limits[""] | self.limits.get(language, {})
        return [Rule(name, name[4:], limit, name[:3] == "min") for name, limit in limits.items() if limit is not None]

    @property
    def measures(self) -> list[str]:
        of_lists = (f"{name}_{kind}" for name in self.lists for kind in ("share", "density"))
        return [JUNK_SCORE, ADULT_SCORE, *Meter().measure(Scan()), *of_lists]

    def changes_from(self, other: "Rules") -> list[str]:
        limits = [
            f"{language}{language and '.'}{name} = {'false' if limit is None else f'{limit:g}'}"
            for language, own in self.limits.items()
            for name, limit in own.items()
            if other.limits.get(language, {}).get(name, -1) != limit
        ]
        ours, theirs = self._listed(), other._listed()
        return limits + [f"{name} ({digest_of(own)[:8]})" for name, own in ours.items() if theirs.get(name) != own]

    def _listed(self) -> dict[str, list[str]]:
        stop_words = {f"{language}.{STOP_WORDS}": words for language, words in self.stop_words.items()}
        return {f"lists.{name}": entries for name, entries in self.lists.items()} | stop_words

    def _lay_over(self, table: dict[str, Any]) -> None:
        table = _table(table, "the file")
        for name, entries in _table(table.pop("lists", {}), "lists").items():
            if not LIST_NAME.fullmatch(name):
                raise _BadRule(f"{name!r} is no name for a list. Use letters, digits and _.")
            self.lists[name] = _entries(entries, name)
        if len(self.lists) >= MAX_LISTS:
            raise _BadRule(f"There can be {MAX_LISTS - 1} lists, ours included.")
        languages = _table(table.pop("language", {}), "language")
        self._set("", table)
        for typed, own in languages.items():
            if not (language := standard_code(typed)):
                raise _BadRule(f"{typed!r} is no language code. Write one as in [language.deu].")
            own = _table(own, f"language.{typed}")
            if STOP_WORDS in own:
                self.stop_words[language] = _entries(own.pop(STOP_WORDS), STOP_WORDS)
            self._set(language, own)

    def _set(self, language: str, table: dict[str, Any]) -> None:
        measures = self.measures
        known = [f"{bound}_{measure}" for measure in measures for bound in ("min", "max")]
        for name, limit in table.items():
            if name not in known:
                close = difflib.get_close_matches(name, known, 1)
                hint = f" Did you mean {close[0]}?" if close else ""
                hint = f" A language's rules go under [language.{name}]." if isinstance(limit, dict) else hint
                raise _BadRule(f"There is no rule {name!r}.{hint}")
            most = 1 if name.endswith(("_share", "_frac", "_ratio", "_variety", "_score")) else math.inf
            if limit is not False and not (type(limit) in (int, float) and 0 <= limit <= most and limit < math.inf):
                wanted = "a number from 0 to 1" if most == 1 else "a number of 0 or more"
                raise _BadRule(f"{name} is {limit!r:.40}, but must be {wanted}, or false.")
            self.limits.setdefault(language, {})[name] = None if limit is False else float(limit)
        for language in self.limits:
            limits = {rule.name: rule.limit for rule in self.of(language)}
            for measure in measures:
                if limits.get(f"min_{measure}", 0) > limits.get(f"max_{measure}", math.inf):
                    raise _BadRule(f"min_{measure} is above max_{measure}, which no document can meet.")


class _BadRule(Exception):
    pass


def _table(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _BadRule(f"{name} must be a table, as in [{name}].")
    return {key.strip().lower().replace("-", "_"): inner for key, inner in value.items()}


def _entries(value: Any, name: str) -> list[str]:
    listed = re.split("[,\n]", value) if isinstance(value, str) else value
    if not (isinstance(listed, list) and all(isinstance(entry, str) for entry in listed)):
        raise _BadRule(f"{name} must be words or phrases between commas, in quotes.")
    return [entry.strip() for entry in listed if entry.strip()]
