"""Put each of a pattern's tones at its F0 turning point, as on K-ToBI's phonetic tier."""

from collections.abc import Sequence
from math import inf, nan
from operator import itemgetter

from praat_dualglob.contours.cleaning import CleanPitch, clean_pitch, to_hertz
from praat_dualglob.ktobi.patterns import SYMBOLS, TURN, UNSURE_BOUNDARY
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.utterance import AP, Tone

_PLATEAU_ST = 0.1
_ONSET_S = 0.02  # pitch is still raised by the consonant this soon after the voice starts
_STEADY = 0.7  # of the best weight in the syllable; below it lie consonants and creak
_STEADY_ENDING = 0.4  # A boundary tone reaches its end as the voice fades.
_CONSONANT_SHARE = 0.5  # of a syllable, within which its onset is quietest
_APART_S = 0.025  # between two points, if there is room

Frame = tuple[float, float]  # a time and a height
_HEIGHT = itemgetter(1)


def place_tones(
    track: PitchTrack, phrase: AP, pattern: str, boundary_tone: str = "", *, clean: CleanPitch | None = None
) -> tuple[Tone, ...]:
    """The tones lie inside the AP, in order and apart. One whose syllable has no pitch sits in its middle.

    `clean` is the speaker's cleaned pitch, if that is at hand. Where the voice runs on past the AP, the last tone has
    the height of its turning point out there, and stands at the AP's end.
    """
    clean = clean or clean_pitch(track, [phrase])
    symbols = SYMBOLS[pattern]
    spans_s = _spans(clean.spoken(phrase), symbols)
    points: list[Frame] = []
    for symbol, own_s in zip(symbols[:-1], spans_s, strict=False):
        frames = [frame for span_s in own_s for frame in _voice(track, clean, *span_s, is_high_onset=symbol == "H")]
        frames = _after(points, frames)
        is_late = symbol == "+H" or pattern.endswith("LH")
        points.append(_turning_point(frames, symbol, is_late=is_late) if frames else (sum(own_s[0]) / 2, nan))

    [(start_s, end_s)] = spans_s[-1]
    letters = boundary_tone[:-1] if boundary_tone not in ("", UNSURE_BOUNDARY) else pattern[-1]
    if len(phrase.syllables) == 1 and len(symbols) > 1:  # The syllable's own L is the first turn.
        letters = letters.removeprefix("L") or letters
    frames = _voice(track, clean, start_s, end_s, is_to_end=bool(boundary_tone), is_fading=letters.endswith("HL"))
    frames = _after(points, frames)
    if len(frames) >= len(letters) and boundary_tone != UNSURE_BOUNDARY:
        *turns, last = _turns(frames, letters)
        if boundary_tone:  # It has arrived where its plateau begins.
            last = next(each for each in [*_after(turns, frames), last] if abs(each[1] - last[1]) <= _PLATEAU_ST)
        points += [*turns, last]
    else:
        points += [(start_s + (end_s - start_s) * (n + 0.5) / len(letters), nan) for n in range(len(letters))]

    names = (*symbols[:-1], *[TURN] * (len(letters) - 1), boundary_tone or symbols[-1])
    times_s, heights_st = zip(*points, strict=True)
    return tuple(map(Tone, _inside(phrase, times_s), names, to_hertz(heights_st).tolist()))


def _spans(phrase: AP, symbols: Sequence[str]) -> list[list[tuple[float, float]]]:
    """The syllables in which to look for each tone."""
    spans_s, count = [syllable[:2] for syllable in phrase.syllables], len(phrase.syllables)
    if count < len(symbols):
        step_s = (phrase.end_s - phrase.start_s) / len(symbols)
        return [[(phrase.start_s + n * step_s, phrase.start_s + (n + 1) * step_s)] for n in range(len(symbols))]
    # A peak may be delayed to the third syllable, if the later tones can spare it.
    inner = {"+H": spans_s[1 : 3 if count > len(symbols) else 2], "L+": spans_s[-2:-1]}
    return [inner.get(symbol) or [spans_s[-1 if symbol.endswith("a") else 0]] for symbol in symbols]


def _voice(
    track: PitchTrack,
    clean: CleanPitch,
    start_s: float,
    end_s: float,
    *,
    is_high_onset: bool = False,
    is_to_end: bool = False,
    is_fading: bool = False,
) -> list[Frame]:
    """The frames of a syllable's own voice that show intonation, not consonants; or failing that all with pitch.

    Its own voice is its strongest run, since one at its edge is a neighbour's. A boundary tone goes on past a break.
    """
    span = track.frames(start_s, end_s)
    first = span.start
    if is_high_onset and (count := round(_CONSONANT_SHARE * (span.stop - first))):
        first += int(track.intensity_db[first : first + count].argmin())
    lead = min(round(_ONSET_S / track.step_s), first)
    earlier = clean.weight[first - lead : span.stop].tolist()
    weights = earlier[lead:]
    own = _strongest_run(weights) if 0 in weights else range(len(weights))
    if is_to_end and own:
        own = range(own.start, len(weights))
    share = 0 if is_fading else _STEADY_ENDING if is_to_end else _STEADY
    least = share * max(weights[own.start : own.stop], default=0)
    steady = [n for n in own if weights[n] > least and earlier[n]] or [n for n in own if weights[n] > least]
    heights_st, origin_s, step_s = clean.pitch_st[first : span.stop].tolist(), track.start_s, track.step_s
    return [(origin_s + (first + n) * step_s, heights_st[n]) for n in steady]


def _strongest_run(weights: Sequence[float]) -> range:
    own, strength, best, begin = range(0), 0.0, 0.0, 0
    for n, weight in enumerate(weights):
        if not weight:
            strength, begin = 0.0, n + 1
        elif (strength := strength + weight) > best:
            own, best = range(begin, n + 1), strength
    return own


def _after(points: Sequence[Frame], frames: list[Frame]) -> list[Frame]:
    """Those well after the last point or, if there are none, the latest."""
    if not points or not frames or frames[0][0] >= points[-1][0] + _APART_S:
        return frames
    return [frame for frame in frames if frame[0] >= points[-1][0] + _APART_S] or frames[-1:]


def _turning_point(frames: list[Frame], symbol: str, *, is_late: bool) -> Frame:
    """On a plateau, +H takes the late end, and L+ the end nearer a rise."""
    extreme = (max if "H" in symbol else min)(frames, key=_HEIGHT)
    if "+" not in symbol:
        return extreme
    plateau = [frame for frame in frames if abs(frame[1] - extreme[1]) <= _PLATEAU_ST]
    return plateau[-1 if is_late else 0]


def _turns(frames: list[Frame], letters: str) -> list[Frame]:
    """One frame for each letter, in order, such that the peaks lie as far as possible above the valleys."""
    if len(letters) == 1:
        return [(max if letters == "H" else min)(frames, key=_HEIGHT)]
    gap = min(3, (len(frames) - 1) // (len(letters) - 1))  # frames
    paths: list[tuple[float, list[Frame]]] = []  # the best that ends at or before each frame
    for number, letter in enumerate(letters):
        sign, best, longer = 1 if letter == "H" else -1, (-inf, frames[:0]), []
        for n, frame in enumerate(frames):
            if n >= number * gap:
                score, path = paths[n - gap] if number else (0.0, [])
                if score + sign * frame[1] > best[0]:
                    best = score + sign * frame[1], [*path, frame]
            longer.append(best)
        paths = longer
    return paths[-1][1]


def _inside(phrase: AP, times_s: Sequence[float]) -> list[float]:
    """The nearest times that lie within the AP, in order and apart."""
    margin_s = min(0.002, (phrase.end_s - phrase.start_s) / 20)
    placed_s, last_s = [], phrase.start_s
    for number, time_s in enumerate(times_s):
        last_s = min(max(time_s, last_s + margin_s), phrase.end_s - margin_s * (len(times_s) - number))
        placed_s.append(round(last_s, 6))
    return placed_s
