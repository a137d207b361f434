"""Brings a repo to the dataset's files.

The first commit deletes every file that is out of date. So the repo always holds a part of one dataset, never two
versions of a row, and each commit's card counts the files that are there.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from huggingface_hub import RepoFile

from ccrawl_assets.errors import UsageError
from ccrawl_assets.hub.repo import Change, Repo, Revision, Upload
from ccrawl_assets.refine.card import refined_card
from ccrawl_assets.refine.files import OURS, OutputFile, Written, language_of
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.plan import Plan
from ccrawl_assets.refine.work import digest_of
from ccrawl_assets.refine.workshop import Workshop
from ccrawl_assets.retry import Retry


class Publisher:
    def __init__(self, plan: Plan, retry: Retry) -> None:
        """Raises unless the repo can take this dataset."""
        self._repo = Repo(plan.repo, plan.recipe, plan.account, retry, 2 * plan.options.timeout)
        self._repo.open(plan.options.private)
        self._repo.look(self._state)

    def published(self, files: Sequence[OutputFile]) -> dict[str, Written]:
        return _current(files, *self._repo.look(self._state))

    def commit(self, shop: Workshop, files: Sequence[OutputFile], new: Mapping[str, Written], funnel: Funnel) -> str:
        """`files` is the whole dataset, of which `new` is in the output folder."""
        uploads = [Upload(path, shop.plan.out / path, written.sha256) for path, written in new.items()]
        self._repo.send(uploads)
        return self._repo.commit(partial(self._change, shop, files, new, uploads, funnel))

    def _change(
        self,
        shop: Workshop,
        files: Sequence[OutputFile],
        new: Mapping[str, Written],
        uploads: list[Upload],
        funnel: Funnel,
        revision: Revision,
    ) -> Change | None:
        before, there = self._state(revision)
        after = dict(sorted((_current(files, before, there) | dict(new)).items()))
        is_complete = len(after) == len(files)
        record = {
            "files": {path: written._asdict() for path, written in after.items()},
            "complete": is_complete,
            "funnel": funnel.to_json() if is_complete else None,
        }
        card = refined_card(shop, after, len(files), funnel, {*map(language_of, [*there, *before.get("files", ())])})
        record["card"] = digest_of(card.text)
        uploads = [upload for upload in uploads if not upload.is_at(there.get(upload.path))]
        stale = sorted(path for path in there if OURS.fullmatch(path) and path not in after)
        if not (uploads or stale) and record.items() <= before.items():
            return None
        rows = sum(written.rows for written in after.values())
        message = f"Refine: {rows:,} rows in {len(after):,} of {len(files):,} files"
        return Change(message, uploads, record, card, stale)

    def _state(self, revision: Revision) -> tuple[dict[str, Any], dict[str, RepoFile]]:
        record, there = revision.record(), {entry.path: entry for entry in revision.data_files()}
        if record is None and (foreign := next((path for path in there if not OURS.fullmatch(path)), "")):
            raise UsageError(f"{self._repo.name} holds other data, such as {foreign}. Publish to a repo of its own.")
        return record or {}, {path: entry for path, entry in there.items() if OURS.fullmatch(path)}


def _current(
    files: Sequence[OutputFile], record: Mapping[str, Any], there: Mapping[str, RepoFile]
) -> dict[str, Written]:
    """The files that the record has in this version, and that nobody has changed since."""
    current: dict[str, Written] = {}
    for file in files:
        noted, entry = record.get("files", {}).get(file.path, {}), there.get(file.path)
        if entry and (noted.get("version"), noted.get("size")) == (file.version, entry.size):
            written = Written(*(noted[name] for name in Written._fields))
            current |= {file.path: written} if not entry.lfs or entry.lfs.sha256 == written.sha256 else {}
    return current
