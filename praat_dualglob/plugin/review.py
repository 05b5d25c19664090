"""Reviewing an open TextGrid, or a folder, in Praat. One request begins a sitting, and another ends it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unicodedata import normalize

from praat_dualglob.audio.sound import clock_shift_s, open_audio
from praat_dualglob.corpus.discovery import NO_GRID, Recording, find_recordings
from praat_dualglob.errors import DualGlobError, Problem, UsageError
from praat_dualglob.model.files import read_recipe
from praat_dualglob.pipeline import open_grid, open_sound_of
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.plugin.handing import ALL, handed_audio, handed_grid
from praat_dualglob.plugin.messages import Instruction, Request, info, listed
from praat_dualglob.plugin.objects import edits_between, open_recording
from praat_dualglob.plugin.revising import PITCH_CONTEXT_S, Revision, pitch_rows, revised, revision_rows
from praat_dualglob.plugin.steps import copy_row, menu_rows, read_choice, step_rows
from praat_dualglob.provenance.recall import grid_settings, recall, settings_behind
from praat_dualglob.review.decisions import Tally, apply_verdicts
from praat_dualglob.review.journal import Verdict, open_journal, read_journal, strike_out
from praat_dualglob.review.steps import Filter, Sample, Step, candidates, check_annotated, sitting
from praat_dualglob.runner import grid_cost, map_corpus, workers_for
from praat_dualglob.settings import Settings
from praat_dualglob.storage.saving import save_grid, write_atomically
from praat_dualglob.textgrid.grid import Grid, read_grid
from praat_dualglob.textgrid.praat import BINARY, GridFormat, print_textgrid
from praat_dualglob.wording import count

JOURNAL_NAME = ".dualglob-journal"

_CONTEXT_S = 1.5  # more than placing an AP's tones reads around it
_LONG_SOUND_BYTES = 20_000_000  # a larger sound would take a moment to read at each step


def review_objects(request: Request) -> list[Instruction]:
    """Write what the journal holds, also from a sitting that was cut short; then make a change, or give the steps."""
    recording = open_recording(request)
    settings, journal = recording.settings, recording.journal
    revision, is_ending = Revision.asked(request), "ending" in request.fields
    base = request.text("base") or recording.grid.digest
    kept_path = journal.with_suffix(f".{base}.TextGrid")  # the object as it stands, in case Praat crashes
    is_restored = not request.text("base") and kept_path.is_file()
    grid = read_grid(kept_path) if is_restored else recording.grid
    check_annotated(grid)
    tracker, verdicts = read_recipe(settings.model).tracker, read_journal(journal)
    if revision and "show_pitch" in request.fields:
        around = revision.span.start_s - PITCH_CONTEXT_S, revision.span.end_s + PITCH_CONTEXT_S
        return pitch_rows(grid, revision, handed_audio(request, grid, [around], settings.channel), tracker, settings)
    tally = Tally()
    if verdicts or revision:
        spans_s = [(each.start_s - _CONTEXT_S, each.end_s + _CONTEXT_S) for each in verdicts]
        if revision and revision.is_edited:
            _keep(kept_path, grid)
        try:
            audio = handed_audio(request, grid, ALL if revision and revision.relabels else spans_s, settings.channel)
            grid, tally = apply_verdicts(grid, verdicts, audio, tracker, settings)
            grid, told = revised(request, grid, revision, audio, settings) if revision else (grid, [])
            tally.told += told
        except DualGlobError as error:
            raise DualGlobError(f"{error}\nYour decisions are kept, and the next review will write them.") from error
    rows = edits_between(recording.grid, grid) + info(*listed(tally.passed_over))
    if revision:
        _keep(kept_path, grid)
        strike_out(journal, verdicts)
        return rows + revision_rows(recording.grid, grid, revision, settings, tally.told)
    choice = read_choice(request)
    is_blind = isinstance(choice, Sample)
    steps, remark = (
        ([], "") if is_ending else sitting(list(candidates(grid, "", recording.name, choice, settings)), choice)
    )
    if steps:
        rows += [{"kind": "journal", "text": str(journal), "base": base}, *menu_rows()]
        rows += [copy_row(grid, is_blind=True)] if is_blind else []
        rows += step_rows(grid, steps, settings, is_blind=is_blind).values()
    if steps and grid is not recording.grid:
        _keep(kept_path, grid)
    elif not steps:
        kept_path.unlink(missing_ok=True)
    strike_out(journal, verdicts)
    if steps:
        open_journal(journal)
    strays = [] if is_ending else sorted(set(journal.parent.glob(f"{journal.stem}.*.TextGrid")) - {kept_path})
    return rows + info(
        f"{recording.name}: your changes from a review that was cut short are back." if is_restored else "",
        *(f"A review of another version of this TextGrid was cut short. It is kept as {path}" for path in strays),
        f"{recording.name}: {tally}." if tally.written else "",
        *listed([f"{recording.name}: {line}" for line in tally.told]),
        "Save the TextGrid to keep your work." if not steps and grid.digest != base else "",
        remark,
    )


def _keep(path: Path, grid: Grid) -> None:
    write_atomically(path, print_textgrid(grid.textgrid, GridFormat(BINARY)))


def review_folder(request: Request) -> list[Instruction]:
    """Write what the journals hold, also from sittings that were cut short; then, unless this is the end, the steps."""
    root = request.folder()
    given = recall([root], Settings(), labels=False)
    if revision := Revision.asked(request):
        return _revise_file(request, root, given, revision)
    recordings, problems = find_recordings([root], given)
    rows = _write_journals(root, recordings, given)
    if "ending" in request.fields:
        return rows
    failures = [f"{problem.name}: {problem.message}" for problem in problems if problem.cause != NO_GRID]
    choice = read_choice(request)
    found: list[Step] = []
    annotated = 0
    with workers_for(recordings, None, grid_cost) as workers:
        for result in map_corpus(workers, lambda each: partial(_steps_in, each, given, choice), recordings):
            if isinstance(result, Problem):
                failures.append(f"{result.name}: {result.message}")
            else:
                found += result
                annotated += 1
    if not annotated:
        cause = failures[0] if failures else "it holds no TextGrids."
        raise UsageError(f"nothing to review in {root}. {cause}")
    steps, remark = sitting(found, choice)
    if shown := _shown(steps, recordings, given, isinstance(choice, Sample), failures):
        open_journal(root / JOURNAL_NAME)
        rows += [{"kind": "journal", "text": str(root / JOURNAL_NAME), "base": ""}, *menu_rows(), *shown]
    left_out = f"Left out of the review: {count(len(failures), 'file')}." if failures else ""
    return rows + info(remark, left_out, *listed(failures))


def _steps_in(recording: Recording, given: Settings, choice: Sample | Filter) -> list[Step]:
    grid, settings, _ = _read(recording, given)
    return list(candidates(grid, recording.name, recording.grid_path.stem, choice, settings, recording.speaker))


def _revise_file(request: Request, root: Path, given: Settings, revision: Revision) -> list[Instruction]:
    """Hand edits are saved first and by themselves, so that nothing that fails later can cost them."""
    path, shown = root / revision.file, handed_grid(request)
    try:
        # From its file alone, since finding a large folder's recordings takes seconds.
        recording = Recording(path, Path(request.text("sound")), revision.file, "", "")
        grid, settings, tracker = _read(recording, given)
        if "show_pitch" in request.fields:
            return pitch_rows(shown, revision, open_sound_of(recording, settings).on_clock_of(grid), tracker, settings)
        if revision.is_edited:
            if grid.digest != request.text("base"):
                raise DualGlobError("something else has changed the file during this review.")
            save_grid(grid.with_content_of(shown).to_bytes(), path, expected=grid.raw)
    except DualGlobError as error:
        remedy = " Your edits are still in the TextGrid review_copy: save that." * revision.is_edited
        raise DualGlobError(f"{revision.file}: {error}{remedy}") from error
    saved, _, _ = _read(recording, given)
    settings = grid_settings(saved.tiers, path, Settings(encoding=settings.encoding))
    audio, journal = open_sound_of(recording, settings).on_clock_of(saved), root / JOURNAL_NAME
    verdicts = [each for each in read_journal(journal) if each.file == revision.file]
    grid, tally = apply_verdicts(saved, verdicts, audio, tracker, settings)
    grid, told = revised(request, grid, revision, audio, settings)
    save_grid(grid.to_bytes(), path, expected=saved.raw)
    strike_out(journal, verdicts)
    return [
        *edits_between(shown, grid),
        copy_row(grid, is_blind=False) | {"file": revision.file, "sound": ""},
        *revision_rows(shown, grid, revision, settings, tally.told + told),
        *info(*listed(tally.passed_over)),
    ]


@contextmanager
def _caught(recording: Recording, failures: list[str], remark: str = "") -> Iterator[None]:
    try:
        yield
    except DualGlobError as error:
        failures.append(f"{recording.name}: {error} {remark}".strip())


def _read(recording: Recording, given: Settings) -> tuple[Grid, Settings, TrackerSettings]:
    """The grid, and how it was annotated."""
    (likeliest, *_), tracker = settings_behind(recording.grid_path.parent, given)
    grid, settings = open_grid(recording, likeliest)
    check_annotated(grid)
    return grid, settings, tracker


def _shown(
    steps: Sequence[Step], recordings: Sequence[Recording], given: Settings, is_blind: bool, failures: list[str]
) -> list[Instruction]:
    """A copy of each grid that has a step, and then the steps."""
    by_file = defaultdict(list)
    for step in steps:
        by_file[step.file].append(step)
    copies = []
    rows: dict[Step, Instruction] = {}
    for recording in (each for each in recordings if each.name in by_file):
        with _caught(recording, failures):
            (grid, settings, _), sound = _read(recording, given), recording.sound_path
            assert sound
            own = step_rows(grid, by_file[recording.name], settings, is_blind=is_blind)
            shift_s = clock_shift_s(open_audio(sound), grid) if grid.start_s else 0.0
            is_long = sound.stat().st_size > _LONG_SOUND_BYTES and not shift_s  # Praat cannot shift a LongSound.
            place: Instruction = {"file": recording.name, "sound": str(sound), "long": int(is_long), "at": shift_s}
            copies.append(copy_row(grid, is_blind=is_blind) | place)
            rows |= own
    return copies + [rows[step] for step in steps if step in rows]


def _identity(path: Path) -> str:
    return normalize("NFC", os.path.abspath(path))  # noqa: PTH100 (a link is reviewed where it lies)


def _write_journals(root: Path, recordings: Sequence[Recording], given: Settings) -> list[Instruction]:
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
                    tally = _write(recording, given, verdicts)
                    total.written += tally.written
                    failures += [f"{recording.name}: {line}" for line in (*tally.passed_over, *tally.told)]
                    done += verdicts
            elif (folder / file).is_relative_to(root):
                failures.append(f"{file}: the TextGrid or its sound is no longer there. {remark}")
        strike_out(journal, done)
    return info(f"Saved in {root}: {total}." if total.written else "", *listed(failures))


def _write(recording: Recording, given: Settings, verdicts: Sequence[Verdict]) -> Tally:
    grid, settings, tracker = _read(recording, given)
    audio = open_sound_of(recording, settings).on_clock_of(grid)
    new, tally = apply_verdicts(grid, verdicts, audio, tracker, settings)
    save_grid(new.to_bytes(), recording.grid_path, expected=grid.raw)
    return tally
