"""Hosts with their subdomains, from a list as people keep one."""

import hashlib
import ipaddress
import re
from dataclasses import dataclass
from functools import cached_property

import idna

from ccrawl_assets.errors import UsageError
from ccrawl_assets.home import typed_path
from ccrawl_assets.textfile import read_lines
from ccrawl_assets.urls import host_of

COMMENT = re.compile(r"^\s*(?:[!;]|//|\[Adblock).*|(?:^|(?<=\s))(?:#|//\s).*")
SEPARATORS = re.compile(r"[\s,;]+")
HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|[0-9a-f:]+")
# Hosts files define these beside the names they block.
LOCAL_NAMES = re.compile(r"local(?:host)?(?:\.localdomain)?|broadcasthost|ip6-[a-z]+|0\.0\.0\.0")


def _normalised(host: str) -> str:
    host = host.lower().strip(".")
    if host.isascii():
        return host
    try:
        return idna.encode(host, uts46=True).decode()
    except idna.IDNAError:
        return host


@dataclass(frozen=True)
class HostList:
    hosts: frozenset[str] = frozenset()

    @classmethod
    def read(cls, typed: str) -> "HostList":
        """Empty where no file is named."""
        hosts, path = set(), typed_path(typed)
        for number, line in enumerate(read_lines(path) if typed else (), 1):
            entries = [entry for word in SEPARATORS.split(COMMENT.sub("", line)) if (entry := word.strip("\"'"))]
            if len(entries) > 1 and _is_sink_address(entries[0]):
                entries = [entry for entry in entries[1:] if not LOCAL_NAMES.fullmatch(entry.lower())]
            for entry in entries:
                address = entry.removeprefix("||").partition("^")[0].replace("*.", "", 1)
                host = _normalised(host_of(address if "://" in address else f"//{address}"))
                # Several bare words are a title or a note, and one of them could block a whole top-level domain.
                if not HOST.fullmatch(host) or (len(entries) > 1 and "." not in host):
                    raise UsageError(f"{path}, line {number}: {entry!r} is no host name. Start comments with #.")
                hosts.add(host)
        return cls(frozenset(hosts))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256("\n".join(sorted(self.hosts)).encode()).hexdigest()[:16] if self.hosts else ""

    def covers(self, url: str) -> bool:
        if not self.hosts:
            return False
        labels = _normalised(host_of(url)).split(".")
        return any(".".join(labels[start:]) in self.hosts for start in range(max(0, len(labels) - 127), len(labels)))


def _is_sink_address(word: str) -> bool:
    try:
        address = ipaddress.ip_address(word)
    except ValueError:
        return False
    return not address.is_global or address.is_multicast
