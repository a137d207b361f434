"""What can happen to a shard, and who hears of it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ccrawl_assets.export.work import Work
from ccrawl_assets.support.monitor import Monitor

if TYPE_CHECKING:  # they load pyarrow and the Hub's client, which `status` does without
    from ccrawl_assets.corpus.checks import CheckedFile
    from ccrawl_assets.corpus.repo import Stored


@dataclass(frozen=True)
class SourceRead:
    key: str
    kind: str
    address: str
    size: int | None
    etag: str


@dataclass(frozen=True)
class Written:
    work: Work
    checked: "CheckedFile"
    seconds: dict[str, float] = field(default_factory=dict)  # by phase; empty for a file that was already there
    preview: str = ""


@dataclass(frozen=True)
class Committed:
    work: Work
    stored: "Stored"  # without a revision where the file was already there
    seconds: float = 0.0


@dataclass(frozen=True)
class Failed:
    work: Work
    reason: str
    is_content: bool = False
    checked: "CheckedFile | None" = None
    is_written: bool = False  # the file is good, and only its commit failed


@dataclass(frozen=True)
class DoneMeanwhile:
    """Another run has finished and recorded it since this one began."""

    work: Work


Outcome = SourceRead | Written | Committed | Failed | DoneMeanwhile


class Sorted(NamedTuple):
    done: list[Work]
    set_aside: list[Work]
    to_do: list[Work]


class Observer(Monitor):
    """Hears of a run's work as well as its notices."""

    def begin(self, works: Sorted) -> None:
        """Once the work is known, and before any of it is done."""

    def observe(self, outcome: Outcome) -> None:
        """Once the ledger has it. Never called by two threads at once."""
