"""Where history, caches and default output live."""

import os
from pathlib import Path

import platformdirs

from ccrawl_assets.errors import UsageError

REPORTS, REPORTS_VARIABLE = "reports", "CCRAWL_ASSETS_REPORTS_URL"  # a state folder, and where `ui` serves it


def typed_path(text: str | Path) -> Path:
    """With `~` expanded where it names a home; Path.expanduser raises where it does not."""
    return Path(os.path.expanduser(text)).absolute()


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
