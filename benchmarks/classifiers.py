"""What a fastText classifier adds to a refine, and how well one that is trained on documentation finds more of it.

python -m benchmarks.classifiers cost EXPORTED_FOLDER
python -m benchmarks.classifiers documentation PAGES...
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

import fasttext

import ccrawl_assets
from benchmarks.measure import COMMAND, measure
from benchmarks.refine_cost import write_variants
from ccrawl_assets.text.plain import plain_text
from ccrawl_assets_tests.refine.corpus import write
from ccrawl_assets_tests.samples import rows_in
from training.pages import read_pages

# The first has DCLM's shape and takes 1 GB. The second is like those of `classifier train`.
MODELS = {"large": {"dim": 100, "bucket": 2_500_000}, "small": {"dim": 16, "bucket": 500_000}}
RUNS, FOLDS = 2, 5


def cost(scratch, exported):
    texts = write_variants(Path(exported), scratch / "corpus", 15)
    lines = (f"__label__{('good', 'other')[at % 2]} {' '.join(text.split())}\n" for at, text in enumerate(texts[:1500]))
    (scratch / "lines").write_text("".join(lines))

    def refine(*flags, workers=1, shares=False):
        with tempfile.TemporaryDirectory() as out:
            command = [*COMMAND, "refine", scratch / "corpus", "--out", out, "--workers", workers, *flags]
            found = measure(command, scratch / "home", shares=shares)
            return found, [row["markdown"] for row in rows_in(Path(out), "data/*/*")]

    plain = [" ".join(plain_text(text).split()) for text in refine()[1]]
    for name, shape in MODELS.items():
        model = fasttext.train_supervised(str(scratch / "lines"), wordNgrams=2, epoch=1, thread=1, verbose=0, **shape)
        model.save_model(path := str(scratch / f"{name}.bin"))
        flags, seconds = ("--classifier", f"score={path}"), []
        for _ in range(RUNS):
            started = time.process_time()
            for text in plain:
                model.predict(text, k=-1)
            own = time.process_time() - started
            seconds.append(
                [own, *(refine(*more)[0].cpu_seconds for more in ((), flags, (*flags, "--top", "score=10%")))]
            )
        own, without, scored, cut = map(fmean, zip(*seconds, strict=True))
        print(f"{name}, {Path(path).stat().st_size / 1e6:.0f} MB, {len(plain):,} texts: the library takes {own:.1f} s")
        print(f"  refine {without:.1f} s; with the model {(scored - without) / own:.2f} times the library's more")
        print(f"  with --top too, {(cut - without) / own:.2f} times")
        for workers in (1, 4) * (name == "large"):
            found = refine(*flags, workers=workers, shares=True)[0]
            print(f"  {workers} workers: {found.peak_shared_mib:.0f} MiB, and {found.peak_mib:.0f} summed by process")


def documentation(scratch, *folders):
    """Each fold of hosts is ranked by a model that was trained on the others."""
    pages = [(page, ccrawl_assets.extract(page.page().html, page.address)) for page in read_pages(map(Path, folders))]
    rows = [(page, {"url": page.address} | own.columns | {"markdown": own.markdown}) for page, own in pages if own]
    found = total = 0
    for fold in range(FOLDS):
        for name, is_held, is_good in (
            ("good", False, [True]),
            ("other", False, [False]),
            ("held", True, [True, False]),
        ):
            chosen = [
                row for p, row in rows if (p.fold(FOLDS) == fold) == is_held and (p.kind == "documentation") in is_good
            ]
            write(scratch / f"{name}/a.parquet", [{key: row[key] for key in ("url", "markdown")} for row in chosen])
        train = ["classifier", "train", "--good", "good", "--other", "other", "--out", "docs.bin", "--json"]
        auc = json.loads(subprocess.check_output([*COMMAND, *train], cwd=scratch, stderr=subprocess.DEVNULL))["auc"]
        flags = ["--classifier", f"docs={scratch}/docs.bin", "--top", "docs=10%", "--quality=false", "--dedup", "none"]
        measure([*COMMAND, "refine", scratch / "held", "--out", scratch / f"out{fold}", *flags], scratch / "home")
        wanted = {page.address for page, _ in rows if page.fold(FOLDS) == fold and page.kind == "documentation"}
        best = {row["url"] for row in rows_in(scratch / f"out{fold}", "data/*/*")}
        found, total = found + len(wanted & best), total + len(wanted)
        print(f"fold {fold}: AUC {auc:.3f}, {len(wanted & best)} of {len(wanted)} among the best {len(best)}")
    print(f"{found} of {total} documentation pages are in the best tenth of {len(rows):,} pages")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        {"cost": cost, "documentation": documentation}[sys.argv[1]](Path(folder), *sys.argv[2:])
