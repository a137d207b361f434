"""Adds up a run's outcomes and words its closing lines."""

import time
from collections import Counter

from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.support.units import format_bytes, format_duration, some_of

FAILURE_CLASSES = ("dns", "timeout", "refused", "tls", "http", "robots", "blocked", "too_large", "redirects", "other")


def _pairs(counts: Counter[str]) -> str:
    return " ".join(f"{name}={count}" for name, count in counts.most_common())


class Tally:
    """Counts files: one for each shard and extractor."""

    def __init__(self, recipe: Recipe, publishes: bool, files_per_shard: int) -> None:
        self.total = self.finished = self.skipped = self.failed = 0
        self.seconds: Counter[str] = Counter()
        self._sum, self._started = Summary(recipe, ""), time.monotonic()
        self._verb, self._files_per_shard = "committed" if publishes else "written", files_per_shard

    def add_finished(self, summary: Summary, seconds: dict[str, float]) -> None:
        self.finished += 1
        self.seconds.update(seconds)
        self._sum.add(summary)

    def details(self) -> list[str]:
        total, lines = self._sum, []
        if total.skipped or total.filtered:
            causes = (
                f" + {c.total()} {name} ({_pairs(c)})"
                for name, c in (("skipped", total.skipped), ("filtered", total.filtered))
                if c
            )
            lines.append(f"pages: {total.pages} = {total.rows} rows{''.join(causes)}")
        if total.not_pages:
            kinds = some_of([f"{name}: {count}" for name, count in total.not_pages.most_common()], 12)
            lines.append(f"other records: {total.not_pages.total()} that are not pages ({kinds})")
        if total.recipe["lang"] and (detected := total.languages + total.filtered_languages):
            mix = ", ".join(
                f"{code or 'unknown'} {count / detected.total():.1%}" for code, count in detected.most_common(8)
            )
            lines.append(
                f"language: kept {total.rows} of {detected.total()} "
                f"({total.rows / detected.total():.1%}); detected {mix}"
            )
        if "fetch" in self.seconds:
            phases = {
                "extract": "extract",
                "fetch": "fetch",
                "convert": "convert",
                "export": "read_and_write",
                "publish": "publish",
            }
            lines.append(
                "phase totals: " + " ".join(f"{name}={self.seconds[phase]:.0f}s" for name, phase in phases.items())
            )
            split = " ".join(f"{name}={total.errors[name]}" for name in FAILURE_CLASSES)
            lines.append(f"failures: {total.errors.total()} total | {split}")
            if 2 * total.errors["blocked"] > total.rows:
                lines.append("most URLs are not public; for a network of your own, pass --allow-private --overwrite")
        return lines

    def last_line(self) -> str:
        total, elapsed = self._sum, time.monotonic() - self._started
        sizes = {"html": total.html_bytes, "md": total.markdown_bytes, "parquet": total.parquet_bytes}
        rate = 3600 * self.finished / self._files_per_shard / elapsed
        return (
            f"markdown: {self.finished} {self._verb}, {self.skipped} skipped, {self.failed} failed of {self.total}"
            f" | {total.rows} rows | {' '.join(f'{name}={format_bytes(size)}' for name, size in sizes.items())}"
            f" | {format_duration(elapsed)} elapsed ({rate:.1f} shards/hour)"
        )
