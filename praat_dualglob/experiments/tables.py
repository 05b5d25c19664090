"""A table of results, as Markdown and as CSV."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    """Over the folds; one fold has no SD."""

    mean: float
    sd: float | None


Value = str | int | float | Score | None


@dataclass(frozen=True)
class Table:
    name: str  # of its file
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]


def as_markdown(table: Table) -> str:
    """Aligned, so that it reads as well in a terminal."""
    rows = [list(table.columns), *([_text(value) for value in row] for row in table.rows)]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
    return "\n".join([f"## {table.title}", "", *lines])


def as_csv(table: Table) -> str:
    """A column of scores is followed by one of their SDs."""
    columns: list[list[Value]] = []
    for name, *values in zip(table.columns, *table.rows, strict=True):
        if any(isinstance(value, Score) for value in values):
            columns.append([name, *(getattr(value, "mean", None) for value in values)])
            columns.append([f"{name} SD", *(getattr(value, "sd", None) for value in values)])
        else:
            columns.append([name, *values])
    text = io.StringIO()
    csv.writer(text).writerows(map(_text, row) for row in zip(*columns, strict=True))
    return text.getvalue()


def _text(value: Value) -> str:
    if isinstance(value, Score):
        return " ± ".join(_text(part) for part in (value.mean, value.sd) if part is not None)
    if isinstance(value, float):
        return f"{value:.4f}"
    return "" if value is None else str(value)
