"""Progress and problems, as every command shows them. Users' text is never read as markup."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from praat_dualglob.cli import SOME_FAILED, WRONG_CALL

if TYPE_CHECKING:
    from praat_dualglob.errors import Problem

_MOST_PER_CAUSE = 50


def warn(message: str) -> None:
    """One line on stderr, unwrapped, so that it can be searched for and copied."""
    print(message, file=sys.stderr)


def print_problems(problems: Sequence["Problem"], lead: str = "") -> None:
    """One line for each, unless very many have one cause."""
    seen: Counter[str] = Counter()
    for problem in problems:
        seen[problem.cause] += 1
        if seen[problem.cause] <= _MOST_PER_CAUSE:
            warn(f"{lead}{problem.name}: {problem.message}")
    for cause, number in seen.items():
        if number > _MOST_PER_CAUSE:
            warn(
                f"{lead}{number - _MOST_PER_CAUSE:,} more like those ({cause}). `praat-dualglob check` lists them all."
            )


def exit_status(done: int, problems: Sequence["Problem"]) -> int:
    """Where no sound and TextGrid could even be paired, there was nothing to do."""
    from praat_dualglob.corpus.discovery import NO_GRID, NO_SOUND

    if not done and all(problem.cause in (NO_GRID, NO_SOUND) for problem in problems):
        return WRONG_CALL
    return SOME_FAILED if problems else 0


@contextmanager
def progress_bar(description: str, *, quiet: bool = False) -> Iterator[Callable[[float, float], None]]:
    """A bar with the time left, shown on a terminal only. Yields a function to call with the work done and in all."""
    if quiet or not sys.stderr.isatty():
        yield lambda done, total: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, "left", console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
