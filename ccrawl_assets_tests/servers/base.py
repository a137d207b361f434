"""A loopback HTTP server whose next replies a test can script."""

import contextlib
import json
import re
import socket
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def dispatch(self):
        is_chunked = self.headers.get("Transfer-Encoding") == "chunked"
        self.body = b"".join(self._chunks()) if is_chunked else self._read(int(self.headers.get("Content-Length") or 0))
        self.route = unquote(urlsplit(self.path).path)
        self.server.owner.receive(self)

    def _read(self, length):
        content = self.rfile.read(length)
        if len(content) < length:
            raise ConnectionError("the client was killed while it was sending")
        return content

    def _chunks(self):
        while chunk := self._read(int(self.rfile.readline().strip() or b"0", 16) + 2)[:-2]:
            yield chunk

    do_GET = do_HEAD = do_POST = do_PUT = dispatch

    def reply(self, status=200, body=b"", headers=(), cut_at=None):
        headers = dict(headers)
        if not isinstance(body, bytes):
            body, headers = json.dumps(body).encode(), {"Content-Type": "application/json"} | headers
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[:cut_at])

    def reply_file(self, content, headers=(), cut_at=None):
        """Honours Range."""
        found = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not found:
            return self.reply(200, content, headers, cut_at)
        first, last = int(found[1]), min(int(found[2] or len(content)), len(content) - 1)
        if first >= len(content):
            return self.reply(416)
        span = {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
        return self.reply(206, content[first : last + 1], dict(headers) | span, cut_at)

    def hang_up(self):
        self.close_connection = True
        self.connection.shutdown(socket.SHUT_RDWR)


@dataclass
class Fault:
    pattern: str
    action: object
    times: float


class Server:
    def __init__(self, host="127.0.0.1"):
        self.requests, self.faults = [], []
        self.closing = threading.Event()
        self._http = ThreadingHTTPServer((host, 0), Exchange, bind_and_activate=False)
        self._http.owner, self._http.request_queue_size = self, 256
        self._http.server_bind()
        self._http.server_activate()
        self.port = self._http.server_port
        self.url = f"http://{host}:{self.port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def fault(self, pattern, action, times=1):
        """`action` takes the exchange, and answers in the server's place when the path matches."""
        self.faults.append(Fault(pattern, action, times))

    def requested(self, pattern):
        return [headers for route, headers in self.requests if re.search(pattern, route)]

    def receive(self, exchange):
        self.requests.append((exchange.route, exchange.headers))
        for fault in self.faults:
            if fault.times > 0 and re.search(fault.pattern, exchange.route):
                fault.times -= 1
                return fault.action(exchange)
        return self.answer(exchange)

    def answer(self, exchange):
        exchange.reply(404)

    def stall(self, exchange):
        self.closing.wait(60)
        exchange.close_connection = True


def status(code, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda exchange: exchange.reply(code, {"error": f"scripted {code}"}, named)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
