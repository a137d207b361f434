"""The step `decontaminate`: which evaluation file, if any, a document quotes."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

from ccrawl_assets.steps.decontaminate.evaluation_files import named_files, records_of
from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.text.lexicon import Lexicon
from ccrawl_assets.text.quotations import Quotations, measured
from ccrawl_assets.text.scan import Scan

MAX_WORDS = 30_000_000  # each takes 26 bytes in every worker
# A short string, or a piece of a long one, that so many of a file's records repeat is an instruction or a choice.
STOCK_RECORDS, STOCK_SHARE, SHORT_WORDS = 4, 0.1, 30
LONGEST_NAME = 15  # words
SHOWN_CHARS = 160

Pieces = list[tuple[int, int]]


class Index(NamedTuple):
    """The strings, as a worker holds them."""

    quotations: Quotations
    files: list[str]
    ends: list[int]  # of each file's strings
    openings: list[str]

    def find(self, scan: Scan) -> tuple[str, str] | None:
        """The file's name, and how the quoted string starts."""
        number = self.quotations.find(scan)
        return None if number is None else (self.files[bisect_right(self.ends, number)], self.openings[number])


class EvaluationSets:
    def __init__(self, typed: Sequence[str], rules: Rules) -> None:
        common = [*(word for words in rules.stop_words.values() for word in words), *rules.lists["stock"]]
        self._lexicon, self._scan, self._words = Lexicon([common]), Scan(), 0
        self._strings: dict[str, dict[bytes, Pieces]] = {}
        self.warnings: list[str] = []
        paths: dict[Path, str] = {}
        for text in typed:
            named, others = named_files(text)
            paths |= {path: name for name, path in named.items()}
            self.warnings += [f"{path} is not JSON lines, CSV, Parquet or text, and is not used" for path in others]
        taken = Counter(paths.values())
        for path, name in paths.items():
            name = f"{path.parent.name}/{name}" if taken[name] > 1 else name
            self._strings.setdefault(name.encode(errors="replace").decode(), {}).update(self._telling_strings(path))
        self._strings = dict(sorted(self._strings.items()))

    @property
    def files(self) -> list[str]:
        return list(self._strings)

    @cached_property
    def digest(self) -> str:
        return digest_of({name: [text.decode() for text in strings] for name, strings in self._strings.items()})

    def index(self) -> Index:
        unique: dict[bytes, Pieces] = {}
        ends = []
        for strings in self._strings.values():
            unique |= {text: pieces for text, pieces in strings.items() if text not in unique}
            ends.append(len(unique))
        quotations = Quotations(self._words, sum(map(len, unique.values())))
        for text, pieces in unique.items():
            quotations.add(self._read(text), pieces)
        quotations.finish()
        return Index(quotations, self.files, ends, [text.decode()[:SHOWN_CHARS] for text in unique])

    def _read(self, text: bytes) -> Scan:
        self._scan.read(text)
        self._lexicon.mark(self._scan)
        return self._scan

    def _candidates(self, record: list[str]) -> Iterator[bytes]:
        strings = [text for text in record if not _is_a_name(text)]
        yield from _spellings(strings)
        if len(record) > 1 and not any(measured(self._read(text))[0] for text in _spellings(strings)):
            yield from _spellings(_as_one_question(record))

    def _telling_strings(self, path: Path) -> dict[bytes, Pieces]:
        counts: Counter[bytes] = Counter()
        different = {frozenset(self._candidates(record)) for record in records_of(path) if record}
        for record in different:
            counts.update(record)
        stock = max(STOCK_RECORDS, STOCK_SHARE * len(different))
        found = {text: measured(self._read(text)) for text in sorted(counts)}
        sharers = Counter(piece for _, pieces in found.values() for piece in set(pieces))
        telling = {
            text: [piece for piece in pieces if sharers[piece] < stock]
            for text, (words, pieces) in found.items()
            if words >= SHORT_WORDS or (words and counts[text] < stock)
        }
        if not telling:
            raise UsageError(
                f"{path} yields nothing to match: it has no string of 8 words or more that is not a stock phrase. "
                "Check the file, or leave it out."
            )
        if (unmatched := sum(not record & telling.keys() for record in different)) > len(different) / 10:
            self.warnings.append(f"{path}: {unmatched:,} of its {len(different):,} records are too short to be matched")
        self._words += sum(found[text][0] for text in telling)
        if self._words > MAX_WORDS:
            raise UsageError(f"With {path} there are over {MAX_WORDS:,} words to match. Give the test splits alone.")
        return telling


def _spellings(strings: Iterable[str]) -> Iterator[bytes]:
    for text in strings:
        yield text.encode(errors="replace")
        if "\\n" in text:  # a table's cell may spell its line breaks
            yield re.sub(r"\\[nrt]", " ", text).encode(errors="replace")
        if "](" in text:  # code such as f[0](x) reads as a link here, and as code in a page
            yield text.replace("](", "] (").encode(errors="replace")


def _is_a_name(text: str) -> bool:
    """Such as that of an office, or a list of them, which pages have for their own reasons."""
    words = text.split()
    if len(words) > LONGEST_NAME or "?" in text or text.isupper():
        return False
    long_words = [word for word in words if len(word) > 3]
    return bool(long_words) and sum(word[0].isupper() for word in long_words) >= 0.8 * len(long_words)


def _as_one_question(record: list[str]) -> list[str]:
    """Strings that are too short alone, as a page sets them: the question, and its options, also lettered."""
    question, *options = record[record.index(max(record, key=len)) :]
    options = options[:-1] if options and (len(options[-1].strip()) < 2 or options[-1] in options[:-1]) else options
    lettered = (f"{letter} {option}" for letter, option in zip(ascii_uppercase, options, strict=False))
    return [" ".join([question, *options]), " ".join([question, *lettered])] if options else []
