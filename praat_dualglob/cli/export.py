"""`export`: tables for statistics, and K-ToBI transcriptions, from an annotated corpus."""

from pathlib import Path
from typing import Annotated

import typer

from praat_dualglob.cli import SOME_FAILED
from praat_dualglob.cli.options import CarryTier, Jobs, NameFields, Paths, Quiet, with_settings
from praat_dualglob.cli.printing import print_problems, progress_bar, warn
from praat_dualglob.settings import Settings
from praat_dualglob.wording import count

_Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the tables.")]
_Ktobi = Annotated[
    bool, typer.Option("--ktobi", help="Also write a TextGrid with the five K-ToBI tiers for each file.")
]
_Points = Annotated[int, typer.Option(metavar="N", min=0, max=1000, help="The points of each AP in contours.csv.")]


@with_settings()
def command(
    paths: Paths,
    *,
    out: _Out,
    ktobi: _Ktobi = False,
    name_fields: NameFields = "",
    carry_tier: CarryTier = None,
    f0_points: _Points = 20,
    given: Settings,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Write tables of APs, words, syllables, tones and contours.

    They hold what stands in the tiers, with your corrections. Labels nothing, and changes no TextGrid.
    """
    from praat_dualglob.corpus.variables import Study
    from praat_dualglob.export.recording import Wish
    from praat_dualglob.export.writing import write_export

    wish = Wish(Study(name_fields, tuple(carry_tier or ())), f0_points, ktobi)
    with progress_bar("Measuring", quiet=quiet) as progress:
        export = write_export(paths, out, given, wish, jobs=jobs, progress=progress)
    if not quiet:
        if export.recalled:
            print(export.recalled)
        print(f"Exported {count(export.aps, 'AP')} in {count(export.files, 'file')} to {out}.")
    print_problems(export.notes, "Note: ")
    print_problems(export.problems)
    if export.problems:
        warn(f"{count(len(export.problems), 'file')} left out.")
        raise typer.Exit(SOME_FAILED)
