"""The APs of one annotated TextGrid, with their pitch made small enough that a page can hold that of 80,000."""

import json
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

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
_STEPS = np.linspace(0, 1, SHAPE_POINTS)
NO_TEXT = "AP text not found"


def shape_of(pitch_st: NDArray[np.float64]) -> NDArray[np.float32] | None:
    """The frames of one AP at even steps, with unvoiced stretches bridged; None with too little pitch."""
    voiced = np.flatnonzero(np.isfinite(pitch_st))
    if len(voiced) < _FEWEST_FRAMES:
        return None
    return np.interp(_STEPS * (len(pitch_st) - 1), voiced, pitch_st[voiced]).astype(np.float32)


def packed_drawing(phrase: AP, pitch_st: NDArray[np.float64]) -> str:
    """JSON for `drawAp` in page.js: [syllables, tones, lowest, highest, levels]. Times are ms from the AP's start.

    Syllables are a flat list of start and text, and tones of time and symbol. `levels` has a byte for each even
    step: 0 is unvoiced, and 1 to 255 run from the lowest pitch to the highest, which are in tenths of a semitone.
    """

    def timed(time_s: float, text: str) -> tuple[int, str]:
        return round(1000 * (time_s - phrase.start_s)), text

    packed: list[object] = [
        [part for each in phrase.syllables for part in timed(each.start_s, each.text)],
        [part for each in phrase.tones for part in timed(each.time_s, each.symbol)],
    ]
    if len(pitch_st) > _MOST_POINTS:
        pitch_st = pitch_st[((np.arange(_MOST_POINTS) + 0.5) * len(pitch_st) / _MOST_POINTS).astype(np.intp)]
    if len(voiced := 10 * pitch_st[np.isfinite(pitch_st)]):
        lowest, highest = int(voiced.min() // 1), int(voiced.max() // 1) + 1
        levels = np.fmax(1.5 + _LEVELS * (10 * pitch_st - lowest) / (highest - lowest), 0)
        packed += [lowest, highest, b64encode(levels.astype(np.uint8).tobytes()).decode()]
    return json.dumps(packed, ensure_ascii=False, separators=(",", ":"))


@dataclass(frozen=True, slots=True)
class Row:
    """One line of the page's list. `drawing` is from `packed_drawing`, and `shape_st` from `shape_of`."""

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
        own_st = pitch_st[track.frames(ap.start_s, ap.end_s)]
        drawing, shape_st = packed_drawing(ap, own_st), shape_of(own_st)
        variables = (sex, *of_file, *(label_at(tier, ap) for tier in carried))
        yield Row(recording, voice or speaker, replace(ap, tones=()), drawing, shape_st, voice, variables)
