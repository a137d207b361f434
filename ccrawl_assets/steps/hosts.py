"""Drops the pages of listed hosts, or of all others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ccrawl_assets.engine.step import InputFile, Screen, Step, Verdict
from ccrawl_assets.steps.host_list import HostList
from ccrawl_assets.support.declare import option
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.urls import host_of
from ccrawl_assets.warc.capture import Capture


class _Hosts(Step):
    reads = ("url", "final_url")

    @cached_property
    def hosts(self) -> HostList:
        return HostList.read(getattr(self, self.options()[0].name))

    def settings(self) -> dict[str, Any]:
        return {self.options()[0].name: self.hosts.digest}

    def warnings(self, files: Sequence[InputFile] = ()) -> list[str]:
        return self.hosts.warnings

    def judge(self, columns: Mapping[str, Any]) -> Verdict | None:
        capture = Capture(columns["url"] or "", final_url=str(columns.get("final_url") or ""))
        return Verdict(reason, host_of(capture.addresses[-1])) if (reason := self.screen()(capture)) else None


@dataclass(frozen=True)
class BlockHosts(_Hosts):
    block_hosts: str = option("", "file of hosts to drop, with their subdomains", is_path=True)

    reasons = {"blocked_host": "on the block list", "no_host": "its URL has no host to check against the block list"}

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        return f"Drop the hosts of a block list (digest `{self.hosts.digest}`) and their subdomains."

    def screen(self) -> Screen:
        def reason(capture: Capture) -> str:
            if any(map(self.hosts.covers, capture.addresses)):
                return "blocked_host"
            return "" if capture.refusal or host_of(capture.url) else "no_host"  # it might be any of them

        return reason


@dataclass(frozen=True)
class OnlyHosts(_Hosts):
    only_hosts: str = option("", "file of the only hosts to keep, with their subdomains", is_path=True)

    reasons = {"other_host": "not on the list of hosts"}

    def __post_init__(self) -> None:
        if self.only_hosts and not self.hosts.digest:
            raise UsageError(f"{self.only_hosts} names no host, so --only-hosts would drop every page.")

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        return f"Keep only the hosts of a list (digest `{self.hosts.digest}`) and their subdomains."

    def screen(self) -> Screen:
        return lambda capture: "" if all(map(self.hosts.covers, capture.addresses)) else "other_host"
