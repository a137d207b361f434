"""Trains the model behind `junk_score`."""

import argparse
from pathlib import Path

from ccrawl_assets.steps.quality import junk
from training.junk.fit import Trainer, examples_of
from training.junk.texts import read_texts

parser = argparse.ArgumentParser(prog="python -m training.junk", description=__doc__)
parser.add_argument("data", type=Path, help="holds the folders `pages` and `unselected`")
parser.add_argument("--out", type=Path, default=Path(junk.__file__).with_name(junk.WEIGHTS_FILE))
args = parser.parse_args()

examples = examples_of(read_texts(args.data))
args.out.write_bytes(Trainer(examples).fit().encode())
print(f"Wrote {args.out.stat().st_size:,} bytes to {args.out}, from {len(examples):,} texts.")
