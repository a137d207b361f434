"""The outside services as Dagster resources: where pages are read, and where files are published."""

import os
from dataclasses import replace

import dagster as dg
import pydantic

from ccrawl_assets.options import DECLARED, Options
from ccrawl_assets.storage.hub.account import Account
from ccrawl_assets.support.errors import UsageError

TOKEN_VARIABLE = "HF_TOKEN"


class Source(dg.ConfigurableResource):
    """Where Common Crawl is read, and the deployment's own archives if it has any."""

    location: str = pydantic.Field(default="https", description=DECLARED["source"].metadata["help"])
    archives: str = pydantic.Field(default="", description=DECLARED["archives"].metadata["help"])
    name: str = pydantic.Field(default="", description=DECLARED["name"].metadata["help"])

    def completing(self, options: Options) -> Options:
        """What a run's own configuration says comes first."""
        has_chosen = options.archives or options.name or options.locations or options.crawl != "latest"
        archives = {} if has_chosen else {"archives": self.archives, "name": self.name}
        return replace(options, source=options.source or self.location, **archives)  # type: ignore[arg-type]


class Hub(dg.ConfigurableResource):
    """The Hugging Face Hub. The token itself is never configuration, which history would keep."""

    endpoint: str = pydantic.Field(
        default="", description="the Hub's address; HF_ENDPOINT or huggingface.co if not given"
    )
    token_variable: str = pydantic.Field(
        default=TOKEN_VARIABLE, description="the environment variable that holds the token"
    )

    def account(self) -> Account:
        token = os.environ.get(self.token_variable, "").strip()
        if not token and self.token_variable != TOKEN_VARIABLE:
            raise UsageError(f"The hub resource takes its token from {self.token_variable}, which is not set.")
        return Account(self.endpoint or Account().endpoint, token)
