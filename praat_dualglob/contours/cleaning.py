"""Repair a pitch track: drop what is not voice, and undo octave errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from praat_dualglob.ktobi.units import Phrase
from praat_dualglob.pitch.track import PitchTrack

_OCTAVE_ST = 12.0
_JUMP_ST = 4.5  # between two frames; no larynx does that
_SHORTEST_RUN_S = 0.025
_LOUDNESS_REACH_S = 0.2
_USUAL_RANGE_ST = (-9.5, 11.0)  # about the median
_SHIFTS_ST = np.array([0.0, _OCTAVE_ST, -_OCTAVE_ST])
_SHIFT_CHANGES_ST = _SHIFTS_ST[:, None] - _SHIFTS_ST


@dataclass(frozen=True)
class CleanPitch:
    """One value per frame of the track."""

    pitch_st: NDArray[np.float64]  # NaN where unvoiced, unreliable or outside the phrases
    weight: NDArray[np.float64]  # how far to trust the frame, from 0 to 1
    loudness_db: NDArray[np.float64]  # relative to the loudest frame nearby
    repaired: NDArray[np.bool_]  # moved by an octave


def to_semitones(f0_hz: ArrayLike) -> NDArray[np.float64]:
    """Semitones re 100 Hz."""
    return 12 * np.log2(np.asarray(f0_hz, np.float64) / 100)


def to_hertz(pitch_st: ArrayLike) -> NDArray[np.float64]:
    return 100 * 2 ** (np.asarray(pitch_st, np.float64) / 12)


def inside(track: PitchTrack, phrases: Sequence[Phrase]) -> NDArray[np.bool_]:
    """Which frames lie in one of the phrases."""
    mask = np.zeros(len(track.f0_hz), bool)
    for phrase in phrases:
        mask[track.frames(phrase.start_s, phrase.end_s)] = True
    return mask


def clean_pitch(track: PitchTrack, phrases: Sequence[Phrase]) -> CleanPitch:
    """One speaker's pitch, in semitones re 100 Hz."""
    intensity_db = track.intensity_db.astype(np.float64)
    loudness_db = intensity_db - _running_maximum(intensity_db, round(_LOUDNESS_REACH_S / track.step_s))
    # Consonants, echo and creak give pitch that is faint or hardly periodic.
    weight = ((track.voicing - 0.3) / 0.55).clip(0, 1) * ((loudness_db + 30) / 20).clip(0, 1)
    pitch_st = to_semitones(track.f0_hz)
    frames = np.flatnonzero(inside(track, phrases) & np.isfinite(pitch_st) & (weight > 0.05))
    shifts_st = np.full(len(pitch_st), np.nan)
    if len(frames):
        times_s = frames.astype(np.float64) * track.step_s
        shifts_st[frames] = _octave_shifts(times_s, pitch_st[frames], weight[frames], track.step_s)
    return CleanPitch(pitch_st + shifts_st, np.where(np.isnan(shifts_st), 0, weight), loudness_db, abs(shifts_st) > 0)


def _running_maximum(values: NDArray[np.float64], reach: int) -> NDArray[np.float64]:
    """The maximum within `reach` frames either way, by doubling the window."""
    result = np.concatenate([np.full(reach, -np.inf), values, np.full(reach, -np.inf)])
    width = 1
    while width < 2 * reach + 1:
        step = min(width, 2 * reach + 1 - width)
        result = np.maximum(result[:-step], result[step:])
        width += step
    return result


def _octave_shifts(
    times_s: NDArray[np.float64], pitch_st: NDArray[np.float64], weight: NDArray[np.float64], step_s: float
) -> NDArray[np.float64]:
    """For each voiced frame 0, an octave up or down, or NaN to drop it: the smoothest path through unbroken runs."""
    is_edge = np.ones(len(pitch_st) + 1, bool)
    is_edge[1:-1] = (times_s[1:] - times_s[:-1] > 1.5 * step_s) | (abs(pitch_st[1:] - pitch_st[:-1]) > _JUMP_ST)
    [edges] = is_edge.nonzero()
    starts, ends, lengths = edges[:-1], edges[1:] - 1, edges[1:] - edges[:-1]
    trusted_s = np.add.reduceat(weight, starts) * step_s
    heights = np.add.reduceat(pitch_st * weight, starts) * step_s / trusted_s - np.median(pitch_st)
    runs = np.flatnonzero(lengths * step_s >= _SHORTEST_RUN_S)
    shifted = heights[runs, None] + _SHIFTS_ST
    outside_st = np.maximum(_USUAL_RANGE_ST[0] - shifted, shifted - _USUAL_RANGE_ST[1]).clip(0)
    # Costs are in semitones of unexplained jump. A long, clear run is hard to move.
    own = 0.7 * outside_st + (2.5 + 12 * trusted_s[runs, None]) * (_SHIFTS_ST != 0)
    firsts, lasts = starts[runs[1:]], ends[runs[:-1]]
    gaps_s = times_s[firsts] - times_s[lasts]
    jumps = (pitch_st[firsts] - pitch_st[lasts])[:, None, None] - _SHIFT_CHANGES_ST
    moves = (abs(jumps) - (4 + 45 * gaps_s)[:, None, None]).clip(0)
    shifts_st = np.full(len(starts), np.nan)
    if len(runs):
        chosen = _cheapest_path(own.tolist(), moves.tolist())
        # What is still far outside the range, and brief, is a hiss or a click.
        stray = (outside_st[np.arange(len(runs)), chosen] > 3) & (trusted_s[runs] < 0.1)
        shifts_st[runs] = np.where(stray, np.nan, _SHIFTS_ST[chosen])
    return shifts_st.repeat(lengths)


def _cheapest_path(own: list[list[float]], moves: list[list[list[float]]]) -> list[int]:
    """Viterbi search over 3 states; `moves[i][a][b]` is the cost from state a of step i to state b of the next."""
    totals, pointers = own[0], []
    for costs, move in zip(own[1:], moves, strict=True):
        stay, up, down = totals
        ways = [(stay + a, up + b, down + c) for a, b, c in zip(*move, strict=True)]
        totals = [min(way) + cost for way, cost in zip(ways, costs, strict=True)]
        pointers.append(ways)
    path = [totals.index(min(totals))]
    for ways in reversed(pointers):
        way = ways[path[-1]]
        path.append(way.index(min(way)))
    return path[::-1]
