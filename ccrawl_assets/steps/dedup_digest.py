"""Drops a payload that the shard has had before."""

from dataclasses import dataclass

from ccrawl_assets.engine.step import Screen, Step
from ccrawl_assets.support.declare import option
from ccrawl_assets.warc.capture import Capture


@dataclass(frozen=True)
class DedupDigest(Step):
    dedup_digest: bool = option(False, "skip payloads already seen in the shard")
    summary = "Drop payloads already seen in the same shard."

    def screen(self) -> Screen:
        seen = set()

        def reason(capture: Capture) -> str:
            if capture.refusal:
                return ""
            if (digest := capture.payload_digest) in seen:
                return "duplicate_digest"
            seen.add(digest)
            return ""

        return reason
