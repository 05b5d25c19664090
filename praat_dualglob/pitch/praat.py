"""Praat's autocorrelation tracker (Boersma 1993), set up to need no options."""

import numpy as np
import parselmouth
from numpy.typing import NDArray

from praat_dualglob.pitch.excerpts import Excerpt
from praat_dualglob.pitch.track import TrackerSettings


def praat_f0(excerpt: Excerpt, settings: TrackerSettings) -> NDArray[np.float64]:
    f0_hz = _track(excerpt, settings, 0, excerpt.n_frames, settings.fmin_hz, settings.fmax_hz)
    if np.isnan(f0_hz).all():
        return f0_hz
    low, high = np.nanpercentile(f0_hz, [25, 75])
    floor_hz, ceiling_hz = max(0.65 * low, settings.fmin_hz), min(1.9 * high, settings.fmax_hz)
    return _track(excerpt, settings, 0, excerpt.n_frames, floor_hz, ceiling_hz)


def _track(
    excerpt: Excerpt, settings: TrackerSettings, first: int, stop: int, floor_hz: float, ceiling_hz: float
) -> NDArray[np.float64]:
    # Praat centres as many frames as fit, each three of the longest periods long. This much sound puts them on ours.
    hop = settings.hop_length
    reach = int(1.5 * settings.sr / floor_hz + hop / 4)
    samples = excerpt.samples[excerpt.margin + first * hop - reach : excerpt.margin + (stop - 1) * hop + reach + 1]
    pitch = parselmouth.Sound(samples.astype(np.float64), settings.sr).to_pitch_ac(
        time_step=hop / settings.sr, pitch_floor=floor_hz, pitch_ceiling=ceiling_hz
    )
    f0_hz = pitch.selected_array["frequency"]
    return np.where(f0_hz > 0, f0_hz, np.nan)
