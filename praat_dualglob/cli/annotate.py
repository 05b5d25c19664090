"""`annotate`: add tone tiers to a corpus."""

import textwrap
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from praat_dualglob.cli import INTERRUPTED
from praat_dualglob.cli.options import Device, Jobs, Out, Paths, Quiet, recalled, with_settings
from praat_dualglob.cli.printing import exit_status, print_problems, progress_bar, warn
from praat_dualglob.settings import LABELLING, Settings
from praat_dualglob.wording import count

if TYPE_CHECKING:
    from praat_dualglob.batch import Summary

_Table = Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Also write a table with one row per AP.")]
_F0Points = Annotated[int, typer.Option(metavar="N", min=0, max=1000, help="Add F0 at N even steps to the table.")]


@with_settings(*LABELLING, "phones", "force")
def command(
    paths: Paths,
    *,
    out: Out = None,
    table: _Table = None,
    f0_points: _F0Points = 0,
    given: Settings,
    device: Device = "auto",
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Label every AP with its tone pattern and tone points.

    A transcript is first aligned with its sound. Adds the tiers dg-pattern, dg-tones and dg-confidence.
    Your own tiers, and your corrections to ours, stay.
    """
    from praat_dualglob.batch import Wanted, annotate_files

    if f0_points and not table:
        raise typer.BadParameter("it adds columns to the table, so give --table too.", param_hint="--f0-points")
    settings = recalled(paths, given, out=out, quiet=quiet)
    try:
        with progress_bar("Annotating", quiet=quiet) as progress:
            wanted = Wanted(out, table, f0_points, device=device)
            summary = annotate_files(paths, settings, wanted, jobs=jobs, progress=progress)
    except KeyboardInterrupt:
        warn("Stopped. Each TextGrid is either as it was or complete. Run the same command again to finish.")
        raise typer.Exit(INTERRUPTED) from None
    if summary.done and not quiet:
        _print_summary(summary, out, table)
    print_problems(summary.notes, "Note: ")
    print_problems(summary.problems)
    if summary.problems:
        warn(f"{count(len(summary.problems), 'file')} failed and stayed as before; {summary.done:,} done.")
    raise typer.Exit(exit_status(summary.done, summary.problems))


def _print_summary(summary: "Summary", out: Path | None, table: Path | None) -> None:
    from praat_dualglob.ktobi.flags import MISPLACED
    from praat_dualglob.storage.saving import BACKUP_FOLDER

    total = summary.patterns.total()
    same = f" ({summary.done - summary.changed:,} already up to date)" if summary.changed < summary.done else ""
    print(f"Annotated {count(total, 'AP')} in {count(summary.done, 'file')}{same}.\n")
    for label, number in summary.patterns.most_common(20):
        print(f"  {textwrap.shorten(label, 20) or '(none)':<7}{number:>8,} {number / total:>6.1%}")
    print()
    if summary.kept:
        print(f"Kept a person's labels in {count(summary.kept, 'AP')}.")
    if summary.flags:
        print(f"Flags: {_listed(summary.flags)}.")
    if summary.flags["short-file"]:
        print("short-file: too little speech to show the speaker's range. Pool a speaker's files with --speaker.")
    if not MISPLACED.isdisjoint(summary.flags):
        print(
            "Some corrections no longer fit their AP. They are kept, and flagged in dg-confidence: look at them again."
        )
    if table:
        print(f"Table: {table}")
    if out:
        print(f"TextGrids: {out}\nIn Praat, open each with its sound from {summary.sounds}")
    elif summary.backed_up:
        print(f"The TextGrids as they were are in the hidden folder {BACKUP_FOLDER} beside them.")


def _listed(flags: Counter[str]) -> str:
    return ", ".join(f"{flag} {number:,}" for flag, number in flags.most_common())
