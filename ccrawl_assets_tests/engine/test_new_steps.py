"""A step of either kind takes a class and a line in a list."""

import json
from dataclasses import dataclass
from pathlib import Path

from ccrawl_assets.engine.step import CorpusStep, Step, Verdict
from ccrawl_assets.recipes import EXPORT_STEPS, REFINE_STEPS
from ccrawl_assets.support.declare import Column
from ccrawl_assets_tests.defaults.conftest import SET, kept_in, names
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.samples import rows_in


@dataclass(frozen=True)
class Questions(Step):
    name, always_runs, since, columns = "questions", True, 9, (Column("questions", "int64", "Question marks"),)

    def sentence(self, files=()):
        return "Remove pages of many questions."

    def measure(self, document):
        document.columns["questions"] = document.markdown.count("?")

    def judge(self, columns):
        return Verdict("curious", str(columns["questions"])) if columns["questions"] > 3 else None


@dataclass(frozen=True)
class UpperHalf(CorpusStep):
    name, always_runs, reads, columns = "half", True, ("questions",), (Column("rank", "int64", "From the top"),)

    def decide(self, room):
        return """SELECT row, rank() OVER (ORDER BY questions DESC) AS rank, rank::TEXT AS value,
                  CASE WHEN 2 * rank > count(*) OVER () THEN 'low' END AS reason FROM keys"""


def test_in_refine(refine, out, hub, monkeypatch):
    monkeypatch.setattr("ccrawl_assets.refine.plan.REFINE_STEPS", [*REFINE_STEPS, Questions, UpperHalf])
    write(Path("in/a.parquet"), [row(n, text(n) + " Why?" * n) for n in range(5)])
    write(Path("in/b.parquet"), [row("copy", text(3) + " Why?" * 3, crawl_date="2001-01-01")])
    funnel = json.loads(refine("in", "--repo", SET, "--keep-parquet", "--json").out)["steps"]
    assert [(step["step"], step["removed"]) for step in funnel][-3:] == [("dedup", 1), ("questions", 1), ("half", 2)]
    assert [(k["questions"], k["rank"], k["cluster_size"]) for k in kept_in(out)] == [(2, 2, 1), (3, 1, 2)]
    assert "Remove pages of many questions." in hub.datasets[SET].card and "From the top" in hub.datasets[SET].card
    assert names(rows_in(out, "removed/*")) == ["0", "1", "4", "copy"]


def test_in_an_export(command, out, monkeypatch):
    for module in ("export.chain", "corpus.recipe"):
        monkeypatch.setattr(f"ccrawl_assets.{module}.EXPORT_STEPS", [*EXPORT_STEPS, Questions])
    assert command().code == 0
    assert {found["questions"] - found["markdown"].count("?") for found in rows_in(out)} == {0}
