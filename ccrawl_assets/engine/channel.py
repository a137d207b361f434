"""Pickles over a socket. Large bytes go straight from their object to the socket, and back into one."""

import pickle
import socket
from contextlib import suppress
from typing import Any

BUFFER_BYTES = 2 << 20  # a slice, which then takes no turns between the two processes


class Channel:
    """Raises EOFError or OSError once the other end has gone."""

    def __init__(self, end: socket.socket) -> None:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)
        self._socket, self._reader, self._writer = end, end.makefile("rb"), end.makefile("wb")

    def send(self, message: object) -> None:
        pickle.dump(message, self._writer, pickle.HIGHEST_PROTOCOL)
        self._writer.flush()

    def receive(self) -> Any:
        try:
            return pickle.load(self._reader)
        except pickle.UnpicklingError as error:
            raise EOFError from error

    def close(self) -> None:
        for part in (self._reader, self._writer, self._socket):
            with suppress(OSError):
                part.close()
