"""Where history, caches and default output live."""

import errno
import os
import re
import tempfile
from pathlib import Path

import platformdirs

from ccrawl_assets.support.errors import UsageError

ADDRESS = re.compile(r"\s*([a-zA-Z][a-zA-Z0-9+.-]+):/+(.*)")  # a Path has only one of its slashes left
REPORTS, REPORTS_VARIABLE = "reports", "CCRAWL_ASSETS_REPORTS_URL"  # a state folder, and where `ui` serves it
STARTED_IN_VARIABLE = "CCRAWL_ASSETS_STARTED_IN"  # the folder in which `ui` was started


def typed_path(text: str | Path) -> Path:
    """With `~` expanded where it names a home; Path.expanduser raises where it does not."""
    if found := ADDRESS.match(str(text)):
        raise UsageError(f"{found[1]}://{found[2]} is an address, and only a path on this machine can be used here.")
    return Path(os.path.expanduser(text)).absolute()


def output_folder(typed: str, default_name: str) -> Path:
    """Raises UsageError unless it is a folder that can be written to, or can become one."""
    folder = typed_path(typed) if typed else default_out(default_name)
    existing = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    if not existing.is_dir():
        raise UsageError(f"--out needs the folder {folder}, but {existing} is a file. Choose another place.")
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):  # a run waits for room
            raise UsageError(f"Cannot write to {folder}: {error.strerror}. Choose another --out.") from None
    return folder


def require_folder(path: Path) -> None:
    if not path.is_dir():
        raise UsageError(f"{path} is a file. Name its folder." if path.exists() else f"There is no folder {path}.")


def _user_folder() -> Path:
    return platformdirs.user_data_path("ccrawl-assets")


def dagster_home() -> Path:
    return typed_path(os.environ.get("DAGSTER_HOME") or _user_folder() / "dagster")


def state_folder(name: str) -> Path:
    """A folder beside the history, for things that can be made again."""
    folder = dagster_home() / "ccrawl-assets" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def default_out(name: str) -> Path:
    return _user_folder() / name
