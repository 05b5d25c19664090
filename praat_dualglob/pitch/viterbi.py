"""The second stage of pYIN, and of every tracker here: the likeliest path through voiced and unvoiced pitch bins.

A voiced state exists only where a frame has a candidate. Unvoiced states exist in every bin, and pitch moves only a
few semitones a frame, so one row of scores follows from the last by a narrow band. The way back is found from the
scores, which costs less than keeping a pointer for each state.
"""

from dataclasses import dataclass

import numpy as np

from praat_dualglob.compiling import Doubles, Floats, Integers, kernel, subroutine
from praat_dualglob.pitch.simd import LANES, aligned, largest, load, maximum, splat, store, whole_vectors

UNVOICED = -1

_NEVER = np.float32(-np.inf)


@dataclass(frozen=True)
class Candidates:
    """Frame `i` owns the entries from `starts[i]` up to `starts[i + 1]`."""

    starts: Integers
    bins: Integers
    f0_hz: Doubles
    log_odds: Floats  # against any one unvoiced state of the frame


@dataclass(frozen=True)
class Transitions:
    """What a step from one frame to the next adds to a path's log score."""

    moves: Doubles  # for each move in bins, from the largest fall to as large a rise
    leaving: Doubles  # for each bin, whatever the move
    switch_cost: float  # taken off for going from voiced to unvoiced or back


def best_f0(candidates: Candidates, transitions: Transitions) -> Doubles:
    """Each frame's F0 on the best path, or NaN."""
    reach = len(transitions.moves) // 2
    moves, leaving = _in_vectors(transitions.moves), _in_vectors(transitions.leaving)
    path = np.empty(len(candidates.starts) - 1, np.int64)
    # Each row has a border on both sides that no path can enter, so the band needs no clipping.
    border = whole_vectors(reach)
    rows = aligned(len(path), border + len(leaving) + border + LANES)
    starts, bins, log_odds = candidates.starts, candidates.bins, candidates.log_odds
    switch, scores = np.float32(transitions.switch_cost), np.empty_like(log_odds)
    _decode(starts, bins, log_odds, moves, reach, leaving, switch, border, rows, scores, path)
    return np.append(candidates.f0_hz, np.nan)[path]  # `UNVOICED` points at the NaN.


def _in_vectors(scores: Doubles) -> Floats:
    padded = np.full(whole_vectors(len(scores)), _NEVER)
    padded[: len(scores)] = scores
    return padded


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
    switch: float,
    border: int,
    rows: Floats,
    scores: Floats,
    path: Integers,
) -> None:
    # `path` gets each frame's candidate, or `UNVOICED`.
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
                score = _best_move(rows, row - width + pitch_bin - reach, moves) - switch
                score, _ = _best_voiced(bins, scores, starts[frame - 1], starts[frame], pitch_bin, moves, reach, score)
            scores[candidate] = score = score - top + log_odds[candidate] + leaving[pitch_bin]
            if score - switch > rows[frame, border + pitch_bin]:
                rows[frame, border + pitch_bin] = score - switch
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
    path[n_frames - 1] = origin

    for frame in range(n_frames - 2, -1, -1):
        best = _best_move(rows, frame * width + border + pitch_bin - reach, moves)
        first, stop = starts[frame], starts[frame + 1]
        if origin != UNVOICED:
            _, origin = _best_voiced(bins, scores, first, stop, pitch_bin, moves, reach, best - switch)
        if origin != UNVOICED:
            pitch_bin = bins[origin]
        else:
            move = 0
            while rows[frame, border + pitch_bin - reach + move] + moves[move] < best:
                move += 1
            pitch_bin += move - reach
            for candidate in range(first, stop):
                if bins[candidate] == pitch_bin and scores[candidate] - switch >= rows[frame, border + pitch_bin]:
                    origin = candidate
        path[frame] = origin
