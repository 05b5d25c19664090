"""pYIN (Mauch and Dixon 2014), with the frames, constants and results of librosa 0.11."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from praat_dualglob.compiling import Doubles, Floats, Integers, kernel, subroutine
from praat_dualglob.pitch.difference import LAG_GROUP, normalise, sum_hops
from praat_dualglob.pitch.excerpts import Excerpt, excerpts
from praat_dualglob.pitch.simd import (
    LANES,
    aligned,
    at_most,
    below,
    first_lane,
    load,
    maximum,
    minimum,
    splat,
    store,
    whole_vectors,
)
from praat_dualglob.pitch.track import TrackerSettings, check_settings, mono
from praat_dualglob.pitch.viterbi import Candidates, Transitions, best_f0

_MAX_OCTAVES_PER_S = 35.92


BINS_PER_OCTAVE = 120
SWITCH_COST = math.log(0.99 / 0.01)  # of going from voiced to unvoiced or back, against staying

_N_THRESHOLDS = 100
_NO_TROUGH_SHARE = 0.01  # of the thresholds that no trough reaches; it goes to the deepest trough
_DECAY = math.exp(-2.0)  # Each trough under a threshold is this much less likely than the one before it.
# The prior on YIN's threshold is Beta(2, 18). `_TAIL[i]` is its mass above i / 100.
_TAIL = np.array([(1 - x) ** 18 * (1 + 18 * x) for x in np.linspace(0, 1, _N_THRESHOLDS + 1)])
_SHALLOW = 0.7  # The tail is 5e-9 here: a higher trough counts only if it is the frame's deepest.
_LEAST_UNVOICED = 2.0**-53
# Below these odds, a path gains by going unvoiced for the frame even if it has to switch twice.
_HOPELESS_ODDS = math.exp(-2 * SWITCH_COST)
_BATCH_FRAMES = 240  # The sums of one batch stay in the processor's cache.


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


def bin_count(settings: TrackerSettings) -> int:
    """Bins are tenths of a semitone above fmin."""
    return math.floor(BINS_PER_OCTAVE * np.log2(settings.fmax_hz / settings.fmin_hz)) + 1


def find_candidates(excerpt: Excerpt, settings: TrackerSettings) -> Candidates:
    frame_length, hop = settings.frame_length, settings.hop_length
    min_lag = math.floor(settings.sr / settings.fmax_hz)
    max_lag = math.ceil(settings.sr / settings.fmin_hz)
    n_bins = bin_count(settings)
    n_lags = (max_lag // LAG_GROUP + 1) * LAG_GROUP
    most_troughs = (max_lag - min_lag) // 2 + 1
    starts = np.zeros(excerpt.n_frames + 1, np.int64)
    bins = np.empty(excerpt.n_frames * most_troughs, np.int64)
    log_odds = np.empty(len(bins), np.float32)
    _find(
        excerpt.samples[excerpt.margin - frame_length // 2 :],
        frame_length,
        hop,
        min_lag,
        settings.sr / settings.fmin_hz,
        n_bins,
        aligned(hop + n_lags, LANES),
        aligned(3, n_lags, _BATCH_FRAMES + whole_vectors(frame_length // hop)),
        aligned(max_lag + 2, LANES),
        np.empty((LANES, most_troughs), np.int64),
        np.empty(LANES, np.int64),
        np.empty(most_troughs, np.int64),
        np.empty(most_troughs, np.float64),
        starts,
        bins,
        log_odds,
    )
    bins = bins[: starts[-1]]
    return Candidates(starts, bins, settings.fmin_hz * 2 ** (bins / BINS_PER_OCTAVE), log_odds[: starts[-1]])


@subroutine
def _list_troughs(difference: Floats, min_lag: int, lags: Integers, counts: Integers) -> None:
    """Put the lags of each lane's troughs in `lags[lane, :counts[lane]]`."""
    stop = len(difference) - 1
    deepest = splat(math.inf)
    store(difference, (min_lag - 1) * LANES, deepest)  # Either end of the range can be a trough.
    store(difference, stop * LANES, deepest)
    for lag in range(min_lag, stop):
        deepest = minimum(load(difference, lag * LANES), deepest)
    limit = maximum(deepest, splat(_SHALLOW))
    for lane in range(LANES):
        counts[lane] = 0
    for lag in range(min_lag, stop):
        height = load(difference, lag * LANES)
        lanes = below(height, load(difference, (lag - 1) * LANES))
        lanes &= at_most(height, minimum(load(difference, (lag + 1) * LANES), limit))
        while lanes:
            lane = first_lane(lanes)
            lags[lane, counts[lane]] = lag
            counts[lane] += 1
            lanes &= lanes - 1


@subroutine
def _weigh(difference: Floats, lane: int, lags: Integers, count: int, levels: Integers, shares: Doubles) -> None:
    """Share the thresholds' mass among a frame's troughs, in one step for all thresholds that admit the same ones."""
    deepest = 0
    for trough in range(count):
        height = difference[lags[lane, trough], lane]
        levels[trough] = int(height * _N_THRESHOLDS) if 0 < height < 1 else _N_THRESHOLDS * (height > 0)
        shares[trough] = 0.0
        if height < difference[lags[lane, deepest], lane]:
            deepest = trough
    level = levels[deepest]
    shares[deepest] = _NO_TROUGH_SHARE * (1 - _TAIL[level])
    while level < _N_THRESHOLDS:
        next_level, remainder = _N_THRESHOLDS, 1.0
        for trough in range(count):
            admitted = levels[trough] <= level
            remainder *= _DECAY if admitted else 1.0
            next_level = next_level if admitted | (levels[trough] > next_level) else levels[trough]
        share = (_TAIL[level] - _TAIL[next_level]) * (1 - _DECAY) / (1 - remainder)
        for trough in range(count):
            admitted = levels[trough] <= level
            shares[trough] += share if admitted else 0.0
            share *= _DECAY if admitted else 1.0
        level = next_level


@subroutine
def _pitch_bin(difference: Floats, lane: int, lag: int, longest_period: float) -> int:
    before, after = np.float64(difference[lag - 1, lane]), np.float64(difference[lag + 1, lane])
    curvature = after + before - 2 * difference[lag, lane]
    slope = (after - before) / 2
    period = lag - slope / curvature if abs(slope) < curvature else lag  # false at the ends, where both are infinite
    position = BINS_PER_OCTAVE * math.log2(longest_period / period)
    return int(position + 0.5) if position > 0 else 0


@kernel
def _find(
    samples: Floats,
    frame_length: int,
    hop: int,
    min_lag: int,
    longest_period: float,
    n_bins: int,
    columns: Floats,
    sums: Floats,
    difference: Floats,
    lags: Integers,
    counts: Integers,
    levels: Integers,
    shares: Doubles,
    starts: Integers,
    bins: Integers,
    log_odds: Floats,
) -> None:
    n_frames = len(starts) - 1
    for frame in range(n_frames):
        in_batch, lane = frame % _BATCH_FRAMES, frame % LANES
        if in_batch == 0:
            n_hops = (n_frames - frame if n_frames - frame < _BATCH_FRAMES else _BATCH_FRAMES) + frame_length // hop
            sum_hops(samples, frame * hop, n_hops, frame_length, hop, columns, sums)
        if lane == 0:
            normalise(sums, in_batch, frame_length, hop, difference)
            _list_troughs(difference, min_lag, lags, counts)
        first = stop = starts[frame]
        count = counts[lane]
        if count:
            _weigh(difference, lane, lags, count, levels, shares)
            unvoiced, taken = 1.0, n_bins
            # Of two troughs in one bin the longer period stays, and none stays above fmax.
            for trough in range(count - 1, -1, -1):
                pitch_bin = _pitch_bin(difference, lane, lags[lane, trough], longest_period)
                if pitch_bin < n_bins and pitch_bin != taken:
                    unvoiced -= shares[trough]
                    taken = pitch_bin
                else:
                    shares[trough] = 0.0
                bins[first + trough] = pitch_bin
            scale = n_bins / (unvoiced if unvoiced > _LEAST_UNVOICED else _LEAST_UNVOICED)
            for trough in range(count):
                if shares[trough] * scale > _HOPELESS_ODDS:
                    bins[stop] = bins[first + trough]
                    log_odds[stop] = math.log(shares[trough] * scale)
                    stop += 1
        starts[frame + 1] = stop
