"""`report`: one HTML page about an annotated corpus."""

from pathlib import Path
from typing import Annotated

import typer

from praat_dualglob.cli import SOME_FAILED
from praat_dualglob.cli.options import CarryTier, FoldLabels, Jobs, NameFields, Paths, Quiet, with_settings
from praat_dualglob.cli.printing import print_problems, progress_bar, warn
from praat_dualglob.errors import UsageError
from praat_dualglob.report import CLIPS
from praat_dualglob.settings import Settings
from praat_dualglob.wording import count

_Out = Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")]
_Reference = Annotated[str | None, typer.Option(metavar="TIER", help="Add the model's scores against these labels.")]
_Boundary = Annotated[
    str | None,
    typer.Option(metavar="TIER", help="The reference's boundary tones, if their tier is not named boundary."),
]
_NoAudio = Annotated[bool, typer.Option("--no-audio", help="Put no sound in the page.")]
_Clips = Annotated[int, typer.Option(metavar="N", min=0, max=5000, help="Hold the sound of the N least confident APs.")]


@with_settings("pitch")
def command(
    paths: Paths,
    *,
    out: _Out,
    no_audio: _NoAudio = False,
    clips: _Clips = CLIPS,
    reference_tier: _Reference = None,
    boundary_tier: _Boundary = None,
    fold_labels: FoldLabels = False,
    name_fields: NameFields = "",
    carry_tier: CarryTier = None,
    given: Settings,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Show an annotated corpus on one page, which works offline.

    Patterns, contours, flags, every AP and a methods paragraph, with your corrections. Changes no TextGrid.
    """
    from praat_dualglob.corpus.variables import Study
    from praat_dualglob.evaluation.comparison import Choice
    from praat_dualglob.report.writing import write_report

    if (boundary_tier or fold_labels) and not reference_tier:
        raise UsageError("--boundary-tier and --fold-labels go with --reference-tier. Give that too.")
    with progress_bar("Reading", quiet=quiet) as progress:
        report = write_report(
            paths,
            out,
            given,
            choice=Choice(reference_tier, boundary=boundary_tier, fold=fold_labels) if reference_tier else None,
            study=Study(name_fields, tuple(carry_tier or ())),
            clips=0 if no_audio else clips,
            jobs=jobs,
            progress=progress,
        )
    if not quiet:
        if report.recalled:
            print(report.recalled)
        print(f"Wrote {out}: {count(report.aps, 'AP')} in {count(report.files, 'file')}. Open it in a web browser.")
        if report.clips:
            print(f"It holds the sound of {count(report.clips, 'AP')}; --no-audio leaves that out.")
    print_problems(report.notes, "Note: ")
    print_problems(report.problems)
    if report.problems:
        warn(f"{count(len(report.problems), 'file')} left out of the report or of its scores.")
        raise typer.Exit(SOME_FAILED)
