"""Which Hub to publish to, and as whom."""

import hashlib
import os
import re
from dataclasses import dataclass, field

REPO_NAME = re.compile(r"(?!.*(?:--|\.\.))\w(?:[\w.-]{0,94}\w)?/\w(?:[\w.-]{0,94}\w)?", re.A)


@dataclass(frozen=True)
class Account:
    endpoint: str = field(default_factory=lambda: os.environ.get("HF_ENDPOINT", ""))  # empty for huggingface.co
    token: str = field(default="", repr=False)  # empty for HF_TOKEN, or else the saved login

    def url_of(self, repo: str) -> str:
        return f"{self.endpoint.rstrip('/') or 'https://huggingface.co'}/datasets/{repo}"

    @property
    def mark(self) -> str:
        """Tells repos of one name on different Hubs apart in history."""
        endpoint = self.endpoint.rstrip("/")
        return "#" + hashlib.sha256(endpoint.encode()).hexdigest()[:8] if endpoint else ""
