"""pYIN (Mauch and Dixon 2014), with the frames, constants and results of librosa 0.11."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from praat_dualglob.pitch.arguments import check_settings, mono
from praat_dualglob.pitch.candidates import BINS_PER_OCTAVE, find_candidates
from praat_dualglob.pitch.excerpts import Excerpt, excerpts
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.pitch.viterbi import best_path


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
    candidates = find_candidates(excerpt, settings)
    f0_hz = settings.fmin_hz * 2 ** (np.arange(candidates.n_bins + 1) / BINS_PER_OCTAVE)
    f0_hz[-1] = np.nan  # where `UNVOICED` points
    return f0_hz[best_path(candidates, settings.hop_length / settings.sr)]
