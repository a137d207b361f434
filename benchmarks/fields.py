"""Grouping quality, and the cost of learning and applying, on an RWDE release."""

import sys
import time
from itertools import combinations
from pathlib import Path

from ccrawl_assets.fields.grouping import Grouper, sketch
from ccrawl_assets.fields.inputs import page_in
from ccrawl_assets.fields.learn.scrapers import learn
from ccrawl_assets.fields.runtime import scrape
from ccrawl_assets.fields.rwde.archives import unpacked
from ccrawl_assets.fields.rwde.release import groups_in


def timed(action, *arguments):
    started = time.process_time()
    return action(*arguments), time.process_time() - started


grouper, truth, learning, parsing, applying = Grouper(), [], {"examples": [], "query": []}, 0.0, 0.0
with unpacked(Path(sys.argv[1])) as root:
    for group in groups_in(root):
        pages, query = [page_in(group.view("raw_html", page_id)) for page_id in group.page_ids()], group.queries()[0]
        truths = group.truths(query)
        seeds = [{name: rows[page_id].values for name, (_, rows) in truths.items()} for page_id in group.page_ids()[:3]]
        learning["query"].append(timed(learn, pages, {}, query.schema, query.text)[1])
        learned, seconds = timed(learn, pages, dict(enumerate(seeds)), query.schema)
        learning["examples"].append(seconds)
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
