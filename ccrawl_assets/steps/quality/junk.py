"""`junk_score`: linear models score windows of a text, and boosted trees weigh those scores with its measures."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import unquote

from ccrawl_assets.document import Document
from ccrawl_assets.extractors.native.forest import Forest
from ccrawl_assets.extractors.native.weights import Trees, packed, unpacked
from ccrawl_assets.steps.quality.features import KINDS, Tokens, form_of
from ccrawl_assets.text.scan import Scan
from ccrawl_assets.text.scans import SCANS

WEIGHTS_FILE = "junk.bin"
# None of them depends on the language's label.
FAULTS = (  # more of one never makes a text better
    *("garbled_share", "link_share", "teaser_share", "cut_short_share", "placeholder_share", "top_pair_share"),
    *("more_density", "error_density", "parked_density", "notice_density", "template_density", "lure_density"),
    "lure_share",
)
MEASURES = (
    *FAULTS,
    *("words", "word_length", "letter_word_share", "variety", "top_word_share", "repeated_pair_share"),
    *("repeated_phrase_share", "repeated_passage_share", "dup_line_frac", "dup_line_char_frac"),
    *("line_punct_ratio", "short_line_ratio"),
)
LAYOUT_HASH = hashlib.sha256(repr((KINDS, MEASURES)).encode()).digest()[:8]
ADDRESS = re.compile(r"(?:\w+://)?(?:www\.)?(?P<host>[^/?#]*)(?P<path>[^?#]*)(?P<query>[^#]*)")
# Sites' software has English names for its forms and lists, whatever the page's language.
SERVICE = re.compile(
    r"[/?&=](?:log-?[io]n|sign-?(?:in|up)|register|search|tags?|category|author|cart|members?(?:list)?|profile|users?"
    r"|sitemap|attachment|page/\d+|\d{4}/\d\d/?$|[sq]=)(?:\b|$)",
    re.I,
)
MAX_HEAD_CHARS = 300
UNKNOWN = -1.0


class Sight(NamedTuple):
    """What the scores are worked out from."""

    text: Scan
    head: Scan  # the title and the words of the address
    address: re.Match[str]
    columns: Mapping[str, Any]
    measures: dict[str, float | None]

    @classmethod
    def of(cls, document: Document, text: Scan, measures: dict[str, float | None]) -> "Sight":
        address = ADDRESS.match(unquote(document.url[:MAX_HEAD_CHARS]))
        assert address
        title = str(document.columns.get("title") or "")[:MAX_HEAD_CHARS]
        head = f"{title} {address['host'].rpartition('.')[0]} {address['path']} {address['query']}"
        return cls(text, SCANS.of(head)[0], address, document.columns, measures)

    def scan_for(self, kind: str) -> Scan:
        return self.head if kind == "head" else self.text

    def facts(self) -> list[float]:
        """The address's shape, the measures, and what the page says of itself. Signs of junk come first."""
        path, columns = self.address["path"], self.columns
        measures = [UNKNOWN if (value := self.measures[name]) is None else value for name in MEASURES]
        address = [path.rstrip("/").count("/"), path.count("-"), self.address["query"].count("=")]
        said = [bool(columns[name]) if name in columns else UNKNOWN for name in ("published", "author")]
        is_service = bool(SERVICE.search(path + self.address["query"]))
        return [is_service, *measures, *form_of(self.text), *address, *said, "noindex" in str(columns.get("opt_out"))]


def row_of(scores: Sequence[Sequence[float]], facts: list[float]) -> list[float]:
    """For the trees. `scores` has those of each window, for each kind of token."""
    return [*(value for own in scores for value in (sum(own) / len(own), min(own), max(own))), *facts]


class JunkModel:
    def __init__(self, token_weights: bytes, trees: Trees) -> None:
        self._token_weights, self._trees, self._forest, self._tokens = token_weights, trees, Forest(*trees), Tokens()

    def score(self, sight: Sight) -> float:
        scores = [self._tokens.scores(sight.scan_for(kind), at, self._token_weights) for at, kind in enumerate(KINDS)]
        return self._forest.probability(row_of(scores, sight.facts()))

    def encode(self) -> bytes:
        return packed(LAYOUT_HASH, [self._token_weights, *self._trees])

    @classmethod
    def decode(cls, stored: bytes) -> "JunkModel":
        token_weights, *trees = unpacked(LAYOUT_HASH, stored, 4)
        return cls(token_weights, Trees(*trees))


def shipped_weights() -> bytes:
    return files(__package__).joinpath(WEIGHTS_FILE).read_bytes()


@cache
def shipped_model() -> JunkModel:
    return JunkModel.decode(shipped_weights())
