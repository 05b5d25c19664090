"""What the commands `annotate` and `export` do, with the results in hand."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from praat_dualglob.api.recording import PathLike
from praat_dualglob.batch import Wanted, annotate_files
from praat_dualglob.corpus.variables import Study
from praat_dualglob.errors import DualGlobError, Problem, UsageError
from praat_dualglob.model.heads import Features
from praat_dualglob.provenance.recall import recall, recalled_line, with_remedy
from praat_dualglob.provenance.record import RECORD_NAME
from praat_dualglob.settings import DEVICES, check_choice, check_count, settings_from
from praat_dualglob.table import MOST_F0_POINTS, Cell
from praat_dualglob.workers import Progress, unwatched

if TYPE_CHECKING:
    import pandas as pd

    from praat_dualglob.export.writing import Export


@dataclass(frozen=True, eq=False)
class AnnotatedCorpus:
    """`files` were annotated. Those with `problems` stayed as they were; `notes` are doubts that stopped none."""

    files: int
    problems: tuple[Problem, ...]
    notes: tuple[Problem, ...]
    _rows: list[list[Cell]] = field(repr=False)
    _f0_points: int = field(repr=False)
    _embeddings: Features | None = field(repr=False)

    @cached_property
    def table(self) -> "pd.DataFrame":
        """One row for each AP, with the columns of `annotate --table`."""
        from praat_dualglob.table import data_frame

        return data_frame(self._rows, self._f0_points)

    @property
    def embeddings(self) -> Features:
        """One row for each of the table's."""
        if self._embeddings is None:
            raise UsageError("the embeddings were not made. Call annotate_corpus with embeddings=True.")
        return self._embeddings


def annotate_corpus(
    paths: PathLike | Iterable[PathLike],
    *,
    out: PathLike | None = None,
    table: PathLike | None = None,
    f0_points: int = 0,
    embeddings: bool = False,
    device: str = "auto",
    jobs: int | None = None,
    progress: Progress = unwatched,
    **options: Any,
) -> AnnotatedCorpus:
    """Add the `dg-` tiers to every TextGrid in `paths`: in place, with backups, or in the mirror folder `out`.

    The options are those of `praat-dualglob annotate`; those not given are as recorded.
    Files that fail are listed in the result, with a warning; if all do, DualGlobError is raised.
    """
    given = settings_from(options)
    check_choice("device", device, DEVICES)
    check_count("f0_points", f0_points, least=0, most=MOST_F0_POINTS)
    check_count("jobs", jobs, least=1)
    inputs = _inputs(paths, out)
    folder, file = (None if each is None else Path(each).expanduser() for each in (out, table))
    settings = recall(inputs, given, out=folder)

    wanted = Wanted(folder, file, f0_points, rows=True, embeddings=embeddings, device=device)
    summary = annotate_files(inputs, settings, wanted, jobs=jobs, progress=progress)
    if problems := summary.problems:
        first = f"{problems[0].name}: {problems[0].message}"
        if not summary.done:
            raise DualGlobError(f"no file could be annotated. {first}")
        total = len(problems) + summary.done
        warnings.warn(f"{len(problems):,} of {total:,} files failed; see `problems`. {first}", stacklevel=2)
    if line := recalled_line(settings):
        summary.notes.insert(0, Problem(RECORD_NAME, "recorded settings", with_remedy(line)))
    vectors = np.concatenate(summary.embeddings) if embeddings else None
    return AnnotatedCorpus(summary.done, tuple(problems), tuple(summary.notes), summary.rows, f0_points, vectors)


def export_corpus(
    paths: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    ktobi: bool = False,
    name_fields: str = "",
    carry_tier: str | Iterable[str] = (),
    f0_points: int = 20,
    jobs: int | None = None,
    progress: Progress = unwatched,
    **options: Any,
) -> "Export":
    """Write the tables of `praat-dualglob export` into the folder `out`. Files that fail give a warning."""
    from praat_dualglob.export.recording import Wish  # These load numba.
    from praat_dualglob.export.writing import write_export

    check_count("f0_points", f0_points, least=0, most=MOST_F0_POINTS)
    check_count("jobs", jobs, least=1)
    study = Study(name_fields, (carry_tier,) if isinstance(carry_tier, str) else tuple(carry_tier))
    wish, given = Wish(study, f0_points, ktobi), settings_from(options)
    export = write_export(_inputs(paths, out), Path(out).expanduser(), given, wish, jobs=jobs, progress=progress)
    if problems := export.problems:
        first = f"{problems[0].name}: {problems[0].message}"
        warnings.warn(f"{len(problems):,} files were left out; see `problems`. {first}", stacklevel=2)
    return export


def _inputs(paths: PathLike | Iterable[PathLike], out: PathLike | None) -> list[Path]:
    named = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not named or "" in (*named, out):  # which Path would take for the current folder
        raise UsageError('a path is empty. Name the folder; "." is the current one.')
    return [Path(each).expanduser() for each in named]
