"""pYIN for real voices, whose pitch can move an octave in a tenth of a second.

A window that holds several periods of a glide finds no period in it. So YIN's difference (de Cheveigné and Kawahara
2002) is taken over half a hop at a time, on a scale of log periods, where a glide is a straight line. A frame sums
these short stretches along lines of several slopes, and takes the best. Each lane of a vector works through
its own sixteenth of the excerpt.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from praat_dualglob.compiling import Doubles, Floats, Integers, kernel, subroutine
from praat_dualglob.pitch.difference import LAG_GROUP, fill_columns
from praat_dualglob.pitch.excerpts import Excerpt
from praat_dualglob.pitch.simd import LANES, aligned, at_most, below, first_lane, load, minimum, splat, store
from praat_dualglob.pitch.strength import measure_intensity
from praat_dualglob.pitch.track import TrackerSettings, relative_loudness
from praat_dualglob.pitch.viterbi import Candidates, Transitions, best_f0

BINS_PER_OCTAVE = 40
_BIN_WIDTH = math.log(2) / BINS_PER_OCTAVE  # as a share of its period

# Costs are in units of the normalised difference, which is 0 for a periodic sound and about 1 for noise.
_VOICED_BELOW = 0.53
_SHALLOW = 0.8  # No higher trough is worth crossing.
_SLOPE_COST = 0.03  # for each step of slope, so that steady pitch is not measured along a slant
_FAINT_DB, _FAINT_COST = 25, 0.02  # for each dB by which a frame lies further below its surroundings
_SUBHARMONIC_COST = 0.1
_CLEAR = 0.02  # Against a rival deeper than this, a subharmonic costs up to three times as much.
_SWITCH_COST = 0.3
_DRIFT_ST_PER_S = 40  # costs nothing
_MOVE_COST, _LEAP_COST = 0.05, 0.012  # for each further semitone from one frame to the next, and for a move's square
_FASTEST_ST_PER_S = 360

_STEEPEST = 3  # in bins for each half hop: with hops of 10 ms, slopes run to 180 semitones a second in steps of 60


def gliding_f0(excerpt: Excerpt, settings: TrackerSettings) -> Doubles:
    frames, positions, depths = _troughs(excerpt, settings)
    f0_hz = settings.fmin_hz * 2 ** (positions / BINS_PER_OCTAVE)
    return smoothest_f0(excerpt, frames, f0_hz, depths, settings)


def smoothest_f0(
    excerpt: Excerpt, frames: Integers | Doubles, f0_hz: Doubles, depths: Doubles, settings: TrackerSettings
) -> Doubles:
    """Choose among candidates, given in the order of their `frames`. `depths` runs from 0, periodic, to 1."""
    transitions = _transitions(settings)
    starts = np.searchsorted(frames, np.arange(excerpt.n_frames + 1))
    bins = np.rint(BINS_PER_OCTAVE * np.log2(f0_hz / settings.fmin_hz)).astype(np.int64)
    loudness_db = relative_loudness(measure_intensity(excerpt, settings), settings.step_s)
    log_odds = np.empty(len(depths), np.float32)
    _weigh(starts, f0_hz, depths, loudness_db, log_odds)
    return best_f0(Candidates(starts, bins.clip(0, len(transitions.leaving) - 1), f0_hz, log_odds), transitions)


@kernel
def _weigh(starts: Integers, f0_hz: Doubles, depths: Doubles, loudness_db: Doubles, log_odds: Floats) -> None:
    """A sound also repeats at twice its period. So a candidate loses if a much higher one is about as deep.

    Otherwise the smoothest path would stay down where a voice leaps an octave across a consonant, as in a question.
    """
    for frame in range(len(starts) - 1):
        best = _VOICED_BELOW - _FAINT_COST * max(-loudness_db[frame] - _FAINT_DB, 0.0)
        for low in range(starts[frame], starts[frame + 1]):
            rival = math.inf
            for high in range(starts[frame], starts[frame + 1]):
                rival = min(rival, depths[high] if f0_hz[high] > 1.8 * f0_hz[low] else math.inf)
            likeness = 1 - (rival - depths[low]) / (0.015 + 0.3 * depths[low])
            cost = _SUBHARMONIC_COST * (1 + 2 * max(1 - rival / _CLEAR, 0.0))
            log_odds[low] = best - depths[low] - cost * min(max(likeness, 0.0), 1.0)


def _bin_count(settings: TrackerSettings) -> int:
    return math.ceil(BINS_PER_OCTAVE * math.log2(settings.fmax_hz / settings.fmin_hz)) + 1


@lru_cache(maxsize=8)
def _transitions(settings: TrackerSettings) -> Transitions:
    reach = math.ceil(_FASTEST_ST_PER_S * settings.step_s * BINS_PER_OCTAVE / 12)
    moves_st = abs(np.arange(-reach, reach + 1)) * 12 / BINS_PER_OCTAVE
    costs = _MOVE_COST * (moves_st - _DRIFT_ST_PER_S * settings.step_s).clip(0) + _LEAP_COST * moves_st**2
    return Transitions(-costs, np.zeros(_bin_count(settings)), _SWITCH_COST)


@lru_cache(maxsize=8)
def _tables(settings: TrackerSettings) -> tuple[Floats, Floats, Integers, Floats]:
    """The weights of a frame's half hops; and each bin's period, the first of four lags near it, and their weights.

    The bins run on beyond the range, as far as the steepest line reaches.
    """
    half = settings.frame_length // settings.hop_length
    window = np.hanning(2 * half + 3)[1:-1]
    beyond = half * _STEEPEST + 1
    longest = settings.sr / settings.fmin_hz
    periods = longest * 2 ** (-np.arange(-beyond, _bin_count(settings) + beyond) / BINS_PER_OCTAVE)
    x, lags = np.modf(periods.clip(1, 1.03 * longest))
    cubic = [-x * (x - 1) * (x - 2) / 6, (x * x - 1) * (x - 2) / 2, -x * (x + 1) * (x - 2) / 2, x * (x * x - 1) / 6]
    weights = np.stack(cubic, 1).astype(np.float32)
    return window.astype(np.float32), periods[beyond - 1 :].astype(np.float32), lags.astype(np.int64) - 1, weights


def _troughs(excerpt: Excerpt, settings: TrackerSettings) -> Doubles:
    """Rows of each trough's frame, its position in bins above fmin, and the normalised difference there."""
    window, periods, lags, cubic = _tables(settings)
    hop, n_bins = settings.hop_length, _bin_count(settings)
    n_lags = (lags[0] + 3) // LAG_GROUP * LAG_GROUP + LAG_GROUP
    lane_frames = -(-excerpt.n_frames // LANES)
    columns = aligned((lane_frames + len(window) // 2) * hop + n_lags + LAG_GROUP, LANES)
    start = excerpt.margin - len(window) * hop // 4 - n_lags // 2
    samples = np.concatenate([excerpt.samples[start:], np.zeros(LANES * hop + len(columns), np.float32)])
    troughs, counts = np.empty((LANES, lane_frames * (n_bins // 2 + 1), 3)), np.zeros(LANES, np.int64)
    by_lag, by_bin = aligned(n_lags, LANES), aligned(len(window), len(lags) + 1, LANES)
    difference = aligned(n_bins + 2, LANES)
    _find(samples, hop, lane_frames, window, periods, lags, cubic, columns, by_lag, by_bin, difference, troughs, counts)
    found = np.concatenate([own[:count] for own, count in zip(troughs, counts, strict=True)])
    return found[: np.searchsorted(found[:, 0], excerpt.n_frames)].T.copy()


@subroutine
def _squares(columns: Floats, first: int, stop: int, lag: int) -> tuple[Any, Any, Any, Any]:
    """Sum the squared differences of rows `first` to `stop` from the rows `lag` later, and for the next three lags.

    The band is narrow enough for every other row to do.
    """
    sum_0 = sum_1 = sum_2 = sum_3 = splat(0.0)
    late_0, late_1 = load(columns, (first + lag) * LANES), load(columns, (first + lag + 1) * LANES)
    for row in range(first, stop, 2):
        early = load(columns, row * LANES)
        late_2, late_3 = load(columns, (row + lag + 2) * LANES), load(columns, (row + lag + 3) * LANES)
        gap_0, gap_1, gap_2, gap_3 = early - late_0, early - late_1, early - late_2, early - late_3
        sum_0 += gap_0 * gap_0
        sum_1 += gap_1 * gap_1
        sum_2 += gap_2 * gap_2
        sum_3 += gap_3 * gap_3
        late_0, late_1 = late_2, late_3
    return sum_0, sum_1, sum_2, sum_3


@subroutine
def _differ(columns: Floats, first: int, stop: int, by_lag: Floats) -> None:
    """The difference over one half hop. Each lag is centred on the same moment."""
    for group in range(0, len(by_lag), LAG_GROUP):
        lead = (len(by_lag) - group) // 2 - 1
        sums = _squares(columns, first + lead, stop + lead, group)
        for member in range(LAG_GROUP):
            store(by_lag, (group + member) * LANES, sums[member])


@subroutine
def _into_bins(by_lag: Floats, lags: Integers, cubic: Floats, shortest: float, by_bin: Floats, plane: int) -> None:
    """Interpolate from lags to bins. A last row holds the sum over the lags up to the `shortest` period."""
    at = plane * by_bin.shape[1] * LANES
    for row in range(len(lags)):
        value = splat(0.0)
        for tap in range(4):
            value += splat(cubic[row, tap]) * load(by_lag, (lags[row] + tap) * LANES)
        store(by_bin, at + row * LANES, value)
    value = splat(0.0)
    for lag in range(1, int(shortest + 0.5) + 1):
        value += splat(min(shortest + 0.5 - lag, 1.0)) * load(by_lag, lag * LANES)
    store(by_bin, at + len(lags) * LANES, value)


@subroutine
def _along_slopes(by_bin: Floats, oldest: int, window: Floats, periods: Floats, difference: Floats) -> None:
    """Fill `difference[bin + 1, lane]` from a ring of half hops, normalised by its cumulative mean. Silence is NaN."""
    parts, height, _ = by_bin.shape
    running = splat(0.0)
    for part in range(parts):
        running += splat(window[part]) * load(by_bin, ((oldest + part) % parts * height + height - 1) * LANES)
    for row in range(len(difference) - 1, -1, -1):
        level = up_1 = up_2 = up_3 = down_1 = down_2 = down_3 = splat(0.0)
        plane = oldest
        for part in range(parts):
            at = (plane * height + row + parts // 2 * _STEEPEST) * LANES
            weight, step = splat(window[np.uint64(part)]), (part - parts // 2) * LANES
            level += weight * load(by_bin, at)
            up_1 += weight * load(by_bin, at + step)
            up_2 += weight * load(by_bin, at + 2 * step)
            up_3 += weight * load(by_bin, at + 3 * step)
            down_1 += weight * load(by_bin, at - step)
            down_2 += weight * load(by_bin, at - 2 * step)
            down_3 += weight * load(by_bin, at - 3 * step)
            plane = plane + 1 if plane + 1 < parts else 0
        running += splat(periods[row] * _BIN_WIDTH) * level
        mean = running * splat(1 / periods[row])
        cost = splat(_SLOPE_COST) * mean
        best = minimum(minimum(up_3, down_3) + cost, minimum(up_2, down_2))
        best = minimum(best + cost, minimum(up_1, down_1))
        store(difference, row * LANES, minimum(best + cost, level) / mean)


@subroutine
def _add_troughs(difference: Floats, frame: int, lane_frames: int, troughs: Doubles, counts: Integers) -> None:
    for row in range(1, len(difference) - 1):
        height = load(difference, row * LANES)
        lanes = below(height, load(difference, (row - 1) * LANES))
        lanes &= at_most(height, minimum(load(difference, (row + 1) * LANES), splat(_SHALLOW)))
        while lanes:
            lane = first_lane(lanes)
            lanes &= lanes - 1
            before, depth, after = difference[row - 1, lane], difference[row, lane], difference[row + 1, lane]
            shift = (before - after) / (2 * (before + after - 2 * depth))
            if abs(shift) <= 1:  # and not NaN
                troughs[lane, counts[lane], 0] = lane * lane_frames + frame
                troughs[lane, counts[lane], 1] = row - 1 + shift
                troughs[lane, counts[lane], 2] = max(depth - shift * (before - after) / 4, 0)
                counts[lane] += 1


@kernel
def _find(
    samples: Floats,
    hop: int,
    lane_frames: int,
    window: Floats,
    periods: Floats,
    lags: Integers,
    cubic: Floats,
    columns: Floats,
    by_lag: Floats,
    by_bin: Floats,
    difference: Floats,
    troughs: Doubles,
    counts: Integers,
) -> None:
    fill_columns(samples, 0, lane_frames * hop, columns)
    parts = len(window)
    for half in range(2 * lane_frames + parts - 2):
        _differ(columns, half * hop // 2, (half + 1) * hop // 2, by_lag)
        _into_bins(by_lag, lags, cubic, periods[len(difference) - 1], by_bin, half % parts)
        oldest = half + 1 - parts
        if oldest >= 0 and oldest % 2 == 0:
            _along_slopes(by_bin, oldest % parts, window, periods, difference)
            _add_troughs(difference, oldest // 2, lane_frames, troughs, counts)
