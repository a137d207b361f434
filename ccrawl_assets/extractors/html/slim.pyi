from typing import NamedTuple

from ccrawl_assets.extractors.html.attributes import Attributes

class Slimmed(NamedTuple):
    markup: bytes
    attributes: Attributes
    title: str
    terms: str
    base: str
    description: str
    declared_kind: str

def slim(html: str) -> Slimmed: ...
