"""One revision of a dataset repo, as a store to read from. Writing takes commits, which `repo.py` makes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import huggingface_hub as hub

from ccrawl_assets.storage.hub.client import Client
from ccrawl_assets.storage.stores import Listed, Reply, Store
from ccrawl_assets.support.errors import NotFound


class HubStore(Store):
    def __init__(self, client: Client, revision: str) -> None:
        self._client, self._revision, self.base = client, revision, f"hf://datasets/{client.repo}"

    @contextmanager
    def request(self, path: str, start: int, stop: int | None) -> Iterator[Reply]:
        content = self._client.read(path, self._revision, None if stop is None else range(start, stop))
        if content is None:
            raise NotFound(f"{self.base}/{path} has gone since it was listed. Run again from the start.")
        yield Reply(iter([content]), start, None, "")


def listed_as(entry: hub.RepoFile) -> Listed:
    """The stamp is the SHA-256 or, for a small file, git's hash."""
    return Listed(entry.size, entry.lfs.sha256 if entry.lfs else entry.blob_id)
