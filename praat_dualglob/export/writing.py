"""From an annotated corpus to a folder of tables and transcriptions. No TextGrid of the corpus is changed."""

import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from praat_dualglob.compiling import Doubles
from praat_dualglob.contours.cleaning import to_semitones
from praat_dualglob.contours.inputs import pooled_medians_st
from praat_dualglob.corpus.discovery import NO_GRID, Recording, find_recordings
from praat_dualglob.corpus.folders import mark_output
from praat_dualglob.errors import DualGlobError, Problem, UsageError
from praat_dualglob.export.recording import Part, Wish, export_recording
from praat_dualglob.export.tables import COLUMNS, KEYS
from praat_dualglob.provenance.recall import recall, recalled_line, settings_behind
from praat_dualglob.runner import map_corpus, workers_for
from praat_dualglob.settings import Settings
from praat_dualglob.storage.outputs import check_output, read_ledger, write_ledger, written_digest
from praat_dualglob.storage.saving import write_atomically
from praat_dualglob.storage.text import read_bytes
from praat_dualglob.table import csv_bytes, write_table
from praat_dualglob.textgrid.grid import MAX_GRID_MB
from praat_dualglob.workers import Progress, unwatched

_LEDGER = ".dualglob-transcriptions"
_GAP = "\0\1"  # No TextGrid or file name holds a null.


class _Packed(NamedTuple):
    """A file's part of a table, compressed, with a `_GAP` for each `st`; and that pitch, by runs of one speaker."""

    text: bytes
    pitch_st: Doubles
    speakers: list[tuple[str, int]]


@dataclass
class Export:
    """`tables` has the path of each, by name. Files with `problems` are left out; `notes` say what others lack."""

    aps: int = 0
    files: int = 0
    tables: dict[str, Path] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)
    recalled: str = ""  # what was taken from the settings record


def write_export(
    paths: Sequence[Path],
    out: Path,
    given: Settings,
    wish: Wish,
    *,
    jobs: int | None = None,
    progress: Progress = unwatched,
) -> Export:
    check_output("--out", out)
    export = Export(tables={name: out / f"{name}.csv" for name in COLUMNS})
    for path in export.tables.values():
        check_output("--out", path, path.name, ",".join(KEYS[:2]).encode())
    settings = recall(paths, given, relabels=False)
    holds_input = any(Path(os.path.realpath(path)).is_relative_to(os.path.realpath(out)) for path in paths)
    if wish.ktobi and holds_input:
        raise UsageError(f"--out {out} holds the input itself. Give the transcriptions a folder of their own.")
    recordings, problems = find_recordings(paths, settings, skip=[] if holds_input else [out])
    export.recalled, export.problems = recalled_line(settings), [each for each in problems if each.cause != NO_GRID]
    behind = {folder: settings_behind(folder, settings) for folder in {each.grid_path.parent for each in recordings}}

    histograms = []
    packed: dict[str, list[_Packed]] = {name: [] for name in COLUMNS}
    transcriptions = {}
    with workers_for(recordings, jobs) as workers:
        results = map_corpus(
            workers,
            lambda each: partial(_packed_part, each, *behind[each.grid_path.parent], wish),
            recordings,
            progress,
        )
        for recording, result in zip(recordings, results, strict=True):
            if isinstance(result, Problem):
                export.problems.append(result)
                continue
            part, aps, rows = result
            export.files, export.aps = export.files + 1, export.aps + aps
            export.notes += dict.fromkeys(part.notes)
            transcriptions[recording.name] = part.transcription
            histograms.append(part.speakers)
            for name, own in rows.items():
                packed[name].append(own)
    if not export.files:
        cause = (
            f"{export.problems[0].name}: {export.problems[0].message}" if export.problems else "It has no TextGrids."
        )
        raise UsageError(f"nothing to export. {cause}")

    medians_st = pooled_medians_st(histograms)
    variables = wish.study.columns(recordings[0], {column for own in COLUMNS.values() for column in own})
    for name, path in export.tables.items():
        parts = (_finished(each, medians_st) for each in packed.pop(name))
        if remark := write_table(path, [*COLUMNS[name], *variables], parts):
            export.notes.append(Problem(path.name, "backed up", remark))
    if wish.ktobi:
        export.problems += _write_transcriptions(out, transcriptions)
    return export


def _packed_part(recording: Recording, *how: Any) -> tuple[Part, int, dict[str, _Packed]]:
    """As objects, the rows of a large corpus would fill gigabytes while they wait for each speaker's median."""
    part = export_recording(recording, *how)
    tables, part.rows, packed = part.rows, {}, {}
    for name, rows in tables.items():
        heard = [cells for cells, _ in rows if cells[-1]] if COLUMNS[name][-1] == "st" else []
        pitch_st = to_semitones(np.array([cells[-1] for cells in heard], float))
        if COLUMNS[name][-1] == "st":
            rows = [([*cells, _GAP if cells[-1] else None], variables) for cells, variables in rows]
        text = csv_bytes(cells + variables for cells, variables in rows)
        speakers = [(str(speaker), len(list(own))) for speaker, own in groupby(cells[1] for cells in heard)]
        packed[name] = _Packed(zlib.compress(text, 1), pitch_st, speakers)
    return part, len(tables["aps"]), packed


def _finished(packed: _Packed, medians_st: Mapping[str, float]) -> bytes:
    text = zlib.decompress(packed.text)
    if not packed.speakers:
        return text
    speakers, counts = zip(*packed.speakers, strict=True)
    pitch_st = (packed.pitch_st - np.repeat([medians_st[each] for each in speakers], counts)).round(2) + 0.0
    return text.replace(b"%", b"%%").replace(_GAP.encode(), b"%r") % tuple(pitch_st.tolist())


def _write_transcriptions(out: Path, transcriptions: Mapping[str, bytes]) -> Iterator[Problem]:
    """A TextGrid is replaced only if it is as an earlier export wrote it."""
    mark_output(out)
    ledger, written = read_ledger(out / _LEDGER), {}
    for name, data in transcriptions.items():
        try:
            old = read_bytes(out / name, limit_mb=MAX_GRID_MB) if os.path.lexists(out / name) else data
            if old != data and written_digest(name, old) != ledger.get(name):
                raise DualGlobError(f"{out / name} may hold work of yours, so it is not replaced. Move or delete it.")
            write_atomically(out / name, data)
            written[name] = written_digest(name, data)
        except DualGlobError as error:
            yield Problem(name, "transcription not written", str(error))
    write_ledger(out / _LEDGER, written)
