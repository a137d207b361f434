"""Generated documents that pass the quality rules, and files of them."""

import random
from itertools import cycle, product

import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.support.urls import doc_id

COMMON = "the of and to in a is that for with was on as it by at from".split()  # noqa: SIM905
TERMS = ["".join(parts) for parts in product("bdfgklmnprstvz", "aeiou", "lmnrst", ("a", "en", "ik", "or", "us", "et"))]
HAN = [chr(code) for code in range(0x4E00, 0x5600)]


def words(seed, count=120):
    chosen = random.Random(seed)
    return [chosen.choice(COMMON if number % 3 == 0 else TERMS) for number in range(count)]


def sentences(listed):
    """Of several lengths and with commas, as prose has them."""
    found, rest, lengths = [], list(listed), cycle((19, 11, 24, 15, 8, 21))
    while rest:
        own, rest = rest[: (length := next(lengths))], rest[length:]
        found.append(", ".join(map(" ".join, [own[:8], own[8:]] if len(own) > 12 else [own])).capitalize() + ".")
    return " ".join(found)


def text(seed, count=120):
    return sentences(words(seed, count))


def row(name, markdown=None, **columns):
    url, markdown = f"https://site.example/{name}", text(name) if markdown is None else markdown
    usual = {"crawl_date": "2026-07-20", "crawl_id": "CC-MAIN-2026-30", "language": "eng", "language_confidence": 0.99}
    return (
        {"doc_id": doc_id(url), "url": url, "markdown": markdown, "markdown_length": len(markdown.encode())}
        | usual
        | columns
    )


def write(path, rows, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(list(rows)), path, **settings)
    return path


def name_of(found):
    return found["url"].removeprefix("https://site.example/")


def jaccard(one, other, run=5):
    runs = [{tuple(listed[at : at + run]) for at in range(len(listed) - run + 1)} for listed in (one, other)]
    return len(runs[0] & runs[1]) / len(runs[0] | runs[1])


def edited(listed, similarity, seed, terms=TERMS):
    """With words replaced for as long as it stays at least so similar."""
    chosen, closest = random.Random(seed), listed
    while True:
        changed = list(closest)
        changed[chosen.randrange(len(changed))] = chosen.choice(terms)
        if jaccard(listed, changed) < similarity:
            return closest
        closest = changed
