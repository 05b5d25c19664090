"""`evaluate`: score the model, or one person's labels, against a reference tier."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from praat_dualglob.cli import SOME_FAILED
from praat_dualglob.cli.data import Column, FrameStep, open_data
from praat_dualglob.cli.options import Device, FoldLabels, Jobs, Paths, Quiet, recalled, with_settings
from praat_dualglob.cli.printing import progress_bar, warn
from praat_dualglob.errors import UsageError
from praat_dualglob.settings import LABELLING, Settings
from praat_dualglob.storage.outputs import check_output
from praat_dualglob.wording import count

if TYPE_CHECKING:
    from praat_dualglob.evaluation.results import Evaluation

_MOST_PROBLEMS = 20

_Reference = Annotated[
    str | None,
    typer.Option(metavar="TIER", help="The labels to score against; dg-pattern for your corrections, or dg-blind."),
]
_Predicted = Annotated[
    str | None,
    typer.Option(metavar="TIER", help="Score these labels, such as a second person's, and not the model's answers."),
]
_Boundary = Annotated[
    str | None,
    typer.Option(metavar="TIER", help="The reference's boundary tones, if their tier is not named boundary."),
]
_PredictedBoundary = Annotated[
    str | None, typer.Option(metavar="TIER", help="The boundary tones that go with --predicted-tier.")
]
_Json = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write every score, and every label left out, to this file.")
]
_Relabel = Annotated[bool, typer.Option("--relabel", help="Label the sounds again, even where a grid has answers.")]


@with_settings(*LABELLING)
def command(
    paths: Paths,
    *,
    reference_tier: _Reference = None,
    predicted_tier: _Predicted = None,
    boundary_tier: _Boundary = None,
    predicted_boundary_tier: _PredictedBoundary = None,
    json: _Json = None,
    fold_labels: FoldLabels = False,
    column: Column = None,
    frame_step: FrameStep = None,
    relabel: _Relabel = False,
    given: Settings,
    device: Device = "auto",
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Score the model, or a person's labels, against a reference tier.

    Changes no TextGrid: one that is not annotated is labelled in memory, as all are with --model.
    Without --reference-tier it gives the onset score, which needs no labels.
    One PATH may also be labelled clips, a table of F0 contours, or what `simulate` wrote.
    """
    from praat_dualglob.evaluation.comparison import Choice
    from praat_dualglob.evaluation.corpus import evaluate_corpus
    from praat_dualglob.labels.reading import CONFIDENCE_TIER, PATTERN_TIER, TONES_TIER
    from praat_dualglob.provenance.record import RECORD_NAME, describe_run, recorded_runs
    from praat_dualglob.storage.outputs import write_output
    from praat_dualglob.training.data.kinds import is_corpus

    choice = Choice(reference_tier, predicted_tier, boundary_tier, predicted_boundary_tier, fold_labels)
    relabel = bool(relabel or given.given(LABELLING))
    if relabel and predicted_tier and not predicted_tier.endswith((PATTERN_TIER, TONES_TIER, CONFIDENCE_TIER)):
        raise UsageError("--model, --pitch, --ignore-text and --relabel score the model. Leave out --predicted-tier.")
    if predicted_boundary_tier and not predicted_tier:
        raise UsageError("--predicted-boundary-tier goes with --predicted-tier. Give both, or neither.")
    if json:
        check_output("--json", json, "scores.json")
        if json.name == RECORD_NAME or (given.speakers and json.resolve() == given.speakers.resolve()):
            raise UsageError(f"--json {json} is an input, or the record of settings. Give a name such as scores.json.")

    settings = recalled(paths, given, relabels=relabel, quiet=quiet)
    if len(paths) == 1 and not is_corpus(paths[0].expanduser()):
        from praat_dualglob.evaluation.data import evaluate_data

        if predicted_tier:
            raise UsageError(f"--predicted-tier compares tiers, but there are no TextGrids in {paths[0]}.")
        data = open_data(
            paths[0],
            label_tier=reference_tier,
            boundary_tier=boundary_tier,
            fold_labels=fold_labels,
            column=column,
            frame_step=frame_step,
            settings=settings,
            jobs=jobs,
            quiet=quiet,
        )
        with progress_bar("Tracking pitch", quiet=quiet) as progress:
            evaluation = evaluate_data(data, choice, settings, device=device, progress=progress)
    elif column or frame_step:
        raise UsageError("--column and --frame-step are for a table. Give the table, or its folder, as the one PATH.")
    else:
        with progress_bar("Scoring", quiet=quiet) as progress:
            evaluation = evaluate_corpus(
                paths,
                choice,
                settings,
                label="all" if relabel else "missing",
                device=device,
                jobs=jobs,
                progress=progress,
            )

    nothing = _why_nothing_scored(evaluation)
    try:
        if json and not nothing:
            from_grids = evaluation.by_model and evaluation.labelled_now < evaluation.files
            earlier = [run for path in paths for run in recorded_runs(path)] if from_grids else []
            earlier = [run for index, run in enumerate(earlier) if earlier.index(run) == index]
            runs = [describe_run(settings)] if evaluation.labelled_now else []
            if remark := write_output(json, evaluation.to_json(settings=[*earlier, *runs])):
                warn(f"Note: {remark}")
    finally:  # A long run's scores are shown even if they cannot be saved.
        _show(evaluation, quiet=quiet)
    if nothing:
        raise UsageError(nothing)
    if evaluation.problems:
        raise typer.Exit(SOME_FAILED)


def _show(evaluation: "Evaluation", *, quiet: bool) -> None:
    if not quiet:
        from rich.console import Console
        from rich.text import Text

        from praat_dualglob.evaluation.display import summary

        console = Console()
        for part in summary(evaluation):
            console.print(part, soft_wrap=isinstance(part, Text))
    elif evaluation.unreadable:
        warn(f"Warning: {count(len(evaluation.unreadable), 'label')} cannot be read. Leave out --quiet to see them.")
    for warning in evaluation.warnings:
        warn(f"Warning: {warning}")
    for problem in evaluation.problems[:_MOST_PROBLEMS]:
        warn(f"{problem.name}: {problem.message}")
    if evaluation.problems:
        hint = " --json lists them all." if len(evaluation.problems) > _MOST_PROBLEMS else ""
        warn(f"{count(len(evaluation.problems), 'file')} could not be scored.{hint}")


def _why_nothing_scored(evaluation: "Evaluation") -> str:
    scores, reference = evaluation.scores, evaluation.choice.reference
    if reference and not (scores.accuracy.total or scores.boundaries):
        return (
            f"no AP has the same edges and a readable label on both sides. Is {reference} the tier of tone patterns? "
            "In dg-pattern, only APs that a person has accepted or changed count."
        )
    if not (reference or scores.onset.high.total or scores.onset.low.total):
        return "the onset score needs APs with Hangul text. Name a tier of labels with --reference-tier."
    return ""
