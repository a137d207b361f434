"""`ui`: Dagster's web server and daemon, on the history that the commands use."""

import argparse
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ccrawl_assets.cli.parser import given_options
from ccrawl_assets.cli.report_server import serve_reports
from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.engine.plugins import FOLDER_VARIABLE
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.options import DECLARED, Options, variable_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import REPORTS_VARIABLE, STARTED_IN_VARIABLE, typed_path

HOST = "127.0.0.1"
SHUTDOWN_SECONDS = 20
LOG_LEVEL = re.compile(r".{0,50}? - [\w.]+ - \S*?(DEBUG|INFO|WARNING|ERROR|CRITICAL)")


def run(args: argparse.Namespace) -> int:
    given = given_options(args)
    plan = Plan(Options.of(**Options.from_environment().values() | given), EXPORT)
    _require_free_port(args.port)
    _warn_without_token(plan.options.repo * plan.publishes or os.environ.get("CCRAWL_ASSETS_REFINE_REPO", ""))
    # The server runs elsewhere, so relative paths and the folder of plug-ins are settled here.
    defaults = {variable_of(DECLARED[name]): _settled(name, value) for name, value in given.items()}
    defaults[FOLDER_VARIABLE] = os.environ.get(FOLDER_VARIABLE) or os.getcwd()
    defaults[STARTED_IN_VARIABLE] = os.getcwd()
    defaults[REPORTS_VARIABLE] = serve_reports(HOST, args.port + 1)

    from ccrawl_assets.defs.history import History
    from ccrawl_assets.defs.instance import WORKSPACE, history
    from ccrawl_assets.defs.runs import fail_dead_runs
    from ccrawl_assets.defs.shown import show_repo_of

    with history() as instance:
        fail_dead_runs(instance)
        show_repo_of(plan, History(instance))
    print(
        f"Starting http://{HOST}:{args.port} on the history in {os.environ['DAGSTER_HOME']}, which takes a moment.",
        flush=True,
    )
    flags = ["-w", str(WORKSPACE), "-h", HOST, "-p", str(args.port), "--log-level", "warning"]
    server = subprocess.Popen(
        [sys.executable, "-m", "dagster", "dev", *flags],
        env={"PYTHONWARNINGS": "ignore", **os.environ, **defaults},
        cwd=os.environ["DAGSTER_HOME"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        # A shell's background jobs start with SIGINT ignored, and Dagster shuts down on no other signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    relay = threading.Thread(target=_relay, args=(server.stdout,), daemon=True)
    relay.start()
    try:
        if _serves(server, args.port):
            print("Ready. Ctrl-C stops it.", flush=True)
        return 1 if server.wait() else 0
    except KeyboardInterrupt:
        server.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            server.wait(SHUTDOWN_SECONDS)
        return 0
    finally:
        server.kill()
        relay.join(1)  # its last lines may say why it ended


def _warn_without_token(repo: str) -> None:
    import huggingface_hub  # slow, and usage errors come first

    if repo and not huggingface_hub.get_token():
        print(
            f"ccrawl-assets: warning: there is no Hub token, so nothing can be published to {repo}. "
            "The schedule waits until you set HF_TOKEN and start this again.",
            file=sys.stderr,
        )


def _relay(output: Iterable[bytes]) -> None:
    """Prints warnings and errors. The UI has the rest, and a run's own log level would hide lines there too."""
    is_shown = True
    for line in (line.decode(errors="replace") for line in output):
        if level := LOG_LEVEL.match(line):
            is_shown = level[1] not in ("DEBUG", "INFO")
        is_shown = (is_shown and line != "Stack Trace:\n") or line.startswith(("Traceback", "Error", "Usage"))
        if is_shown and line.strip():
            with suppress(OSError):  # the server must not be left waiting on a full pipe
                print(line, end="", file=sys.stderr, flush=True)


def _settled(name: str, value: object) -> str:
    text = str(value)
    is_path = DECLARED[name].metadata["is_path"] and text and "://" not in text
    is_name = (
        text.lower() in ("https", "s3") if name == "source" else name == "language_model" and not Path(text).exists()
    )
    return str(typed_path(text)) if is_path and not is_name else text


def _serves(server: "subprocess.Popen[bytes]", port: int) -> bool:
    """Waits until it listens, or has ended."""
    while server.poll() is None:
        with suppress(OSError), socket.create_connection((HOST, port), timeout=1):
            return True
        time.sleep(0.5)
    return False


def _require_free_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise UsageError(f"Cannot listen on port {port}: {error}. Choose another with --port.") from error
