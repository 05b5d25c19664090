"""The table: one row per AP, for R and for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import isfinite, log2, nan
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from praat_dualglob.contours.cleaning import clean_pitch, pitch_at
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.corpus.variables import NO_STUDY, Study
from praat_dualglob.ktobi.hangul import onset_class
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.pipeline import Annotation
from praat_dualglob.storage.outputs import check_output, write_output
from praat_dualglob.utterance import AP, Prediction, Tone

if TYPE_CHECKING:
    import pandas as pd


Cell = str | int | float | None
_FIRST = "file speaker start end text syllables pattern confidence runner_up boundary_tone flags predicted source"
_SLOTS = ("initial", "plus_h", "l_plus", "final")
_MARK = "\ufeff"  # Without it, Korean Excel reads the file as CP949.
_NO_ANSWER = Prediction("")  # under a label that has lost its record
MOST_F0_POINTS = 1000


def columns(f0_points: int = 0) -> list[str]:
    return [
        *_FIRST.split(),
        *("sex", "onset", "ip_position", "predicted_boundary_tone"),
        *(f"p_{pattern}" for pattern in PATTERNS),
        *(f"{slot}_{measure}" for slot in _SLOTS for measure in ("time", "hz", "st")),
        *(f"f0_{number}" for number in range(1, f0_points + 1)),
        *("ap_id", "ip_id", "boundary_confidence", "phrasing_confidence"),
    ]


def table_rows(
    annotation: Annotation, recording: Recording, *, f0_points: int = 0, study: Study = NO_STUDY
) -> list[list[Cell]]:
    """The cells of `columns(f0_points)` for each AP; None is a missing value."""
    rows: list[list[Cell]] = []
    ips = 0
    for utterance in annotation.utterances:
        speaker, sex = study.speaker(recording, utterance.voice)
        speaker = utterance.voice or speaker
        own = [_row(ap, recording.name, speaker, sex) for ap in utterance.aps]
        if f0_points:
            clean = clean_pitch(utterance.track, utterance.aps)
            for ap, row in zip(utterance.aps, own, strict=True):
                times_s = even_times_s(ap, f0_points)
                row += [round(hz, 1) if isfinite(hz) else None for hz in pitch_at(utterance.track, clean, ap, times_s)]
        starts_ip = True
        for ap, row in zip(utterance.aps, own, strict=True):
            ips, starts_ip = ips + starts_ip, bool(ap.ip_final)
            answer = ap.prediction or _NO_ANSWER
            chances = (answer.boundary_confidence, answer.phrasing_confidence)
            rows.append([*row, len(rows) + 1, ips, *(each and round(each, 4) for each in chances)])
    return rows


def even_times_s(ap: AP, count: int) -> list[float]:
    """The middles of equal parts."""
    return [ap.start_s + (n + 0.5) * (ap.end_s - ap.start_s) / count for n in range(count)]


def _row(ap: AP, file: str, speaker: str, sex: str) -> list[Cell]:
    answer = ap.prediction or _NO_ANSWER
    first_two = {answer.pattern: answer.confidence, answer.runner_up: answer.runner_up_confidence}
    chances = answer.probabilities or {pattern: chance for pattern, chance in first_two.items() if chance is not None}
    cells: list[Cell] = [
        file,
        speaker,
        round(ap.start_s, 6),
        round(ap.end_s, 6),
        ap.text,
        len(ap.syllables),
        ap.pattern,
        answer.confidence and round(answer.confidence, 4),
        answer.runner_up,
        ap.boundary_tone,
        " ".join(ap.flags),
        answer.pattern,
        "person" if ap.label else "model",
        sex,
        onset_class(ap.text),
        "final" if ap.ip_final else "medial",
        answer.boundary_tone,
        *[round(chances[pattern], 4) if pattern in chances else None for pattern in PATTERNS],
        *_tone_cells(ap.tones),
    ]
    return [None if cell == "" else cell for cell in cells]


def _tone_cells(tones: Sequence[Tone]) -> Iterator[Cell]:
    by_slot = {}
    for tone in tones:
        symbol = tone.symbol.strip().removesuffix("?")
        slot = {"L": "initial", "H": "initial", "X": "initial", "+H": "plus_h", "L+": "l_plus"}.get(symbol)
        by_slot[slot or ("final" if symbol.endswith(("a", "%")) else "")] = tone
    for found in map(by_slot.get, _SLOTS):
        yield round(found.time_s, 6) if found else None
        f0_hz = found.f0_hz if found else nan
        yield from (round(f0_hz, 1), round(12 * log2(f0_hz / 100), 2)) if isfinite(f0_hz) else (None, None)


def check_table_path(path: Path) -> None:
    check_output("--table", path, "aps.csv", _FIRST.replace(" ", ",").encode())


def write_table(path: Path, header: Sequence[str], parts: Iterable[bytes]) -> str:
    """`parts` come from `csv_bytes`. Returns what to tell the user about a backup, or nothing."""
    return write_output(path, b"".join([_MARK.encode(), csv_bytes([header]), *parts]))


def csv_bytes(rows: Iterable[Sequence[Cell]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


@lru_cache(maxsize=1024)
def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def data_frame(rows: Sequence[Sequence[Cell]], f0_points: int) -> "pd.DataFrame":
    """A column has the same type whatever it holds, even if that is nothing."""
    import pandas as pd

    names, text = columns(f0_points), pd.StringDtype("python", na_value=np.nan)
    return pd.DataFrame(rows, columns=names, dtype=object).astype({name: _number_type(name) or text for name in names})


def _number_type(name: str) -> object:
    if name in ("syllables", "ap_id", "ip_id"):
        return np.int64
    is_measure = name.startswith(("p_", "f0_")) or name.endswith(("_time", "_hz", "_st", "confidence"))
    return np.float64 if is_measure or name in ("start", "end") else None
