"""What `evaluate` prints, as the page's tables."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from rich.table import Table

from praat_dualglob.evaluation.display import summary
from praat_dualglob.evaluation.results import Evaluation


@dataclass(frozen=True)
class Scoreboard:
    """A table's first row holds its headings. `matrix` counts the predicted patterns for each of the reference's."""

    title: str
    tables: list[list[tuple[str, ...]]]
    notes: list[str]
    warnings: tuple[str, ...]
    matrix: dict[str, Counter[str]]
    labels: list[str]


def scoreboard(evaluation: Evaluation, shorten: Callable[[str], str]) -> Scoreboard:
    scores = evaluation.scores
    title, *parts = summary(
        replace(
            evaluation,
            scores=replace(scores, per_speaker={shorten(name): each for name, each in scores.per_speaker.items()}),
            other_spans=tuple(replace(each, file=shorten(each.file)) for each in evaluation.other_spans),
            unreadable=tuple(replace(each, file=shorten(each.file)) for each in evaluation.unreadable),
        )
    )
    tables = [
        list(zip(*([str(column.header), *map(str, column.cells)] for column in part.columns), strict=True))
        for part in parts
        if isinstance(part, Table)
    ]
    notes = [str(part).strip() for part in parts if not isinstance(part, Table)]
    matrix: dict[str, Counter[str]] = {each.label: Counter() for each in scores.per_class if each.reference}
    for cell in scores.confusions:
        matrix[cell.reference][cell.predicted] = cell.count
    labels = sorted((each.label for each in scores.per_class), key=lambda label: not label.isalpha())
    return Scoreboard(str(title), tables, notes, evaluation.warnings, matrix, labels)
