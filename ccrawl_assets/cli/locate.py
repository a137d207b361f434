"""`locate`: a query of the columnar index, as a list for `--locations`."""

import argparse
import shlex
from contextlib import closing
from dataclasses import fields

from ccrawl_assets.cli.parser import LOCATE_OPTIONS
from ccrawl_assets.cli.progress import Display
from ccrawl_assets.locate.flow import locate
from ccrawl_assets.locate.query import Query
from ccrawl_assets.options import Options


class IndexDisplay(Display):
    command, unit, things = "locate", "index files", "rows"


def run(args: argparse.Namespace) -> int:
    query = Query.of(**{declared.name: getattr(args, declared.name, ()) for declared in fields(Query)})
    options = Options.of(**{name: getattr(args, name) for name in LOCATE_OPTIONS if name in args})
    with closing(IndexDisplay()) as display:
        located = locate(query, args.out, options, display)
    if located.records:
        flags = {"--source": getattr(args, "source", ""), "--lang": ",".join(query.lang), "--media": query.media}
        words = ["--locations", args.out, *(word for flag in flags.items() if flag[1] for word in flag)]
        display.notice(f"next: ccrawl-assets markdown export {shlex.join(words)}")
    print(f"locate: {located}")
    return 0
