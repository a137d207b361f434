"""Serves the reports that assets link to, beside Dagster's web server, which serves no files of ours."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ccrawl_assets.support.home import REPORTS, state_folder


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        found = re.fullmatch(r"/([0-9a-f]{16}\.html)", self.path)
        if not found or not (path := state_folder(REPORTS) / found[1]).is_file():
            return self.send_error(404, "No such report")
        content = path.read_bytes()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)
        return None

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def serve_reports(host: str, port: int) -> str:
    """On that port if it is free, so that links outlast a restart. Returns the address."""
    try:
        server = ThreadingHTTPServer((host, port), _Handler)
    except (OSError, OverflowError):
        server = ThreadingHTTPServer((host, 0), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://{host}:{server.server_port}"
