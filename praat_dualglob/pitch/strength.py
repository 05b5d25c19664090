"""How periodic and how loud each frame is, whichever tracker found its pitch."""

import math
from functools import lru_cache

import numpy as np

from praat_dualglob.pitch.excerpts import Excerpt
from praat_dualglob.pitch.simd import LANES, Floats, kernel, load, splat, subroutine, total, whole_vectors
from praat_dualglob.pitch.track import TrackerSettings

SILENCE_DB = -120.0

# A Hann window this long weighs like 25 ms of even weights: syllable dips show, and the pulses of a low voice do not.
_WINDOW_S = 0.0375


def measure_strength(excerpt: Excerpt, f0_hz: Floats, settings: TrackerSettings) -> tuple[Floats, Floats]:
    """Each frame's voicing and intensity.

    Voicing is the correlation between the sound half a period before and half a period after the frame's centre.
    Intensity is the variance in dB, so that a DC offset adds nothing.
    """
    window, half = _window(settings.sr)
    voicing, power = np.empty_like(f0_hz), np.empty_like(f0_hz)
    _measure(excerpt.samples, excerpt.margin - half, settings.hop_length, window, settings.sr / f0_hz, voicing, power)
    with np.errstate(divide="ignore"):
        return voicing, np.maximum(10 * np.log10(power) - excerpt.gain_db, SILENCE_DB)


@lru_cache(maxsize=8)
def _window(sr: int) -> tuple[Floats, int]:
    half = round(_WINDOW_S * sr / 2)
    hann = np.hanning(2 * half + 3)[1:-1]
    window = np.zeros(whole_vectors(len(hann)), np.float32)
    window[: len(hann)] = hann / hann.sum()
    return window, half


@subroutine
def _moments(samples: Floats, early: int, late: int, fraction: float, window: Floats) -> tuple[float, float, float]:
    """The variances and covariance of the stretches that start at `early` and at `late + fraction`."""
    sum_a = sum_b = sum_aa = sum_bb = sum_ab = splat(0.0)
    for at in range(0, len(window), LANES):
        weight, a, b = load(window, at), load(samples, early + at), load(samples, late + at)
        b += splat(fraction) * (load(samples, late + at + 1) - b)
        weighted_a, weighted_b = weight * a, weight * b
        sum_a += weighted_a
        sum_b += weighted_b
        sum_aa += weighted_a * a
        sum_bb += weighted_b * b
        sum_ab += weighted_a * b
    mean_a, mean_b = total(sum_a), total(sum_b)
    return total(sum_aa) - mean_a * mean_a, total(sum_bb) - mean_b * mean_b, total(sum_ab) - mean_a * mean_b


@kernel
def _measure(
    samples: Floats, first: int, hop: int, window: Floats, periods: Floats, voicing: Floats, power: Floats
) -> None:
    for frame in range(len(periods)):
        start = first + frame * hop
        variance, _, _ = _moments(samples, start, start, 0.0, window)
        power[frame] = variance if variance > 0 else 0.0
        voicing[frame] = 0.0
        if periods[frame] > 0:
            whole = int(periods[frame])
            early = start - whole // 2
            before, after, shared = _moments(samples, early, early + whole, periods[frame] - np.float64(whole), window)
            if before > 0 and after > 0 and shared > 0:
                correlation = shared / math.sqrt(np.float64(before) * after)
                voicing[frame] = correlation if correlation < 1 else 1.0
