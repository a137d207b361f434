from ccrawl_assets.text.scan import Scan

MAX_HASHES: int
SKETCH_WORDS: int
SKETCH_HASHES: int

def sign(scan: Scan, run_words: int, bands: int, band_size: int) -> bytes: ...
