"""rclone's S3 server, which checks signatures."""

import shutil
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from ccrawl_assets_tests.processes import end_tree, eventually
from ccrawl_assets_tests.servers.base import free_port

HAS_RCLONE = bool(shutil.which("rclone")) and "s3" in subprocess.getoutput("rclone serve --help").split()
CREDENTIALS = {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_DEFAULT_REGION": "us-east-1"}

needs_rclone = pytest.mark.skipif(not HAS_RCLONE, reason="needs rclone 1.65 or newer")


@contextmanager
def s3_server(folder, monkeypatch):
    """Serves the folders in `folder/buckets`, and points the AWS variables at itself."""
    address = f"127.0.0.1:{free_port()}"
    flags = ["--addr", address, "--auth-key", "key,secret", "--config", "", "--cache-dir", folder / "cache", "--quiet"]
    server = psutil.Popen(["rclone", "serve", "s3", *flags, folder / "buckets"])
    try:
        eventually(lambda: any(socket.status == psutil.CONN_LISTEN for socket in server.net_connections()), 30)
        for name, value in (CREDENTIALS | {"AWS_ENDPOINT_URL": f"http://{address}"}).items():
            monkeypatch.setenv(name, value)
        yield f"http://{address}"
    finally:
        end_tree(server)
