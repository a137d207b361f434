"""The `ccrawl-assets` command."""

import gc
import io
import os
import signal
import sys
from importlib import import_module

from ccrawl_assets.cli.parser import parse
from ccrawl_assets.cli.tables import printable
from ccrawl_assets.support.errors import Failure, Stopped, UsageError
from ccrawl_assets.support.start_up import start_arrow

WITH_TABLES = ("markdown", "convert", "locate", "refine", "demo")  # whose arithmetic is all in their workers


def run(arguments: list[str]) -> int:
    try:
        args = parse(arguments)
        module, _, function = args.handler.partition(":")
        if module in WITH_TABLES:
            start_arrow()
        return getattr(import_module(f"ccrawl_assets.cli.{module}"), function or "run")(args)
    except Failure as error:
        print(f"ccrawl-assets: {printable(error)}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except (KeyboardInterrupt, Stopped):
        print("ccrawl-assets: stopped. Run the same command again to go on.", file=sys.stderr)
        return 1
    except BrokenPipeError:
        return 1
    except OSError as error:
        print(f"ccrawl-assets: {printable(error)}", file=sys.stderr)
        return 1


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("DAGSTER_DISABLE_TELEMETRY", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # pages have letters that a terminal's encoding may lack
    gc.set_threshold(50_000)  # collecting during imports takes a fifth of the start
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        # A normal exit would wait for any upload thread that is stuck on a socket.
        os._exit(status)
