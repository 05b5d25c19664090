"""Repair a pitch track: drop what is not voice, undo octave errors, and follow the voice past an AP's end."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from praat_dualglob.compiling import Doubles, Flags, Floats, Integers, kernel, subroutine
from praat_dualglob.pitch.track import PitchTrack, frame_from, relative_loudness, top_of
from praat_dualglob.utterance import AP

_OCTAVE_ST = 12.0
_JUMP_ST = 4.5  # between two frames; no larynx does that
_SHORTEST_RUN_S = 0.025
_FASTEST_ST_PER_S = 120  # as far as a gap explains a jump
_POSSIBLE_RANGE_ST = (-14.0, 17.0)  # about the median
_BACKGROUND_DB, _FAINT_DB = -35, -14  # against an AP's loudest frame
_LONGEST_OVERRUN_S = 0.3
_PAUSE_S = 0.2
_SHORTEST_BREAK_S = 0.05  # which will do for a pause if an AP follows it
_AUDIBLE = 0.3  # of a frame's weight
_LEVEL_S = 0.1  # The next two are against the loudest frame this near to an AP's end.
_FADED_DB = -18  # its own voice may fade this far
_SPEECH_DB = -11  # more speech is louder than this, and an echo is not
_LEAST_OVERRUN_ST = 1.5
_SHIFTS_ST = (0.0, _OCTAVE_ST, -_OCTAVE_ST)


@dataclass(frozen=True)
class CleanPitch:
    """The arrays have one value per frame of the track."""

    pitch_st: NDArray[np.float64]  # NaN where unvoiced, unreliable or outside the phrases
    weight: NDArray[np.float64]  # how far to trust the frame, from 0 to 1
    loudness_db: NDArray[np.float64]  # relative to the loudest frame nearby
    repaired: NDArray[np.bool_]  # moved by an octave
    voice_ends_s: Mapping[float, float]  # for the end of each phrase that is cut short, where its voice ends

    def spoken(self, phrase: AP) -> AP:
        """The phrase with its last syllable drawn out to the end of its voice."""
        if (end_s := self.voice_ends_s.get(phrase.end_s)) is None:
            return phrase
        *earlier, last = phrase.syllables
        return replace(phrase, end_s=end_s, syllables=(*earlier, last._replace(end_s=end_s)))


def to_semitones(f0_hz: ArrayLike) -> NDArray[np.float64]:
    """Semitones re 100 Hz."""
    return 12 * np.log2(np.asarray(f0_hz, np.float64) / 100)


def to_hertz(pitch_st: ArrayLike) -> NDArray[np.float64]:
    return 100 * 2 ** (np.asarray(pitch_st, np.float64) / 12)


def inside(track: PitchTrack, phrases: Sequence[AP]) -> NDArray[np.bool_]:
    """Which frames lie in one of the phrases."""
    mask = np.zeros(len(track.f0_hz), bool)
    for phrase in phrases:
        mask[track.frames(phrase.start_s, phrase.end_s)] = True
    return mask


def pitch_at(
    track: PitchTrack, clean: CleanPitch, ap: AP, times_s: Sequence[float], *, reach_s: float = np.inf
) -> list[float]:
    """In Hz, interpolated between the AP's voiced frames; NaN outside them, or farther than `reach_s` from one."""
    frames = track.frames(ap.start_s, ap.end_s)
    voiced = frames.start + np.flatnonzero(np.isfinite(clean.pitch_st[frames]))
    if not len(voiced):
        return [np.nan] * len(times_s)
    voiced_s, wanted_s = track.start_s + voiced * track.step_s, np.asarray(times_s)
    is_inside = (voiced_s[0] - track.step_s <= wanted_s) & (wanted_s <= voiced_s[-1] + track.step_s)
    is_near = np.abs(wanted_s[:, None] - voiced_s).min(1) <= reach_s
    f0_hz = to_hertz(np.interp(wanted_s, voiced_s, clean.pitch_st[voiced]))
    return np.where(is_inside & is_near, f0_hz, np.nan).tolist()


def clean_pitch(track: PitchTrack, phrases: Sequence[AP]) -> CleanPitch:
    """One speaker's pitch, in semitones re 100 Hz."""
    count, step_s = len(track.f0_hz), float(track.step_s)
    voicing, intensity_db = np.asarray(track.voicing, np.float32), np.asarray(track.intensity_db, np.float32)
    pitch_st, loudness_db = to_semitones(track.f0_hz), relative_loudness(intensity_db, step_s)
    spans_s = np.array([(phrase.start_s, phrase.end_s) for phrase in phrases], float).reshape(-1, 2)
    weight, level_db, repaired = np.empty(count), np.full(count, -np.inf), np.zeros(count, bool)
    _weigh(pitch_st, voicing, intensity_db, loudness_db, float(track.start_s), step_s, spans_s, weight, level_db)
    voice_ends_s = {
        each.end_s: end_s for each, end_s in zip(phrases, spans_s[:, 1].tolist(), strict=True) if end_s > each.end_s
    }
    if len(heard_st := np.sort(pitch_st[weight > 0])):
        runs, costs = np.empty((len(heard_st), 2), np.int64), np.empty((len(heard_st), len(_SHIFTS_ST)))
        _repair(pitch_st, weight, level_db, step_s, heard_st[len(heard_st) // 2], runs, costs, repaired)
    return CleanPitch(pitch_st, weight, loudness_db, repaired, voice_ends_s)


@kernel
def _weigh(
    pitch_st: Doubles,
    voicing: Floats,
    intensity_db: Floats,
    loudness_db: Doubles,
    origin_s: float,
    step_s: float,
    spans_s: Doubles,
    weight: Doubles,
    level_db: Doubles,
) -> None:
    """Move each span's end to that of its voice. `level_db` is against the loudest frame of the same span."""
    count = len(weight)
    for frame in range(count):  # Consonants, echo and creak give pitch that is faint or hardly periodic.
        trust = min(max((voicing[frame] - 0.3) / 0.55, 0.0), 1.0) * min(max((loudness_db[frame] + 30) / 20, 0.0), 1.0)
        weight[frame] = trust if trust > 0.05 and not math.isnan(pitch_st[frame]) else 0.0
    for span in range(len(spans_s)):
        next_s = spans_s[span + 1, 0] if span + 1 < len(spans_s) else math.inf
        spans_s[span, 1] = _voice_end_s(spans_s[span, 1], next_s, pitch_st, weight, intensity_db, origin_s, step_s)
        # An AP may hold a pause, in which a fan or a buzz is the loudest thing nearby.
        first = frame_from(spans_s[span, 0] - origin_s, step_s, count)
        stop = frame_from(spans_s[span, 1] - origin_s, step_s, count)
        top_db = top_of(intensity_db, first, stop)
        for frame in range(first, stop):
            level_db[frame] = intensity_db[frame] - top_db
    for frame in range(count):
        if not (weight[frame] and level_db[frame] > _BACKGROUND_DB):
            pitch_st[frame], weight[frame] = math.nan, 0.0


@subroutine
def _voice_end_s(
    end_s: float,
    next_start_s: float,
    pitch_st: Doubles,
    weight: Doubles,
    intensity_db: Floats,
    origin_s: float,
    step_s: float,
) -> float:
    """Aligners often end the last word before its voice ends, and so cut off the boundary tone.

    Voice that runs on unbroken into a pause is the AP's own. Voice that runs on into more speech is a word that
    nobody labelled, and voice that only holds its pitch may be an echo.
    """

    def frame_at(time_s: float) -> int:
        return frame_from(time_s - origin_s, step_s, len(weight))

    first = stop = frame_at(end_s)
    if next_start_s <= end_s or not first or not weight[first - 1]:
        return end_s
    level_db = top_of(intensity_db, frame_at(end_s - _LEVEL_S), first)
    lowest_st = highest_st = pitch_st[first - 1]
    moved_st = 0.0
    for frame in range(first, frame_at(min(next_start_s, end_s + _LONGEST_OVERRUN_S))):
        if not weight[frame] or abs(pitch_st[frame] - pitch_st[frame - 1]) > _JUMP_ST:
            break
        lowest_st, highest_st = min(lowest_st, pitch_st[frame]), max(highest_st, pitch_st[frame])
        if weight[frame] > _AUDIBLE and intensity_db[frame] > level_db + _FADED_DB:
            stop, moved_st = frame + 1, highest_st - lowest_st
    voice_end_s = origin_s + (stop - 0.5) * step_s
    goes_on = next_start_s - voice_end_s < _SHORTEST_BREAK_S
    for frame in range(stop, frame_at(min(voice_end_s + _PAUSE_S, next_start_s))):
        goes_on |= weight[frame] > _AUDIBLE and intensity_db[frame] > level_db + _SPEECH_DB
    return end_s if goes_on or moved_st < _LEAST_OVERRUN_ST else voice_end_s


@kernel
def _repair(
    pitch_st: Doubles,
    weight: Doubles,
    level_db: Doubles,
    step_s: float,
    median_st: float,
    runs: Integers,
    costs: Doubles,
    repaired: Flags,
) -> None:
    """Leave each unbroken run, or move it by an octave: the smoothest path (Viterbi).

    Costs are in semitones of unexplained jump. `costs[run, shift]` is that of the best path so far.
    """
    count = _find_runs(pitch_st, weight, step_s, runs)
    for run in range(count):
        is_before_pause = run + 1 == count or _gap_s(runs, run + 1, step_s) >= _PAUSE_S
        for shift in range(len(_SHIFTS_ST)):
            outside_st, trusted_s = _measured(pitch_st, weight, runs, run, _SHIFTS_ST[shift] - median_st, step_s)
            cost = outside_st + (2.5 + 12 * trusted_s if shift else 0.0)  # A long, clear run is hard to move.
            # A leap to a high last syllable is how a question ends, so a run before a pause is hard to move down.
            cost += _OCTAVE_ST if is_before_pause and _SHIFTS_ST[shift] < 0 else 0.0
            costs[run, shift] = cost + (_best_way(pitch_st, runs, run, shift, costs, step_s)[0] if run else 0.0)
    shift = 0
    for other in range(len(_SHIFTS_ST) if count else 0):
        shift = other if costs[count - 1, other] < costs[count - 1, shift] else shift
    for run in range(count - 1, -1, -1):
        earlier = _best_way(pitch_st, runs, run, shift, costs, step_s)[1] if run else 0
        outside_st, trusted_s = _measured(pitch_st, weight, runs, run, _SHIFTS_ST[shift] - median_st, step_s)
        is_stray = outside_st > 3 and trusted_s < 0.1  # still far outside the range, and brief: a hiss or a click
        for frame in range(runs[run, 0], runs[run, 1]):
            # What is faint and also out of line with the voice is the room, not an octave error.
            if is_stray or (shift and level_db[frame] < _FAINT_DB):
                pitch_st[frame], weight[frame] = math.nan, 0.0
            elif shift:
                pitch_st[frame] += _SHIFTS_ST[shift]
                repaired[frame] = True
        shift = earlier


@subroutine
def _find_runs(pitch_st: Doubles, weight: Doubles, step_s: float, runs: Integers) -> int:
    """Put each one's first frame and the frame after its last in `runs`, and drop those that are too short."""
    count = first = 0
    for stop in range(1, len(weight) + 1):
        if stop < len(weight) and abs(pitch_st[stop] - pitch_st[stop - 1]) <= _JUMP_ST:  # and neither is NaN
            continue
        if weight[first] and (stop - first) * step_s >= _SHORTEST_RUN_S:
            runs[count, 0], runs[count, 1] = first, stop
            count += 1
        else:
            for frame in range(first, stop):
                pitch_st[frame], weight[frame] = math.nan, 0.0
        first = stop
    return count


@subroutine
def _gap_s(runs: Integers, run: int, step_s: float) -> float:
    """From the last frame of the run before."""
    return runs[run, 0] * step_s - (runs[run - 1, 1] - 1) * step_s


@subroutine
def _measured(
    pitch_st: Doubles, weight: Doubles, runs: Integers, run: int, shift_st: float, step_s: float
) -> tuple[float, float]:
    """How far a run lies outside the possible range, which is 0 if any of it is inside; and its trusted time."""
    lowest_st, highest_st, trusted = math.inf, -math.inf, 0.0
    for frame in range(runs[run, 0], runs[run, 1]):
        lowest_st, highest_st = min(lowest_st, pitch_st[frame]), max(highest_st, pitch_st[frame])
        trusted += weight[frame]
    below_st, above_st = _POSSIBLE_RANGE_ST[0] - highest_st - shift_st, lowest_st + shift_st - _POSSIBLE_RANGE_ST[1]
    return max(max(below_st, above_st), 0.0), trusted * step_s


@subroutine
def _best_way(
    pitch_st: Doubles, runs: Integers, run: int, shift: int, costs: Doubles, step_s: float
) -> tuple[float, int]:
    """To this shift of a run: the cost, and the shift of the run before."""
    jump_st = pitch_st[runs[run, 0]] + _SHIFTS_ST[shift] - pitch_st[runs[run - 1, 1] - 1]
    explained_st = _JUMP_ST + _FASTEST_ST_PER_S * (_gap_s(runs, run, step_s) - step_s)
    best, origin = math.inf, 0
    for earlier in range(len(_SHIFTS_ST)):
        cost = costs[run - 1, earlier] + max(abs(jump_st - _SHIFTS_ST[earlier]) - explained_st, 0.0)
        if cost < best:
            best, origin = cost, earlier
    return best, origin
