"""Renders a package's report.html.j2. All values are escaped."""

import os
import re
from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path

import jinja2

from ccrawl_assets.support.errors import UsageError

OUR_TITLES = re.compile(rb"<title>(?:What refine kept and removed|Extractors compared)</title>")


def require_replaceable(path: Path) -> None:
    """For a report whose name the user has not chosen."""
    if os.path.lexists(path) and not (path.is_file() and _is_ours(path)):
        raise UsageError(f"{path} is not one of our reports, and would be replaced. Move it, or choose another --out.")


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(OUR_TITLES.search(file.read(4096)))


def report_template(package: str, filters: Mapping[str, Callable[..., object]] = {}) -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    environment.filters |= {"number": "{:,}".format, **filters}
    return environment.from_string(files(package).joinpath("report.html.j2").read_text("utf-8"))
