"""A scraper as a Python program of its own."""

import json
import re
from importlib.resources import files
from typing import Any

MODULES = ("amounts.py", "runtime.py")
IMPORT = re.compile(r"^(?:import|from) .*\n", re.M)
END = """

def parse_file(page: bytes) -> Any:
    try:
        from w3lib.encoding import html_to_unicode
    except ImportError:
        # lxml reads a declared charset, and takes the rest for Latin-1, which on the web means windows-1252.
        if page.decode(errors="ignore").encode() == page:
            return parse_html(page.decode("utf-8-sig"))
        root = etree.HTML(page)
        is_latin = root is None or root.getroottree().docinfo.encoding.upper() in ("ISO-8859-1", "LATIN1")
        return parse_html(page.decode("cp1252", "replace")) if is_latin else root
    return parse_html(html_to_unicode("", page)[1])


SCRAPER = json.loads({scraper})

if __name__ == "__main__":
    import sys

    for path in sys.argv[1:]:
        with open(path, "rb") as file:
            print(json.dumps({{"page": path, "values": scrape(parse_file(file.read()), SCRAPER)}}))
"""


def as_program(scraper: dict[str, Any]) -> str:
    """It needs only lxml. Where w3lib is installed, it decodes pages with the call that `apply` makes."""
    code = "".join(files(__package__).joinpath(name).read_text("utf-8").partition("\n")[2] for name in MODULES)
    imports = sorted({line for line in IMPORT.findall(code) if "ccrawl_assets" not in line}, reverse=True)
    needed = {key: scraper[key] for key in ("schema", "locators")}
    body = re.sub(r"\n{4,}", "\n\n\n", IMPORT.sub("", code))
    heading = '"""Prints the fields of each HTML file named, as JSON lines."""\n\n'
    return heading + "".join(imports) + body + END.format(scraper=repr(json.dumps(needed)))
