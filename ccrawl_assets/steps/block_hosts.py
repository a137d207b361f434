"""Drops the pages of listed hosts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ccrawl_assets.steps.base import BuiltInStage, Phase, Screen
from ccrawl_assets.steps.host_list import HostList
from ccrawl_assets.support.declare import option
from ccrawl_assets.support.urls import host_of
from ccrawl_assets.warc.capture import Capture


@dataclass(frozen=True)
class BlockHosts(BuiltInStage):
    block_hosts: str = option("", "file of hosts to drop, with their subdomains", is_path=True)

    phase, is_filter = Phase.CAPTURE, True

    @cached_property
    def _hosts(self) -> HostList:
        return HostList.read(self.block_hosts)

    def settings(self) -> dict[str, Any]:
        return {"block_hosts": self._hosts.digest}

    def warnings(self) -> list[str]:
        return self._hosts.warnings

    def sentence(self) -> str:
        return f"Drop the hosts of a block list (digest `{self._hosts.digest}`) and their subdomains."

    def screen(self) -> Screen:
        def reason(capture: Capture) -> str:
            if any(map(self._hosts.covers, capture.addresses)):
                return "blocked_host"
            return "" if capture.refusal or host_of(capture.url) else "no_host"  # it might be any of them

        return reason
