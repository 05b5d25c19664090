"""The model's input for each AP of one speaker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.cleaning import CleanPitch, to_hertz
from praat_dualglob.contours.ranges import SpeakerRange
from praat_dualglob.contours.settings import ContourSettings
from praat_dualglob.contours.warping import warped_contours
from praat_dualglob.ktobi.units import Phrase
from praat_dualglob.pitch.track import PitchTrack


@dataclass(frozen=True)
class Contours:
    values: NDArray[np.float32]  # (APs, channels, frames), zero past each length
    lengths: NDArray[np.int64]
    syllables: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> "Contours":
        return Contours(self.values[rows], self.lengths[rows], self.syllables[rows])

    @property
    def ragged(self) -> bool:
        return bool(self.lengths.min() < self.lengths.max())


def make_contours(
    track: PitchTrack, clean: CleanPitch, phrases: Sequence[Phrase], voice: SpeakerRange, settings: ContourSettings
) -> Contours:
    """`phrases` are all of the speaker's in the recording, in order, because neighbours are context."""
    syllables = np.array([len(phrase.syllables) for phrase in phrases], np.int64)
    if settings.padded:
        return Contours(*_padded_contours(track, phrases, voice, settings.frames), syllables)
    values = warped_contours(track, clean, [clean.spoken(phrase) for phrase in phrases], voice, settings.frames)
    return Contours(values, np.full(len(phrases), settings.frames, np.int64), syllables)


def _padded_contours(
    track: PitchTrack, phrases: Sequence[Phrase], voice: SpeakerRange, frames: int
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The paper's input: the tracker's own hertz, min-max scaled for the speaker, and zero where unvoiced."""
    lowest_hz, highest_hz = to_hertz([voice.lowest_st, voice.highest_st])
    scaled = np.nan_to_num((track.f0_hz - lowest_hz) / max(highest_hz - lowest_hz, 1)).clip(0, 1)
    values = np.zeros((len(phrases), 1, frames), np.float32)
    lengths = np.ones(len(phrases), np.int64)
    for row, phrase in enumerate(phrases):
        contour = scaled[track.frames(phrase.start_s, phrase.end_s)]
        if len(contour) > frames:  # thinned, because cutting it would lose the final tone
            contour = contour[np.linspace(0, len(contour) - 1, frames).round().astype(np.intp)]
        values[row, 0, : len(contour)] = contour
        lengths[row] = max(len(contour), 1)
    return values, lengths
