"""The whole flow, from a dataset to a folder or the Hub. The command and the Dagster asset both call `run`."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing

from ccrawl_assets.corpus.checks import check_file
from ccrawl_assets.export.convert import Conversion, pool_for
from ccrawl_assets.export.destination import Destination
from ccrawl_assets.export.files import Drafts
from ccrawl_assets.export.lanes import Lanes
from ccrawl_assets.export.ledger import Ledger, Reporter
from ccrawl_assets.export.outcomes import Observer, Outcome, Sorted, SourceRead
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.publisher import Publisher
from ccrawl_assets.export.selection import Selection, open_datasets
from ccrawl_assets.export.triage import Triage
from ccrawl_assets.export.work import Work
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.spans import parse_task
from ccrawl_assets.support.units import counted

TASK_GAP_SECONDS, LONGEST_START = 1, 60  # Common Crawl asks for at most one request a second


def run(plan: Plan, ledger: Ledger, observer: Observer, keys: Sequence[str] | None = None) -> Sorted:
    """Does what is left of the shards with these keys, or else of those that the plan's options choose.

    A shard that fails is an outcome like any other. Only what would fail every shard is raised.
    """
    options, chain, retry = plan.options, plan.chain, Retry(plan.options.retries, observer)
    destination, report = Destination(plan, retry), Reporter(ledger, observer)
    triage = Triage(plan, destination, ledger, observer)
    publisher = Publisher(options, destination, triage.replaces, report, observer)

    is_remote = not options.archives and not os.path.isdir(options.source)
    first_request = time.monotonic() + is_remote * parse_task(options.task).start * TASK_GAP_SECONDS % LONGEST_START

    def one_shard(works: list[Work]) -> Iterator[Outcome]:
        """There is a work for each extractor, and they share one reading of the shard."""
        works = yield from triage.settle_at_last_moment(works)
        if not works:
            return
        publisher.wait_for_disk()
        if (early := first_request - time.monotonic()) > 0:
            observer.sleep(early)
        first = works[0]
        source = first.open()  # the dataset's archive, part of a list or live pages
        conversion = Conversion(source, first.crawl_id, [work.stamp for work in works], chain, pool)
        with closing(conversion), Drafts(works, conversion, destination.folder, observer) as drafts:
            for batch in conversion:  # read, extracted and taken through the stages by the workers
                drafts.write(batch)
            yield SourceRead(first.shard.key, first.engine.source_kind, source.address, source.size, source.etag)
            for work, file, summary in drafts.finish():
                checked = check_file(file, summary, options.min_yield, conversion.send)
                yield drafts.keep(work, checked)  # and then to the publisher

    with closing(open_datasets(plan, ledger, retry)) as datasets, closing(report):
        plan.output.open(retry)
        works = Selection(plan, datasets, destination, triage, ledger, observer).sorted(keys)
        if others := ledger.turn_to(work for group in works for work in group):
            observer.inform(f"the UI now shows as missing {counted(others, 'shard')} made for another repo or recipe")
        ledger.confirm(works.done)
        observer.begin(works)
        destination.sweep(delete_published=False)
        to_do = triage.settle_from_hub(works.to_do, report)
        with pool_for(chain, options, observer) as pool:
            Lanes(options.parallel, destination.folder, publisher, report, observer).run(to_do, one_shard)
        destination.sweep(delete_published=plan.deletes_files)
    return works
