"""DATA as `train`, `experiment` and `evaluate` take it: its options, and reading it with progress and a summary."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from praat_dualglob.cli import SOME_FAILED
from praat_dualglob.cli.printing import progress_bar, warn
from praat_dualglob.wording import count

if TYPE_CHECKING:
    from praat_dualglob.model.recipe import Recipe
    from praat_dualglob.training.data.labelled import LabelledData
    from praat_dualglob.training.examples import Examples

_MOST_LISTED = 30

DATA_HELP = "TextGrids with sounds, clips of single APs, a table of F0 contours, or what `simulate` wrote."
Data = Annotated[Path, typer.Argument(metavar="DATA", help=DATA_HELP)]
LabelTier = Annotated[
    str | None,
    typer.Option(metavar="TIER", help="The tier or column of labels; dg-pattern for the APs that you have checked."),
]
Column = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ROLE=NAME",
        help="A table's own name for a column; may be repeated. "
        "Roles: label, f0, speaker, sex, syllables, text, boundary, file, id, time, length, duration.",
    ),
]
FrameStep = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS", help="The time between a table's F0 values, if it has no times.", min=0.001, max=0.1
    ),
]


def open_data(
    source: Path, *, column: list[str] | None, frame_step: float | None, quiet: bool, **others: Any
) -> "LabelledData":
    """`others` are the options of `read_data`."""
    from praat_dualglob.training.data.kinds import read_data
    from praat_dualglob.training.data.sheets import parse_columns

    columns = parse_columns(column or [])
    with progress_bar("Reading labels", quiet=quiet) as progress:
        return read_data(source, columns=columns, step_s=frame_step, on_progress=progress, **others)


def load_examples(data: "LabelledData", recipe: "Recipe", *, quiet: bool) -> "Examples":
    """The examples, after saying what was found and what was left out."""
    with progress_bar("Tracking pitch", quiet=quiet) as progress:
        examples = data.examples(recipe, on_progress=progress)
    for line in data.skipped.lines():
        warn(line)
    for problem in data.problems:
        warn(f"{problem.name}: {problem.message}")
    if not quiet:
        speakers = Counter(examples.speakers.tolist())
        print(f"Found {count(len(examples), 'labelled AP')} in {data.kind}.")
        print(f"{count(len(speakers), 'speaker')}: {_listed(sorted(speakers.items()))}")
        print(
            f"Patterns: {_listed(Counter(recipe.patterns[each] for each in examples.patterns).most_common())}",
            flush=True,
        )
    return examples


def finish(data: "LabelledData") -> None:
    """End with status 1 if any file failed."""
    if data.problems:
        warn(f"{count(len(data.problems), 'file')} could not be used; see above.")
        raise typer.Exit(SOME_FAILED)


def _listed(counts: list[tuple[str, int]]) -> str:
    more = f" and {len(counts) - _MOST_LISTED:,} more" if len(counts) > _MOST_LISTED else ""
    return ", ".join(f"{name} ({number:,})" for name, number in counts[:_MOST_LISTED]) + more
