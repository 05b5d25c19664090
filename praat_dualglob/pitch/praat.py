"""Praat's autocorrelation method (Boersma 1993), set up to need no options.

Its window is three periods of the pitch floor, so one floor is either too high for a low voice or too low for a
glide. Each of several floors gives candidates, and one path is found through them all.
"""

import numpy as np
import parselmouth
from numpy.typing import NDArray

from praat_dualglob.compiling import Doubles
from praat_dualglob.pitch.excerpts import Excerpt
from praat_dualglob.pitch.glides import smoothest_f0
from praat_dualglob.pitch.track import TrackerSettings

_FLOORS = ((1, 0.0), (1.75, 0.02), (3, 0.06))  # in multiples of fmin; a short window finds more by chance
_CANDIDATES = 4  # for each floor, of which one is "unvoiced"


def praat_f0(excerpt: Excerpt, settings: TrackerSettings) -> Doubles:
    f0_hz, depths = [], []
    for multiple, doubt in _FLOORS if settings.follows_glides else _FLOORS[:1]:
        if (floor_hz := multiple * settings.fmin_hz) < settings.fmax_hz:
            candidates = _candidates(excerpt, settings, floor_hz)
            f0_hz.append(candidates["frequency"])
            depths.append(1 - candidates["strength"] + doubt)
    all_hz, all_depths = np.vstack(f0_hz).T, np.vstack(depths).T
    found = (all_hz >= settings.fmin_hz) & (all_hz <= settings.fmax_hz)
    return smoothest_f0(excerpt, found.nonzero()[0], all_hz[found], all_depths[found], settings)


def _candidates(excerpt: Excerpt, settings: TrackerSettings, floor_hz: float) -> NDArray[np.void]:
    """(candidates, frames)"""
    hop, step, count = settings.hop_length, 1, 15
    if settings.follows_glides:  # The time goes into refining each candidate, and the prepared sound's band is narrow.
        step, count = 2 if hop % 2 == 0 and settings.sr > 8 * settings.fmax_hz else 1, _CANDIDATES
    # Praat centres as many frames as fit, each three of the longest periods long. This much sound puts them on ours.
    reach = int(1.5 * settings.sr / floor_hz + hop / 4) // step * step
    samples = excerpt.samples[excerpt.margin - reach : excerpt.margin + (excerpt.n_frames - 1) * hop + reach + 1 : step]
    pitch = parselmouth.Sound(samples.astype(np.float64), settings.sr / step).to_pitch_ac(
        time_step=settings.step_s,
        pitch_floor=floor_hz,
        # A higher ceiling would raise the count, and candidates above it are found all the same.
        pitch_ceiling=min(count * floor_hz, settings.fmax_hz),
        max_number_of_candidates=count,
        voicing_threshold=0.7,  # Praat drops candidates under half of this, and saves the time to refine them.
    )
    return pitch.to_array()
