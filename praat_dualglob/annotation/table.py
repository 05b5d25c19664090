"""The table: one row per AP, for R and for spreadsheets."""

import csv
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from math import isfinite, log2
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from praat_dualglob.contours.cleaning import clean_pitch, to_hertz
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.corpus.file_names import GRID_SUFFIX, SOUND_SUFFIXES, fold
from praat_dualglob.corpus.outputs import back_up_if_changed, note_written
from praat_dualglob.corpus.records import Entry, State
from praat_dualglob.corpus.speakers import Speakers
from praat_dualglob.corpus.staging import move_over, staged
from praat_dualglob.errors import UsageError
from praat_dualglob.ktobi.hangul import onset_class
from praat_dualglob.ktobi.patterns import PATTERNS, is_boundary_tone
from praat_dualglob.ktobi.spellings import read_label
from praat_dualglob.ktobi.units import Phrase

if TYPE_CHECKING:
    from praat_dualglob.annotation.recording import Annotation, LabelledPhrase

Cell = str | int | float | None

NO_RECORD = "no-record"
_FIRST = "file speaker start end text syllables pattern confidence runner_up boundary_tone flags predicted source"
_SLOTS = ("initial", "plus_h", "l_plus", "final")
_MARK = "\ufeff"  # Without it, Korean Excel reads the file as CP949.


def columns(f0_points: int = 0) -> list[str]:
    return [
        *_FIRST.split(),
        *("sex", "onset", "ip_position", "predicted_boundary_tone"),
        *(f"p_{pattern}" for pattern in PATTERNS),
        *(f"{slot}_{measure}" for slot in _SLOTS for measure in ("time", "hz", "st")),
        *(f"f0_{number}" for number in range(1, f0_points + 1)),
    ]


def table_rows(
    annotation: "Annotation", recording: Recording, *, f0_points: int = 0, speakers: Speakers | None = None
) -> list[list[Cell]]:
    """The cells of `columns(f0_points)` for each AP; None is a missing value."""
    rows = []
    for voice, group in groupby(annotation.phrases, key=lambda each: each.voice):
        phrases = list(group)
        pitch = _Pitch(annotation, [each.answer.phrase for each in phrases])
        sex = recording.speaker_of(voice, speakers or Speakers())[1]
        rows += [_row(each, recording, sex, pitch, f0_points) for each in phrases]
    return rows


class _Pitch:
    """One speaker's cleaned pitch, worked out only if a row needs it."""

    def __init__(self, annotation: "Annotation", phrases: list[Phrase]) -> None:
        self._track, self._phrases = annotation.track, phrases
        self._pitch_st: np.ndarray | None = None

    def at(self, phrase: Phrase, times_s: Sequence[float], *, reach_s: float = np.inf) -> list[float]:
        """In Hz, interpolated between the AP's voiced frames; NaN outside them, or farther than `reach_s` from one."""
        track = self._track
        if self._pitch_st is None:
            self._pitch_st = clean_pitch(track, self._phrases).pitch_st
        frames = track.frames(phrase.start_s, phrase.end_s)
        voiced = frames.start + np.flatnonzero(np.isfinite(self._pitch_st[frames]))
        if not len(voiced):
            return [np.nan] * len(times_s)
        voiced_s, wanted_s = track.start_s + voiced * track.step_s, np.asarray(times_s)
        is_inside = (voiced_s[0] - track.step_s <= wanted_s) & (wanted_s <= voiced_s[-1] + track.step_s)
        is_near = np.abs(wanted_s[:, None] - voiced_s).min(1) <= reach_s
        return np.where(
            is_inside & is_near, to_hertz(np.interp(wanted_s, voiced_s, self._pitch_st[voiced])), np.nan
        ).tolist()


def _row(labelled: "LabelledPhrase", recording: Recording, sex: str, pitch: _Pitch, f0_points: int) -> list[Cell]:
    answer, entry, phrase = labelled.answer, labelled.entry, labelled.answer.phrase
    by_model = entry.state is State.UNTOUCHED
    ranking = answer.ranking
    pattern, boundary_tone, ip_final = entry.label, answer.boundary_tone, answer.ip_final
    if not by_model:
        pattern = read_label(entry.label).pattern or entry.label
        boundary_tone = entry.boundary_tone
        ip_final = bool(boundary_tone) if entry.points else ip_final
    flags = (*entry.flags, NO_RECORD) if entry.state is State.UNRECORDED else entry.flags
    step_s = (phrase.end_s - phrase.start_s) / max(f0_points, 1)
    contour_hz = pitch.at(phrase, [phrase.start_s + (n + 0.5) * step_s for n in range(f0_points)]) if f0_points else []
    cells: list[Cell] = [
        recording.name,
        labelled.voice or recording.speaker,
        round(phrase.start_s, 6),
        round(phrase.end_s, 6),
        phrase.text,
        len(phrase.syllables),
        pattern,
        round(ranking[0][1], 4) if ranking else None,
        ranking[1][0] if ranking else None,
        boundary_tone,
        " ".join(flags),
        answer.pattern,
        "model" if by_model else "person",
        sex,
        onset_class(phrase.text),
        "final" if ip_final else "medial",
        answer.boundary_tone,
        *([round(chance, 4) for chance in answer.probabilities] if ranking else [None] * len(PATTERNS)),
        *_tone_cells(entry, {tone.time_s: tone.f0_hz for tone in answer.tones}, phrase, pitch),
        *(round(f0_hz, 1) if isfinite(f0_hz) else None for f0_hz in contour_hz),
    ]
    return [None if cell == "" else cell for cell in cells]


def _tone_cells(entry: Entry, known_hz: dict[float, float], phrase: Phrase, pitch: _Pitch) -> Iterator[Cell]:
    times_s = {}
    for point in entry.points:
        slot = {"L": "initial", "H": "initial", "+H": "plus_h", "L+": "l_plus"}.get(point.text)
        times_s[slot or ("final" if point.text.endswith("a") or is_boundary_tone(point.text) else "")] = point.start_s
    for slot in _SLOTS:
        if (time_s := times_s.get(slot)) is None:
            yield from (None, None, None)
            continue
        f0_hz = known_hz[time_s] if time_s in known_hz else pitch.at(phrase, [time_s], reach_s=0.02)[0]
        yield round(time_s, 6)
        yield from (round(f0_hz, 1), round(12 * log2(f0_hz / 100), 2)) if isfinite(f0_hz) else (None, None)


def csv_bytes(rows: Iterable[Sequence[Cell]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [
            f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
            for cell in row
        ]
        for row in rows
    )
    return text.getvalue().encode(errors="backslashreplace")


@contextmanager
def table_writer(
    path: Path, tell: Callable[[Path, str], None], *, f0_points: int = 0
) -> Iterator[Callable[[bytes], None]]:
    """Yields a function that takes `csv_bytes`. The table is replaced at the end, and only if there was a row.

    A path that will not do is refused at once, before the long run. `tell` hears of a backup.
    """
    target = Path(os.path.realpath(path))
    header = _MARK.encode() + csv_bytes([columns(f0_points)])
    with ExitStack() as stack:
        with _saving(path):
            _check_replaceable(path, target)
            temporary = stack.enter_context(staged(target, header))

        def add(rows: bytes) -> None:
            with _saving(path), temporary.open("ab") as file:
                file.write(rows)

        yield add
        with _saving(path):
            if temporary.stat().st_size > len(header):
                with temporary.open("ab") as file:
                    os.fsync(file.fileno())
                data = temporary.read_bytes()
                tell(path, back_up_if_changed(path, data))
                move_over(temporary, target)
                note_written(path, data)


def _check_replaceable(path: Path, target: Path) -> None:
    """Only an earlier table is ever replaced, so a slip cannot cost a TextGrid or the table of speakers."""
    if fold(target.suffix) in (GRID_SUFFIX, *SOUND_SUFFIXES, ".xlsx", ".xls") or (
        target.exists() and not target.is_file()
    ):
        raise UsageError(f"--table {path} is a folder or another kind of file. Give a name such as aps.csv.")
    if target.exists():
        with target.open("r+b") as file:  # which fails while Excel has it open
            start = file.read(200).removeprefix(_MARK.encode()).replace(b'"', b"")
        if start and not start.startswith(_FIRST.replace(" ", ",").encode()):
            raise UsageError(f"--table {path} exists, and is not a table that annotate wrote. Give another name.")


@contextmanager
def _saving(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(
            f"--table {path} cannot be written ({error.strerror}). Close it in Excel, or give another path."
        ) from error
