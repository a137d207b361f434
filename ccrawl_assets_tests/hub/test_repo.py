"""The Hub layer with a dataset that is no export."""

import hashlib
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ccrawl_assets.storage.hub.account import Account
from ccrawl_assets.storage.hub.card import Card
from ccrawl_assets.storage.hub.repo import Change, Openness, Repo, Upload
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry
from ccrawl_assets_tests.corpus.test_publish import load
from ccrawl_assets_tests.samples import REPO

TABLE = pa.table(
    {
        "port": ["Hull"],
        "heights": pa.array([[1.5, 2.0]], pa.list_(pa.float32(), 2)),
        "gauge": [{"id": 7, "readings": [[1], [2]], "owners": [{"name": "a"}]}],
        "at": pa.array([0], pa.timestamp("ms")),
        "day": pa.array([0], pa.date32()),
    }
)


class Tides(dict):
    def to_json(self):
        return self

    def difference(self, stored):
        return "" if stored == self else f"{stored} there"


def put(path, file, unit="m", deletions=()):
    pq.write_table(TABLE, file)
    repo = Repo(REPO, Tides(unit=unit), Account(), Retry(1, Monitor()), 5)
    repo.open(False, Openness.PUBLIC)
    uploads = repo.send([Upload(path, file, hashlib.sha256(file.read_bytes()).hexdigest())])

    def decide(revision):
        commits = (revision.record() or {}).get("commits", 0) + 1
        return Change(
            "Tides",
            uploads,
            {"commits": commits},
            Card("# Tides", {"all": {"train": ["data/*.parquet"]}}, TABLE.schema),
            deletions,
        )

    repo.commit(decide)


def test_any_files_with_their_identity_schema_and_card(hub, tmp_path):
    put("data/a.parquet", tmp_path / "file")
    put("data/b.parquet", tmp_path / "file", deletions=["data/a.parquet"])
    dataset = hub.datasets[REPO]
    assert (dataset.data_paths, load()) == (["data/b.parquet"], TABLE.to_pylist())
    assert json.loads(dataset.files["ccrawl-assets.json"]) == {
        "commits": 2,
        "format_version": 1,
        "recipe": {"unit": "m"},
    }
    with pytest.raises(UsageError, match="holds another recipe"):
        put("data/c.parquet", tmp_path / "file", unit="ft")
