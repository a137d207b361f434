"""Calls the flow directly, with a ledger in memory: no command line and no Dagster."""

from collections import Counter, defaultdict

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.export.flow import run
from ccrawl_assets.export.ledger import LedgerEntry
from ccrawl_assets.export.outcomes import Committed, DoneMeanwhile, Failed, Observer, Written
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.options import Options


class MemoryLedger:
    def __init__(self):
        self.clear()

    def clear(self):
        self.files = {}
        self.recorded, self.failures, self.keys, self.choices = defaultdict(dict), Counter(), {}, {}

    def entries(self, recipe, published, keys=None):
        return dict(self.recorded[recipe.pipeline, recipe.extractor, published])

    def content_failures(self, works):
        return {work: self.failures[work.shard.key, work.recipe, work.origin] for work in works}

    def record(self, outcome):
        if isinstance(outcome, Written | Committed):
            recipe = outcome.work.recipe
            stream = self.recorded[recipe.pipeline, recipe.extractor, isinstance(outcome, Committed)]
            stream[outcome.work.shard.key] = LedgerEntry.of(outcome)
        elif isinstance(outcome, Failed):
            self.failures[outcome.work.shard.key, outcome.work.recipe, outcome.work.origin] += outcome.is_content

    def turn_to(self, works):
        return 0

    def confirm(self, works):
        pass

    def register(self, keys):
        before = len(self.keys)
        self.keys |= dict.fromkeys(keys)
        return len(self.keys) - before

    def remember(self, topic, name, value):
        self.choices[topic, name] = value

    def keep(self, name, content):
        self.files[name] = content

    def kept(self, name):
        return self.files.get(name, b"")

    def recall(self, topic, name):
        return self.choices.get((topic, name), "")


class Run(Observer):
    def __init__(self, ledger, pipeline=EXPORT, keys=None, **options):
        super().__init__()
        self.notices, self.outcomes = [], []
        self.works = run(Plan(Options.of(**options), pipeline), ledger, self, keys)

    def notice(self, message):
        self.notices.append(message)

    def observe(self, outcome):
        self.outcomes.append(outcome)

    def of(self, kind):
        return [outcome for outcome in self.outcomes if isinstance(outcome, kind)]

    @property
    def said(self):
        return "\n".join(self.notices + [failure.reason for failure in self.of(Failed)])

    @property
    def counts(self):
        """Files finished, skipped and failed."""
        local = [bool(written.seconds) for written in self.of(Written) if not written.work.repo]
        ends = local + [bool(committed.stored.revision) for committed in self.of(Committed)]
        skipped = len(self.works.done + self.works.set_aside + self.of(DoneMeanwhile)) + ends.count(False)
        return ends.count(True), skipped, len(self.of(Failed))

    @property
    def summary(self):
        (written,) = self.of(Written)
        return written.checked.summary
