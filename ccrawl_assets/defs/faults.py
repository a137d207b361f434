"""A shard's failure, as an observation in history."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import dagster as dg

from ccrawl_assets.defs.events import VERSION_TAG
from ccrawl_assets.defs.failures import for_the_ui
from ccrawl_assets.export.ledger import RUNS_BEFORE_SET_ASIDE, LedgerEntry
from ccrawl_assets.export.outcomes import Failed
from ccrawl_assets.export.work import Work

# Versions 0.1 and 0.2 stored these facts only in their sentences.
CHECKS_IN_REASON = re.compile(r"(?:failed its checks \(|; )(\w+): (.*?)(?=; \w+: |\) and is now)")
THRESHOLD = re.compile(r"min.yield`? (\d[\d.e-]*)")


class Fault(NamedTuple):
    reason: str
    file_version: str = ""
    content_failures: int = 0  # runs that have failed on the shard's own content
    origin: str = ""
    failed_checks: Mapping[str, str] = {}  # with what each found
    missed_yield: float | None = None

    @property
    def sets_aside(self) -> bool:
        return self.content_failures >= RUNS_BEFORE_SET_ASIDE

    def applies_to(self, work: Work) -> bool:
        """Another recipe, a replaced source, or another threshold than the one that it missed starts afresh."""
        is_same_threshold = self.missed_yield in (None, work.min_yield)
        return self.file_version == work.file_version and work.origin.agrees(self.origin) and is_same_threshold

    @classmethod
    def of(cls, failed: Failed, earlier: "Fault | None") -> "Fault":
        work = failed.work
        count = earlier.content_failures if earlier and earlier.applies_to(work) else 0
        # A run that did not get as far as the checks has mended nothing.
        checks, missed = (earlier.failed_checks, earlier.missed_yield) if earlier else ({}, None)
        if failed.checked:
            checks = {one.check: for_the_ui(one.detail) for one in failed.checked.findings if not one.passed}
            missed = work.min_yield if "yield" in checks and not failed.checked.summary.is_mostly_errors else None
        return cls(
            for_the_ui(failed.reason), work.file_version, count + failed.is_content, work.origin.mark, checks, missed
        )

    def observation(self, asset: dg.AssetKey, key: str) -> dg.AssetObservation:
        metadata: dict[str, Any] = {"reason": self.reason, "content_failures": self.content_failures}
        metadata |= {"failed_checks": dict(self.failed_checks)} if self.failed_checks else {}
        metadata |= {} if self.missed_yield is None else {"missed_yield": self.missed_yield}
        version = LedgerEntry(f"failed:{self.file_version}:{self.content_failures}", self.origin)
        return dg.AssetObservation(asset, "Failed", metadata, key, {VERSION_TAG: str(version)})

    @classmethod
    def read(cls, observation: dg.AssetObservation) -> "Fault":
        values: dict[str, Any] = {name: entry.value for name, entry in observation.metadata.items()}
        reason, (version, origin) = (
            str(values.get("reason", "")),
            LedgerEntry.parse(observation.tags.get(VERSION_TAG, "")),
        )
        checks = values.get("failed_checks") or dict(CHECKS_IN_REASON.findall(reason) * ("its checks (" in reason))
        missed = values.get("missed_yield", next(map(float, THRESHOLD.findall(checks.get("yield", ""))), None))
        match version.split(":"):
            case ["failed", file_version, count]:
                return cls(reason, file_version, int(count), origin, checks, missed)
        return cls(reason)
