"""`evaluate`: score the model, or one person's labels, against a reference tier."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from praat_dualglob.cli import SOME_FAILED
from praat_dualglob.cli.options import Jobs, Paths, Quiet, reads_corpus
from praat_dualglob.cli.printing import count, progress_bar, warn
from praat_dualglob.corpus.file_names import GRID_SUFFIX, SOUND_SUFFIXES, fold
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.errors import UsageError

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
_Fold = Annotated[bool, typer.Option("--fold-labels", help="Read one letter per syllable, as in LHLLH, as a pattern.")]


@reads_corpus
def command(
    paths: Paths,
    *,
    reference_tier: _Reference = None,
    predicted_tier: _Predicted = None,
    boundary_tier: _Boundary = None,
    predicted_boundary_tier: _PredictedBoundary = None,
    json: _Json = None,
    fold_labels: _Fold = False,
    options: CorpusOptions,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Score the model, or a person's labels, against a reference tier.

    Changes no TextGrid. Without --reference-tier it gives the onset score, which needs no labels.
    """
    from praat_dualglob.corpus.saving import write_atomically
    from praat_dualglob.evaluation.comparison import Choice
    from praat_dualglob.evaluation.corpus import evaluate_corpus

    choice = Choice(reference_tier, predicted_tier, boundary_tier, predicted_boundary_tier, fold_labels)
    if json:
        _check_json(json, [options.speakers])
    with progress_bar("Scoring", quiet=quiet) as progress:
        evaluation = evaluate_corpus(paths, choice, options, jobs=jobs, progress=progress)
    _show(evaluation, quiet=quiet)
    _check_something_scored(evaluation)
    if json:
        write_atomically(json, evaluation.to_json())
    if evaluation.problems:
        raise typer.Exit(SOME_FAILED)


def _check_json(path: Path, inputs: Sequence[Path | None]) -> None:
    """Before any work is done. Only a .json file is ever replaced, so a slip cannot cost a TextGrid or a table."""
    target = Path(os.path.realpath(path))
    is_data = fold(target.suffix) in (GRID_SUFFIX, *SOUND_SUFFIXES) or target in [
        Path(os.path.realpath(each)) for each in inputs if each
    ]
    is_other = os.path.isfile(target) and target.stat().st_size and fold(target.suffix) != ".json"  # noqa: PTH113
    if is_data or is_other or os.path.isdir(target):  # noqa: PTH112 (Path's own tests raise on a closed folder)
        raise UsageError(
            f"--json {path} is a folder, an input or another kind of file. Give a name such as scores.json."
        )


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


def _check_something_scored(evaluation: "Evaluation") -> None:
    scores = evaluation.scores
    if not evaluation.choice.reference:
        if not (scores.onset.high.total or scores.onset.low.total):
            raise UsageError("the onset score needs APs with Hangul text. Name a tier of labels with --reference-tier.")
    elif not (scores.accuracy.total or scores.boundaries):
        raise UsageError(
            f"no AP has a readable label on both sides. Is {evaluation.choice.reference} the tier of tone patterns? "
            "In dg-pattern, only APs that a person has accepted or changed count."
        )
