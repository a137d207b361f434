"""Lets the UI open an HTML report. A browser follows no link to a file, so `ui` serves copies of them."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import Any

import dagster as dg

from ccrawl_assets.support.home import REPORTS, REPORTS_VARIABLE, state_folder


def links_to(report: Path) -> dict[str, Any]:
    links: dict[str, Any] = {"report": dg.MetadataValue.path(report)}
    if address := os.environ.get(REPORTS_VARIABLE):
        name = f"{hashlib.sha256(report.read_bytes()).hexdigest()[:16]}.html"
        shutil.copyfile(report, state_folder(REPORTS) / name)
        return {"open_report": dg.MetadataValue.url(f"{address}/{name}"), **links}
    return links
