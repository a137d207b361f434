import pytest

from ccrawl_assets_tests.defaults.conftest import refine  # noqa: F401
from ccrawl_assets_tests.servers.s3 import s3_server


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """The folder that is served as s3://team."""
    (folder := tmp_path / "buckets/team").mkdir(parents=True)
    with s3_server(tmp_path, monkeypatch):
        yield folder
