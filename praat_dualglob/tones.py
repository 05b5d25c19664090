"""Put each of a pattern's tones at its F0 turning point, as on K-ToBI's phonetic tier."""

from collections.abc import Sequence
from math import nan
from operator import itemgetter

from praat_dualglob.contours.cleaning import CleanPitch, clean_pitch, to_hertz
from praat_dualglob.ktobi.patterns import SYMBOLS, UNSURE_BOUNDARY
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.utterance import AP, Tone

_PLATEAU_ST = 0.25
_ONSET_S = 0.02  # pitch is still raised by the consonant this soon after the voice starts
_STEADY = 0.7  # of the best weight in the stretch; below it lie consonants and creak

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
    spoken = clean.spoken(phrase)
    spans_s = _spans(spoken, symbols, boundary_tone)
    if boundary_tone:
        symbols = (*symbols[:-1], boundary_tone)
    margin_s = min(0.002, (phrase.end_s - phrase.start_s) / 20)
    points: list[Frame] = []
    for number, (symbol, (start_s, end_s)) in enumerate(zip(symbols, spans_s, strict=True)):
        earliest_s = (points[-1][0] if points else phrase.start_s) + margin_s
        latest_s = phrase.end_s - margin_s * (len(symbols) - number)
        start_s, end_s = min(max(start_s, earliest_s), latest_s), min(max(end_s, earliest_s), latest_s)
        reach_s = spoken.end_s if spoken.end_s > phrase.end_s and number == len(symbols) - 1 else end_s
        frames = _steady_frames(track, clean, start_s, reach_s, any_weight=symbol.endswith("HL%"))
        if frames and symbol != UNSURE_BOUNDARY:
            time_s, height_st = _turning_point(frames, symbol, late=symbol == "+H" or pattern.endswith("LH"))
            points.append((round(min(time_s, latest_s), 6), height_st))
        else:
            points.append((round((start_s + end_s) / 2, 6), nan))
    times_s, heights_st = zip(*points, strict=True)
    return tuple(map(Tone, times_s, symbols, to_hertz(heights_st).tolist()))


def _spans(phrase: AP, symbols: Sequence[str], boundary_tone: str) -> list[tuple[float, float]]:
    """Where to look for each tone."""
    syllables, count = phrase.syllables, len(phrase.syllables)
    if count < len(symbols):
        step_s = (phrase.end_s - phrase.start_s) / len(symbols)
        return [(phrase.start_s + n * step_s, phrase.start_s + (n + 1) * step_s) for n in range(len(symbols))]
    last = syllables[-1]
    spans_s = []
    for symbol in symbols:
        if symbol == "+H":  # a peak may be delayed to the third syllable, if the later tones can spare it
            spans_s.append((syllables[1].start_s, syllables[2 if count > len(symbols) else 1].end_s))
        elif symbol == "L+":  # before a rise, the valley may slip into the last syllable
            slip = (0.5 if boundary_tone.startswith("LH") else 0.25) if symbols[-1] == "Ha" else 0
            spans_s.append((syllables[-2].start_s, last.start_s + slip * (last.end_s - last.start_s)))
        else:
            syllable = last if symbol.endswith("a") else syllables[0]
            spans_s.append((syllable.start_s, syllable.end_s))
    return spans_s


def _steady_frames(
    track: PitchTrack, clean: CleanPitch, start_s: float, end_s: float, *, any_weight: bool
) -> list[Frame]:
    """The frames of a stretch that show intonation rather than consonants, or failing that all with pitch."""
    span = track.frames(start_s, end_s)
    lead = min(round(_ONSET_S / track.step_s), span.start)
    weights = clean.weight[span.start - lead : span.stop].tolist()
    heights_st = clean.pitch_st[span].tolist()
    least = 0 if any_weight else _STEADY * max(weights[lead:], default=0)
    voiced = [n for n, weight in enumerate(weights[lead:]) if weight > least]
    steady = [n for n in voiced if weights[n]] or voiced
    origin_s, step_s, first = track.start_s, track.step_s, span.start
    return [(origin_s + (first + n) * step_s, heights_st[n]) for n in steady]


def _turning_point(frames: list[Frame], symbol: str, *, late: bool) -> Frame:
    """The extreme of the tone's last element. On a plateau, +H takes the late end, and L+ the end nearer a rise."""
    letters = symbol.strip("+a%")
    toward, away = (max, min) if letters[-1] == "H" else (min, max)
    if len(letters) > 1:  # it follows the opposite extreme
        frames = frames[frames.index(away(frames[: len(frames) * 3 // 4 + 1], key=_HEIGHT)) :]
    extreme = toward(frames, key=_HEIGHT)
    if "+" not in symbol:
        return extreme
    plateau = [frame for frame in frames if abs(frame[1] - extreme[1]) <= _PLATEAU_ST]
    return plateau[-1 if late else 0]
