"""The command line. Each command is a small module that parses, calls and prints."""

import atexit
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from praat_dualglob import __version__
from praat_dualglob.errors import DualGlobError, check_system
from praat_dualglob.workers import tune_process

# Each is a module here whose `command` is a function, or a typer.Typer of subcommands. --help keeps this order.
COMMANDS = [
    "annotate",
    "check",
    "evaluate",
    "export",
    "report",
    "train",
    "simulate",
    "experiment",
    "plugin",
]

SOME_FAILED = 1
WRONG_CALL = 2
INTERRUPTED = 130


def _print_version(asked: bool) -> None:
    if asked:
        print(f"praat-dualglob {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Label Seoul Korean accentual phrases (APs) with K-ToBI tones."""


def _app(names: Sequence[str]) -> typer.Typer:
    # Plain help, because rich's takes longer to import than all the rest.
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    for name in names:
        command = import_module(f"{__name__}.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. An error that a command lets through ends it with status 2."""
    words = sys.argv[1:] if arguments is None else list(arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a Western Windows console has no Hangul
    try:
        check_system()
        # Only arguments that typer reads itself have their wildcards expanded on Windows.
        _app(words[:1] if words and words[0] in COMMANDS else COMMANDS)(
            None if arguments is None else words, "praat-dualglob"
        )
    except DualGlobError as error:
        print(f"Error: {error}", file=sys.stderr)
        return WRONG_CALL
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def run() -> NoReturn:
    """`main`, as a program. Taking numba and torch apart at its end would cost longer than labelling a sentence."""
    status = None

    @atexit.register  # The first to be registered is the last to run.
    def leave() -> None:
        with suppress(OSError, AttributeError):
            sys.stdout.flush()
            sys.stderr.flush()
            if status is not None:
                os._exit(status)

    tune_process()
    status = main()
    sys.exit(status)
