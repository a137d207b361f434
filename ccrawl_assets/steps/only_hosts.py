"""Keeps only the pages of listed hosts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ccrawl_assets.steps.base import BuiltInStage, Phase, Screen
from ccrawl_assets.steps.host_list import HostList
from ccrawl_assets.support.declare import option
from ccrawl_assets.support.errors import UsageError


@dataclass(frozen=True)
class OnlyHosts(BuiltInStage):
    only_hosts: str = option("", "file of the only hosts to keep, with their subdomains", is_path=True)

    phase, is_filter = Phase.CAPTURE, True

    @cached_property
    def _hosts(self) -> HostList:
        hosts = HostList.read(self.only_hosts)
        if self.only_hosts and not hosts.digest:
            raise UsageError(f"{self.only_hosts} names no host, so --only-hosts would drop every page.")
        return hosts

    def settings(self) -> dict[str, Any]:
        return {"only_hosts": self._hosts.digest}

    def warnings(self) -> list[str]:
        return self._hosts.warnings

    def sentence(self) -> str:
        return f"Keep only the hosts of a list (digest `{self._hosts.digest}`) and their subdomains."

    def screen(self) -> Screen:
        return lambda capture: "" if all(map(self._hosts.covers, capture.addresses)) else "other_host"
