"""Reviewing the TextGrids of a folder, which only the tool reads and saves. One request begins, and another ends."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unicodedata import normalize

from praat_dualglob.annotation.provenance import recorded_sounds
from praat_dualglob.annotation.recorded import runs_behind
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.corpus.audio import clock_shift_s, open_audio
from praat_dualglob.corpus.discovery import NO_GRID, Recording, find_recordings
from praat_dualglob.corpus.grids import Grid, read_grid
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.corpus.saving import save_grid
from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.model.recipe import DEFAULT
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.plugin.journal import Verdict, open_journal, read_journal, strike_out
from praat_dualglob.plugin.messages import Request, Row, count, info, listed
from praat_dualglob.plugin.steps import (
    Sample,
    Step,
    candidates,
    check_annotated,
    copy_row,
    menu_rows,
    read_sample,
    sitting,
    step_rows,
)
from praat_dualglob.plugin.verdicts import Tally, apply_verdicts

JOURNAL_NAME = ".dualglob-journal"

_LONG_SOUND_BYTES = 20_000_000  # a larger sound would take a moment to read at each step


def review_folder(request: Request) -> list[Row]:
    """Write what the journals hold, also from sittings that were cut short; then, unless this is the end, the steps."""
    root = request.folder()
    recordings, problems = find_recordings([root], CorpusOptions(audio=recorded_sounds([root])))
    rows = _write_journals(root, recordings)
    if "ending" in request.fields:
        return rows
    failures = [f"{problem.name}: {problem.message}" for problem in problems if problem.cause != NO_GRID]
    sample = read_sample(request)
    found: list[Step] = []
    annotated = 0
    for recording in recordings:
        with _caught(recording, failures):
            found += candidates(_read(recording), recording.name, recording.grid_path.stem, sample)
            annotated += 1
    if not annotated:
        cause = failures[0] if failures else "it holds no TextGrids."
        raise UsageError(f"nothing to review in {root}. {cause}")
    steps, remarks = sitting(found, sample)
    if shown := _shown(steps, recordings, sample, failures):
        open_journal(root / JOURNAL_NAME)
        rows += [{"kind": "journal", "text": str(root / JOURNAL_NAME)}, *menu_rows(), *shown]
    left_out = f"Left out of the review: {count(len(failures), 'file')}." if failures else ""
    return rows + remarks + info(left_out, *listed(failures))


@contextmanager
def _caught(recording: Recording, failures: list[str], remark: str = "") -> Iterator[None]:
    try:
        yield
    except DualGlobError as error:
        failures.append(f"{recording.name}: {error} {remark}".strip())


@cache
def _recorded(folder: Path) -> tuple[Settings, TrackerSettings]:
    """How the TextGrids in this folder were annotated."""
    runs = runs_behind(folder / "any.TextGrid")  # which leaves out the records of folders below
    return (Settings(runs[-1].options, runs[-1].pitch), runs[-1].tracker) if runs else (Settings(), DEFAULT.tracker)


def _read(recording: Recording) -> Grid:
    grid = read_grid(recording.grid_path, encoding=_recorded(recording.grid_path.parent)[0].options.encoding)
    check_annotated(grid)
    return grid


def _shown(
    steps: Sequence[Step], recordings: Sequence[Recording], sample: Sample | None, failures: list[str]
) -> list[Row]:
    """A copy of each grid that has a step, and then the steps."""
    by_file = defaultdict(list)
    for step in steps:
        by_file[step.file].append(step)
    copies = []
    rows: dict[Step, Row] = {}
    for recording in (each for each in recordings if each.name in by_file):
        with _caught(recording, failures):
            grid, sound = _read(recording), recording.sound_path
            assert sound
            options = _recorded(recording.grid_path.parent)[0].options
            own = step_rows(grid, by_file[recording.name], options, is_blind=bool(sample))
            shift_s = clock_shift_s(open_audio(sound), grid) if grid.start_s else 0.0
            is_long = sound.stat().st_size > _LONG_SOUND_BYTES and not shift_s  # Praat cannot shift a LongSound.
            place: Row = {"file": recording.name, "sound": str(sound), "long": int(is_long), "at": shift_s}
            copies.append(copy_row(grid, is_blind=bool(sample)) | place)
            rows |= own
    return copies + [rows[step] for step in steps if step in rows]


def _identity(path: Path) -> str:
    return normalize("NFC", os.path.abspath(path))  # noqa: PTH100 (a link is reviewed where it lies)


def _write_journals(root: Path, recordings: Sequence[Recording]) -> list[Row]:
    """An earlier sitting may have been of a folder above or below this one."""
    by_path = {_identity(each.grid_path): each for each in recordings}
    homes = {root, *(each.grid_path.parent for each in recordings)}
    total = Tally()
    failures: list[str] = []
    for folder in sorted({folder for home in homes for folder in (home, *home.parents)}):
        if not os.path.isfile(journal := folder / JOURNAL_NAME):  # noqa: PTH113 (Path's own raises on a closed folder)
            continue
        by_file: dict[str, list[Verdict]] = defaultdict(list)
        for verdict in read_journal(journal):
            by_file[verdict.file].append(verdict)
        done = []
        for file, verdicts in by_file.items():
            remark = f"Its decisions wait in {journal} for the next review."
            if recording := by_path.get(_identity(folder / file)):
                with _caught(recording, failures, remark):
                    tally = _write(recording, verdicts)
                    total.written += tally.written
                    failures += [f"{recording.name}: {line}" for line in tally.passed_over]
                    done += verdicts
            elif (folder / file).is_relative_to(root):
                failures.append(f"{file}: the TextGrid or its sound is no longer there. {remark}")
        strike_out(journal, done)
    return info(f"Saved in {root}: {total}." if total.written else "", *listed(failures))


def _write(recording: Recording, verdicts: Sequence[Verdict]) -> Tally:
    assert recording.sound_path
    settings, tracker = _recorded(recording.grid_path.parent)
    grid = _read(recording)
    audio = open_audio(recording.sound_path, channel=settings.options.channel).on_clock_of(grid)
    new, tally = apply_verdicts(grid, verdicts, audio, tracker, settings)
    save_grid(new, recording.grid_path, expected=grid.raw)
    return tally
