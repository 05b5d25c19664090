"""`annotate`: one recording, in memory."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np
import parselmouth

from praat_dualglob.annotation.recording import Annotation, annotate_grid
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.annotation.table import Cell, columns, table_rows
from praat_dualglob.api.embedding import Embeddings, embed_phrases
from praat_dualglob.api.options import (
    Device,
    PathLike,
    ReadingOptions,
    Tracker,
    as_path,
    cached_model,
    check_count,
    read_options,
)
from praat_dualglob.api.phrases import AccentualPhrase, accentual_phrase
from praat_dualglob.corpus.audio import Audio, open_audio
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.corpus.grids import Grid, read_grid
from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.model.classifier import Model
from praat_dualglob.pitch.track import PitchTrack

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


MOST_F0_POINTS = 1000


@dataclass(frozen=True, eq=False)
class AnnotatedRecording:
    """`textgrid` is a new TextGrid with the `dg-` tiers. `phrases`, `table` and `embeddings` share one order."""

    phrases: tuple[AccentualPhrase, ...]
    textgrid: parselmouth.TextGrid = field(repr=False)
    _annotation: Annotation = field(repr=False)
    _model: Model = field(repr=False)
    _rows: list[list[Cell]] = field(repr=False)
    _f0_points: int = field(repr=False)

    @property
    def pitch(self) -> PitchTrack:
        """`times_s` and `f0_hz` as tracked, before octave errors are repaired."""
        return self._annotation.track

    @cached_property
    def table(self) -> "pd.DataFrame":
        """One row for each AP, with the columns of `annotate --table`."""
        from praat_dualglob.api.frames import data_frame

        return data_frame(self._rows, self._f0_points)

    @cached_property
    def embeddings(self) -> Embeddings:
        """One row for each AP: what the encoder makes of its contour."""
        voices = groupby(self._annotation.phrases, key=lambda each: each.voice)
        return np.concatenate(
            [embed_phrases(self.pitch, [each.answer.phrase for each in own], self._model) for _, own in voices]
        )

    def plot(
        self,
        start_s: float | None = None,
        end_s: float | None = None,
        *,
        speaker: str | None = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """F0 with syllables, tones and patterns, on `ax` or on a new figure that pyplot knows nothing of.

        Without `end_s` it stops after about 10 s. In a grid with several speakers it shows the first, or `speaker`.
        """
        from praat_dualglob.api.plotting import plot_phrases

        speakers = list(dict.fromkeys(each.speaker for each in self.phrases))
        if speaker is not None and speaker not in speakers:
            raise UsageError(f"{speaker!r} does not speak here. Choose from {speakers}.")
        own = [each for each in self.phrases if each.speaker == (speaker or speakers[0])]
        return plot_phrases(self.pitch, own, start_s, end_s, ax)


def annotate(
    sound: parselmouth.Sound | PathLike,
    textgrid: parselmouth.TextGrid | PathLike,
    *,
    ignore_text: bool = False,
    model: PathLike | None = None,
    force: bool = False,
    f0_points: int = 0,
    pitch: Tracker | None = None,
    device: Device = "auto",
    **options: Unpack[ReadingOptions],
) -> AnnotatedRecording:
    """Label the APs of one recording, given as parselmouth objects or as paths. Changes neither, and writes nothing.

    The options are those of `praat-dualglob annotate`, with `ap_tier`, `syllable_tier`, `word_tier`, `phone_tier`,
    `ip_tier`, `break_tier`, `encoding` and `channel`. Raises DualGlobError if the recording cannot be labelled.
    """
    reading = read_options(options, ReadingOptions, pitch=pitch, device=device)
    check_count("f0_points", f0_points, least=0, most=MOST_F0_POINTS)
    if isinstance(sound, str | os.PathLike):
        with _about(sound) as path:
            audio = open_audio(path, channel=reading.channel)
    else:
        audio = Audio.from_praat(sound, channel=reading.channel)
    if isinstance(textgrid, str | os.PathLike):
        with _about(textgrid) as path:
            grid = read_grid(path, encoding=reading.encoding)
    else:
        grid, path = Grid.from_praat(textgrid), Path()
    loaded = cached_model(as_path(model), device)
    settings = Settings(reading, pitch or loaded.recipe.pitch, not ignore_text, force)
    annotation = annotate_grid(audio, grid, loaded, settings)
    if annotation.note:
        warnings.warn(annotation.note, stacklevel=2)
    rows = table_rows(annotation, Recording(path, None, path.name, path.stem, ""), f0_points=f0_points)
    names = columns(f0_points)
    phrases = tuple(
        accentual_phrase(each, dict(zip(names, row, strict=True)))
        for each, row in zip(annotation.phrases, rows, strict=True)
    )
    return AnnotatedRecording(phrases, annotation.grid.textgrid, annotation, loaded, rows, f0_points)


@contextmanager
def _about(file: PathLike) -> Iterator[Path]:
    """Puts the file's name in front of an error."""
    try:
        yield Path(file).expanduser()
    except DualGlobError as error:
        raise type(error)(f"{file}: {error}") from None
