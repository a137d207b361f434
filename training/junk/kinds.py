"""Junk of many kinds, model-written. Most kinds take their words from real sentences, so they come in any language."""

import base64
import random
import re
import string
import uuid

from training.pages import WORD

KINDS = {}
LOREM = (
    "lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut labore et dolore magna "
    "aliqua enim ad minim veniam quis nostrud nunc vitae purus non risus mauris eget nibh vel lacus in at pellentesque "
    "morbi tristique senectus netus fames ac turpis egestas integer quam nulla porttitor massa id neque"
)
FILLER = [
    "We are sorry for the trouble that this has caused you today.",
    "You can use the search box at the top of the site to look for what you need.",
    "If you think that this is a mistake, write to our team and we will look into it.",
    "In the meantime, have a look at some of the most popular articles of this week.",
    "Our staff have been told and are working on it as fast as they can.",
    "Thank you for your patience, and for visiting us.",
    "Follow us on social media to hear about news and offers.",
    "Use the menu to find the section that you want, or start again from the top.",
]
NOTICES = {
    "error": [
        "# Page not found\n\nThe link that brought you here is wrong or out of date.",
        "# 404\n\nOops! The page you are looking for might have been removed, or is temporarily unavailable.",
        "# 503 Service Unavailable\n\nThe server cannot handle your request. Please try again later.",
        "# Just a moment\n\nChecking your browser before you go on. Verify you are human by ticking the box.",
        "# Whoops\n\nSomething went wrong on our side, and we could not find the page.",
    ],
    "parked": [
        "# harbour.example\n\nThis domain is for sale! Make an offer and we will answer within a day.",
        "# Welcome\n\nThis domain name has expired. If you are the owner of this domain, renew it now.",
        "# Coming soon\n\nOur website is under construction. This is the future home of something good.",
    ],
    "template": [
        "# Sample Page\n\nThis is an example page. It stays in one place and shows up in your navigation.",
        "# Your title goes here\n\nI'm a paragraph. Click here to add your own text and edit me.",
    ],
    "wall": [
        "We use cookies to improve your browsing experience. Accept all, or change your cookie settings.",
        "Please log in to go on. Forgot your password? Don't have an account? Create an account for free.",
    ],
}


class Material:
    def __init__(self, text, seed):
        self.random = random.Random(seed)
        text = re.sub(r"\]\([^)]*\)|[\[\]*`|#>$]", "", text)
        self.sentences = list(dict.fromkeys(s.strip() for s in re.findall(r"[^.!?。\n]{25,160}[.!?。]", text)))
        self.is_unspaced = text.count(" ") < len(text) / 25
        terms = re.findall(r"\w{2,4}", text) if self.is_unspaced else [w for w in WORD.findall(text) if len(w) > 4]
        self.terms = list(dict.fromkeys(term.lower() for term in terms if term.isalpha()))

    @property
    def is_enough(self):
        return len(self.sentences) >= 8 and len(self.terms) >= 40

    def between(self, least, most):
        return self.random.randint(least, most)

    def some(self, least, most, among=None):
        return self.random.choices(among or self.terms, k=self.between(least, most))

    def label(self, least=1, most=3):
        return " ".join(self.some(least, most)).capitalize()

    def link(self, text):
        return f"[{text}](https://space.example/{self.between(1, 10**6)})"

    def sentence(self):
        return self.random.choice(self.sentences)

    def many(self, make, least, most, between="\n\n"):
        return between.join(make() for _ in range(self.between(least, most)))

    def teasers(self, make):
        chosen = self.random.sample(self.sentences, min(len(self.sentences), self.between(8, 20)))
        return "\n\n".join(map(make, chosen))


def kind(make):
    KINDS[make.__name__] = make


@kind
def stuffed_keywords(m):
    return " ".join(m.some(150, 600, m.some(5, 40)))


@kind
def stuffed_table_or_fence(m):
    phrases = [" ".join(m.some(3, 4)) for _ in range(8)]
    cells = [" ".join(m.some(2, 2, phrases)) for _ in range(m.between(30, 90))]
    return m.random.choice(["| a |\n| --- |\n| {} |".format(" |\n| ".join(cells)), f"```\n{', '.join(cells)}\n```"])


@kind
def teasers_with_dates(m):
    return m.teasers(lambda text: f"## {m.label(3, 6)}\n\nMarch {m.between(1, 28)}, 2026 by admin\n\n{text}")


@kind
def stuffed_sentences(m):
    keywords = m.some(8, 30)
    return m.many(lambda: " ".join(m.some(6, 14, keywords)).capitalize() + ".", 20, 50, " ")


@kind
def stuffed_prose(m):
    phrase = m.label(2, 3).lower()
    return m.many(lambda: f"{phrase} {m.sentence()[:40]} {phrase}.", 15, 40, " ")


@kind
def doorway_lines(m):
    first, second = m.sentence()[:-1], m.sentence()
    return m.many(lambda: f"{first} {m.label(1, 1)} {second}", 12, 40)


@kind
def repeated_lines(m):
    lines = m.some(1, 5, m.sentences)
    return m.many(lambda: m.random.choice(lines), 20, 60, m.random.choice(["\n", "\n\n", " "]))


@kind
def repeated_lines_in_a_fence(m):
    return "```\n" + f"{m.sentence()}\n" * m.between(20, 60) + "```"


@kind
def repeated_rows(m):
    return "| a | b |\n| --- | --- |\n" + f"| {m.label()} | {m.label()} |\n" * m.between(50, 90)


@kind
def menu_of_links(m):
    return m.many(lambda: f"- {m.link(m.label())}", 40, 150, "\n")


@kind
def menu_of_words(m):
    return m.many(lambda: m.random.choice(["", "- "]) + m.label(), 40, 150) + f"\n\n{m.sentence()}"


@kind
def menu_in_a_table(m):
    return "| a | b |\n| --- | --- |\n" + m.many(lambda: f"| {m.link(m.label())} | {m.link(m.label())} |", 30, 60, "\n")


@kind
def tag_cloud(m):
    return m.many(lambda: m.label(1, 2), 80, 300, m.random.choice([" ", ", ", " | ", " · ", " #"])) + "."


@kind
def linked_tag_cloud(m):
    return m.many(lambda: f"{m.link(m.label(1, 2))} ({m.between(1, 99)})", 60, 200, " ")


@kind
def teasers_cut_short(m):
    end = m.random.choice(["...", "…", " […]", "… " + m.link("Read more")])
    return m.teasers(lambda text: f"## {m.label(3, 6)}\n\n{text[:-1]}{end}")


@kind
def teasers_with_linked_titles(m):
    return m.teasers(lambda text: f"### {m.link(m.label(3, 7))}\n\n2026-03-{m.between(10, 28)}\n\n{text}")


@kind
def teasers_with_read_more(m):
    return m.teasers(lambda text: f"## {m.label(3, 6)}\n\n{text}\n\nRead more »")


@kind
def headlines(m):
    return m.teasers(lambda text: f"- {m.link(text)}")


@kind
def addresses(m):
    return m.many(lambda: f"https://{m.between(1, 999)}.example/{'-'.join(m.some(2, 5))}.html", 40, 100, "\n")


@kind
def lorem_ipsum(m):
    return m.many(lambda: " ".join(m.some(6, 16, LOREM.split())).capitalize() + ".", 8, 60, " ")


@kind
def hashes(m):
    line = m.random.choice(["{}", "- {}", "{}  release.tar.gz", "The sum is {}.", "| {} | ok |"])
    lines = m.many(lambda: line.format(m.random.randbytes(m.between(8, 32)).hex()), 60, 200, "\n")
    return m.random.choice(["{}", "```\n{}\n```"]).format(lines)


@kind
def identifiers(m):
    return m.many(lambda: str(uuid.UUID(bytes=m.random.randbytes(16))), 40, 200, "\n")


@kind
def encoded_data(m):
    return base64.encodebytes(m.random.randbytes(m.between(3000, 9000))).decode()


@kind
def numbers(m):
    return m.many(lambda: f"+1 {m.between(200, 999)}-555-{m.between(1000, 9999)}.", 60, 300, " ")


@kind
def random_letters(m):
    def word():
        return "".join(m.some(3, 10, string.ascii_lowercase))

    return m.many(lambda: m.many(word, 6, 14, " ").capitalize() + ".", 15, 50, " ")


@kind
def wrong_encoding(m):
    text = "".join(chr(0x430 + ord(char) % 32) if char.isalpha() else char for char in " ".join(m.sentences[:30]))
    return text.encode().decode("cp1252", "replace")


@kind
def directory_listing(m):
    def entry():
        return (
            f"{m.link(m.label(1, 1) + '.zip')} 2026-01-{m.between(10, 28)} 12:{m.between(10, 59)} {m.between(1, 900)}K"
        )

    return "# Index of /files\n\n" + m.many(entry, 20, 90, "\n")


for _name, _openings in NOTICES.items():
    KINDS[f"{_name}_page"] = lambda m, openings=_openings: "\n\n".join(
        [m.random.choice(openings), *m.random.sample(FILLER, m.between(3, 8))]
    )
