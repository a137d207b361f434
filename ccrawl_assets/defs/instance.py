"""The lasting Dagster instance that the commands and the UI share."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import dagster as dg
import sqlalchemy.exc
from filelock import FileLock

from ccrawl_assets.errors import Failure
from ccrawl_assets.home import dagster_home, state_folder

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
    except (sqlite3.DatabaseError, sqlalchemy.exc.DatabaseError) as error:
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        raise Failure(
            f"Cannot use the history in {dagster_home()}: {cause}. "
            "If its disk is full, free some space and run the same command again."
        ) from error


def is_temporary(instance: dg.DagsterInstance) -> bool:
    """`dagster dev` without DAGSTER_HOME uses a folder that it deletes on exit."""
    return instance.is_ephemeral or Path(instance.root_directory).name.startswith(".tmp_dagster_home")
