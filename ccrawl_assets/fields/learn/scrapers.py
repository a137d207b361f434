"""One entry to learning, whatever the examples come from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ccrawl_assets.fields.inputs import HtmlPage
from ccrawl_assets.fields.learn.examples import as_list, labels_from, learn_locators
from ccrawl_assets.fields.learn.model import Labeller
from ccrawl_assets.fields.learn.query import guess_examples
from ccrawl_assets.fields.learn.sample import MAX_PAGES, Sample
from ccrawl_assets.fields.runtime import scrape
from ccrawl_assets.fields.scraper import new_scraper
from ccrawl_assets.fields.views import Views

Json = dict[str, Any]
MODEL_SEEDS = 3


@dataclass
class Learned:
    scraper: Json
    seeds: list[int]  # the pages whose values it was learned from
    ids_records: dict[int, Json] = field(default_factory=dict)  # a model's answers, by page
    unmatched: list[tuple[int, str]] = field(default_factory=list)  # given examples that it misses, by page and field

    @property
    def unlearned(self) -> list[str]:
        return [name for name in self.scraper["schema"]["properties"] if name not in self.scraper["locators"]]


def learn(
    pages: Sequence[HtmlPage],
    examples: dict[int, Json],
    schema: Json,
    query: str = "",
    labeller: Labeller | None = None,
) -> Learned:
    """`examples` are by index into `pages`. Without any, a model gives them, or else the schema's own words do."""
    others = [index for index in range(len(pages)) if index not in examples]
    # Spread over the group, since neighbouring pages tend to be alike.
    used = [*examples, *others[:: -(-len(others) // MAX_PAGES) or 1]]
    sample, ids_records = Sample([pages[index].root() for index in used]), {}
    labelled, origin = dict(enumerate(examples.values())), "given"
    if not examples and labeller:
        answers = [labeller.label(Views(page.root), schema, query) for page in sample.pages[:MODEL_SEEDS]]
        labelled, origin = {number: answer.values for number, answer in enumerate(answers)}, "model-labelled"
        ids_records = {used[number]: answer.ids_record for number, answer in enumerate(answers)}
    elif not examples:
        labelled, origin = guess_examples(sample, schema, query), "guessed from the query"
    labels = labels_from(labelled, schema)
    scraper = new_scraper(schema, learn_locators(sample, schema, labels), origin)
    results = {number: scrape(sample.pages[number].root, scraper) for number in range(len(examples))}
    unmatched = [
        (used[number], name)
        for name in scraper["locators"]
        for number, values in labels[name].items()
        if number in results and set(values) != set(as_list(results[number][name]))
    ]
    return Learned(scraper, sorted(used[number] for number in labelled), ids_records, unmatched)
