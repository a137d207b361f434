"""Finds e-mail addresses and public IP addresses in text, and puts stand-ins in their place.

Each search starts from a rare sign and looks a bounded way to each side, so the time is linear.
"""

import ipaddress
import math
import re
from collections.abc import Iterator

from ccrawl_assets.text.lines import split_at_code

# Reserved for documentation, so the stand-ins read naturally and belong to nobody.
EMAIL_MASK, IPV4_MASK, IPV6_MASK = "email@example.com", "192.0.2.1", "2001:db8::1"
REACH = 200  # characters to the left of a sign

# Scripts that put no spaces between words stay out, or an address would take the sentence around it.
LETTER = "a-z0-9\u00c0-\u024f\u0370-\u052f"
OPEN, CLOSE = r"\\?[\[({<]", r"\\?[\])}>]"
SPELLED_DOT = rf" ?{OPEN} ?(?i:dot|punkt|point|punto|\.) ?{CLOSE} ?|(?-i: DOT )"
DOT = rf"(?:\\?[.．](?!\.)|%2e|&#0*46;|{SPELLED_DOT})"
AT = re.compile(
    r"\\?@|＠|﹫|%(?:25){0,3}40|&(?:#0*64|#x0*40|commat);|\\u0040"
    rf"|[\[({{<] ?(?:at|AT|At|@) ?{CLOSE} ?"
    rf"| (?:at|AT|@) (?=[\w-]{{1,63}}+(?:{SPELLED_DOT}))"  # the bare word counts only beside a dot that is spelled out
)
# Markup that a reader does not see, and that may stand inside an address.
SEAM = r"(?:\*|~~|[\u200b-\u200d\u2060\xad]){0,6}+"
SEAMS = re.compile(r"\*\*|\*|~~")
NAME_PART = rf"(?:[{LETTER}_+%-]|\\_)"
NAME = rf"{NAME_PART}(?:{SEAM}(?:{NAME_PART}|{DOT}|['’](?=[{LETTER}]))){{0,79}}+"
ENDS_IN_NAME = re.compile(rf"(?:{NAME}|\[{NAME}\]\([^\s()]*\)){SEAM}\Z", re.I)
LABEL = rf"(?:{SEAM}(?:[{LETTER}-]|%(?!2e)[46][1-9a-f]|%[57][0-9a])){{1,63}}+"
# These follow an @ in the names of files and of systemd's units, and end no domain.
FILE_ENDING = (
    r"(?:png|jpe?g|gif|webp|svg|avif|ico|bmp|tiff?|pdf|docx?|mp[34]|webm|[cm]?js|ts|s?css|json|html?|txt|tgz|gz"
    rf"|service|socket|timer|mount|slice)(?![{LETTER}])"
)
VERSION_OR_SCALE = r"v?\d+\.\d+\.\d|\d(?:\.\d)?x\."
DOMAIN = re.compile(
    rf"(?!{VERSION_OR_SCALE})(?P<link>\[)?(?:{LABEL}{SEAM}{DOT}){{1,8}}{SEAM}(?!\d|{FILE_ENDING})[{LETTER}]{{2,24}}"
    r"(?(link)\]\([^\s()]{0,300}\))",
    re.I,
)
ENCODED_SEPARATORS = re.compile(r"(?:.*%(?:25)?(?:0[9ad]|2[0-46-9cf]|3[a-f]|5[b-e]|7[b-d]))?", re.I)
LOGIN = re.compile(r"\b(?!https?:|mailto:)[a-z+]{2,20}://(?:[^\s/@]*:)?\Z", re.I)
REMOTE_PATH = re.compile(r":(?:~|/\w|[\w./-]{1,200}\.git\b)", re.A)
REMOTE_COMMAND = re.compile(r"\b(?:git|hg|scp|rsync)\b[^\n]*\Z")
MAILTO = re.compile(r"\]\(mailto:[^\s)?](?:[^\s()]|\([^\s()]{0,200}+\)){0,2000}+\)", re.I)

IPV4 = r"(?:(?<![a-z\d.])(?<![a-z\d]_)|(?<=%[23][a-f0]))\d{1,3}(?:\.\d{1,3}){3}(?![._]?[a-z\d])"
IPV6 = r"(?<![\w.])(?<![0-9a-f:]:)[23][0-9a-f]{3}(?::[0-9a-f]{0,4}){2,7}(?<![0-9a-f]:)(?!\w|:[\w:])"
IP = re.compile(f"{IPV4}|{IPV6}", re.I | re.A)
MAY_HOLD_IP = re.compile(r"\.\d\d?\d?\.\d\d?\d?\.\d|:[0-9a-fA-F]{0,4}:", re.A)
# Sections and releases are counted from one, so their parts are small. Few addresses have so small a product.
COUNTED_BELOW = 6000
NUMBERED = re.compile(r"(?:\b(?:v|ver\.?|version|release|build|section|clause|EC|OID)|§):? ?\Z", re.I)
NETWORK = re.compile(
    r"(?:://|@|\b(?:ip|ipv4|ips|dns|ad+res+(?:es?)?|host|(?:name)?servers?|resolvers?|gateway|proxy|ping)\b"
    r"(?:(?!\. )[^\n]){0,30})\Z",
    re.I | re.A,
)
THOUSANDS = re.compile(r"\d{1,3}(?:\.\d{3}){3} ?(?:[$€£₫]|(?i:euros?|eur|usd|dollars?|vnd|đ|rupiah)\b)")
PORT = re.compile(r":\d{2,5}\b|/[1-3]?\d\b(?![./])")

Found = tuple[int, int, str]  # a start, a stop, and what takes that place


def mask(text: str) -> str:
    """Everywhere, as for a title or a header."""
    if AT.search(text) or "ailto:" in text:
        text = _replaced(text := MAILTO.sub(f"](mailto:{EMAIL_MASK})", text), _emails(text))
    return _replaced(text, _ips(text)) if MAY_HOLD_IP.search(text) else text


def mask_markdown(markdown: str) -> str:
    """Code stays as it is, since an address there is part of a program or a command."""
    masked = mask(markdown)
    if masked == markdown or "`" not in markdown:
        return masked
    return "".join(part if number % 2 else mask(part) for number, part in enumerate(split_at_code(markdown)))


def _replaced(text: str, found: Iterator[Found]) -> str:
    parts, done = list[str](), 0
    for start, stop, stand_in in found:
        parts += text[done:start], stand_in
        done = stop
    return "".join([*parts, text[done:]])


def _emails(text: str) -> Iterator[Found]:
    done = 0
    for sign in AT.finditer(text):
        domain, left = DOMAIN.match(text, sign.end()), max(done, sign.start() - REACH)
        if not domain or left >= sign.start():
            continue
        before = text[left : sign.start()]
        if not (name := ENDS_IN_NAME.search(before.rstrip(" \\") if sign[0][0] in "[({<" else before)):
            continue
        start = name.start() + len(ENCODED_SEPARATORS.findall(name[0][:-1])[0]) * ("%" in sign[0])
        if (
            before[start - 1 : start + 1] in ("\\n", "\\r", "\\t")
            or before[start] == "_" == text[domain.end() : domain.end() + 1]
        ):
            start += 1  # an escape of JSON, or emphasis
        is_path = REMOTE_PATH.match(text, end := domain.end()) or (
            text[end : end + 1] == ":" and REMOTE_COMMAND.search(before)
        )
        if not (sign[0] == "@" and (LOGIN.search(before, 0, start) or is_path)):
            done = domain.end()
            yield left + start, done, _with_emphasis(before[:start], text[left + start : done])


def _with_emphasis(before: str, address: str) -> str:
    """The stand-in, with the delimiters whose partners lie outside the address."""
    inside, earlier = SEAMS.findall(address), SEAMS.findall(before.rpartition("\n")[2])
    odd = [mark for mark in dict.fromkeys(inside) if inside.count(mark) % 2]
    opening, closing = ("".join(mark for mark in odd if earlier.count(mark) % 2 == parity) for parity in (0, 1))
    return opening + EMAIL_MASK + closing


def _ips(text: str) -> Iterator[Found]:
    for found in IP.finditer(text):
        try:
            address = ipaddress.ip_address(found[0])
        except ValueError:
            continue
        if address.is_global and not address.is_multicast and (address.version == 6 or _is_an_address(text, found)):
            yield *found.span(), IPV4_MASK if address.version == 4 else IPV6_MASK


def _is_an_address(text: str, number: re.Match[str]) -> bool:
    """As against the number of a version or a section, which has the same form."""
    before = text[max(0, number.start() - 50) : number.start()]
    if NUMBERED.search(before) or THOUSANDS.match(text, number.start()):
        return False
    parts = list(map(int, number[0].split(".")))
    is_small = not parts[1] or math.prod(part + 1 for part in parts) < COUNTED_BELOW
    return not is_small or bool(NETWORK.search(before) or PORT.match(text, number.end()))
