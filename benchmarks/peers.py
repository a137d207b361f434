"""Other tools, from a WARC file to JSON lines or Parquet of url and text: peers.py TOOL WARC OUT."""

import json
import sys
from collections.abc import Callable
from pathlib import Path


def loop(warc: Path, out: Path, extract: Callable[[bytes, str], str | None]) -> None:
    from warcio import ArchiveIterator

    with warc.open("rb") as file, (out / "rows.jsonl").open("w") as rows:
        for record in ArchiveIterator(file):
            if record.rec_type == "response":
                url = record.rec_headers["WARC-Target-URI"]
                print(json.dumps({"url": url, "text": extract(record.content_stream().read(), url) or ""}), file=rows)


def trafilatura(warc: Path, out: Path) -> None:
    from trafilatura import extract

    loop(warc, out, lambda html, _: extract(html, output_format="markdown", favor_recall=True, include_comments=False))


def resiliparse(warc: Path, out: Path) -> None:
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.encoding import bytes_to_str, detect_encoding

    loop(warc, out, lambda html, _: extract_plain_text(bytes_to_str(html, detect_encoding(html)), main_content=True))


def rs_trafilatura(warc: Path, out: Path) -> None:
    from rs_trafilatura import extract_bytes

    loop(warc, out, lambda html, url: extract_bytes(html, url=url).main_content)


def chromerag(warc: Path, out: Path) -> None:
    from chromerag import ChromeRAG
    from w3lib.encoding import html_to_unicode

    extractor = ChromeRAG(enable_schema=False)  # its front matter is not the page's text
    loop(warc, out, lambda html, url: extractor.extract(html_to_unicode(None, html)[1], url=url).markdown)


def pagesift(warc: Path, out: Path) -> None:
    """It is under the AGPL, so it is only ever installed in the peers' environment."""
    from pagesift import convert
    from w3lib.encoding import html_to_unicode

    loop(warc, out, lambda html, url: convert(html_to_unicode(None, html)[1], url=url).markdown)


def datatrove(warc: Path, out: Path) -> None:
    """FineWeb's first steps."""
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.extractors import Trafilatura
    from datatrove.pipeline.readers import WarcReader
    from datatrove.pipeline.writers import ParquetWriter

    writer = ParquetWriter(
        str(out), adapter=lambda _, document: {"url": document.metadata["url"], "text": document.text}
    )
    steps = [
        WarcReader(str(warc.parent), glob_pattern=warc.name),
        Trafilatura(favour_precision=True, timeout=60),
        writer,
    ]
    LocalPipelineExecutor(steps, logging_dir=str(out / "logs")).run()


PEERS = {
    "trafilatura": trafilatura,
    "Resiliparse": resiliparse,
    "datatrove": datatrove,
    "rs-trafilatura": rs_trafilatura,
    "ChromeRAG": chromerag,
    "pagesift": pagesift,
}

if __name__ == "__main__":
    Path(sys.argv[3]).mkdir(parents=True)
    PEERS[sys.argv[1]](*map(Path, sys.argv[2:]))
