"""The APs of one annotated TextGrid, with their pitch made small enough that a page can hold that of 80,000."""

import json
import math
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.compiling import Doubles, Floats, kernel
from praat_dualglob.contours.cleaning import clean_pitch
from praat_dualglob.contours.inputs import histogram_of
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.corpus.variables import Study, label_at
from praat_dualglob.errors import DualGlobError, Problem
from praat_dualglob.pipeline import MISMATCH, open_sound_of, read_as_it_stands, with_pitch
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.tiers import Item, Tier
from praat_dualglob.utterance import AP, Utterance

SHAPE_POINTS = 21
_MOST_POINTS = 48
_FEWEST_FRAMES = 4
_LEVELS = 254
_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_SOME_SYLLABLE = Item(0.0, 0.0)
NO_TEXT = "AP text not found"


@kernel
def _sketch(pitch_st: Doubles, shape_st: Floats, levels: NDArray[np.uint8]) -> tuple[int, int, int]:
    """Fill in an AP's pitch at even steps, twice: with unvoiced stretches bridged, and as `levels`.

    Returns the count of voiced frames, and the range of the levels, which is empty if none is voiced.
    """
    voiced, last, point = 0, -1, 0
    for frame in range(len(pitch_st)):
        if not math.isnan(pitch_st[frame]):
            before_st = pitch_st[last if voiced else frame]
            while point < len(shape_st) and point * (len(pitch_st) - 1) <= frame * (len(shape_st) - 1):
                place = point * (len(pitch_st) - 1) / (len(shape_st) - 1)
                shape_st[point] = before_st + (pitch_st[frame] - before_st) * (place - last) / (frame - last)
                point += 1
            voiced, last = voiced + 1, frame
    for rest in range(point, len(shape_st) if voiced else 0):
        shape_st[rest] = pitch_st[last]

    def tenths(level: int) -> float:
        return 10 * pitch_st[int((level + 0.5) * len(pitch_st) / len(levels))]

    lowest, highest = math.inf, -math.inf
    for level in range(len(levels)):  # A comparison with NaN is false.
        lowest = tenths(level) if tenths(level) < lowest else lowest
        highest = tenths(level) if tenths(level) > highest else highest
    if lowest > highest:
        return voiced, 0, 0
    floor, ceiling = math.floor(lowest), math.floor(highest) + 1
    for level in range(len(levels)):
        height = 1.5 + _LEVELS * (tenths(level) - floor) / (ceiling - floor)
        levels[level] = int(height) if height > 0 else 0
    return voiced, floor, ceiling


def drawn(phrase: AP, pitch_st: Doubles) -> tuple[str, Floats | None]:
    """JSON for `drawAp` in page.js; and the shape for mean contours, or None with too little pitch.

    The JSON is [syllables, tones, lowest, highest, levels]. Times are ms from the AP's start. Syllables are a flat
    list of start and text, and tones of time and symbol. `levels` has a byte for each even step: 0 is unvoiced, and 1
    to 255 run from the lowest pitch to the highest, which are in tenths of a semitone.
    """

    def timed(time_s: float, text: str) -> tuple[int, str]:
        return round(1000 * (time_s - phrase.start_s)), text

    packed: list[object] = [
        [part for each in phrase.syllables for part in timed(each.start_s, each.text)],
        [part for each in phrase.tones for part in timed(each.time_s, each.symbol)],
    ]
    shape_st, levels = np.empty(SHAPE_POINTS, np.float32), np.empty(min(len(pitch_st), _MOST_POINTS), np.uint8)
    voiced, lowest, highest = _sketch(pitch_st, shape_st, levels)
    if lowest < highest:
        packed += [lowest, highest, b64encode(levels.tobytes()).decode()]
    return _JSON.encode(packed), shape_st if voiced >= _FEWEST_FRAMES else None


@dataclass(frozen=True, slots=True)
class Row:
    """One line of the page's list. `drawing` and `shape_st` are from `drawn`."""

    recording: Recording
    speaker: str
    ap: AP
    drawing: str
    shape_st: NDArray[np.float32] | None
    voice: str = ""
    variables: tuple[str, ...] = ()  # the speaker's sex, and then the study's columns
    reference: str = ""


@dataclass
class Reading:
    """`notes` say what the file lacks. `derived` names the tiers that we made."""

    rows: list[Row]
    notes: list[Problem]
    derived: frozenset[str]
    sound: tuple[int | None, Item] | None  # its channel and the grid's span, if the sound could be read
    histograms: dict[str, NDArray[np.int64]]  # of each speaker's pitch


def read_recording(
    recording: Recording, candidates: Sequence[Settings], tracker: TrackerSettings, study: Study
) -> Reading:
    annotation = read_as_it_stands(recording, candidates)
    grid, settings, notes = annotation.grid, annotation.settings, []
    if not all(any(ap.syllables for ap in each.aps) for each in annotation.utterances):
        message = "the APs' text and syllables were not found. Name their tier with --ap-tier."
        notes.append(Problem(recording.name, NO_TEXT, message))
    sound = None
    try:
        annotation = with_pitch(annotation, open_sound_of(recording, settings), tracker)
        notes += [Problem(recording.name, MISMATCH, annotation.note)] if annotation.note else []
        sound = settings.channel, Item(grid.start_s, grid.end_s)
    except DualGlobError as error:
        notes.append(Problem(recording.name, error.cause, str(error)))
    rows: list[Row] = []
    histograms = {}
    for each in annotation.utterances:
        carried = study.carried(grid.tiers, each.prefix)
        notes += [Problem(recording.name, *doubt) for doubt in study.doubts(recording, carried)]
        pitch_st = clean_pitch(each.track, each.aps).pitch_st if len(each.track.f0_hz) else np.empty(0)
        rows += _rows(recording, each, pitch_st, study, carried)
        histograms[rows[-1].speaker] = histogram_of(pitch_st)
    return Reading(
        rows, notes, frozenset(name for each in annotation.utterances for name in each.derived), sound, histograms
    )


def _rows(
    recording: Recording,
    utterance: Utterance,
    pitch_st: NDArray[np.float64],
    study: Study,
    carried: Sequence[Tier | None],
) -> Iterator[Row]:
    track = utterance.track
    voice, (speaker, sex) = utterance.voice, study.speaker(recording, utterance.voice)
    of_file = study.of_file(recording, voice)
    for ap in utterance.aps:
        drawing, shape_st = drawn(ap, pitch_st[track.frames(ap.start_s, ap.end_s)])
        variables = (sex, *of_file, *(label_at(tier, ap) for tier in carried))
        # The page needs only the count of syllables, and one item repeated is quick to pass between processes.
        bare = replace(ap, syllables=(_SOME_SYLLABLE,) * len(ap.syllables), tones=())
        yield Row(recording, voice or speaker, bare, drawing, shape_st, voice, variables)
