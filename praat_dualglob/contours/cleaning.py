"""Repair a pitch track: drop what is not voice, undo octave errors, and follow the voice past an AP's end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from praat_dualglob.pitch.track import PitchTrack, relative_loudness
from praat_dualglob.utterance import AP

_OCTAVE_ST = 12.0
_JUMP_ST = 4.5  # between two frames; no larynx does that
_SHORTEST_RUN_S = 0.025
_FASTEST_ST_PER_S = 120  # as far as a gap explains a jump
_POSSIBLE_RANGE_ST = np.array([-14.0, 17.0])  # about the median
_BACKGROUND_DB, _FAINT_DB = -35, -14  # against an AP's loudest frame
_LONGEST_OVERRUN_S = 0.3
_PAUSE_S = 0.2
_SHORTEST_BREAK_S = 0.05  # which will do for a pause if an AP follows it
_AUDIBLE = 0.3  # of a frame's weight
_LEVEL_S = 0.1  # The next two are against the loudest frame this near to an AP's end.
_FADED_DB = -18  # its own voice may fade this far
_SPEECH_DB = -11  # more speech is louder than this, and an echo is not
_LEAST_OVERRUN_ST = 1.5
_SHIFTS_ST = np.array([0.0, _OCTAVE_ST, -_OCTAVE_ST])
_SHIFT_CHANGES_ST = _SHIFTS_ST[:, None] - _SHIFTS_ST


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
    loudness_db = relative_loudness(track.intensity_db, track.step_s)
    # Consonants, echo and creak give pitch that is faint or hardly periodic.
    weight = ((track.voicing - 0.3) / 0.55).clip(0, 1) * ((loudness_db + 30) / 20).clip(0, 1)
    pitch_st = to_semitones(track.f0_hz)
    weight[np.isnan(pitch_st) | (weight <= 0.05)] = 0
    next_starts_s = [*(phrase.start_s for phrase in phrases[1:]), np.inf]
    voice_ends_s = {}
    level_db = np.full(len(weight), -np.inf)  # against the loudest frame of the same AP
    for phrase, next_start_s in zip(phrases, next_starts_s, strict=False):
        end_s = _voice_end_s(phrase.end_s, next_start_s, track, pitch_st, weight)
        if end_s > phrase.end_s:
            voice_ends_s[phrase.end_s] = end_s
        # An AP may hold a pause, in which a fan or a buzz is the loudest thing nearby.
        span = track.frames(phrase.start_s, end_s)
        level_db[span] = track.intensity_db[span] - track.intensity_db[span].max(initial=-np.inf)
    frames = np.flatnonzero((level_db > _BACKGROUND_DB) * weight)
    shifts_st = np.full(len(pitch_st), np.nan)
    if len(frames):
        times_s = frames.astype(np.float64) * track.step_s
        shifts_st[frames] = _octave_shifts(times_s, pitch_st[frames], weight[frames], track.step_s)
    # What is faint and also out of line with the voice is the room, not an octave error.
    shifts_st[(shifts_st != 0) & (level_db < _FAINT_DB)] = np.nan
    weight[np.isnan(shifts_st)] = 0
    return CleanPitch(pitch_st + shifts_st, weight, loudness_db, abs(shifts_st) > 0, voice_ends_s)


def _voice_end_s(
    end_s: float, next_start_s: float, track: PitchTrack, pitch_st: NDArray[np.float64], weight: NDArray[np.float64]
) -> float:
    """Aligners often end the last word before its voice ends, and so cut off the boundary tone.

    Voice that runs on unbroken into a pause is the AP's own. Voice that runs on into more speech is a word that
    nobody labelled, and voice that only holds its pitch may be an echo.
    """
    if next_start_s <= end_s:
        return end_s
    gap = track.frames(end_s, min(next_start_s, end_s + _LONGEST_OVERRUN_S))
    if not gap.start or not weight[gap.start - 1]:
        return end_s
    level_db = track.intensity_db[track.frames(end_s - _LEVEL_S, end_s)].max(initial=-np.inf)
    stop = gap.start
    for frame in range(gap.start, gap.stop):
        if not weight[frame] or abs(pitch_st[frame] - pitch_st[frame - 1]) > _JUMP_ST:
            break
        if weight[frame] > _AUDIBLE and track.intensity_db[frame] > level_db + _FADED_DB:
            stop = frame + 1
    voice_end_s = track.start_s + (stop - 0.5) * track.step_s
    pause = track.frames(voice_end_s, min(voice_end_s + _PAUSE_S, next_start_s))
    is_speech = (weight[pause] > _AUDIBLE) & (track.intensity_db[pause] > level_db + _SPEECH_DB)
    goes_on = next_start_s - voice_end_s < _SHORTEST_BREAK_S or is_speech.any()
    return end_s if goes_on or np.ptp(pitch_st[gap.start - 1 : stop]) < _LEAST_OVERRUN_ST else voice_end_s


def _octave_shifts(
    times_s: NDArray[np.float64], pitch_st: NDArray[np.float64], weight: NDArray[np.float64], step_s: float
) -> NDArray[np.float64]:
    """For each voiced frame 0, an octave up or down, or NaN to drop it: the smoothest path through unbroken runs."""
    is_edge = np.ones(len(pitch_st) + 1, bool)
    is_edge[1:-1] = (times_s[1:] - times_s[:-1] > 1.5 * step_s) | (abs(pitch_st[1:] - pitch_st[:-1]) > _JUMP_ST)
    [edges] = is_edge.nonzero()
    starts, ends, lengths = edges[:-1], edges[1:] - 1, edges[1:] - edges[:-1]
    [runs] = (lengths * step_s >= _SHORTEST_RUN_S).nonzero()
    firsts, lasts = starts[runs[1:]], ends[runs[:-1]]
    gaps_s, jumps_st = times_s[firsts] - times_s[lasts], pitch_st[firsts] - pitch_st[lasts]
    explained_st = _JUMP_ST + _FASTEST_ST_PER_S * (gaps_s - step_s)
    ordered_st = np.sort(pitch_st)
    floor_st, ceiling_st = _POSSIBLE_RANGE_ST + ordered_st[len(ordered_st) // 2]
    shifts_st = np.full(len(starts), np.nan)
    shifts_st[runs] = 0
    is_in_range = floor_st <= ordered_st[0] and ordered_st[-1] <= ceiling_st
    if not len(runs) or (is_in_range and (abs(jumps_st) <= explained_st).all()):
        return shifts_st.repeat(lengths)

    # A run is within the range if any of it is, however far it then glides.
    lowest_st, highest_st = (f.reduceat(pitch_st, starts)[runs, None] + _SHIFTS_ST for f in (np.minimum, np.maximum))
    outside_st = np.maximum(floor_st - highest_st, lowest_st - ceiling_st).clip(0)
    # Costs are in semitones of unexplained jump. A long, clear run is hard to move.
    trusted_s = np.add.reduceat(weight, starts)[runs] * step_s
    own = outside_st + (2.5 + 12 * trusted_s[:, None]) * (_SHIFTS_ST != 0)
    # A leap to a high last syllable is how a question ends, so a run before a pause is hard to move down.
    own[:, 2] += _OCTAVE_ST * np.append(gaps_s >= _PAUSE_S, True)
    moves = (abs(jumps_st[:, None, None] - _SHIFT_CHANGES_ST) - explained_st[:, None, None]).clip(0)
    chosen = _cheapest_path(own.tolist(), moves.tolist())
    # What is still far outside the range, and brief, is a hiss or a click.
    stray = (outside_st[np.arange(len(runs)), chosen] > 3) & (trusted_s < 0.1)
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
