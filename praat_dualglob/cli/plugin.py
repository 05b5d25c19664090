"""`plugin`: put the tool's buttons and menus into Praat."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from praat_dualglob.cli import SOME_FAILED
from praat_dualglob.errors import DualGlobError

command = typer.Typer(help="Install, remove or test the Praat plugin.", no_args_is_help=True)

_Dir = Annotated[
    Path | None,
    typer.Option("--dir", metavar="DIR", help="Praat's preferences folder.  [default: those of Praat 6 and 7]"),
]


def _folders(dir: Path | None) -> dict[str, Path]:
    from praat_dualglob.plugin.installing import FOLDER_NAME, preference_folders

    if dir is None:
        return {praat: folder / FOLDER_NAME for praat, folder in preference_folders().items()}
    dir = dir.expanduser().absolute()
    return {"Praat": dir if dir.name == FOLDER_NAME else dir / FOLDER_NAME}


def _print_least_version() -> None:
    if sys.platform == "win32":
        print("On Windows the plugin needs Praat 6.3.17 or later; Praat's Help menu shows its version.")


@command.command()
def install(dir: _Dir = None) -> None:
    """Add the plugin to Praat, or update it. Praat's own preferences stay as they are."""
    from praat_dualglob.plugin import installing

    print("Preparing the pitch tracker and testing the model. The first time, this can take a minute.", flush=True)
    installing.self_test(sys.executable)
    for praat, folder in _folders(dir).items():
        installing.install(folder)
        print(f"{praat}: installed in {folder}")
    _print_least_version()
    print('Restart Praat, select a Sound, and click "Annotate AP tones from text...".')


@command.command()
def uninstall(dir: _Dir = None) -> None:
    """Remove the plugin's own files from Praat."""
    from praat_dualglob.plugin import installing

    for praat, folder in _folders(dir).items():
        if not installing.uninstall(folder):
            print(f"{praat}: not installed in {folder}")
        elif folder.exists():
            print(f"{praat}: removed. {folder} stays, since it holds other files.")
        else:
            print(f"{praat}: removed {folder}")


@command.command()
def status(dir: _Dir = None) -> None:
    """Say where the plugin is installed, and test that it can label a sound."""
    from praat_dualglob.plugin import installing

    pythons, is_well = set(), True
    for praat, folder in _folders(dir).items():
        if (python := installing.installed_python(folder)) is None:
            print(f"{praat}: not installed in {folder}")
            continue
        pythons.add(python)
        is_current = installing.is_current(folder)
        is_well &= is_current
        print(f"{praat}: {'installed' if is_current else 'out of date or changed'} in {folder}")
    for python in sorted(pythons):
        try:
            installing.self_test(python)
            print(f"Self-test passed with {python}")
        except DualGlobError as error:
            is_well = False
            print(f"Self-test failed: {error}")
    _print_least_version()
    if not (is_well and pythons):
        print("To put this right, run: praat-dualglob plugin install")
        raise typer.Exit(SOME_FAILED)
