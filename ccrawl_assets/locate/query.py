"""What a user asks of the index. The fields are the flags of `locate`, and keys in the Launchpad."""

import re
from dataclasses import dataclass, fields
from typing import Any, Self

from ccrawl_assets.sources.crawl_ids import crawl_id
from ccrawl_assets.support.declare import flag_of, option
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.urls import ascii_host
from ccrawl_assets.text.language_codes import cld2_codes, parse_codes
from ccrawl_assets.warc.capture import HTML_TYPES, MEDIA, OTHER_NAMES

HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*")
BEYOND_THE_HOST = re.compile(r"(?<![:/])/(?!\*?$)|[?#@]")
MEDIA_TYPE = re.compile(r"[a-z]+/(?:\*|[a-z0-9.+_-]+)")
# As the export reads them, the other spellings of a type are that type.
SAME_TYPE = OTHER_NAMES | dict.fromkeys(HTML_TYPES, HTML_TYPES[0])


@dataclass(frozen=True)
class Query:
    """A capture must match every kind of filter, and any one value of each. `of` puts the values in one spelling."""

    crawl: tuple[str, ...] = option((), "a crawl id such as CC-MAIN-2026-30 (default: latest)", repeatable=True)
    domain: tuple[str, ...] = option((), "a host, with its subdomains", repeatable=True)
    tld: tuple[str, ...] = option((), "the end of a host, such as vn or ac.uk", repeatable=True)
    lang: tuple[str, ...] = option(
        (), "a language that the crawler found in the page, as an ISO 639 code", repeatable=True
    )
    mime: tuple[str, ...] = option(
        (), "a media type such as application/pdf or image/*, or html, pdf or text", repeatable=True
    )
    where: tuple[str, ...] = option((), "an SQL expression on the index's columns; all must be true", repeatable=True)

    @classmethod
    def of(cls, **typed: Any) -> Self:
        """Each is a list of what was typed. Apart from `where`, an entry may hold several values, with commas."""
        for declared in fields(cls):
            # An unset shell variable must not turn into a list of the whole crawl.
            if any(not entry.strip(", \t\r\n") for entry in typed.get(declared.name, ())):
                raise UsageError(f"{flag_of(declared)} is empty. Give it a value, or leave it out.")

        def words(name: str) -> list[str]:
            return re.findall(r"[^\s,]+", ",".join(typed.get(name, ())))

        return cls(
            crawl=tuple(sorted(set(map(crawl_id, words("crawl") or ["latest"])))),
            domain=tuple(sorted({_host(word, "--domain") for word in words("domain")})),
            tld=tuple(sorted({_host(word, "--tld") for word in words("tld")})),
            lang=tuple(parse_codes(",".join(words("lang")), cld2_codes().values(), "The crawler")),
            mime=tuple(sorted({kind for word in words("mime") for kind in _media_types(word)})),
            where=tuple(typed.get("where", ())),
        )

    @property
    def media(self) -> str:
        """What an export of these records must be given as `--media`. Empty where its default will do."""
        kinds = sorted({kind for name, kind in MEDIA.items() if self.mime and self.wants_type(name)})
        return ",".join(kinds) if kinds != ["html"] else ""

    def wants_type(self, name: str) -> bool:
        name = name.partition(";")[0].strip().lower()
        return SAME_TYPE.get(name, name) in self.mime or f"{name.partition('/')[0]}/*" in self.mime


def _host(typed: str, flag: str) -> str:
    host = ascii_host(typed.removeprefix("*")).removeprefix("*.")
    if BEYOND_THE_HOST.search(typed) or not HOST.fullmatch(host):
        raise UsageError(
            f"{flag} takes a name such as {'vn' if flag == '--tld' else 'example.com'}, not {typed!r:.200}. "
            "For a part of a site, add --where \"url_path LIKE '/docs/%'\"."
        )
    return host


def _media_types(typed: str) -> list[str]:
    name = typed.lower()
    if types := [media_type for media_type, kind in MEDIA.items() if kind == name]:
        return types
    if not MEDIA_TYPE.fullmatch(name):
        raise UsageError(f"--mime takes a type such as application/pdf, or html, pdf or text, not {typed!r:.200}.")
    return [SAME_TYPE.get(name, name)]
