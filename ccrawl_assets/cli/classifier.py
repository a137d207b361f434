"""`classifier train`."""

import argparse
import json
import shlex
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from ccrawl_assets.classifier.examples import FEWEST_EXAMPLES, MOST_EXAMPLES, Example, drawn, split
from ccrawl_assets.classifier.train import auc, scores_of, train
from ccrawl_assets.cli.progress import Display
from ccrawl_assets.cli.tables import printable
from ccrawl_assets.options import Options
from ccrawl_assets.refine.sources import Sources
from ccrawl_assets.steps.classifier import GOOD, OTHER
from ccrawl_assets.storage.hub.account import Account
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import output_folder, typed_path
from ccrawl_assets.support.retry import Retry

OTHERS_FOR_A_GOOD_ONE, FEWEST_OTHERS = 3, 20_000
SHOWN, SHOWN_CHARS, WEAK_AUC = 5, 160, 0.7


class _Terminal(Display):
    command = "classifier"


def run(args: argparse.Namespace) -> int:
    out = typed_path(args.out)
    if out.is_dir() or (out.exists() and out.suffix not in (".bin", ".ftz")):
        raise UsageError(f"--out {out} exists, and is no .bin file. Name a file for the model.")
    output_folder(str(out.parent), "").mkdir(parents=True, exist_ok=True)
    with closing(_Terminal()) as terminal, tempfile.TemporaryDirectory() as scratch:
        good, other = split(_examples(args, terminal, Path(scratch)), args.seed)
        for name, own in ((GOOD, good), (OTHER, other)):
            by = "host" if own.is_by_host else "row, since they have too few hosts, so the AUC may be too high"
            terminal.notice(
                f"{name}: {len(own.training):,} texts to train on, and {len(own.held_out):,} held out by {by}"
            )
        train(good.training, other.training, out, args.seed)
    scores = [scores_of(out, own.held_out) for own in (good, other)]
    ranked = sorted(
        (-score, name, example.url, example.text.decode(errors="ignore")[:SHOWN_CHARS])
        for name, own, found in zip((GOOD, OTHER), (good, other), scores, strict=True)
        for score, example in zip(found, own.held_out, strict=True)
    )
    rows: list[dict[str, Any]] = [
        {"score": -score, "kind": name, "url": url, "text": text} for score, name, url, text in ranked
    ]
    others = [row for row in rows if row["kind"] == OTHER]
    ends = {"top": rows[:SHOWN], "top_others": others[:SHOWN], "bottom": rows[-SHOWN:]}
    if args.json:
        counts = {
            name: {"trained": len(own.training), "held_out": len(own.held_out), "by_host": own.is_by_host}
            for name, own in ((GOOD, good), (OTHER, other))
        }
        print(json.dumps({"out": str(out), "auc": auc(*scores)} | counts | ends, indent=1))
        return 0
    for title, shown in zip(("Highest", "Highest of the others", "Lowest"), ends.values(), strict=True):
        print(
            f"{title}:",
            *(printable("  {score:.3f} {kind:5} {url:.70} {text}".format(**row)) for row in shown),
            sep="\n",
        )
    weak = " That is weak: give more examples, or ones that are more alike." * (auc(*scores) < WEAK_AUC)
    print(f"AUC {auc(*scores):.3f} on the held-out texts, where 0.5 is chance and 1 is perfect.{weak}")
    print(printable(f"Use it with: --classifier {shlex.quote(f'score={args.out}')} --top score=10%"))
    return 0


def _examples(args: argparse.Namespace, terminal: Display, scratch: Path) -> list[list[Example]]:
    sources = Sources(Account(), Retry(Options.retries, terminal), Options.timeout, lambda: scratch)
    good, good_rows = drawn(args.good, sources, terminal, args.text_column, MOST_EXAMPLES, args.seed)
    most = min(MOST_EXAMPLES, max(FEWEST_OTHERS, OTHERS_FOR_A_GOOD_ONE * len(good)))
    other, other_rows = drawn(args.other, sources, terminal, args.text_column, most, args.seed)
    known = {example.digest for example in good}
    other = [example for example in other if example.digest not in known]
    for flag, examples, rows in (("--good", good, good_rows), ("--other", other, other_rows)):
        terminal.notice(f"took {len(examples):,} of the {rows:,} rows of {flag}, without copies and empty ones")
        if len(examples) < FEWEST_EXAMPLES:
            raise UsageError(
                f"{flag} has {len(examples)} texts of its own. Give at least {FEWEST_EXAMPLES}, and better 200."
            )
    return [good, other]
