"""What the flow needs from the record of finished work. `defs/history.py` keeps that record in Dagster."""

import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.export.outcomes import Committed, DoneMeanwhile, Observer, Outcome, Written
from ccrawl_assets.export.work import Work
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import Stopped
from ccrawl_assets.support.home import state_folder

RUNS_BEFORE_SET_ASIDE = 3


def version_in(entry: str) -> str:
    """Of an Entry's text, for a caller with too many to parse each."""
    return entry.partition("~")[0]


class LedgerEntry(NamedTuple):
    """What is recorded of a shard."""

    version: str  # the recipe and, once published, the repo
    origin: str = ""  # an `Origin.mark`; the first release recorded none

    def __str__(self) -> str:
        return f"{self.version}~{self.origin}" if self.origin else self.version

    @classmethod
    def parse(cls, text: str) -> "LedgerEntry":
        version, _, origin = text.partition("~")
        return cls(version, origin)

    @classmethod
    def of(cls, outcome: Written | Committed) -> "LedgerEntry":
        work = outcome.work
        if isinstance(outcome, Written):
            return cls(work.file_version, outcome.checked.summary.origin.mark or work.origin.mark)
        return cls(work.version, outcome.stored.summary.origin.mark or work.origin.mark)


class Ledger:
    """This one forgets everything, so only the files themselves prove what is done."""

    def entries(self, recipe: Recipe, published: bool, keys: Sequence[str] | None = None) -> dict[str, LedgerEntry]:
        """The latest file or commit of each shard, for this recipe's pipeline and extractor."""
        return {}

    def content_failures(self, works: Iterable[Work]) -> dict[Work, int]:
        """How many runs have failed on each one's content since its file was last written."""
        return {}

    def record(self, outcome: Outcome) -> None:
        pass

    def turn_to(self, works: Iterable[Work]) -> int:
        """Theirs is the corpus to show from now on. Says how many shards were shown as done, and are not in it."""
        return 0

    def confirm(self, works: Iterable[Work]) -> None:
        """These are done, whatever has failed on their shards since, for another repo or recipe."""

    def register(self, keys: Iterable[str]) -> int:
        """Makes shards known before they are done, in order, and says how many were new."""
        return 0

    def remember(self, topic: str, name: str, value: str) -> None:
        """Keeps a choice that later runs must follow, such as the crawl that `latest` meant."""

    def recall(self, topic: str, name: str) -> str:
        """Empty where nothing is remembered."""
        return ""

    def keep(self, name: str, content: bytes) -> None:
        """For a file that every machine must be able to read, such as a part of a list."""

    def kept(self, name: str) -> bytes:
        """Empty where nothing is kept."""
        return b""


class ConvertLedger(Ledger):
    """Which local file each result of `markdown convert` came from. Those are no partitions, and need no Dagster."""

    def entries(self, recipe: Recipe, published: bool, keys: Sequence[str] | None = None) -> dict[str, LedgerEntry]:
        notes = {key: self._note(recipe, key) for key in keys or ()}
        return {key: LedgerEntry.parse(note.read_text()) for key, note in notes.items() if note.exists()}

    def record(self, outcome: Outcome) -> None:
        if isinstance(outcome, Written):
            self._note(outcome.work.recipe, outcome.work.shard.key).write_text(str(LedgerEntry.of(outcome)))

    def _note(self, recipe: Recipe, key: str) -> Path:
        return state_folder("converted") / digest_of(recipe.pipeline.name, recipe.extractor, key)


class Reporter:
    """Takes outcomes from any thread to the ledger, and then to the observer."""

    def __init__(self, ledger: Ledger, observer: Observer) -> None:
        self._ledger, self._observer = ledger, observer
        self._lock, self._closed = threading.Lock(), False

    def __call__(self, outcome: Outcome) -> None:
        with self._lock:
            if self._closed:
                raise Stopped
            if not isinstance(outcome, DoneMeanwhile):
                self._ledger.record(outcome)
            self._observer.observe(outcome)

    def close(self) -> None:
        """A thread that was stuck on a socket may outlive the run."""
        with self._lock:
            self._closed = True
