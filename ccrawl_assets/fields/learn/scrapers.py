"""One entry to learning, whatever the examples come from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ccrawl_assets.fields.drift import Scraping
from ccrawl_assets.fields.inputs import HtmlPage
from ccrawl_assets.fields.learn.evidence import evidence_of
from ccrawl_assets.fields.learn.examples import as_list, fit_field, typed_labels
from ccrawl_assets.fields.learn.hints import Hints
from ccrawl_assets.fields.learn.model import Labeller
from ccrawl_assets.fields.learn.query import Guess, guess_fields
from ccrawl_assets.fields.learn.regions import Regions
from ccrawl_assets.fields.learn.sample import MAX_PAGES, Sample
from ccrawl_assets.fields.scraper import new_scraper, weaknesses
from ccrawl_assets.fields.views import Views

Json = dict[str, Any]
MODEL_SEEDS = 3
GIVEN, MODEL_LABELLED, GUESSED = "given", "model-labelled", "guessed from the query"


@dataclass
class Learned:
    scraper: Json
    seeds: list[int]  # the pages whose values it was learned from
    ids_records: dict[int, Json] = field(default_factory=dict)  # a model's answers, by page
    unmatched: list[tuple[int, str]] = field(default_factory=list)  # given examples that it misses, by page and field

    @property
    def unlearned(self) -> list[str]:
        return [name for name in self.scraper["schema"]["properties"] if name not in self.scraper["locators"]]

    def warnings(self, pages: Sequence[HtmlPage]) -> list[str]:
        properties = self.scraper["schema"]["properties"]
        advice = "Give examples that match the page's text."
        if self.scraper["labels"] == GUESSED:
            advice = "Put the page's label for it in its description, or give examples."
        return [
            *(f"could not learn {name!r}, so its values will be null. {advice}" for name in self.unlearned),
            *(
                f"the scraper does not give the example's {name!r} on {pages[n].name}. Check it."
                for n, name in self.unmatched
            ),
            *weaknesses(self.scraper),
            *(
                f"the `{key}` of {name!r} {fault}, so it was not used."
                for name, schema in properties.items()
                for key, fault in Hints(schema).faults.items()
            ),
        ]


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
    sample, properties = Sample(pages[index] for index in used), schema["properties"]
    regions = [Regions(sample, page) for page in sample.pages]
    labelled, origin, ids_records, guesses = dict(enumerate(examples.values())), GIVEN, {}, dict[str, Guess]()
    if not examples and labeller:
        answers = [labeller.label(Views(page.root), schema, query) for page in sample.pages[:MODEL_SEEDS]]
        labelled, origin = {number: answer.values for number, answer in enumerate(answers)}, MODEL_LABELLED
        ids_records = {used[number]: answer.ids_record for number, answer in enumerate(answers)}
    elif not examples:
        guesses, origin = guess_fields(sample, regions, schema, query), GUESSED
        for name, guess in guesses.items():
            for number, values in guess.values.items():
                labelled.setdefault(number, {})[name] = values
    fits = {}
    for name, field_schema in properties.items():
        # A field that an example leaves out is unknown there; null or an empty list says that it is absent.
        given = {number: values[name] for number, values in labelled.items() if name in values}
        if fit := fit_field(sample, regions, field_schema, given, guesses[name].texts if name in guesses else None):
            fits[name] = fit
    scraping = Scraping(new_scraper(schema, {name: fit.locator for name, fit in fits.items()}, origin))
    results = [scraping.values(page.root) for page in sample.pages]
    evidence = {
        name: evidence_of(fit, guesses.get(name), scraping.profiles[name], properties[name], origin == MODEL_LABELLED)
        for name, fit in fits.items()
    }
    unmatched = [
        (used[number], name)
        for name, fit in fits.items()
        for number, values in enumerate(examples.values())
        if name in values
        and {*typed_labels(values[name], properties[name], fit.locator.get("decimal_mark", ""))}
        != {*as_list(results[number][name])}
    ]
    return Learned(scraping.scraper | {"evidence": evidence}, sorted(used[n] for n in labelled), ids_records, unmatched)
