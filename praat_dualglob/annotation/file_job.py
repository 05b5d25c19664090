"""What is done to one file of a corpus, in whichever process. Whatever goes wrong costs that file alone."""

import os
import traceback
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.annotation.output import replaceable
from praat_dualglob.annotation.preparing import Plan, make_plan, stale_tiers, voices_of
from praat_dualglob.annotation.recording import label_grid, track_audio
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.annotation.table import Cell, csv_bytes, table_rows
from praat_dualglob.annotation.workers import report_part
from praat_dualglob.contours.ranges import pitch_histogram
from praat_dualglob.corpus.audio import Audio, Samples, check_cover, open_audio
from praat_dualglob.corpus.discovery import Problem, Recording
from praat_dualglob.corpus.grids import Grid, read_grid
from praat_dualglob.corpus.outputs import written_digest
from praat_dualglob.corpus.records import State
from praat_dualglob.corpus.saving import save_grid_bytes
from praat_dualglob.corpus.speakers import Speakers, load_speakers
from praat_dualglob.corpus.tiers import Tier
from praat_dualglob.corpus.voices import COUNT_GUESSED, NO_SYLLABLES, SYLLABLES_OFF
from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.model.classifier import Model
from praat_dualglob.model.files import load_model
from praat_dualglob.phrasing import phrases_of
from praat_dualglob.pitch.track import PitchTrack, TrackerSettings

Histograms = dict[str, NDArray[np.int64]]  # by voice name

BAD_GRID = "unreadable TextGrid"
BAD_TIERS = "missing or unusable tier"
NAME_TAKEN = "a tier has one of our names"
BAD_SOUND = "unreadable sound"
MISMATCH = "TextGrid and sound differ in length"
EDITED_OUTPUT = "edited file in --out"
NOT_SAVED = "cannot be saved"
NOT_LABELLED = "cannot be labelled"
FAULT = "fault in praat-dualglob"
_TRACKING_SHARE = 0.7  # of a long recording's time
_DOUBTS = {
    NO_SYLLABLES: "AP with nothing on the syllable tier",
    SYLLABLES_OFF: "syllables do not fill their AP",
    COUNT_GUESSED: "syllables cannot be counted from the text",
}


@dataclass(frozen=True)
class Unsaved:
    """An annotated TextGrid's bytes, where they go, and what must still be there."""

    recording: Recording
    data: bytes
    target: Path
    expected: bytes | None


@dataclass
class Outcome:
    """`notes` are doubts that do not stop a file. `written` is the digest of a file put in --out."""

    problem: Problem | None = None
    notes: list[Problem] = field(default_factory=list)
    is_changed: bool = False
    patterns: Counter[str] = field(default_factory=Counter)
    flags: Counter[str] = field(default_factory=Counter)
    kept: int = 0
    csv: bytes = b""
    rows: list[list[Cell]] = field(default_factory=list)
    written: str = ""
    model_digest: str = ""
    track: PitchTrack | None = None
    histograms: Histograms = field(default_factory=dict)
    tiers: tuple[Tier, ...] = ()
    unsaved: Unsaved | None = None


class _Refused(Exception):
    """Carries a cause and a message to the one place that catches a file's errors."""


@contextmanager
def _step(cause: str) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except DualGlobError as error:
        raise _Refused(cause, str(error)) from error


@contextmanager
def _caught(recording: Recording, outcome: Outcome) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except _Refused as refusal:
        outcome.problem = Problem(recording.name, *refusal.args)
    except Exception as error:  # noqa: BLE001 (it is reported as a failure, and the other files go on)
        place = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}: {error}"
        outcome.problem = Problem(
            recording.name, FAULT, f"unexpected {fault}. The file is as it was. Please report this."
        )


def save(outcome: Outcome) -> Outcome:
    """Write what `FileJob.annotate` made. A file that cannot be saved gives no rows."""
    unsaved, outcome.unsaved = outcome.unsaved, None
    if unsaved:
        with _caught(unsaved.recording, outcome), _step(NOT_SAVED):
            outcome.is_changed = save_grid_bytes(unsaved.data, unsaved.target, expected=unsaved.expected)
    return Outcome(outcome.problem, outcome.notes) if outcome.problem else outcome


@dataclass(frozen=True)
class FileJob:
    """`wants_csv` and `wants_rows` ask for the table's rows, as bytes and as cells."""

    settings: Settings
    out: Path | None = None
    tracker: TrackerSettings = field(default_factory=TrackerSettings)
    model_path: Path | None = None
    device: str = "auto"
    f0_points: int = 0
    wants_csv: bool = False
    wants_rows: bool = False

    def check(self, recording: Recording, written: str = "") -> Outcome:
        """Take every step of `annotate` that can refuse a file, and write nothing."""
        outcome = Outcome()
        with _caught(recording, outcome):
            grid, plan = self._read(recording)
            outcome.notes += [
                Problem(recording.name, _DOUBTS.get(flag, flag), f'"{unit.text}" at {unit.start_s:.3f} s')
                for voice in plan.voices
                for unit in voice.units
                for flag in unit.flags
            ]
            target, _ = self._target(recording, grid, written)
            audio = _reporting(self._open(recording, grid, plan, outcome), 1)
            with _step(BAD_SOUND):
                for _ in audio.blocks():
                    pass
            if not all(os.access(path, os.W_OK) for path in (target, target.parent) if path.exists()):
                raise _Refused(NOT_SAVED, f"{target} or its folder is read-only. Make it writable, or use --out.")
        return outcome

    def survey(self, recording: Recording) -> Outcome:
        """The first of two passes: the pitch track, and each voice's histogram to pool."""
        outcome = Outcome()
        with _caught(recording, outcome):
            grid, plan = self._read(recording)
            track = outcome.track = self._track(recording, grid, plan, outcome)
            outcome.histograms = {voice.name: pitch_histogram(track, phrases_of(voice, track)) for voice in plan.voices}
        return outcome

    def annotate(
        self, recording: Recording, written: str = "", track: PitchTrack | None = None, pooled: Histograms | None = None
    ) -> Generator[None, None, Outcome]:
        """Every step but the last, which is `save`. It pauses between steps, so that files can take them together."""
        outcome = Outcome()
        with _caught(recording, outcome):
            grid, plan = self._read(recording)
            target, expected = self._target(recording, grid, written)
            model = self._model
            yield
            track = track or self._track(recording, grid, plan, outcome)
            yield
            with _step(NOT_LABELLED):
                annotation = label_grid(grid, plan, track, model, self.settings, pooled=pooled)
            yield
            rows = []
            if self.wants_csv or self.wants_rows:
                rows = table_rows(annotation, recording, f0_points=self.f0_points, speakers=self._speakers)
            with _step(NOT_SAVED):
                data = annotation.grid.to_bytes()
            outcome.written = written_digest(recording.name, data) if self.out else ""
            entries = [phrase.entry for phrase in annotation.phrases]
            outcome.patterns.update(entry.label for entry in entries)
            outcome.flags.update(flag for entry in entries for flag in entry.flags)
            outcome.kept = sum(entry.state is not State.UNTOUCHED for entry in entries)
            outcome.csv = csv_bytes(rows) if self.wants_csv else b""
            outcome.rows = rows if self.wants_rows else []
            outcome.model_digest = model.digest
            outcome.unsaved = Unsaved(recording, data, target, expected)
        return outcome

    def label(self, recording: Recording, track: PitchTrack | None, pooled: Histograms | None) -> Outcome:
        """The tiers with the model's answers alone. A person's edited APs are used, but none of their labels."""
        outcome = Outcome()
        with _caught(recording, outcome):
            grid, plan = self._read(recording)
            model = self._model
            track = track or self._track(recording, grid, plan, outcome)
            with _step(NOT_LABELLED):
                annotation = label_grid(grid, plan, track, model, replace(self.settings, force=True), pooled=pooled)
            outcome.tiers, outcome.model_digest = annotation.grid.tiers, model.digest
        return outcome

    @cached_property
    def _speakers(self) -> Speakers:
        return load_speakers(self.settings.options)

    @cached_property
    def _model(self) -> Model:
        return load_model(self.model_path, device=self.device)

    def _read(self, recording: Recording) -> tuple[Grid, Plan]:
        with _step(BAD_GRID):
            grid = read_grid(recording.grid_path, encoding=self.settings.options.encoding)
        with _step(BAD_TIERS):
            stale = stale_tiers(grid, self.settings)
            voices = voices_of(grid, self.settings, stale)
        with _step(NAME_TAKEN):
            return grid, make_plan(grid, voices, stale, force=self.settings.force)

    def _target(self, recording: Recording, grid: Grid, written: str) -> tuple[Path, bytes | None]:
        """Where the result goes, and what must still be there when it is saved."""
        if self.out is None:
            return recording.grid_path, grid.raw
        with _step(EDITED_OUTPUT):
            return self.out / recording.name, replaceable(self.out, recording, grid, written, self.settings)

    def _open(self, recording: Recording, grid: Grid, plan: Plan, outcome: Outcome) -> Audio:
        assert recording.sound_path
        with _step(BAD_SOUND):
            audio = open_audio(recording.sound_path, channel=self.settings.options.channel).on_clock_of(grid)
        with _step(MISMATCH):
            if note := check_cover(audio, grid, plan.last_labelled_s):
                outcome.notes.append(Problem(recording.name, MISMATCH, note))
        return audio

    def _track(self, recording: Recording, grid: Grid, plan: Plan, outcome: Outcome) -> PitchTrack:
        audio = _reporting(self._open(recording, grid, plan, outcome), _TRACKING_SHARE)
        with _step(BAD_SOUND):
            return track_audio(audio, self.tracker, self.settings.pitch)


def _reporting(audio: Audio, share: float) -> Audio:
    """The same audio, which tells how far it has been read. Reading all of it is that `share` of the task."""

    def read(first: int, stop: int) -> Samples:
        if first:
            report_part(share * first / audio.sample_count)
        return audio.read(first, stop)

    return replace(audio, read=read)
