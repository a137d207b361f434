"""Masks e-mail addresses and public IP addresses, outside code."""

import ipaddress
import re
from dataclasses import dataclass

from ccrawl_assets.declare import option
from ccrawl_assets.document import Document
from ccrawl_assets.stages.base import BuiltInStage
from ccrawl_assets.stages.syntax import CODE_SPAN

# Reserved for documentation, so the stand-ins read naturally and belong to nobody.
EMAIL_MASK, IPV4_MASK, IPV6_MASK = "email@example.com", "192.0.2.1", "2001:db8::1"
TEXT_COLUMNS = ("title", "headline", "author", "canonical_url", "description")
# Scripts that put no spaces between words stay out, or an address would take the sentence around it.
LETTER = "a-z0-9\u00c0-\u024f\u0370-\u052f"
EMAIL = (
    rf"(?<![{LETTER}_.%+\\-])(?:[{LETTER}.%+_-]|\\_){{1,64}}@(?:[{LETTER}-]{{1,63}}\.){{1,8}}"
    rf"(?!(?:png|jpe?g|gif|webp|svg)\b)(?!\d)[{LETTER}]{{2,24}}"
)
FENCED = r"^(?:[ >]|[-*] |\d+[.)] )*(?P<fence>`{3,})[^`\n]*\n.*?^[ >]*(?P=fence)$"
IPV4 = r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\w)"
IPV6 = r"(?<![\w.])(?<![0-9a-f:]:)[23][0-9a-f]{3}(?::[0-9a-f]{0,4}){2,7}(?![\w:])"
TOKENS = re.compile(
    rf"{FENCED}|{CODE_SPAN}"
    r"|\]\((?P<target>mailto:[^\s)]*)\)"
    r"|(?P<address>\]\([^\s)]*\))"
    rf"|(?P<email>{EMAIL})"
    r"|(?P<version>\b(?:v|ver\.?|version|release|section|§):? ?\d+(?:\.\d+){3})"
    rf"|(?P<ip>{IPV4}|{IPV6})",
    re.S | re.I | re.A | re.M,
)


@dataclass(frozen=True)
class MaskPii(BuiltInStage):
    mask_pii: bool = option(False, "mask e-mail and public IP addresses outside code")

    def sentence(self) -> str:
        return "Mask e-mail addresses and public IP addresses outside code."

    def apply(self, documents: list[Document]) -> None:
        for document in documents:
            document.markdown = mask(document.markdown)
            document.columns |= {name: mask(text) for name in TEXT_COLUMNS if (text := document.columns.get(name))}


def mask(markdown: str) -> str:
    return TOKENS.sub(_masked, markdown)


def _masked(found: re.Match[str]) -> str:
    if found["target"]:
        return f"](mailto:{EMAIL_MASK})"
    if found["email"]:
        return EMAIL_MASK
    if found["ip"]:
        try:
            address = ipaddress.ip_address(found["ip"])
        except ValueError:
            return found[0]
        if address.is_global and not address.is_multicast:
            return IPV4_MASK if address.version == 4 else IPV6_MASK
    return found[0]
