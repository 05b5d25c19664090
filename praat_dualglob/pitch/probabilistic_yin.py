"""pYIN (Mauch and Dixon 2014), with the frames, constants and results of librosa 0.11."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from praat_dualglob.pitch.arguments import check_settings, mono
from praat_dualglob.pitch.candidates import BINS_PER_OCTAVE, SWITCH_COST, bin_count, find_candidates
from praat_dualglob.pitch.excerpts import Excerpt, excerpts
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.pitch.viterbi import Transitions, best_f0

_MAX_OCTAVES_PER_S = 35.92


def pyin(
    samples: ArrayLike, *, sr: int, fmin: float, fmax: float, frame_length: int = 2048, hop_length: int | None = None
) -> NDArray[np.float64]:
    """F0 in Hz of one channel, NaN where unvoiced: the first result of `librosa.pyin`.

    Frame `i` is centred on sample `i * hop_length`, by default a quarter of a frame. F0 lies on a grid of tenths of
    a semitone from `fmin` up to `fmax`. The level of the samples does not matter.
    """
    settings = TrackerSettings(sr, fmin, fmax, frame_length, frame_length // 4 if hop_length is None else hop_length)
    check_settings(settings)
    return np.concatenate([pyin_f0(excerpt, settings)[excerpt.kept] for excerpt in excerpts([mono(samples)], settings)])


def pyin_f0(excerpt: Excerpt, settings: TrackerSettings) -> NDArray[np.float64]:
    return best_f0(find_candidates(excerpt, settings), _transitions(settings))


@lru_cache(maxsize=8)
def _transitions(settings: TrackerSettings) -> Transitions:
    """Moves are weighted by a triangle, and those from each bin sum to 1."""
    n_bins = bin_count(settings)
    reach = round(_MAX_OCTAVES_PER_S * 12 * settings.step_s) * (BINS_PER_OCTAVE // 12) // 2
    triangle = 1 - np.abs(np.arange(-reach, reach + 1)) / (reach + 1)
    leaving = triangle.sum() / np.convolve(np.ones(n_bins), triangle)[reach : reach + n_bins]
    return Transitions(np.log(triangle), np.log(leaving), SWITCH_COST)
