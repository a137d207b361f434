"""Brings a repo to the dataset's files, so that its card points at one whole dataset after every commit.

A change that fits in one commit is made in one. A larger one is first put together under `staging/`, and the card
points there while `data/` follows. Copies within a repo move no bytes.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import huggingface_hub as hub

from ccrawl_assets.corpus.folder import REFINED_FILE
from ccrawl_assets.refine.card import unfinished_card
from ccrawl_assets.refine.earlier_inputs import require_listed, require_unlisted
from ccrawl_assets.refine.files import DATA, STAGING, FileFacts, OutputFile, language_of, placed, unplaced
from ccrawl_assets.refine.workspace import Workspace
from ccrawl_assets.storage.hub.card import Card
from ccrawl_assets.storage.hub.repo import Change, Repo, Revision, Upload
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.units import counted, format_bytes


class Edition(NamedTuple):
    """A whole dataset, as it is to be published."""

    files: Mapping[str, FileFacts]  # by their paths
    facts: Mapping[str, Any]  # for the record
    card: Callable[[str], Card]  # for the folder that holds the files

    def under(self, folder: str) -> dict[str, FileFacts]:
        return {placed(path, folder): written for path, written in self.files.items()}


class _State(NamedTuple):
    record: dict[str, Any]
    entries: dict[str, hub.RepoFile]  # of our files

    @property
    def shown(self) -> dict[str, str]:
        """The version of each file of the dataset that readers see."""
        return {path: noted["version"] for path, noted in self.record.get("files", {}).items()}

    @property
    def held(self) -> dict[str, FileFacts]:
        """The files that the record knows, and that nobody has changed since."""
        folder = self.record.get("folder", DATA)
        noted = {placed(path, folder): file for path, file in self.record.get("files", {}).items()}
        known = {path: FileFacts(**file) for path, file in (noted | self.record.get("other_files", {})).items()}
        return {
            path: written
            for path, written in known.items()
            if (entry := self.entries.get(path))
            and entry.size == written.size
            and (not entry.lfs or entry.lfs.sha256 == written.sha256)
        }


class DatasetPublisher:
    def __init__(self, space: Workspace, retry: Retry, earlier_names: list[str]) -> None:
        """Raises unless the repo can take this dataset."""
        plan, self._space = space.plan, space
        self._repo = Repo(plan.repo, plan.recipe, plan.account, retry, 2 * plan.options.timeout)
        self._repo.open(plan.options.private, space.survey.openness)
        space.watcher.inform(self._repo.visibility)
        self._uploads: dict[str, Upload] = {}
        self._first = self._repo.look(partial(self._checked, earlier_names))

    def published(self, files: Sequence[OutputFile]) -> dict[str, FileFacts]:
        """Those whose bytes the repo has, under whatever path."""
        held = {written.version: written for written in self._repo.look(self._state).held.values()}
        return {file.path: held[file.version] for file in files if file.version in held}

    def publish(self, edition: Edition) -> str:
        """Returns a revision that has been seen to hold the whole dataset, and nothing else of ours."""
        self._say_storage(edition)
        while True:
            revision, change = self._repo.look(lambda revision: (revision.id, self._change(edition, revision)))
            if change is None:
                return revision
            self._repo.send(change.uploads)
            self._repo.commit(partial(self._change, edition))
            self._space.watcher.inform(f"committed to {self._repo.name}: {change.message}")

    def _state(self, revision: Revision) -> _State:
        record, entries = revision.record(), revision.every_file()
        ours = {entry.path: entry for entry in entries if _is_ours(entry.path)}
        revision.refuse_other_data(entry.path for entry in entries if record is None and entry.path not in ours)
        return _State(record or {}, ours)

    def _checked(self, earlier_names: list[str], revision: Revision) -> _State:
        state, space = self._state(revision), self._space
        if space.plan.options.overwrite:
            return state
        if "inputs" in state.record:
            require_listed(space, self._repo.name, state.record["inputs"])
        else:
            files = {path: partial(revision.open, e) for path, e in state.entries.items() if not _is_staged(path)}
            require_unlisted(space, self._repo.name, files, earlier_names)
        return state

    def _say_storage(self, edition: Edition) -> None:
        kept, name = {written.sha256 for written in edition.files.values()}, self._repo.name
        sizes = [file["size"] for file in self._first.record.get("files", {}).values() if file["sha256"] not in kept]
        if sizes:
            self._space.watcher.inform(
                f"this update replaces {len(sizes):,} of the files of {name}. Their {format_bytes(sum(sizes))} go on "
                "using its storage until you squash its history, which cannot be undone: "
                f'huggingface_hub.HfApi().super_squash_history("{name}", repo_type="dataset")'
            )

    def _change(self, edition: Edition, revision: Revision) -> Change | None:
        """The next commit. It goes by the revision alone, so it can follow a kill or another run's commit."""
        state, most = self._state(revision), self._space.plan.options.commit_batch
        versions = {path: written.version for path, written in edition.files.items()}
        if state.shown not in (self._first.shown, versions):
            raise Failure(f"Another refine has published to {self._repo.name} since this one began. Run again.")
        held, staging = state.held, f"{STAGING}/{digest_of(versions)[:12]}"

        def lacking(folder: str) -> list[str]:
            wanted = edition.under(folder).items()
            return [path for path, file in wanted if path not in held or held[path].version != file.version]

        outdated = sorted(state.entries.keys() - edition.files.keys(), key=lambda path: (_is_staged(path), path))
        to_do = lacking(DATA) + [path for path in outdated if not _is_staged(path)]
        if len(to_do) <= most:
            return self._commit_of(edition, state, (lacking(DATA) + outdated)[:most], DATA, shown=DATA)
        if state.record.get("folder") == staging and not lacking(staging):
            return self._commit_of(edition, state, to_do[:most], DATA, shown=staging)
        to_do = lacking(staging)
        return self._commit_of(edition, state, to_do[:most], staging, shown=staging if len(to_do) <= most else None)

    def _commit_of(
        self, edition: Edition, state: _State, paths: list[str], folder: str, shown: str | None
    ) -> Change | None:
        """Puts or deletes these paths. `shown` is the folder where readers then find the edition, if any."""
        wanted, held = edition.under(folder), state.held
        sources = {written.version: path for path, written in held.items()}
        puts, deletions = [path for path in paths if path in wanted], [path for path in paths if path not in wanted]
        copies = {path: sources[wanted[path].version] for path in puts if wanted[path].version in sources}
        uploads = [self._upload(path, wanted[path]) for path in puts if path not in copies]
        after = {path: file for path, file in held.items() if path not in deletions} | {p: wanted[p] for p in puts}
        record, card = dict(state.record), None
        if shown:
            languages = {*map(language_of, [*state.entries, *state.shown])}
            card = edition.card(shown).replacing(languages, state.record.get("licence"))
            files = {path: written._asdict() for path, written in edition.files.items()}
            record = {**edition.facts, "files": files, "folder": shown, "complete": True, "licence": card.licence}
            record |= {"card": digest_of(card.text), "recipe": self._space.plan.recipe.to_json()}
        elif not state.entries:
            record, card = {"files": {}, "complete": False}, unfinished_card(self._space)
        listed = {placed(path, record.get("folder", DATA)) for path in record.get("files", ())}
        record["other_files"] = {path: file._asdict() for path, file in after.items() if path not in listed}
        if not paths and record.items() <= state.record.items():
            return None
        rows = sum(written.rows for written in edition.files.values())
        whole = f"{counted(rows, 'row')} in {counted(len(edition.files), 'file')}"
        message = (
            f"Refine: {whole}" if shown == DATA else f"Prepare {counted(len(paths), 'file')} in {folder}/ for {whole}"
        )
        return Change(message, uploads, record, card, deletions, copies)

    def _upload(self, path: str, written: FileFacts) -> Upload:
        file = self._space.plan.out / unplaced(path)
        if not file.exists():
            raise Failure(f"{self._repo.name} has lost a file since this run began. Run again.")
        return self._uploads.setdefault(path, Upload(path, file, written.sha256))


def _is_ours(path: str) -> bool:
    return bool(REFINED_FILE.fullmatch(unplaced(path)))


def _is_staged(path: str) -> bool:
    return path.startswith(f"{STAGING}/")
