"""The browser that tests drive."""

import shutil

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
# No name resolves, so neither the browser nor a page can reach anything but a server on loopback.
OFFLINE = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-quic",
]

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
