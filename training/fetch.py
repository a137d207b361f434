"""Downloads the packages whose pages sift learns from or is scored on, and lays the pages out as WCXB does.

It needs pip, and Debian's apt-get and dpkg.
"""

import argparse
import gzip
import json
import random
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from training.pages import block_labels, words

FORMS = "formasaurus==0.10.0"
SPHINX, DOCBOOK, DOXYGEN = "[role=main]", "body > div:not(.navheader, .navfooter, #docNav)", "div.header, div.contents"
# Each package, and the element in which its generator puts a page's own text.
MANUALS = {
    "manuals": {
        "apache2-doc": "#preamble, .section, .directive-section",
        "cmake-doc": SPHINX,
        "debian-reference-de": DOCBOOK,
        "debian-reference-ja": DOCBOOK,
        "git-doc": "#header, #content",
        "libcommons-lang3-java-doc": "main",
        "libglib2.0-doc": ".refentry, body > .chapter",
        "libjsoncpp-doc": DOXYGEN,
        "mkdocs-doc": SPHINX,
        "postgresql-doc-15": DOCBOOK,
        "python-django-doc": "#yui-main",
        "python-flask-doc": SPHINX,
        "python-pytest-doc": SPHINX,
        "python-tornado-doc": SPHINX,
        "sphinx-doc": SPHINX,
    },
    "unseen-manuals": {
        "cargo-doc": "main",
        "exim4-doc-html": "#content",
        "libeigen3-doc": DOXYGEN,
        "libgtk-4-doc": "#main",
        "maint-guide": DOCBOOK,
        "nodejs-doc": "#apicontent",
        "php-twig-doc": SPHINX,
        "python-markdown-doc": SPHINX,
        "python-scrapy-doc": SPHINX,
        "python-sqlalchemy-doc": SPHINX,
        "python3.11-doc": SPHINX,
    },
}
PAGES_OF_A_PACKAGE = {"manuals": 24, "unseen-manuals": 60}
MAX_PAGE_BYTES = 250_000
LEAST_PARAGRAPH_WORDS, LEAST_PROSE_WORDS = 3, 30
NO_TEXT = "script, style, nav, button, .navheader, .navfooter, .toc, .headerlink, .linenos, .lineno, .toplang, [hidden]"


def unpacked(package: str, scratch: Path) -> Path:
    if not (scratch / package).exists():
        subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True, capture_output=True)
        subprocess.run(["dpkg", "-x", next(scratch.glob(f"{package}_*.deb")), scratch / package], check=True)
    return scratch / package


def manual_pages(folder: Path, main: str) -> Iterator[tuple[Path, dict[str, object]]]:
    """In a seeded order, each with the text of its main element. Indexes, which have no prose, are left out."""
    paths = sorted(path for path in folder.rglob("*.html") if not path.is_symlink() and path.is_file())
    random.Random(0).shuffle(paths)
    for path in (path for path in paths if path.stat().st_size <= MAX_PAGE_BYTES):
        document = LexborHTMLParser(path.read_bytes().decode(errors="replace"))
        for node in document.css(NO_TEXT)[::-1]:
            node.decompose()
        parts = document.css(main)
        texts = {tag: [node.text() for part in parts for node in part.css(tag)] for tag in ("p", "pre")}
        paragraphs = [text for text in texts["p"] if len(words(text)) >= LEAST_PARAGRAPH_WORDS]
        if len(words(" ".join(paragraphs))) >= LEAST_PROSE_WORDS:
            for node in document.css("p, div, li, dt, dd, td, th, pre, br, h1, h2, h3, h4, h5, h6"):
                node.insert_after("\n")
            headings = [node.text().strip() for part in parts for node in part.css("h1, h2, h3, .title")]
            text, title = "\n".join(part.text() for part in parts), next(iter(headings), "")
            yield path, {"main_content": text, "title": title, "with": paragraphs + texts["pre"]}


def write_page(folder: Path, name: str, body: bytes, label: dict[str, object]) -> None:
    for part in ("html", "ground-truth"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    (folder / "html" / f"{name}.html.gz").write_bytes(gzip.compress(body, 1))
    (folder / "ground-truth" / f"{name}.json").write_text(json.dumps(label))


def write_manuals(out: Path, scratch: Path) -> None:
    for collection, packages in MANUALS.items():
        for package, main in packages.items():
            pages = manual_pages(unpacked(package, scratch), main)
            for number, (path, truth) in zip(range(PAGES_OF_A_PACKAGE[collection]), pages, strict=False):
                label = {"url": f"https://{package}.example/{path.name}", "_internal": {"page_type": "documentation"}}
                write_page(out / collection, f"{package}-{number}", path.read_bytes(), label | {"ground_truth": truth})


def write_forms(out: Path, scratch: Path) -> None:
    """Pages of sites large and small, as they were in 2015. Only those in `blocks.tsv` are taken."""
    subprocess.run([sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", scratch, FORMS], check=True)
    with zipfile.ZipFile(next(scratch.glob("formasaurus-*.whl"))) as wheel:
        for path, facts in json.loads(wheel.read("formasaurus/data/index.json")).items():
            if f"forms/{(name := Path(path).stem)}" in block_labels():
                body = wheel.read(f"formasaurus/data/{path}")
                write_page(out / "forms", name, body, {"url": facts["url"], "ground_truth": {}})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m training.fetch", description=__doc__)
    parser.add_argument("out", type=Path, help="gets the folders forms, manuals and unseen-manuals")
    with tempfile.TemporaryDirectory() as scratch:
        write_manuals(out := parser.parse_args().out, Path(scratch))
        write_forms(out, Path(scratch))
