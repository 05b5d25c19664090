"""Put each of a pattern's tones at its F0 turning point, as on K-ToBI's phonetic tier."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from praat_dualglob.compiling import Doubles, Floats, Integers, kernel, subroutine
from praat_dualglob.contours.cleaning import CleanPitch, clean_pitch, to_hertz
from praat_dualglob.ktobi.patterns import SYMBOLS, TURN, UNSURE_BOUNDARY
from praat_dualglob.pitch.track import PitchTrack, frame_from, top_of
from praat_dualglob.utterance import AP, Tone

_PLATEAU_ST = 0.1
_ONSET_S = 0.02  # pitch is still raised by the consonant this soon after the voice starts
_STEADY = 0.7  # of the best weight in the syllable; below it lie consonants and creak
_STEADY_ENDING = 0.4  # A boundary tone reaches its end as the voice fades.
_CONSONANT_SHARE = 0.5  # of a syllable, within which its onset is quietest
_APART_S = 0.025  # between two points, if there is room

# A plan has a line for each point: the spans in which to look for it, +1 for a peak or -1 for a valley, and its kind.
_FIRST, _STOP, _SIGN, _KIND = range(4)
_INITIAL, _EARLY, _LATE, _FINAL, _BOUNDARY, _UNSURE = range(6)  # On a plateau, _EARLY and _LATE take that end.


def place_tones(
    track: PitchTrack, phrase: AP, pattern: str, boundary_tone: str = "", *, clean: CleanPitch | None = None
) -> tuple[Tone, ...]:
    """The tones lie inside the AP, in order and apart. One whose syllable has no pitch sits in its middle.

    `clean` is the speaker's cleaned pitch, if that is at hand. Where the voice runs on past the AP, the last tone has
    the height of its turning point out there, and stands at the AP's end.
    """
    clean = clean or clean_pitch(track, [phrase])
    spoken, parts = clean.spoken(phrase), len(SYMBOLS[pattern])
    spans_s = [syllable[:2] for syllable in spoken.syllables]
    names, plan = _plan(pattern, boundary_tone, len(spans_s))
    if len(spans_s) < parts:
        step_s = (spoken.end_s - spoken.start_s) / parts
        spans_s = list(pairwise(spoken.start_s + n * step_s for n in range(parts + 1)))
    room = 2 * (math.ceil(max([abs(end_s - start_s) for start_s, end_s in spans_s]) / track.step_s) + 2)
    points = np.empty((2, len(plan)))
    voice = clean.pitch_st, clean.weight, np.asarray(track.intensity_db, np.float32)
    scratch = np.empty((len(plan) + 1, room), np.int64), np.empty((len(plan), room))
    _place(*voice, float(track.start_s), float(track.step_s), np.array(spans_s, float), plan, *scratch, points)
    return tuple(map(Tone, _inside(phrase, points[0].tolist()), names, to_hertz(points[1]).tolist()))


@lru_cache(maxsize=2048)
def _plan(pattern: str, boundary_tone: str, syllables: int) -> tuple[tuple[str, ...], Integers]:
    """With each point's name. An AP with fewer syllables than tones is cut into an equal span for each tone."""
    *inner, last = symbols = SYMBOLS[pattern]
    count, lines = max(syllables, len(symbols)), []
    for number, symbol in enumerate(inner):
        # A peak may be delayed to the third syllable, if the later tones can spare it.
        spans = {"+H": (1, 3 if count > len(symbols) else 2), "L+": (count - 2, count - 1)}.get(symbol, (0, 1))
        kind = _INITIAL if "+" not in symbol else _LATE if symbol == "+H" or pattern.endswith("LH") else _EARLY
        lines.append((*((number, number + 1) if syllables < count else spans), 1 if "H" in symbol else -1, kind))
    kind = _UNSURE if boundary_tone == UNSURE_BOUNDARY else _BOUNDARY if boundary_tone else _FINAL
    letters = boundary_tone[:-1] if kind == _BOUNDARY else pattern[-1]
    if syllables == 1 and inner:  # The syllable's own L is the first turn.
        letters = letters.removeprefix("L") or letters
    own = (count - 1, count) if last.endswith("a") or syllables < count else (0, 1)
    lines += [(*own, 1 if letter == "H" else -1, kind) for letter in letters]
    return (*inner, *[TURN] * (len(letters) - 1), boundary_tone or last), np.array(lines, np.int64)


@kernel
def _place(
    pitch_st: Doubles,
    weight: Doubles,
    intensity_db: Floats,
    origin_s: float,
    step_s: float,
    spans_s: Doubles,
    plan: Integers,
    chosen: Integers,
    scores: Doubles,
    points: Doubles,
) -> None:
    """Fill `points` with times and heights. The last line of `chosen` lists the frames that a point may take."""
    frames, line, earliest_s = chosen[len(plan)], 0, -math.inf
    while line < len(plan):
        kind = plan[line, _KIND]
        turns = len(plan) - line if kind >= _FINAL else 1
        is_fading = turns > 1 and plan[len(plan) - 1, _SIGN] < 0
        share = 0.0 if is_fading else _STEADY_ENDING if kind > _FINAL else _STEADY
        stop = 0
        for span in range(plan[line, _FIRST], plan[line, _STOP]):
            begin = frame_from(spans_s[span, 0] - origin_s, step_s, len(weight))
            end = frame_from(spans_s[span, 1] - origin_s, step_s, len(weight))
            if kind == _INITIAL and plan[line, _SIGN] > 0:
                begin = _quietest(intensity_db, begin, begin + round(_CONSONANT_SHARE * (end - begin)))
            stop = _add_voice(weight, begin, end, round(_ONSET_S / step_s), share, kind > _FINAL, frames, stop)
        first = _first_after(frames, 0, stop, earliest_s, origin_s, step_s)
        if stop - first < turns or kind == _UNSURE:
            start_s, end_s = spans_s[plan[line, _FIRST], 0], spans_s[plan[line, _FIRST], 1]
            for turn in range(turns):
                points[0, line + turn] = start_s + (end_s - start_s) * (turn + 0.5) / turns
                points[1, line + turn] = math.nan
        else:
            _find_turns(pitch_st, frames, first, stop, plan, line, turns, chosen, scores)
            if kind != _INITIAL and kind != _FINAL:  # A boundary tone has arrived where its plateau begins.
                if turns > 1:
                    after_s = origin_s + chosen[turns - 2, 0] * step_s + _APART_S
                    first = _first_after(frames, first, stop, after_s, origin_s, step_s)
                chosen[turns - 1, 0] = _plateau_end(pitch_st, frames, first, stop, chosen[turns - 1, 0], kind == _LATE)
            for turn in range(turns):
                points[0, line + turn] = origin_s + chosen[turn, 0] * step_s
                points[1, line + turn] = pitch_st[chosen[turn, 0]]
        line += turns
        earliest_s = points[0, line - 1] + _APART_S


@subroutine
def _quietest(intensity_db: Floats, first: int, stop: int) -> int:
    best = first
    for frame in range(first, stop):
        best = frame if intensity_db[frame] < intensity_db[best] else best
    return best


@subroutine
def _add_voice(
    weight: Doubles, begin: int, end: int, lead: int, share: float, is_to_end: bool, frames: Integers, count: int
) -> int:
    """List the frames of a syllable's own voice that show intonation, not consonants; or failing that all with pitch.

    Its own voice is its strongest run, since one at its edge is a neighbour's. A boundary tone goes on past a break.
    """
    first = stop = start = begin
    strength = best = 0.0
    for frame in range(begin, end):
        strength = strength + weight[frame] if weight[frame] else 0.0
        start = start if weight[frame] else frame + 1
        if strength > best:
            first, stop, best = start, frame + 1, strength
    stop = end if is_to_end and best else stop
    least, before = share * top_of(weight, first, stop), count
    for back in (min(lead, begin), 0):
        if count == before:
            for frame in range(first, stop):
                if weight[frame] > least and weight[frame - back]:
                    frames[count] = frame
                    count += 1
    return count


@subroutine
def _first_after(frames: Integers, first: int, stop: int, time_s: float, origin_s: float, step_s: float) -> int:
    """Or, if none is that late, the latest."""
    while first < stop - 1 and origin_s + frames[first] * step_s < time_s:
        first += 1
    return first


@subroutine
def _plateau_end(pitch_st: Doubles, frames: Integers, first: int, stop: int, extreme: int, is_late: bool) -> int:
    for step in range(stop - first):
        frame = frames[stop - 1 - step if is_late else first + step]
        if abs(pitch_st[frame] - pitch_st[extreme]) <= _PLATEAU_ST:
            return frame
    return extreme


@subroutine
def _find_turns(
    pitch_st: Doubles,
    frames: Integers,
    first: int,
    stop: int,
    plan: Integers,
    line: int,
    turns: int,
    chosen: Integers,
    scores: Doubles,
) -> None:
    """Put a frame for each turn in `chosen[turn, 0]`, such that the peaks lie as far as possible above the valleys."""
    gap = min(3, (stop - first - 1) // max(turns - 1, 1))  # frames
    for turn in range(turns):
        best, where = -math.inf, first
        for at in range(first + turn * gap, stop):
            score = plan[line + turn, _SIGN] * pitch_st[frames[at]] + (scores[turn - 1, at - gap] if turn else 0.0)
            if score > best:
                best, where = score, at
            scores[turn, at], chosen[turn, at] = best, where  # of the best path that ends here or before
    at = stop - 1
    for turn in range(turns - 1, -1, -1):
        at = chosen[turn, at]
        chosen[turn, 0] = frames[at]
        at -= gap


def _inside(phrase: AP, times_s: Sequence[float]) -> list[float]:
    """The nearest times that lie within the AP, in order and apart."""
    margin_s = min(0.002, (phrase.end_s - phrase.start_s) / 20)
    placed_s, last_s = [], phrase.start_s
    for number, time_s in enumerate(times_s):
        last_s = min(max(time_s, last_s + margin_s), phrase.end_s - margin_s * (len(times_s) - number))
        placed_s.append(round(last_s, 6))
    return placed_s
