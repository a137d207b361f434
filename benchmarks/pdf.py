"""Two PDF libraries, and our conversion, on Debian's manuals that exist as both PDF and HTML."""

import gzip
import tempfile
import time
from pathlib import Path
from statistics import mean

import pdf_inspector
from liteparse import LiteParse
from selectolax.lexbor import LexborHTMLParser

from ccrawl_assets.extractors.pdf import read_pdf
from training.fetch import unpacked
from training.pages import word_f1, words
from training.quality import rendered_text

# A package with the PDF, one with the HTML, and their files. TeX, XeTeX, groff and Apache FOP made the PDFs.
MANUALS = [
    ("r-doc-pdf", "R-lang.pdf", "r-doc-html", "R-lang.html"),
    ("r-doc-pdf", "R-intro.pdf", "r-doc-html", "R-intro.html"),
    ("bash-doc", "bash.pdf", "bash-doc", "bash.html"),
    ("bash-doc", "bashref.pdf", "bash-doc", "bashref.html"),
    ("maint-guide", "maint-guide.en.pdf", "maint-guide", "*.en.html"),
    ("debian-faq", "debian-faq.en.pdf.gz", "debian-faq", "*.en.html"),
    ("debian-policy", "fhs-3.0.pdf.gz", "debian-policy", "fhs-3.0.html"),
    ("debian-policy", "policy.pdf.gz", "debian-policy", "policy.html/*.html"),
    ("debian-reference-de", "debian-reference.de.pdf", "debian-reference-de", "*.de.html"),
    ("debian-reference-ja", "debian-reference.ja.pdf", "debian-reference-ja", "*.ja.html"),
]
READERS = {
    "pdf-inspector": lambda body: pdf_inspector.process_pdf_bytes(body).markdown,
    "liteparse": lambda body: LiteParse(ocr_enabled=False, output_format="markdown", quiet=True).parse(body).text,
    "ours": lambda body: read_pdf(body, "").markdown,
}
LEAST_PARAGRAPH_WORDS = 12


def files(package: str, pattern: str, scratch: Path) -> list[bytes]:
    paths = sorted(path for path in unpacked(package, scratch).rglob(pattern) if not path.is_symlink())
    return [gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in paths]


def main(scratch: Path) -> None:
    results: dict[str, list[tuple[float, float, float]]] = {name: [] for name in READERS}
    for pdf_package, pdf_name, html_package, html_names in MANUALS:
        (pdf,) = files(pdf_package, pdf_name, scratch)
        pages = [LexborHTMLParser(html.decode(errors="replace")) for html in files(html_package, html_names, scratch)]
        paragraphs = [words(node.text()) for page in pages for node in page.css("p")]
        paragraphs = [" ".join(own) for own in paragraphs if len(own) >= LEAST_PARAGRAPH_WORDS]
        for name, read in READERS.items():
            started = time.process_time()
            markdown = read(pdf)
            seconds, text = time.process_time() - started, rendered_text(markdown)
            flat = " ".join(words(text))
            f1 = word_f1(text, " ".join(page.body.text() for page in pages))
            results[name].append((f1, mean(paragraph in flat for paragraph in paragraphs), seconds))
            print(f"{pdf_name:26} {name:14}", *(f"{figure:.3f}" for figure in results[name][-1]))
    for name, rows in results.items():
        f1, whole, seconds = map(mean, zip(*rows, strict=True))
        print(f"{name}: F1 {f1:.3f}, whole paragraphs {whole:.3f}, {seconds:.2f} s of CPU for a manual")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
