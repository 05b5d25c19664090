"""How periodic and how loud each frame is, whichever tracker found its pitch."""

import math
from functools import lru_cache

import numpy as np

from praat_dualglob.compiling import Floats, kernel, subroutine
from praat_dualglob.pitch.excerpts import Excerpt
from praat_dualglob.pitch.simd import LANES, load, splat, total, whole_vectors
from praat_dualglob.pitch.track import TrackerSettings

SILENCE_DB = -120.0

# A Hann window this long weighs like 25 ms of even weights: syllable dips show, and the pulses of a low voice do not.
_WINDOW_S = 0.0375


def measure_intensity(excerpt: Excerpt, settings: TrackerSettings) -> Floats:
    """Each frame's variance in dB, so that a DC offset adds nothing."""
    window, half = _window(settings.sr)
    power = np.empty(excerpt.n_frames, np.float32)
    _measure_power(excerpt.samples, excerpt.margin - half, settings.hop_length, window, power)
    with np.errstate(divide="ignore"):
        return np.maximum(10 * np.log10(power) - excerpt.gain_db, SILENCE_DB)


def measure_voicing(excerpt: Excerpt, f0_hz: Floats, settings: TrackerSettings) -> Floats:
    """The correlation of the sound half a period earlier with that half a period later, as the period glides."""
    window, half = _window(settings.sr)
    voicing = np.empty_like(f0_hz)
    _measure_voicing(excerpt.samples, excerpt.margin, half, settings.hop_length, window, settings.sr / f0_hz, voicing)
    return voicing


@lru_cache(maxsize=8)
def _window(sr: int) -> tuple[Floats, int]:
    half = round(_WINDOW_S * sr / 2)
    hann = np.hanning(2 * half + 3)[1:-1]
    window = np.zeros(whole_vectors(len(hann)), np.float32)
    window[: len(hann)] = hann / hann.sum()
    return window, half


@kernel
def _measure_power(samples: Floats, first: int, hop: int, window: Floats, power: Floats) -> None:
    for frame in range(len(power)):
        sums = squares = splat(0.0)
        for at in range(0, len(window), LANES):
            sample = load(samples, first + frame * hop + at)
            weighted = load(window, at) * sample
            sums += weighted
            squares += weighted * sample
        variance = total(squares) - total(sums) * total(sums)
        power[frame] = variance if variance > 0 else 0.0


@subroutine
def _correlation(
    samples: Floats, centre: int, half: int, window: Floats, period: float, before: float, after: float
) -> float:
    """`before` and `after` are how much the period grows with each sample away from the centre."""
    sum_a = sum_b = sum_aa = sum_bb = sum_ab = splat(0.0)
    for at in range(0, len(window), LANES):
        away = at + LANES // 2 - half
        lag = min(max(period + away * (after if away > 0 else -before), period / 2), 1.5 * period)
        whole = int(lag)
        early = centre - half + at - whole // 2
        weight, a, b = load(window, at), load(samples, early), load(samples, early + whole)
        b += splat(lag - whole) * (load(samples, early + whole + 1) - b)
        weighted_a, weighted_b = weight * a, weight * b
        sum_a += weighted_a
        sum_b += weighted_b
        sum_aa += weighted_a * a
        sum_bb += weighted_b * b
        sum_ab += weighted_a * b
    mean_a, mean_b = total(sum_a), total(sum_b)
    spread_a, spread_b = total(sum_aa) - mean_a * mean_a, total(sum_bb) - mean_b * mean_b
    shared = total(sum_ab) - mean_a * mean_b
    if spread_a > 0 and spread_b > 0 and shared > 0:
        return min(shared / math.sqrt(np.float64(spread_a) * spread_b), 1.0)
    return 0.0


@kernel
def _measure_voicing(
    samples: Floats, first: int, half: int, hop: int, window: Floats, periods: Floats, voicing: Floats
) -> None:
    for frame in range(len(periods)):
        period = periods[frame]
        voicing[frame] = 0.0
        if period > 0:
            before = (periods[frame - 1] - period) / hop if frame else np.nan
            after = (periods[frame + 1] - period) / hop if frame + 1 < len(periods) else np.nan
            # At either end of a voiced stretch, the glide is taken to go on.
            before = before if before == before else -after if after == after else 0.0
            after = after if after == after else -before
            voicing[frame] = _correlation(samples, first + frame * hop, half, window, period, before, after)
