"""Reads a plain block of headers in one step. warcio, which goes line by line, takes the unusual ones."""

import re
from typing import Any

from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParser

USUAL_BYTES = 8192
# Printable ASCII, with no line folded or without a name.
PLAIN_BLOCK = re.compile(rb"(?:[!-9;-~]++:[ -~]*+\r\n)*+\r\n")
HEADER = re.compile(r"([^:]+): *((?:[^\r]*[^\r ])?) *\r\n")


class HeaderParser(StatusAndHeadersParser):
    """For a buffered stream, or for warcio's LimitReader on one."""

    def parse(self, stream: Any, full_statusline: bytes | None = None) -> StatusAndHeaders:
        status_line = stream.readline() if full_statusline is None else full_statusline
        protocol, _, status = status_line.decode("latin-1").rstrip().partition(" ")
        is_known = protocol in self.statuslist and status_line.isascii()
        block = is_known and PLAIN_BLOCK.match(getattr(stream, "stream", stream).peek(), 0, USUAL_BYTES)
        if not block or block.end() > getattr(stream, "limit", USUAL_BYTES):
            return super().parse(stream, status_line)
        parsed = StatusAndHeaders(status.strip(), [], protocol, len(status_line) + block.end())
        parsed.headers = HEADER.findall(stream.read(block.end()).decode())
        return parsed
