"""Renders a package's report.html.j2. All values are escaped."""

from collections.abc import Callable, Mapping
from importlib.resources import files

import jinja2


def report_template(package: str, filters: Mapping[str, Callable[..., object]] = {}) -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"number": "{:,}".format, **filters}
    return environment.from_string(files(package).joinpath("report.html.j2").read_text("utf-8"))
