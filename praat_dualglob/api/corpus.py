"""`annotate_corpus`: what the command `annotate` does, with the results in hand."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from praat_dualglob.annotation.batch import annotate_files, find_work
from praat_dualglob.annotation.file_job import FileJob
from praat_dualglob.annotation.provenance import RECORD_NAME
from praat_dualglob.annotation.recalling import recall
from praat_dualglob.annotation.scheduling import Progress, pools_pitch
from praat_dualglob.annotation.table import Cell
from praat_dualglob.api.embedding import Embeddings, embed_corpus
from praat_dualglob.api.options import (
    CorpusReadingOptions,
    Device,
    PathLike,
    Tracker,
    as_path,
    check_count,
    read_options,
)
from praat_dualglob.api.recording import MOST_F0_POINTS
from praat_dualglob.corpus.discovery import Problem
from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.model.files import read_recipe

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class AnnotatedCorpus:
    """`files` were annotated. Those with `problems` stayed as they were; `notes` are doubts that stopped none."""

    files: int
    problems: tuple[Problem, ...]
    notes: tuple[Problem, ...]
    _rows: list[list[Cell]] = field(repr=False)
    _f0_points: int = field(repr=False)
    _embeddings: Embeddings | None = field(repr=False)

    @cached_property
    def table(self) -> "pd.DataFrame":
        """One row for each AP, with the columns of `annotate --table`."""
        from praat_dualglob.api.frames import data_frame

        return data_frame(self._rows, self._f0_points)

    @property
    def embeddings(self) -> Embeddings:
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
    ignore_text: bool | None = None,
    model: PathLike | None = None,
    force: bool = False,
    reset_settings: bool = False,
    pitch: Tracker | None = None,
    device: Device = "auto",
    jobs: int | None = None,
    progress: Progress = lambda done, total: None,
    **options: Unpack[CorpusReadingOptions],
) -> AnnotatedCorpus:
    """Add the `dg-` tiers to every TextGrid in `paths`: in place, with backups, or in the mirror folder `out`.

    The options are those of `praat-dualglob annotate`, with those of `annotate` here and `audio`, `speaker` and
    `speakers`; those not given are as recorded.
    Files that fail are listed in the result, with a warning; if all do, DualGlobError is raised.
    """
    reading = read_options(options, CorpusReadingOptions, pitch=pitch, device=device)
    check_count("f0_points", f0_points, least=0, most=MOST_F0_POINTS)
    check_count("jobs", jobs, least=1)
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given or "" in (*given, out):  # which Path would take for the current folder
        raise UsageError('a path is empty. Name the folder; "." is the current one.')
    inputs, out, model = [Path(each).expanduser() for each in given], as_path(out), as_path(model)
    found = recall(
        inputs, reading, pitch=pitch, ignore_text=ignore_text, model=model, force=force, out=out, reset=reset_settings
    )
    settings, model = found.settings, found.model
    summary = annotate_files(
        inputs,
        settings,
        out=out,
        table=as_path(table),
        model=model,
        device=device,
        jobs=jobs,
        f0_points=f0_points,
        keep_rows=True,
        progress=progress,
    )
    if problems := summary.problems:
        first = f"{problems[0].name}: {problems[0].message}"
        if not summary.done:
            raise DualGlobError(f"no file could be annotated. {first}")
        total = len(problems) + summary.done
        warnings.warn(f"{len(problems):,} of {total:,} files failed; see `problems`. {first}", stacklevel=2)
    if found.remark:
        summary.notes.insert(0, Problem(RECORD_NAME, "recorded settings", found.remark))
    vectors = None
    if embeddings:
        recipe = read_recipe(model)
        vectors = embed_corpus(
            find_work(inputs, settings, out)[0],
            {str(file) for file, *_ in summary.rows},
            FileJob(settings, out, recipe.tracker, model, device),
            pooled=pools_pitch(settings, recipe),
            jobs=jobs,
        )
    return AnnotatedCorpus(summary.done, tuple(problems), tuple(summary.notes), summary.rows, f0_points, vectors)
