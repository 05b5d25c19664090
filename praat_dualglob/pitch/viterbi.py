"""pYIN's second stage: the likeliest path through voiced and unvoiced pitch bins.

A voiced state exists only where a frame has a candidate. Unvoiced states exist in every bin, and pitch moves only a
few semitones a frame, so one row of scores follows from the last by a narrow band. The way back is found from the
scores, which costs less than keeping a pointer for each state.
"""

from functools import lru_cache

import numpy as np

from praat_dualglob.pitch.candidates import BINS_PER_OCTAVE, SWITCH_COST, Candidates
from praat_dualglob.pitch.simd import (
    LANES,
    Floats,
    Integers,
    aligned,
    kernel,
    largest,
    load,
    maximum,
    splat,
    store,
    subroutine,
    whole_vectors,
)

UNVOICED = -1

_MAX_OCTAVES_PER_S = 35.92
_SWITCH = np.float32(SWITCH_COST)
_NEVER = np.float32(-np.inf)


def best_path(candidates: Candidates, step_s: float) -> Integers:
    """Each frame's pitch bin, or `UNVOICED`."""
    reach = round(_MAX_OCTAVES_PER_S * 12 * step_s) * (BINS_PER_OCTAVE // 12) // 2
    moves, leaving = _transitions(candidates.n_bins, reach)
    path = np.empty(len(candidates.starts) - 1, np.int64)
    # Each row has a border on both sides that no path can enter, so the band needs no clipping.
    border = whole_vectors(reach)
    rows = aligned(len(path), border + len(leaving) + border + LANES)
    scores = np.empty_like(candidates.log_odds)
    _decode(candidates.starts, candidates.bins, candidates.log_odds, moves, reach, leaving, border, rows, scores, path)
    return path


@lru_cache(maxsize=8)
def _transitions(n_bins: int, reach: int) -> tuple[Floats, Floats]:
    """In logs: the weight of each move from -reach to reach, and the factor that makes each bin's moves sum to 1."""
    triangle = 1 - np.abs(np.arange(-reach, reach + 1)) / (reach + 1)
    moves = np.full(whole_vectors(len(triangle)), _NEVER)
    moves[: len(triangle)] = np.log(triangle)
    leaving = np.full(whole_vectors(n_bins), _NEVER)
    leaving[:n_bins] = np.log(triangle.sum() / np.convolve(np.ones(n_bins), triangle)[reach : reach + n_bins])
    return moves, leaving


@subroutine
def _spread(rows: Floats, source: int, target: int, moves: Floats, reach: int, leaving: Floats, top: float) -> float:
    """Score the unvoiced states at `target` from the row at `source`, less `top`, and return the best."""
    best = splat(_NEVER)
    for first in range(0, len(leaving), LANES):
        at = source + first
        score = load(rows, at)
        for distance in range(1, reach + 1):
            either = maximum(load(rows, at - distance), load(rows, at + distance))
            score = maximum(either + splat(moves[np.uint64(reach + distance)]), score)
        score = score - splat(top) + load(leaving, first)
        store(rows, target + first, score)
        best = maximum(score, best)
    return largest(best)


@subroutine
def _best_move(rows: Floats, first: int, moves: Floats) -> float:
    best = splat(_NEVER)
    for move in range(0, len(moves), LANES):
        best = maximum(load(rows, first + move) + load(moves, move), best)
    return largest(best)


@subroutine
def _best_voiced(
    bins: Integers, scores: Floats, first: int, stop: int, pitch_bin: int, moves: Floats, reach: int, best: float
) -> tuple[float, int]:
    """The best way to `pitch_bin` from the candidates `first` to `stop`, or `best` and `UNVOICED` if none beats it."""
    origin = UNVOICED
    for candidate in range(first, stop):
        move = bins[candidate] - pitch_bin + reach
        if 0 <= move <= 2 * reach and scores[candidate] + moves[move] >= best:
            best, origin = scores[candidate] + moves[move], candidate
    return best, origin


@kernel
def _decode(
    starts: Integers,
    bins: Integers,
    log_odds: Floats,
    moves: Floats,
    reach: int,
    leaving: Floats,
    border: int,
    rows: Floats,
    scores: Floats,
    path: Integers,
) -> None:
    # A row holds what each bin offers to the next frame's unvoiced states, from either of its own two states.
    # `scores` holds what each candidate offers to the next frame's candidates.
    n_frames, width = rows.shape
    top = np.float32(0.0)  # taken off each row, so that float32 keeps its precision
    for frame in range(n_frames):
        row = frame * width + border
        for at in range(0, border + LANES, LANES):
            store(rows, row - border + at, splat(_NEVER))
            store(rows, row + len(leaving) + at, splat(_NEVER))
        if frame:
            next_top = _spread(rows, row - width, row, moves, reach, leaving, top)
        else:
            next_top = top
            for at in range(0, len(leaving), LANES):
                store(rows, row + at, load(leaving, at))
        for candidate in range(starts[frame], starts[frame + 1]):
            pitch_bin, score = bins[candidate], np.float32(0.0)
            if frame:
                score = _best_move(rows, row - width + pitch_bin - reach, moves) - _SWITCH
                score, _ = _best_voiced(bins, scores, starts[frame - 1], starts[frame], pitch_bin, moves, reach, score)
            scores[candidate] = score = score - top + log_odds[candidate] + leaving[pitch_bin]
            if score - _SWITCH > rows[frame, border + pitch_bin]:
                rows[frame, border + pitch_bin] = score - _SWITCH
        top = next_top

    # Nothing leaves the last frame.
    best, pitch_bin, origin = _NEVER, 0, UNVOICED
    for at in range(len(leaving)):
        score = rows[n_frames - 1, border + at] - leaving[at]
        if score > best:
            best, pitch_bin = score, at
    for candidate in range(starts[n_frames - 1], starts[n_frames]):
        score = scores[candidate] - leaving[bins[candidate]]
        if score >= best:
            best, pitch_bin, origin = score, bins[candidate], candidate
    path[n_frames - 1] = UNVOICED if origin == UNVOICED else pitch_bin

    for frame in range(n_frames - 2, -1, -1):
        best = _best_move(rows, frame * width + border + pitch_bin - reach, moves)
        first, stop = starts[frame], starts[frame + 1]
        if origin != UNVOICED:
            _, origin = _best_voiced(bins, scores, first, stop, pitch_bin, moves, reach, best - _SWITCH)
        if origin != UNVOICED:
            pitch_bin = bins[origin]
        else:
            move = 0
            while rows[frame, border + pitch_bin - reach + move] + moves[move] < best:
                move += 1
            pitch_bin += move - reach
            for candidate in range(first, stop):
                if bins[candidate] == pitch_bin and scores[candidate] - _SWITCH >= rows[frame, border + pitch_bin]:
                    origin = candidate
        path[frame] = UNVOICED if origin == UNVOICED else pitch_bin
