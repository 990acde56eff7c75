"""The `rxsift` program: choose a command, and turn its failure into one line and an exit code."""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version

from rxsift.commands.run import run_command
from rxsift.commands.table import COMMANDS
from rxsift.errors import RxsiftError, redact
from rxsift.runtime.allocators import reuse_memory
from rxsift.runtime.os_errors import describe_os_error

TRAIN_EXTRA_MODULES = frozenset(
    [
        "catboost",
        "keras",
        "matplotlib",
        "pandas",
        "pyod",
        "scipy",
        "sklearn",
        "skops",
        "tensorflow",
        "threadpoolctl",
        "xgboost",
    ]
)


class _Terminated(BaseException):
    """Not an Exception, so that no library takes it for a failure of its own."""


def _terminate(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second signal must not cut the clean-up short
    raise _Terminated


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    name = _top_parser().parse_args(arguments[:1] or ["--help"]).command
    # A scheduler stops a job with SIGTERM; unwinding releases locks and stops Spark.
    signal.signal(signal.SIGTERM, _terminate)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # cron's locale may be ASCII
    if not os.environ.get("RXSIFT_DEBUG"):
        logging.basicConfig(handlers=[logging.NullHandler()])  # or Py4J logs tracebacks when the JVM stops
    if name in ("build", "leads", "explain", "backtest"):  # training needs all the memory that it can get
        reuse_memory(in_one_heap=name != "build")
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "10")  # or its idle threads spin on our cores
    try:
        run_command(name, arguments[1:])
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in TRAIN_EXTRA_MODULES:
            raise
        return _fail(name, f'{error.name} is missing. Add the train extra: pip install ".[train]"', 2)
    except (RxsiftError, OSError) as error:
        if os.environ.get("RXSIFT_DEBUG"):
            raise
        if isinstance(error, RxsiftError):
            return _fail(name, str(error), error.exit_code)
        return _fail(name, describe_os_error(error), 1)
    except KeyboardInterrupt:
        return _fail(name, "interrupted", 130)
    except _Terminated:
        return _fail(name, "stopped by SIGTERM", 143)
    return 0


def _fail(name: str, message: str, exit_code: int) -> int:
    print(f"rxsift {name}: {redact(message)}", file=sys.stderr)
    return exit_code


def _top_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rxsift",
        description="Find fraud leads in public Medicare Part D data. A score is no accusation.",
        epilog="Example: rxsift synth --to raw && rxsift build --raw raw --out tables",
    )
    parser.add_argument("--version", action="version", version=f"rxsift {version('rxsift')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        commands.add_parser(name, help=command.summary)
    return parser
