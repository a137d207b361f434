"""The lasting Dagster instance that the commands and the UI share."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

import dagster as dg
import sqlalchemy.exc
import yaml
from filelock import FileLock

from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.home import dagster_home, state_folder

# Capturing output would take the terminal from the progress bar, and start processes that outlive a kill.
NO_CAPTURE = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}
WORKSPACE = Path(__file__).with_name("workspace.yaml")


def open_instance() -> dg.DagsterInstance:
    """Sets the folder up on first use."""
    home = dagster_home()
    os.environ["DAGSTER_HOME"] = str(home)
    try:
        # Two first uses at once would both create the databases.
        with FileLock(state_folder("locks") / "instance"):
            if not (home / "dagster.yaml").exists():
                draft = state_folder("locks") / "dagster.yaml"
                draft.write_bytes(files(__package__).joinpath("dagster.yaml").read_bytes())
                draft.replace(home / "dagster.yaml")
            # Given a folder, this is a lasting instance in spite of its name.
            return dg.DagsterInstance.local_temp(str(home), overrides={"compute_logs": NO_CAPTURE})
    except (yaml.YAMLError, UnicodeError, dg.DagsterInvalidConfigError) as error:
        cause = " ".join(str(error).split())[:300]
        raise Failure(f"Cannot use {home / 'dagster.yaml'}: {cause}. Mend it, or delete it for the default.") from error
    except OSError as error:
        raise Failure(
            f"Cannot keep history in {home}: {error.strerror}. Set DAGSTER_HOME to a writable folder."
        ) from error


@contextmanager
def history() -> Iterator[dg.DagsterInstance]:
    """The instance, for a command: a database that is full, locked or out of reach is told in one line."""
    try:
        with open_instance() as instance:
            yield instance
    except (
        sqlite3.DatabaseError,
        sqlalchemy.exc.DatabaseError,
        dg.DagsterEventLogInvalidForRun,
        json.JSONDecodeError,
    ) as error:
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        if damaged := _damaged_database(dagster_home()):
            raise Failure(
                f"Cannot use the history: {damaged} is damaged ({cause}). Restore it, or move {dagster_home()} away: "
                "the Hub and the output folder then prove what is done."
            ) from error
        raise Failure(
            f"Cannot use the history in {dagster_home()}: {cause}. If its disk is full, free some space and run the "
            "same command again. If the history is damaged, move that folder away."
        ) from error


def _damaged_database(home: Path) -> Path | None:
    """SQLite's errors do not say which file they are about."""
    for path in sorted(home.glob("**/*.db"), key=lambda path: len(path.name)):  # the shared ones before the runs' own
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
                if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    return path
        except sqlite3.OperationalError:
            continue  # locked, or out of room
        except sqlite3.DatabaseError:
            return path
    return None


def is_temporary(instance: dg.DagsterInstance) -> bool:
    """`dagster dev` without DAGSTER_HOME uses a folder that it deletes on exit."""
    return instance.is_ephemeral or Path(instance.root_directory).name.startswith(".tmp_dagster_home")
