"""A speaker's pitch range, from histograms that add up over files."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.cleaning import clean_pitch, to_semitones
from praat_dualglob.ktobi.units import Phrase
from praat_dualglob.pitch.track import PitchTrack

_LOWEST_ST = float(to_semitones(25.0))
_BIN_ST = 0.1
_BINS = 720  # six octaves


@dataclass(frozen=True)
class SpeakerRange:
    """In semitones re 100 Hz. `span_st` runs from the 10th to the 90th percentile."""

    lowest_st: float
    median_st: float
    highest_st: float
    span_st: float
    voiced_frames: int


def histogram_of(pitch_st: NDArray[np.floating]) -> NDArray[np.int64]:
    bins = np.rint((pitch_st[np.isfinite(pitch_st)] - _LOWEST_ST) / _BIN_ST)
    return np.bincount(bins.clip(0, _BINS - 1).astype(np.intp), minlength=_BINS)


def pitch_histogram(track: PitchTrack, phrases: Sequence[Phrase]) -> NDArray[np.int64]:
    """Counts of the cleaned pitch inside `phrases`. Add them up to pool a speaker's files."""
    return histogram_of(clean_pitch(track, phrases).pitch_st)


def speaker_range(histogram: NDArray[np.integer]) -> SpeakerRange:
    total = np.cumsum(histogram)
    frames = int(total[-1])
    ranks = np.array([1, 0.1 * frames, 0.5 * frames, 0.9 * frames, frames])
    lowest, low, median, high, highest = (_LOWEST_ST + _BIN_ST * np.searchsorted(total, ranks)).tolist()
    return SpeakerRange(lowest, median, highest, high - low, frames)
