"""More texts from the labelled ones, so that the model learns neither a language nor the form that a source has."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import ccrawl_assets
from ccrawl_assets.document import Document
from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets.text.markup import without_markup
from training.junk.kinds import KINDS, Material
from training.junk.texts import GOOD, Text

MADE = "made"  # its words are those of a good text, so they say nothing
SENTENCE_END = re.compile(r"(?<=[.!?।۔።။؟])\s+|(?<=[。！？])")
CLAUSE_END = re.compile(r"[.!?,;:।۔።။؟،]\s+|[。！？，]")
LINK_TARGET = re.compile(r"\]\([^)]*\)")
LURES = [entry.rstrip("*") for entry in Rules.read().lists["lure"]]
WINDOW_CHARS = 500
MISREAD = (("utf-8", "cp1252"), ("utf-8", "cp1251"), ("cp1251", "koi8-r"), ("koi8-r", "cp1251"), ("cp1251", "cp1252"))
MISREAD += (("gb18030", "cp1252"), ("cp1256", "cp1252"), ("euc-kr", "cp1252"), ("shift-jis", "gb18030"))


def altered(texts: Iterable[Text]) -> Iterator[Text]:
    for text in texts:
        chance = random.Random(text.name)
        for share, source, label, make in _ways(text):
            if chance.random() < share and (markdown := make(text, chance)):
                yield replace(
                    text, source=source, label=label, document=_addressed(text, markdown, source, label, chance)
                )


def _ways(text: Text) -> Iterator[tuple]:
    """How often, the new text's source, its label, and what makes it."""
    is_good, is_excerpt = text.label == GOOD, not text.document.url
    if is_excerpt:
        yield 0.3, "cut", text.label, in_paragraphs
    else:
        yield 0.4 if is_good else 1, "cut", text.label, without_links
        yield 0.5 if is_good else 1, "cut", text.label, opening
        yield 0.3 if is_good else 1, "cut", text.label, as_excerpt
    if text.page:
        yield 0.6 * is_good, "cut", GOOD, section
        yield 0.6, "clutter", "generated", clutter
    if is_good:
        yield 0.04, MADE, GOOD, in_verse
        yield 0.1 if text.page else 0.015, MADE, GOOD, with_data
        yield 0.3 if text.page else 0.02, MADE, GOOD, in_an_unknown_language
        yield 0.1 if text.page else 0.015, MADE, "spam", with_injected_keywords
        yield 0.25 * bool(text.page), MADE, "generated", as_an_archive
        yield 0.1 if text.page else 0.015, MADE, "spam", with_lures
        yield 0.12, "misread", "garbled", misread
        yield 0.9 if text.page else 0.03, MADE, "generated", generated


def _addressed(text: Text, markdown: str, source: str, label: str, chance: random.Random) -> Document:
    """Other people's tables have no more than a text and an address."""
    if source == "cut" and chance.random() < 0.5:
        return replace(text.document, markdown=markdown)
    path = chance.choice(["", "page", f"{chance.randrange(10**5)}", f"a/{chance.randbytes(6).hex()}", "a-b-c/1"])
    if label == "generated" and chance.random() < 0.3:
        path = chance.choice(["tag/a", "login", "search?q=a", "category/a/page/2", "2020/05/"])
    return Document(f"https://{chance.randbytes(3).hex()}.example/{path}", markdown, {"language": text.language})


def in_paragraphs(text: Text, chance: random.Random) -> str:
    sentences = SENTENCE_END.split(text.document.markdown)
    heading = f"# {' '.join(chance.choice(sentences).split()[:6])[:50].rstrip('.')}\n\n" * chance.randrange(2)
    return heading + "".join(sentence + chance.choice([" ", " ", "\n\n"]) for sentence in sentences).strip()


def without_links(text: Text, chance: random.Random) -> str:
    return without_markup(text.document.markdown, False, False)


def opening(text: Text, chance: random.Random) -> str:
    return _first_blocks(text.document.markdown, chance)


def section(text: Text, chance: random.Random) -> str:
    """Those with code, tables and lists show that a short page need not be prose."""
    parts = re.split(r"\n\n(?=#+ \w)", text.document.markdown)[1:]
    own = [part for part in parts if len(part) > 400 and part.count("](") < len(part) / 400]
    structured = [part for part in own if re.search(r"\n(```|\| |- |1\. )", part[:800])]
    return _first_blocks(f"{chance.choice(structured or own)}\n\n", chance) if own else ""


def _first_blocks(markdown: str, chance: random.Random) -> str:
    blocks, wanted = markdown.split("\n\n"), chance.randint(400, 1200)
    for count in range(1, min(len(blocks), 200)):
        if len(LINK_TARGET.sub("", start := "\n\n".join(blocks[:count]))) > wanted:
            return start
    return ""


def as_excerpt(text: Text, chance: random.Random) -> str:
    plain = " ".join(re.sub(r"[#*`>\\]|\| ---", "", without_links(text, chance)).split())
    return plain if len(plain) < 2 * WINDOW_CHARS else f"{plain[:WINDOW_CHARS]} ... {plain[-WINDOW_CHARS:]}"


def clutter(text: Text, chance: random.Random) -> str:
    """What is left of a page without its content, as on a page that has none."""
    assert text.page
    whole = ccrawl_assets.to_markdown(text.page.page().html, text.document.url, "raw")
    own = re.sub(r"\W", "", LINK_TARGET.sub("", text.document.markdown))
    blocks = [(block, LINK_TARGET.sub("", block)) for block in whole.split("\n\n")[:400]]
    rest = [block for block, plain in blocks if re.sub(r"\W", "", plain) not in own and not _is_prose(plain)]
    start = chance.randrange(len(rest) // 2 + 1)
    found = "\n\n".join(rest[start : start + chance.randint(8, 60)])
    return without_markup(found, False, False) if chance.random() < 0.4 else found


def _is_prose(block: str) -> bool:
    """Such as a reader's comment."""
    return max(map(len, block.encode().split(b"\n"))) > 200 or block.startswith("```")


def in_verse(text: Text, chance: random.Random) -> str:
    prose = [line for line in without_links(text, chance).split("\n") if len(line) > 200 and line[0].isalnum()]
    clauses, start = CLAUSE_END.split(" ".join(prose)[:1500]), chance.choice(["", "", "- "])
    lines = [line for clause in clauses for line in re.findall(r"\S.{0,55}(?= |$)", clause)]
    ends = ["\n"] if start else chance.choice([["\n\n"], ["\n", "\n", "\n", "\n\n"], ["  \n"]])
    return "".join(f"{start}{line}{ends[at % len(ends)]}" for at, line in enumerate(lines))


def in_an_unknown_language(text: Text, chance: random.Random) -> str:
    """Its letters are swapped, in all words or in all but the short ones."""
    plain = without_links(text, chance)[:3000]
    letters = sorted({letter for letter in plain if letter.isalpha() and not letter.isupper()})
    swaps = str.maketrans(dict(zip(letters, chance.sample(letters, len(letters)), strict=True)))
    if chance.random() < 0.5:  # as plain as a primer
        words, length = re.findall(r"[^\W\d]+", plain)[: chance.randint(50, 500)], chance.randint(8, 16)
        plain = " ".join(" ".join(words[at : at + length]).capitalize() + "." for at in range(0, len(words), length))
    return re.sub(rf"\w{{{chance.choice([1, 5])},}}", lambda word: word[0].translate(swaps), plain)


def with_data(text: Text, chance: random.Random) -> str:
    """A short introduction, and then a table of figures or the page's code."""
    markdown, count = text.document.markdown[:20_000], chance.randint(2, 6)
    material, year = Material(markdown, text.name), chance.randint(1800, 2000)
    if len(material.sentences) < 2 or len(material.terms) < 9:
        return ""
    rows = [[material.label(1, 2) for _ in range(count)], ["---"] * count]
    for number in range(chance.randint(8, 100)):
        figures = (f"{round(chance.uniform(0, 10 ** (1 + at)), year % 3):g}" for at in range(count - 1))
        rows.append([str(year + number) if year % 2 else material.label(), *figures])
    data = "\n\n".join(re.findall(r"(?ms)^```.*?^```", markdown)) or "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"# {material.label()}\n\n{' '.join(material.sentences[: chance.randint(1, 4)])}\n\n{data}"


def misread(text: Text, chance: random.Random) -> str:
    plain = without_links(text, chance)[:3000]
    for written, read in chance.sample(MISREAD, len(MISREAD)):
        stored = plain.encode(written, "ignore")
        if 2 * sum(byte > 127 for byte in stored) > len(plain):
            return stored.decode(read, chance.choice(["ignore", "replace"]))
    return ""


def with_injected_keywords(text: Text, chance: random.Random) -> str:
    """As on a hacked site: the same string, in the middle of words and sentences."""
    plain, material = without_links(text, chance)[:4000], Material(text.document.markdown[:4000], text.name)
    keywords = ",".join(material.label(2, 3) for _ in range(3)) if len(material.terms) > 9 else ""
    keywords, gap = keywords.replace(" ", "" if material.is_unspaced else " "), chance.randint(3, 12) * len(keywords)
    return keywords.join(plain[at : at + gap] for at in range(0, len(plain), gap)) if 0 < 4 * gap < len(plain) else ""


def with_lures(text: Text, chance: random.Random) -> str:
    words, lures = without_links(text, chance)[: chance.randint(600, 4000)].split(" "), chance.sample(LURES, 8)
    rate = chance.uniform(0.03, 0.15)
    return " ".join(f"{word} {chance.choice(lures)}" if chance.random() < rate else word for word in words) * (
        len(words) > 80
    )


def as_an_archive(text: Text, chance: random.Random) -> str:
    """The beginnings of a few posts, under their linked titles."""
    material, plain = Material(text.document.markdown[:20_000], text.name), without_links(text, chance)
    posts = [line for line in plain.split("\n") if len(line.encode()) > 300 and line[0].isalnum()]
    if len(posts) < 2 or not material.is_enough:
        return ""
    end = chance.choice(["…", "...", " […]", f" {material.link('[…]')}", f"… {material.link(material.label(1, 2))}"])
    dateline = chance.choice(["", f"{chance.randint(1, 28)}.05.2020 {material.link(material.label())}\n\n"])
    length = chance.randint(150, 380) // (3 if material.is_unspaced else 1)
    teasers = [f"## {material.link(material.sentence()[:60])}\n\n{dateline}{post[:length]}{end}" for post in posts]
    return "\n\n".join([f"# {material.label(1, 2)}", *teasers[: chance.randint(2, 8)]])


def generated(text: Text, chance: random.Random) -> str:
    material = Material(text.document.markdown[:20_000], text.name)
    return chance.choice(list(KINDS.values()))(material) if material.is_enough else ""
