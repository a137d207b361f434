"""Marks the words of a text that another extractor's text of the same page lacks."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"\]\([^)\s]*\)|(?P<word>[{UNSPACED}]|[^\W_{UNSPACED}]+)")  # link targets are passed over
RUN_WORDS = 3


def marked(text: str, others: Iterable[str], shown: int) -> list[tuple[str, bool]]:
    """The first characters of the text in pieces, with whether each is missing from any of the others."""
    text = text[:shown]
    found = [match for match in WORD.finditer(text) if match["word"]]
    words, missing = [match["word"].lower() for match in found], set[int]()
    for other in others:
        theirs = set(_runs([word.lower() for word in WORD.findall(other) if word]))
        shared = {start + step for start, run in enumerate(_runs(words)) if run in theirs for step in range(len(run))}
        missing |= {*range(len(words))} - shared
    pieces, done = [], 0
    for is_missing, group in groupby(range(len(words)), missing.__contains__):
        if is_missing:
            numbers = list(group)
            start, stop = found[numbers[0]].start(), found[numbers[-1]].end()
            pieces += [(text[done:start], False), (text[start:stop], True)]
            done = stop
    return [*pieces, (text[done:], False)]


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return (tuple(words[start : start + RUN_WORDS]) for start in range(max(1, len(words) - RUN_WORDS + 1)))
