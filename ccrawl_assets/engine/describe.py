"""Learns what plug-ins declare by making them in a worker, so that no other process holds a user's code or model."""

from functools import cache, partial
from types import SimpleNamespace

from ccrawl_assets.engine.plugins import PAGE_SECONDS, Maker, Plugin
from ccrawl_assets.engine.pool import CannotStart, Pool
from ccrawl_assets.support.errors import UsageError


def describe(makers: list[Maker], wall_seconds: float) -> list[Plugin]:
    return [described(maker, wall_seconds) for maker in makers]


@cache
def described(maker: Maker, wall_seconds: float = PAGE_SECONDS) -> Plugin:
    try:
        with Pool(1, partial(_set_up, maker), wall_seconds=wall_seconds) as pool:
            reply = pool.submit("reply").result()
    except CannotStart as error:
        raise UsageError(f"Cannot use {maker.label}: loading it ends the process.") from error
    if not isinstance(reply, Plugin):
        raise UsageError(reply)
    return reply


def _set_up(maker: Maker, allow: object) -> SimpleNamespace:
    reply: Plugin | str
    try:
        reply = Plugin.of(maker.make(), maker)
    except UsageError as error:
        reply = str(error)
    return SimpleNamespace(reply=lambda: reply)
