"""Trains sift's weights from folders that hold html/NAME.html.gz and ground-truth/NAME.json."""

import argparse
from pathlib import Path

from ccrawl_assets.extractors.sift import model
from training.pages import read_pages
from training.quality import quality
from training.validate import NO_FOLD, held_out_markdown, models_without

parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
parser.add_argument("folders", type=Path, nargs="+")
parser.add_argument("--out", type=Path, default=Path(model.__file__).with_name(model.WEIGHTS_FILE))
parser.add_argument("--for-tests", type=Path, help="also write weights that have not seen the hosts of fold 0")
parser.add_argument("--cross-validate", action="store_true", help="print scores on held-out hosts, and write nothing")
args = parser.parse_args()

if not (pages := read_pages(args.folders)):
    parser.error("these folders hold no ground-truth/*.json")
if args.cross_validate:
    for collection, scores in quality(pages, held_out_markdown(pages)).items():
        print(collection, *(f"{kind}={score:.3f}" for kind, score in scores.items()))
else:
    paths = {NO_FOLD: args.out} | ({0: args.for_tests} if args.for_tests else {})
    for path, trained in zip(paths.values(), models_without(paths, pages), strict=True):
        print(f"Wrote {path.write_bytes(trained.encode()):,} bytes to {path}.")
