"""Writes this version's names and files into a folder of its own: python -m ccrawl_assets_tests.released.record

In `workspace.tar.xz`, shards 0 and 1 of `source/` are in `hub/notes`, and shard 2 waits in `out/`. `hub/refined` was
refined from `hub/notes` through `refined/`. `intranet/` is an export of `warcs/` with a stage from `own.py`.
Since 0.3, `picked/` is an export of a list from the index, and `hub/best` is a best share of `hub/notes`.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from ccrawl_assets import __version__
from ccrawl_assets.demo.crawl import shard_path
from ccrawl_assets_tests.fields.shop import SCHEMA, product
from ccrawl_assets_tests.models.trained import scorer
from ccrawl_assets_tests.released.names import dagster_names, interface
from ccrawl_assets_tests.samples import CRAWL, REPO, write_rehearsal_crawl
from ccrawl_assets_tests.servers.hub import HubServer

HERE = Path(__file__).parent
EXPORT_OF_A_LIST = "markdown export --source source --locations vietnamese.parquet --out picked"
BEST_SHARE = (
    f"refine hf://datasets/{REPO} --out best --repo harbour/best --classifier score=model.bin#hq --top score=60% "
    "--validation 50% --shuffle"
)
COMMANDS = [
    f"markdown export --source source --shards 0-1 --out out --repo {REPO}",
    "markdown export --source source --shards 2 --out out",
    f"refine hf://datasets/{REPO} --out refined --repo harbour/refined --links=false",
    "markdown export --archives warcs --name intranet --stage own:Score --out intranet",
    "locate --source source --lang vie --out vietnamese.parquet",
    EXPORT_OF_A_LIST,
    BEST_SHARE,
    "fields learn --schema schema.json --examples examples.jsonl --out scraper.json",
]


def write_inputs(root):
    write_rehearsal_crawl(root / "source")
    scorer(root / "model.bin", ("hq", "cc"))
    (root / "warcs").mkdir()
    shutil.copy(root / "source" / shard_path(CRAWL, 0), root / "warcs")
    shutil.copy(HERE.parent / "own.py", root)
    (root / "schema.json").write_text(json.dumps(SCHEMA))
    with (root / "examples.jsonl").open("w") as examples:
        for number, (page, values) in enumerate(map(product, range(8))):
            (root / f"{number}.html").write_bytes(page.body)
            print(json.dumps({"page": f"{number}.html"} | ({"values": values} if number < 3 else {})), file=examples)


def write_workspace(root, caches):
    write_inputs(root)
    with HubServer() as hub:
        places = {"DAGSTER_HOME": str(root / "history"), "HF_HOME": caches}
        environment = os.environ | hub.variables | places | {"PYTHONDONTWRITEBYTECODE": "1"}
        for command in COMMANDS:
            subprocess.run(
                [sys.executable, "-m", "ccrawl_assets", *command.split()], cwd=root, env=environment, check=True
            )
    for repo, dataset in hub.datasets.items():
        for name, content in dataset.files.items():
            path = root / "hub" / repo.partition("/")[2] / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def main():
    folder = HERE / __version__
    folder.mkdir()  # a release's files are never written again
    for name, content in (("interface.json", interface()), ("dagster-names.json", dagster_names())):
        (folder / name).write_text(json.dumps(content, indent=1) + "\n")
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as caches:
        write_workspace(Path(root), caches)
        with tarfile.open(folder / "workspace.tar.xz", "w:xz") as archive:
            archive.add(root, ".")


if __name__ == "__main__":
    main()
