"""The lines and words of a figure of F0, tones, syllables and patterns, for Praat to draw in its Picture window."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from praat_dualglob.contours.cleaning import clean_pitch, to_hertz
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.romanising import romanised
from praat_dualglob.labels.references import find_label_tier
from praat_dualglob.model.files import read_recipe
from praat_dualglob.pipeline import read_annotated, speakers_pitch
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.plugin.handing import handed_audio
from praat_dualglob.plugin.messages import Instruction, Request
from praat_dualglob.plugin.objects import open_recording
from praat_dualglob.plugin.revising import PITCH_CONTEXT_S
from praat_dualglob.review.steps import check_annotated
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.roles import list_tiers, split_speaker
from praat_dualglob.textgrid.tiers import Item, Span, overlapping
from praat_dualglob.utterance import AP

_LONGEST_S = 20
_MARGIN_S = 0.12
_LONGEST_DROPOUT_S = 0.03
# Heights run from 0 to 1 for F0, and the three rows of text hang below.
_ROW = 0.15
_LETTER = 0.0145  # a letter's width in a tone's name, as a share of the figure's
_TONES, _SYLLABLES, _PATTERNS = (-_ROW * number for number in range(3))
_BOTTOM = -3 * _ROW
# In Praat's pictures these would switch to italic, bold, superscript or subscript, or begin a symbol.
_LITERAL = str.maketrans({"\\": r"\bs", "%": r"\% ", "#": r"\# ", "^": r"\^ ", "_": r"\_ ", "$": r"\$ ", "\n": " "})


def draw_objects(request: Request) -> list[Instruction]:
    recording = open_recording(request)
    grid, settings = recording.grid, recording.settings
    check_annotated(grid)
    start_s, end_s = float(request.text("from")), float(request.text("to"))
    by_prefix = {each.prefix: each.aps for each in read_annotated(grid, settings).utterances}
    if start_s >= end_s:  # all, without the silence around it
        edges_s = [x for own in by_prefix.values() for each in own for x in (each.start_s, each.end_s)]
        start_s, end_s = min(edges_s, default=0) - _MARGIN_S, max(edges_s, default=0) + _MARGIN_S
    window = Item(max(start_s, grid.start_s), min(end_s, grid.end_s), "")
    if window.end_s - window.start_s > _LONGEST_S:
        raise DualGlobError(f"a figure holds at most {_LONGEST_S} s. Zoom in, or give a shorter time range.")
    prefix = _speaker(by_prefix, window, request.text("speaker"))
    phrases = by_prefix.get(prefix, ())
    shown_aps = [phrases[index] for index in overlapping(window, phrases)]
    if not shown_aps:
        raise DualGlobError(f"there is no annotated AP from {start_s:.3f} to {end_s:.3f} s. Give another time range.")
    around = Item(window.start_s - PITCH_CONTEXT_S, window.end_s + PITCH_CONTEXT_S)
    audio = handed_audio(request, grid, [around[:2]], settings.channel)
    track = speakers_pitch(grid, prefix, audio, read_recipe(settings.model).tracker, settings.method, around)
    frames = track.frames(window.start_s, window.end_s)
    times_s, pitch_st = track.times_s[frames], _unbroken(track, clean_pitch(track, phrases).pitch_st)[frames]
    if np.isnan(pitch_st).all():
        raise DualGlobError(f"there is no pitch from {window.start_s:.3f} to {window.end_s:.3f} s to draw.")
    in_semitones = request.text("unit") == "2"
    convert = np.asarray if in_semitones else to_hertz
    low, high = (float(request.text(name) or 0) for name in ("lowest_pitch", "highest_pitch"))
    if not low and not high:
        low, high = convert([np.nanmin(pitch_st) - 0.9, np.nanmax(pitch_st) + 0.5]).tolist()
        low, *_, high = _round_numbers(low, high, 5)
    elif not low < high:
        raise DualGlobError("the highest pitch must be above the lowest. With both 0, the range fits the pitch.")
    heights = (convert(pitch_st) - low) / (high - low)
    heights[(heights < 0) | (heights > 1)] = np.nan
    syllables = _text_row(request, grid, prefix, phrases)
    title = "F0 (st re 100 Hz)" if in_semitones else "F0 (Hz)"
    shift_s = audio.start_s - float(request.text("sound_start") or 0)
    return [
        {"kind": "axes", "x": window.start_s, "x2": window.end_s, "y": _BOTTOM, "y2": 1, "text": title, "at": shift_s},
        *(_line("rule", window.start_s, y, window.end_s, y) for y in (_TONES, _SYLLABLES, _PATTERNS)),
        *_intervals(syllables, window, _SYLLABLES),
        *_intervals([Item(each.start_s, each.end_s, each.pattern) for each in shown_aps], window, _PATTERNS),
        *(_line("guide", x, 0, x, 1) for x in _edges(shown_aps, window)),
        *(
            _line("curve", x, y, x2, y2)
            for (x, y), (x2, y2) in pairwise(zip(times_s.tolist(), heights.tolist(), strict=True))
            if not math.isnan(y + y2)
        ),
        *_tones(
            [Item(tone.time_s, tone.time_s, tone.symbol) for ap in shown_aps for tone in ap.tones],
            window,
            times_s,
            heights,
        ),
        *_marks(low, high, window),
    ]


def _unbroken(track: PitchTrack, pitch_st: np.ndarray) -> np.ndarray:
    """Bridged where the voice goes on, although the model trusts it too little, and across the briefest dropouts."""
    known, drawn_st = np.flatnonzero(np.isfinite(pitch_st)), pitch_st.copy()
    for last, first in pairwise(known.tolist()):
        gap = first - last - 1
        if gap and (gap * track.step_s <= _LONGEST_DROPOUT_S or np.isfinite(track.f0_hz[last:first]).all()):
            drawn_st[last : first + 1] = np.linspace(pitch_st[last], pitch_st[first], gap + 2)
    return drawn_st


def _text_row(request: Request, grid: Grid, prefix: str, aps: Sequence[AP]) -> list[Item]:
    """The syllables, or the intervals of the tier that is asked for."""
    romanises = request.text("romanise") == "1"
    if name := request.text("tier"):
        tier = find_label_tier(grid.tiers, name, prefix=prefix)
        if not tier or tier.is_points:
            raise DualGlobError(f'there is no interval tier "{name}". {list_tiers(grid.tiers)}')
        return [item._replace(text="".join(romanised(item.text))) if romanises else item for item in tier.items]
    return [
        syllable._replace(text=roman) if romanises else syllable
        for ap in aps
        for syllable, roman in zip(ap.syllables, romanised([each.text for each in ap.syllables]), strict=True)
    ]


def _speaker(by_prefix: dict[str, tuple[AP, ...]], window: Item, asked: str) -> str:
    """Unless one is asked for, whoever has most APs in the window."""
    if not asked:
        return max(by_prefix, key=lambda prefix: len(overlapping(window, by_prefix[prefix])), default="")
    names = {split_speaker(prefix)[0]: prefix for prefix in by_prefix}
    if asked not in names:
        known = ", ".join(filter(None, names)) or "one, with no name"
        raise DualGlobError(f'no speaker "{asked}". Speakers here: {known}. Give one, or leave the field empty.')
    return names[asked]


def _round_numbers(low: float, high: float, most_steps: int) -> list[float]:
    """Evenly spaced, from at or below `low` to at or above `high`."""
    least = (high - low) / most_steps
    unit = 10 ** math.floor(math.log10(least))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
    return [round(n * step, 9) for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _marks(low: float, high: float, window: Item) -> Iterator[Instruction]:
    for mark in _round_numbers(low, high, 7):
        if low <= mark <= high:
            yield {"kind": "left", "y": (mark - low) / (high - low), "text": f"{mark:g}"}
    for mark_s in _round_numbers(window.start_s, window.end_s, 10):
        if window.start_s <= mark_s <= window.end_s:
            yield {"kind": "bottom", "x": mark_s, "text": f"{mark_s:.10g}"}


def _line(kind: str, x: float, y: float, x2: float, y2: float) -> Instruction:
    return {"kind": kind, "x": x, "y": y, "x2": x2, "y2": y2}


def _word(text: str, x: float, top: float, room_s: float) -> Instruction:
    """The script shrinks each row of words until all fit their room."""
    words: Instruction = {"text": text.translate(_LITERAL), "room": room_s, "row": 1 + round(-top / _ROW)}
    return {"kind": "word", "x": x, "y": top - _ROW / 2, **words}


def _edges(spans: Sequence[Span], window: Item) -> list[float]:
    return sorted({x for span in spans for x in (span.start_s, span.end_s) if window.start_s < x < window.end_s})


def _intervals(items: Sequence[Item], window: Item, top: float) -> Iterator[Instruction]:
    shown = [items[index] for index in overlapping(window, items)]
    yield from (_line("rule", x, top, x, top - _ROW) for x in _edges(shown, window))
    for item in shown:
        left_s, right_s = max(item.start_s, window.start_s), min(item.end_s, window.end_s)
        if 2 * (right_s - left_s) > item.end_s - item.start_s:
            yield _word(item.text, (left_s + right_s) / 2, top, right_s - left_s)


def _tones(points: Sequence[Item], window: Item, times_s: np.ndarray, heights: np.ndarray) -> Iterator[Instruction]:
    """A dot on the curve for each, and its name below, moved aside where two names would touch."""
    shown = [point for point in points if window.start_s < point.start_s < window.end_s]
    letters = np.array([len(point.text) + 0.5 for point in shown])
    rooms_s = letters * (window.end_s - window.start_s) * min(_LETTER, 1 / max(letters.sum(), 1))
    packed_s = np.cumsum(rooms_s) - rooms_s / 2
    slack_s = np.array([point.start_s for point in shown]) - packed_s
    # Names are apart if the slack before them never shrinks. This is halfway between pushing right and pushing left.
    slack_s = (np.maximum.accumulate(slack_s) + np.minimum.accumulate(slack_s[::-1])[::-1]) / 2
    places_s = packed_s + slack_s.clip(window.start_s, window.end_s - rooms_s.sum())
    for point, x, room_s in zip(shown, places_s.tolist(), rooms_s.tolist(), strict=True):
        yield _word(point.text, x, _TONES, room_s)
        if not math.isnan(y := float(heights[abs(times_s - point.start_s).argmin()])):
            yield {"kind": "dot", "x": point.start_s, "y": y}
