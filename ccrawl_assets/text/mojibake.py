"""Finds UTF-8 that was read in another encoding, by reading it back."""

MISTAKEN_FOR = ("cp1252", "latin-1", "cp1251", "cp1250", "cp1256", "mac-roman", "gb18030")
SAMPLE_CHARS = 300
FEWEST_BROKEN = 8
LEAST_MENDED = 0.8  # by chance, up to half of a real text's bytes pair up as UTF-8
ASCII = bytes(range(128))


def broken_share(text: str) -> float:
    """Roughly the share of the text that cannot be read, from a sample of its middle."""
    sample = text[max(0, len(text) - SAMPLE_CHARS) // 2 :][:SAMPLE_CHARS]
    foreign = len(sample) - len(sample.encode("ascii", "ignore"))
    is_misread = foreign >= FEWEST_BROKEN and any(_reads_back(sample, name, foreign) for name in MISTAKEN_FOR)
    return min(1.0, 2 * (foreign if is_misread else 2 * sample.count("\ufffd")) / max(1, len(sample)))


def _reads_back(sample: str, encoding: str, foreign: int) -> bool:
    written = sample.encode(encoding, "ignore")
    mended = len(written.decode(errors="ignore").encode().translate(None, ASCII))
    return mended >= LEAST_MENDED * max(foreign, len(written.translate(None, ASCII)))
