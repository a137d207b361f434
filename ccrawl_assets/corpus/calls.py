"""Work on a file that another process may do."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol


class Call(Protocol):
    def done(self) -> bool: ...

    def result(self) -> Any: ...


Send = Callable[..., Call]  # takes a module's function and its arguments


def do_here(function: Callable[..., Any], *arguments: object) -> Call:
    call: Future[Any] = Future()
    call.set_result(function(*arguments))
    return call
