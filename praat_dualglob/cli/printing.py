"""Progress and problems, as every command shows them. Users' text is never read as markup."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def warn(message: str) -> None:
    """One line on stderr, unwrapped, so that it can be searched for and copied."""
    print(message, file=sys.stderr)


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
