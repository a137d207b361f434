from contextlib import closing

import pytest

from ccrawl_assets.options import DECLARED, Options
from ccrawl_assets.refine import flow
from ccrawl_assets.refine.plan import RefinePlan
from ccrawl_assets.refine.workspace import Watcher
from ccrawl_assets_tests.refine.corpus import name_of
from ccrawl_assets_tests.samples import rows_in


class Refined(Watcher):
    """A finished run, without Dagster."""

    def __init__(self, options):
        super().__init__()
        self.notices, self.new, self.plan = [], [], RefinePlan(options)
        with closing(flow.Flow(self.plan, self)) as opened:
            self.result = opened.everything()
        self.kept = {name_of(row): row for row in rows_in(self.plan.out, "data/*/*.parquet")}
        self.removed = {name_of(row): row for row in rows_in(self.plan.out, "removed/*.parquet")}
        self.reasons = {name: f"{row['step']}/{row['reason']}" for name, row in self.removed.items()}

    def notice(self, message):
        self.notices.append(message)

    def made(self, made):
        self.new += [made.asset] * made.is_new


@pytest.fixture
def corpus(tmp_path):
    return tmp_path / "corpus"


@pytest.fixture
def refine(corpus, out):
    def call(*inputs, **options):
        given = {"inputs": inputs or [corpus], "out": out, "workers": 1, "min_free_gb": 0} | options
        typed = {
            name: tuple(map(str, value))
            if isinstance(value, list | tuple)
            else str(value)
            if DECLARED[name].type is str
            else value
            for name, value in given.items()
        }
        return Refined(Options.of(**typed))

    return call
