"""A set of hosts with their subdomains, small enough for lists of millions."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass, field

from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import typed_path
from ccrawl_assets.support.urls import ascii_host

HOSTS_PER_BLOCK = 256
MAX_LABELS = 127


@dataclass(frozen=True)
class HostList:
    """The sorted names, joined in blocks: a set of four million strings would take 500 MB."""

    blocks: list[str] = field(default_factory=list)  # each name between line feeds
    firsts: list[str] = field(default_factory=list)
    digest: str = ""
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, typed: str) -> "HostList":
        """Empty where no file is named."""
        if not typed:
            return cls()
        from ccrawl_assets.steps.host_lines import in_order, read_hosts  # `--help` and workers do without pyarrow

        path, digest = typed_path(typed), hashlib.sha256()
        hosts, partial_filters = read_hosts(path)
        blocks = [f"\n{names}\n" for names in in_order(hosts, HOSTS_PER_BLOCK)]
        for number, block in enumerate(blocks):
            digest.update(block[not number : -1].encode())
        firsts = [block.split("\n", 2)[1] for block in blocks]
        left_out = f"{path}: left out {partial_filters:,} Adblock filters that are about less than a whole host"
        if partial_filters and not blocks:
            raise UsageError(f"{left_out}, and it has no other line, so it cannot be applied. Give a list of hosts.")
        warnings = [left_out] * bool(partial_filters) + [f"warning: {path} names no host"] * (not blocks)
        return cls(blocks, firsts, digest.hexdigest()[:16] if blocks else "", warnings)

    def covers(self, url: str) -> bool:
        labels = ascii_host(url).split(".")[-MAX_LABELS:] if self.blocks else []
        names = (".".join(labels[start:]) for start in range(len(labels)))
        return any(f"\n{name}\n" in self.blocks[bisect_right(self.firsts, name) - 1] for name in names)
