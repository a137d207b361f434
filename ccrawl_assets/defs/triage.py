"""Sorts a selection into what is done, what is set aside and what to do."""

from typing import NamedTuple

from ccrawl_assets.defs.ledger import RUNS_BEFORE_SET_ASIDE, Ledger
from ccrawl_assets.pipeline.context import Context
from ccrawl_assets.pipeline.plan import Work


class Triage(NamedTuple):
    done: list[Work]
    set_aside: list[Work]
    to_do: list[Work]
    content_failures: dict[Work, int]


def triage(ledger: Ledger, context: Context, works: list[Work]) -> Triage:
    options = context.plan.options
    done = set() if options.overwrite else ledger.done(works)
    done = {work for work in done if work.repo not in context.repos or context.repo_listed(work)}
    failures = ledger.content_failures(work for work in works if work not in done)
    result = Triage([], [], [], failures)
    tries_all = options.retry_failed or options.overwrite
    for work in works:
        is_set_aside = failures.get(work, 0) >= RUNS_BEFORE_SET_ASIDE and not tries_all
        (result.done if work in done else result.set_aside if is_set_aside else result.to_do).append(work)
    return result
