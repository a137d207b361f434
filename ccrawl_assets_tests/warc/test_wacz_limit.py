import gzip
import io
import zipfile

import pytest

from ccrawl_assets.support.errors import BadContent
from ccrawl_assets.warc import inflate
from ccrawl_assets.warc.records import Passage
from ccrawl_assets.warc.wacz import read_wacz


@pytest.mark.parametrize("wrapper", [None, "inner.wacz"])
def test_other_files_in_a_package_do_not_raise_the_unpack_limit(monkeypatch, wrapper):
    monkeypatch.setattr(inflate, "RATIO_APPLIES_FROM", 1000)
    size = 20_000_000
    record = b"WARC/1.0\r\nWARC-Type: metadata\r\nContent-Length: %d\r\n\r\n" % size + bytes(size) + b"\r\n\r\n"
    members = {"archive/a.warc.gz": gzip.compress(record)}
    if wrapper:
        members = {wrapper: zipped(members).getvalue()}
    with pytest.raises(BadContent, match="times its size"):
        list(read_wacz(zipped({**members, "padding": bytes(2_000_000)}), "a.wacz", Passage()))


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        for name, content in members.items():
            package.writestr(name, content)
    return file
