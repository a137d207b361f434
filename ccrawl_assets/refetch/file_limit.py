"""How many fetches the limit on open files allows."""

import resource
from contextlib import suppress

from ccrawl_assets.options import Options
from ccrawl_assets.support.errors import UsageError

RESERVED_FILES = 256
FILES_PER_FETCH = 3  # a connection, an idle one, and a second address being tried
MAX_AUTOMATIC_WORKERS = 500
WANTED_FILES = 65_536


def fetch_workers(options: Options) -> int:
    """Also raises the soft limit on open files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(WANTED_FILES, RESERVED_FILES + FILES_PER_FETCH * options.fetch_workers * options.parallel)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted if hard < 0 else min(hard, wanted)), hard))
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if options.fetch_workers >= limit:
        raise UsageError(f"--fetch-workers {options.fetch_workers} needs more than the limit of {limit} open files.")
    affordable = max(1, (limit - RESERVED_FILES) // FILES_PER_FETCH // options.parallel)
    return options.fetch_workers or min(affordable, MAX_AUTOMATIC_WORKERS)
