"""Trains sift's weights from folders that hold html/NAME.html.gz and ground-truth/NAME.json."""

import argparse
from pathlib import Path

from ccrawl_assets.extractors.sift import model
from training.examples import examples_of
from training.fit import fit
from training.pages import read_pages
from training.quality import quality
from training.validate import held_out_markdown

parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
parser.add_argument("folders", type=Path, nargs="+")
parser.add_argument("--out", type=Path, default=Path(model.__file__).with_name(model.WEIGHTS_FILE))
parser.add_argument("--cross-validate", action="store_true", help="print scores on held-out hosts, and write nothing")
args = parser.parse_args()

pages = read_pages(args.folders)
if not pages:
    parser.error("these folders hold no ground-truth/*.json")
examples = examples_of(pages)
if args.cross_validate:
    for collection, scores in quality(pages, held_out_markdown(examples)).items():
        print(collection, *(f"{kind}={score:.3f}" for kind, score in scores.items()))
else:
    args.out.write_bytes(fit(examples).encode())
    print(f"Wrote {args.out.stat().st_size:,} bytes to {args.out}, from {len(pages):,} pages.")
