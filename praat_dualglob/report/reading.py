"""The APs of one annotated TextGrid, with their pitch where the sound is at hand."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.annotation.file_job import BAD_GRID, BAD_SOUND, BAD_TIERS, MISMATCH
from praat_dualglob.annotation.recording import track_audio
from praat_dualglob.annotation.table import NO_RECORD
from praat_dualglob.contours.cleaning import clean_pitch
from praat_dualglob.corpus.audio import check_cover, open_audio
from praat_dualglob.corpus.discovery import NO_SOUND, Problem, Recording
from praat_dualglob.corpus.grids import Grid, read_grid
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.corpus.records import (
    AP_TIER,
    SYLLABLE_TIER,
    Entry,
    State,
    annotated_prefixes,
    read_entries,
)
from praat_dualglob.corpus.spans import counterpart
from praat_dualglob.corpus.tier_choice import SPEAKER_SEPARATOR
from praat_dualglob.corpus.tiers import Item
from praat_dualglob.corpus.voices import Voice, read_voices
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.hangul import onset_class
from praat_dualglob.ktobi.spellings import read_label
from praat_dualglob.ktobi.units import Phrase
from praat_dualglob.pitch.track import PitchTrack, TrackerSettings
from praat_dualglob.report.drawing import packed_drawing, shape_of

NOT_ANNOTATED = "not annotated"
NO_TEXT = "AP text not found"


@dataclass(frozen=True, slots=True)
class Row:
    """One AP as it now stands. `predicted`, `confidence` and `runner_up` are the model's, whatever a person did.

    `reason` says why it answered `?`. `syllables` is 0 where unknown.
    `drawing` and `shape_st` come from the module `drawing`.
    """

    recording: Recording
    speaker: str
    start_s: float
    end_s: float
    text: str
    syllables: int
    onset: str
    pattern: str
    boundary_tone: str
    predicted: str
    confidence: float | None
    runner_up: str
    reason: str
    by_person: bool
    flags: tuple[str, ...]
    drawing: str
    shape_st: NDArray[np.float32] | None


@dataclass(frozen=True)
class Source:
    """A recording and how to read it. Its tiers are looked for with each of `options` in turn."""

    recording: Recording
    options: Sequence[CorpusOptions]
    tracker: TrackerSettings
    pitch: str


@dataclass
class Reading:
    """With a `problem` the file is left out; `notes` say what it lacks. `derived` names the tiers that we made."""

    rows: list[Row] = field(default_factory=list)
    problem: Problem | None = None
    notes: list[Problem] = field(default_factory=list)
    has_sound: bool = False
    sound_s: Item = Item(0, 0, "")  # on the grid's clock
    derived: frozenset[str] = frozenset()


def read_recording(source: Source) -> Reading:
    recording, cause = source.recording, BAD_GRID
    try:
        grid = read_grid(recording.grid_path, encoding=source.options[0].encoding)
        cause = BAD_TIERS
        speakers = {prefix: entries for prefix in annotated_prefixes(grid.tiers) if (entries := _aps(grid, prefix))}
    except DualGlobError as error:
        return Reading(problem=Problem(recording.name, cause, str(error)))
    if not speakers:
        return Reading(problem=Problem(recording.name, NOT_ANNOTATED, "not annotated. Run annotate on it first."))

    names = [tier.name for tier in grid.tiers]
    reading = Reading(derived=frozenset(n for n in (AP_TIER, SYLLABLE_TIER) for each in names if each.endswith(n)))
    track = _track(source, grid, max(entries[-1].end_s for entries in speakers.values()), reading)
    reading.has_sound = track is not None
    units = {voice.prefix: voice.units for voice in _voices(grid, source.options)}
    if not speakers.keys() <= units.keys():
        message = "the APs' text and syllables were not found. Name their tier with --ap-tier."
        reading.notes.append(Problem(recording.name, NO_TEXT, message))
    for prefix, entries in speakers.items():
        speaker = prefix.removesuffix(SPEAKER_SEPARATOR) or recording.speaker
        reading.rows += _rows(recording, speaker, entries, units.get(prefix, ()), track)
    return reading


def _aps(grid: Grid, prefix: str) -> list[Entry]:
    return [entry for entry in read_entries(grid.tiers, prefix) if entry.label or entry.record]


def _voices(grid: Grid, options: Sequence[CorpusOptions]) -> list[Voice]:
    for each in options:
        with suppress(DualGlobError):
            return read_voices(grid.tiers, each)
    return []


def _track(source: Source, grid: Grid, last_s: float, reading: Reading) -> PitchTrack | None:
    recording, cause = source.recording, BAD_SOUND
    if not recording.sound_path:
        message = "no single sound of this name, so no F0 or audio. If it lies elsewhere, use --audio."
        reading.notes.append(Problem(recording.name, NO_SOUND, message))
        return None
    try:
        audio = open_audio(recording.sound_path, channel=source.options[0].channel).on_clock_of(grid)
        reading.sound_s = Item(audio.start_s, audio.end_s, "")
        cause = MISMATCH
        if note := check_cover(audio, grid, last_s):
            reading.notes.append(Problem(recording.name, MISMATCH, note))
        cause = BAD_SOUND
        return track_audio(audio, source.tracker, source.pitch)
    except DualGlobError as error:
        reading.notes.append(Problem(recording.name, cause, str(error)))
        return None


def _rows(
    recording: Recording, speaker: str, entries: Sequence[Entry], units: Sequence[Phrase], track: PitchTrack | None
) -> list[Row]:
    phrases = [_phrase(entry, units) for entry in entries]
    pitch_st = clean_pitch(track, phrases).pitch_st if track else np.empty(0)
    voiced_st = pitch_st[np.isfinite(pitch_st)]
    median_st = float(np.median(voiced_st)) if len(voiced_st) else 0.0
    rows = []
    for entry, phrase in zip(entries, phrases, strict=True):
        frames = track.frames(entry.start_s, entry.end_s) if track else slice(0)
        record, by_person = entry.record, entry.state is not State.UNTOUCHED
        spelling = read_label(entry.label)
        is_tidied = record and not entry.points and entry.label == record.pattern  # dg-tones was removed
        rows.append(
            Row(
                recording,
                speaker,
                entry.start_s,
                entry.end_s,
                phrase.text,
                len(phrase.syllables),
                onset_class(phrase.text),
                pattern=spelling.pattern or entry.label,
                boundary_tone=record.boundary_tone if record and is_tidied else entry.boundary_tone,
                predicted=record.pattern if record else "",
                confidence=record.confidence if record else None,
                runner_up=record.runner_up if record else "",
                reason=record.reason if record else "",
                by_person=by_person,
                flags=(*entry.flags, NO_RECORD) if entry.state is State.UNRECORDED else entry.flags,
                drawing=packed_drawing(phrase, entry.points, pitch_st[frames]),
                shape_st=shape_of(pitch_st[frames] - median_st),
            )
        )
    return rows


def _phrase(entry: Entry, units: Sequence[Phrase]) -> Phrase:
    """The label's own span, with the text and syllables of the AP under it."""
    index = counterpart(entry, units)
    text, syllables = ("", ()) if index is None else (units[index].text, units[index].syllables)
    return Phrase(entry.start_s, entry.end_s, text, syllables)
