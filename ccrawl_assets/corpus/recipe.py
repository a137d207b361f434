"""What the user chose that changes the rows."""

import hashlib
import json
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from ccrawl_assets.errors import UsageError


@dataclass(frozen=True)
class Recipe:
    """Defaults are never stored, so a release can add a field and stored recipes keep their digests."""

    pipeline: str
    extractor: str
    links: bool = True
    images: bool = True
    lang: str = ""  # sorted ISO 639-3 codes, joined by commas
    min_lang_confidence: float = 0.8
    dedup_digest: bool = False
    respect_opt_out: bool = False
    block_hosts: str = ""  # digest of the hosts
    mask_pii: bool = False
    signals: bool = False
    fetch_only: bool = False

    def to_json(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Recipe":
        if unknown := stored.keys() - {field.name for field in fields(cls)}:
            raise UsageError(f"A newer release wrote this corpus, with {', '.join(unknown)}. Upgrade ccrawl-assets.")
        return cls(**stored)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.to_json(), sort_keys=True).encode()).hexdigest()[:16]

    def difference(self, wanted: "Recipe") -> str:
        pairs = ((f.name.replace("_", "-"), getattr(self, f.name), getattr(wanted, f.name)) for f in fields(self))
        return "; ".join(
            f"{name} is {json.dumps(there)} there and {json.dumps(here)} here"
            for name, there, here in pairs
            if there != here
        )
