"""Copies of labelled pages with other markup, so that the model does not lean on what many sites lack.

Their labels are those of the originals, carried over by this code.
"""

import codecs
import random
import re
from dataclasses import replace

from training.pages import LabelledPage

SHARE = 0.12
HEADING_TAG = re.compile(rb"<(/?)h[1-6]\b", re.I)
SEMANTIC_TAG = re.compile(rb"<(/?)(?:article|aside|footer|header|main|nav|section)\b", re.I)
NAMES = re.compile(rb"""(?<=\sclass=")[^"]*|(?<=\sid=")[^"]*""")
SOCIAL_TITLE = re.compile(rb"(og|twitter):(title|site_name)")


def altered_copies(pages: list[LabelledPage]) -> list[LabelledPage]:
    chance = random.Random(1)
    return [_altered(page, chance) for page in pages if chance.random() < SHARE]


def _altered(page: LabelledPage, chance: random.Random) -> LabelledPage:
    """As older sites are written: no semantic tags, and often no headings, or class names in another language."""
    body = SOCIAL_TITLE.sub(b"", SEMANTIC_TAG.sub(rb"<\1div", page.body))
    if chance.random() < 0.6:
        body = HEADING_TAG.sub(rb"<\1div", body)
    if chance.random() < 0.5:
        body = NAMES.sub(lambda found: codecs.encode(found[0].decode("latin-1"), "rot13").encode("latin-1"), body)
    return replace(page, body=body, is_altered=True)
