"""Accuracy by vertical, false alarms of drift, grouping, and the cost of learning and applying, on an RWDE release."""

import gc
import sys
import time
from itertools import combinations
from pathlib import Path
from statistics import fmean

from ccrawl_assets.fields.drift import Scraping
from ccrawl_assets.fields.grouping import Grouper, sketch
from ccrawl_assets.fields.inputs import page_in
from ccrawl_assets.fields.learn.scrapers import learn
from ccrawl_assets.fields.runtime import scrape
from ccrawl_assets.fields.rwde.archives import unpacked
from ccrawl_assets.fields.rwde.release import groups_in
from ccrawl_assets.fields.scoring import evaluate


def timed(action, *arguments):
    started = time.perf_counter()
    return action(*arguments), time.perf_counter() - started


grouper, truth, learning, parsing, applying = Grouper(), [], {"examples": [], "query": []}, 0.0, 0.0
alarms, watched = [], 0
gc.set_threshold(50_000)  # as the command does
with unpacked(Path(sys.argv[1])) as root:
    scores = evaluate(root, 3, True, None).fields
    for vertical in sorted({score.site.partition("-")[0] for score in scores}):
        print(
            f"query alone, {vertical}: F1 {fmean(score.f1 for score in scores if score.site.startswith(vertical)):.3f}"
        )
    for group in groups_in(root):
        pages, query = [page_in(group.view("raw_html", page_id)) for page_id in group.page_ids()], group.queries()[0]
        truths = group.truths(query)
        seeds = [{name: rows[page_id].values for name, (_, rows) in truths.items()} for page_id in group.page_ids()[:3]]
        learning["query"].append(timed(learn, pages, {}, query.schema, query.text)[1])
        learned, seconds = timed(learn, pages, dict(enumerate(seeds)), query.schema)
        learning["examples"].append(seconds)
        half = Scraping(learn(pages[: len(pages) // 2], dict(enumerate(seeds)), query.schema).scraper)
        for page in pages[len(pages) // 2 :]:
            half.values(page.root())
        alarms, watched = alarms + half.drift(), watched + len(half.scraper["locators"])
        for page in pages:
            tree, seconds = timed(page.root)
            parsing, applying = parsing + seconds, applying + timed(scrape, tree, learned.scraper)[1]
            grouper.add("hidden", sketch(tree))
            truth.append(group)
pairs = [(a[0] == b[0], a[1] == b[1]) for a, b in combinations(zip(grouper.group_ids(), truth, strict=True), 2)]
print(f"grouping with hosts hidden: pairwise F1 {2 * sum(map(all, pairs)) / sum(map(sum, pairs)):.3f}")
for source, times in learning.items():
    print(f"learning from {source}: mean {sum(times) / len(times):.2f} s a group, longest {max(times):.2f} s")
print(f"applying: {applying / parsing:.2f} times the cost of parsing")
print(f"drift between the halves of a group: {len(alarms)} alarms for {watched} fields", *alarms, sep="\n")
