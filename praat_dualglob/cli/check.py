"""`check`: list the problems that `annotate` would meet."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from praat_dualglob.cli import SOME_FAILED
from praat_dualglob.cli.options import Jobs, Out, Paths, Quiet, recalled, with_settings
from praat_dualglob.cli.printing import progress_bar
from praat_dualglob.settings import Settings
from praat_dualglob.wording import count

if TYPE_CHECKING:
    from praat_dualglob.errors import Problem


@with_settings("force")
def command(
    paths: Paths,
    *,
    out: Out = None,
    given: Settings,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """List every problem that annotate would meet, writing nothing."""
    from praat_dualglob.batch import check_files

    settings = recalled(paths, given, out=out, quiet=quiet)
    with progress_bar("Checking", quiet=quiet) as progress:
        summary = check_files(paths, settings, out=out, jobs=jobs, progress=progress)
    _print_groups(summary.notes, "Note, {}: {:,}")
    _print_groups(summary.problems, "Problem, {}: {:,}")
    if not quiet:
        failing = f"{count(len(summary.problems), 'file')} would fail" if summary.problems else "no file would fail"
        print(f"{count(summary.done, 'file')} ready to annotate; {failing}.")
    raise typer.Exit(SOME_FAILED if summary.problems else 0)


def _print_groups(problems: Sequence["Problem"], heading: str) -> None:
    groups = defaultdict(list)
    for problem in problems:
        groups[problem.cause].append(f"  {problem.name}: {problem.message}")
    for cause, lines in groups.items():
        print(heading.format(cause, len(lines)), *lines, "", sep="\n")
