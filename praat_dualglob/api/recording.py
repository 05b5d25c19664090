"""`annotate`: one recording, in memory."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import parselmouth

from praat_dualglob.audio.sound import Audio, open_audio
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.corpus.transcripts import read_transcript, whole_text
from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.model.classifier import Model
from praat_dualglob.model.files import cached_model
from praat_dualglob.model.heads import Features
from praat_dualglob.pipeline import Annotation, annotate_grid, blank_grid
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.provenance.recall import grid_settings
from praat_dualglob.settings import DEVICES, OF_CORPUS, check_choice, check_count, settings_from
from praat_dualglob.storage.names import TRANSCRIPT_SUFFIXES, fold
from praat_dualglob.table import MOST_F0_POINTS, Cell, table_rows
from praat_dualglob.textgrid.grid import Grid, read_grid
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.utterance import AP, Tone

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class AccentualPhrase:
    """`pattern`, `boundary_tone` and `tones` are as they stand in the tiers, with any correction.

    `predicted`, `confidence`, `runner_up` and `probabilities` are the model's own. Where it could not judge,
    `predicted` is `?`, `confidence` is None and the other two are empty.
    """

    start_s: float
    end_s: float
    text: str
    pattern: str
    confidence: float | None
    runner_up: str
    boundary_tone: str
    flags: tuple[str, ...]
    predicted: str
    source: Literal["model", "person"]
    speaker: str
    syllables: tuple[Item, ...] = field(repr=False)
    tones: tuple[Tone, ...] = field(repr=False)
    probabilities: Mapping[str, float] = field(repr=False, hash=False)  # likeliest first
    boundary_confidence: float | None = field(default=None, repr=False)
    phrasing_confidence: float | None = field(default=None, repr=False)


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
        return self._annotation.utterances[0].track

    @cached_property
    def table(self) -> "pd.DataFrame":
        """One row for each AP, with the columns of `annotate --table`."""
        from praat_dualglob.table import data_frame

        return data_frame(self._rows, self._f0_points)

    @cached_property
    def embeddings(self) -> Features:
        """One row for each AP: what the encoder makes of its contour."""
        return np.concatenate(list(map(self._model.embed, self._annotation.utterances)))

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
        from praat_dualglob.api.plotting import plot_utterance

        speakers = list(dict.fromkeys(each.speaker for each in self.phrases))
        if speaker is not None and speaker not in speakers:
            raise UsageError(f"{speaker!r} does not speak here. Choose from {speakers}.")
        return plot_utterance(self._annotation.utterances[speakers.index(speaker or speakers[0])], start_s, end_s, ax)


def annotate(
    sound: parselmouth.Sound | PathLike,
    textgrid: parselmouth.TextGrid | PathLike | None = None,
    *,
    text: str | None = None,
    f0_points: int = 0,
    device: str = "auto",
    **options: Any,
) -> AnnotatedRecording:
    """Label the APs of one recording, given as parselmouth objects or as paths. Changes neither, and writes nothing.

    In place of a TextGrid, give the path of a transcript, or what is said as `text`.
    The options are those of `praat-dualglob annotate`, such as `ap_tier`, `channel`, `pitch`, `ignore_text`, `model`
    and `force`; those not given are as the TextGrid was annotated. Raises DualGlobError if it cannot be labelled.
    """
    if unknown := options.keys() & OF_CORPUS:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    given = settings_from(options)
    check_choice("device", device, DEVICES)
    check_count("f0_points", f0_points, least=0, most=MOST_F0_POINTS)
    if isinstance(sound, parselmouth.TextGrid):
        raise DualGlobError("expected a parselmouth.Sound first, and then the TextGrid.")
    if textgrid is None and text is None:
        raise UsageError("give a TextGrid, the path of a transcript, or text=.")
    grid, file = None, Path(textgrid).expanduser() if isinstance(textgrid, str | os.PathLike) else None
    transcript: Callable[[], Sequence[Item]] = tuple if text is None else partial(whole_text, text)
    if file and fold(file.suffix) in TRANSCRIPT_SUFFIXES:
        transcript, file = partial(read_transcript, [file], given.encoding), file.with_suffix(".TextGrid")
    elif file:
        with _about(file):
            grid = read_grid(file, encoding=given.encoding)
    elif textgrid is not None:
        grid = Grid.from_praat(textgrid)
    settings = grid_settings(grid.tiers if grid else (), file, given)
    if isinstance(sound, str | os.PathLike):
        with _about(sound) as path:
            audio = open_audio(path, channel=settings.channel)
    else:
        audio = Audio.from_praat(sound, channel=settings.channel)

    annotation = annotate_grid(audio, grid or blank_grid(audio), settings, transcript=transcript, device=device)
    for _, message in annotation.doubts:
        warnings.warn(message, stacklevel=2)
    path = file or Path()
    rows = table_rows(annotation, Recording(path, None, path.name, path.stem, ""), f0_points=f0_points)
    phrases = tuple(_accentual_phrase(ap, each.voice or path.stem) for each in annotation.utterances for ap in each.aps)
    model = cached_model(settings.model, device)
    return AnnotatedRecording(phrases, annotation.grid.textgrid, annotation, model, rows, f0_points)


def _accentual_phrase(ap: AP, speaker: str) -> AccentualPhrase:
    """Rounded as in the table."""
    answer = ap.prediction
    assert answer
    return AccentualPhrase(
        ap.start_s,
        ap.end_s,
        ap.text,
        ap.pattern,
        answer.confidence and round(answer.confidence, 4),
        answer.runner_up,
        ap.boundary_tone,
        ap.flags,
        answer.pattern,
        "person" if ap.label else "model",
        speaker,
        ap.syllables,
        tuple(replace(tone, f0_hz=round(tone.f0_hz, 1)) for tone in ap.tones),
        answer.probabilities,
        answer.boundary_confidence and round(answer.boundary_confidence, 4),
        answer.phrasing_confidence and round(answer.phrasing_confidence, 4),
    )


@contextmanager
def _about(file: PathLike) -> Iterator[Path]:
    """Puts the file's name in front of an error."""
    try:
        yield Path(file).expanduser()
    except DualGlobError as error:
        raise type(error)(f"{file}: {error}") from None
