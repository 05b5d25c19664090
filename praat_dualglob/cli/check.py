"""`check`: list the problems that `annotate` would meet."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from praat_dualglob.cli import SOME_FAILED
from praat_dualglob.cli.options import Force, Jobs, Out, Paths, Quiet, Reset, reads_corpus, recalled
from praat_dualglob.cli.printing import count, progress_bar
from praat_dualglob.corpus.options import CorpusOptions

if TYPE_CHECKING:
    from praat_dualglob.corpus.discovery import Problem


@reads_corpus
def command(
    paths: Paths,
    *,
    out: Out = None,
    force: Force = False,
    options: CorpusOptions,
    reset_settings: Reset = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """List every problem that annotate would meet, writing nothing."""
    from praat_dualglob.annotation.batch import check_files

    settings = recalled(paths, options, force=force, out=out, reset=reset_settings, quiet=quiet).settings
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
