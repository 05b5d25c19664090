"""Reviewing an open TextGrid, or a folder, in Praat. One request begins a sitting, and another ends it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unicodedata import normalize

from praat_dualglob.audio.sound import clock_shift_s, open_audio
from praat_dualglob.corpus.discovery import NO_GRID, Recording, find_recordings
from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.labels.reading import PATTERN_TIER
from praat_dualglob.model.files import read_recipe
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.pipeline import open_grid, open_sound_of
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.plugin.messages import Instruction, Request, info, listed
from praat_dualglob.plugin.objects import edits_between, handed_audio, open_recording
from praat_dualglob.provenance.recall import recall, settings_behind
from praat_dualglob.review.decisions import Tally, apply_verdicts
from praat_dualglob.review.journal import Verdict, journal_key, open_journal, read_journal, strike_out
from praat_dualglob.review.steps import Sample, Step, candidates, check_annotated, sitting
from praat_dualglob.settings import Settings
from praat_dualglob.storage.saving import save_grid
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.praat import SHORT, GridFormat, print_textgrid
from praat_dualglob.textgrid.roles import split_speaker
from praat_dualglob.textgrid.tiers import counterpart
from praat_dualglob.wording import count

_CONTEXT_S = 1.5  # more than placing an AP's tones reads around it


JOURNAL_NAME = ".dualglob-journal"

_LONG_SOUND_BYTES = 20_000_000  # a larger sound would take a moment to read at each step
_LONGEST_TEXT = 40


def review_objects(request: Request) -> list[Instruction]:
    """Write what the journal holds, also from a sitting that was cut short; then, unless this is the end, the steps."""
    recording = open_recording(request)
    grid, settings, journal = recording.grid, recording.settings, recording.journal
    check_annotated(grid)
    rows: list[Instruction] = []
    if verdicts := read_journal(journal):
        try:
            tracker = read_recipe(settings.model).tracker
            audio = handed_audio(
                request,
                grid,
                [(each.start_s - _CONTEXT_S, each.end_s + _CONTEXT_S) for each in verdicts],
                settings.channel,
            )
            grid, tally = apply_verdicts(grid, verdicts, audio, tracker, settings)
        except DualGlobError as error:
            raise DualGlobError(f"{error}\nYour decisions are kept, and the next review will write them.") from error
        done = f"{recording.name}: {tally}. Save the TextGrid to keep this." if tally.written else ""
        rows = edits_between(recording.grid, grid) + info(done, *listed(tally.passed_over))
    sample = read_sample(request)
    is_ending = "ending" in request.fields
    steps, remark = ([], "") if is_ending else sitting(list(candidates(grid, "", recording.name, sample)), sample)
    if steps:
        rows += [{"kind": "journal", "text": str(journal)}, *menu_rows()]
        rows += [copy_row(grid, is_blind=True)] if sample else []
        rows += step_rows(grid, steps, settings, is_blind=bool(sample)).values()
    strike_out(journal, verdicts)
    if steps:
        open_journal(journal)
    return rows + info(remark)


def review_folder(request: Request) -> list[Instruction]:
    """Write what the journals hold, also from sittings that were cut short; then, unless this is the end, the steps."""
    root = request.folder()
    given = recall([root], Settings(), labels=False)
    recordings, problems = find_recordings([root], given)
    rows = _write_journals(root, recordings, given)
    if "ending" in request.fields:
        return rows
    failures = [f"{problem.name}: {problem.message}" for problem in problems if problem.cause != NO_GRID]
    sample = read_sample(request)
    found: list[Step] = []
    annotated = 0
    for recording in recordings:
        with _caught(recording, failures):
            found += candidates(_read(recording, given)[0], recording.name, recording.grid_path.stem, sample)
            annotated += 1
    if not annotated:
        cause = failures[0] if failures else "it holds no TextGrids."
        raise UsageError(f"nothing to review in {root}. {cause}")
    steps, remark = sitting(found, sample)
    if shown := _shown(steps, recordings, given, sample, failures):
        open_journal(root / JOURNAL_NAME)
        rows += [{"kind": "journal", "text": str(root / JOURNAL_NAME)}, *menu_rows(), *shown]
    left_out = f"Left out of the review: {count(len(failures), 'file')}." if failures else ""
    return rows + info(remark, left_out, *listed(failures))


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
    steps: Sequence[Step], recordings: Sequence[Recording], given: Settings, sample: Sample | None, failures: list[str]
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
            own = step_rows(grid, by_file[recording.name], settings, is_blind=bool(sample))
            shift_s = clock_shift_s(open_audio(sound), grid) if grid.start_s else 0.0
            is_long = sound.stat().st_size > _LONG_SOUND_BYTES and not shift_s  # Praat cannot shift a LongSound.
            place: Instruction = {"file": recording.name, "sound": str(sound), "long": int(is_long), "at": shift_s}
            copies.append(copy_row(grid, is_blind=bool(sample)) | place)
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
                    failures += [f"{recording.name}: {line}" for line in tally.passed_over]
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


def read_sample(request: Request) -> Sample | None:
    """None for an ordinary review."""
    return Sample(int(request.text("size")), int(request.text("seed"))) if "size" in request.fields else None


def step_rows(grid: Grid, steps: Sequence[Step], settings: Settings, *, is_blind: bool) -> dict[Step, Instruction]:
    """For steps in one grid. Reading its APs now shows at once whether a change could be written."""
    phrases = {voice.prefix: voice.units for voice in read_utterances(grid.tiers, settings)}
    rows = {}
    for step in steps:
        entry, own = step.entry, phrases.get(step.prefix, ())
        index = counterpart(entry, own)
        text = " ".join(own[index].text.split())[:_LONGEST_TEXT] if index is not None else ""
        row: Instruction = {
            "kind": "step",
            "key": journal_key(step.file, step.prefix, is_blind=is_blind),
            "start": entry.start_s,
            "end": entry.end_s,
            "text": f"{step.prefix}{text}",
            "file": step.file,
        }
        rows[step] = row if is_blind else row | _answer(step)
    return rows


def _answer(step: Step) -> Instruction:
    entry, record = step.entry, step.entry.record
    assert record
    if record.confidence is None:
        answer = f"no answer ({record.reason})"
    else:
        answer = f"{record.pattern} {record.confidence:.2f},  {record.runner_up} {record.runner_up_confidence:.2f}"
    others = [each for each in (record.pattern, record.runner_up) if each != entry.label and each in PATTERNS]
    return {
        "label": entry.label[:_LONGEST_TEXT],
        "second": others[0] if others else "",
        "answer": f"Model:  {answer}" + (f"   [{' '.join(entry.flags)}]" if entry.flags else ""),
        "label_tier": step.prefix + PATTERN_TIER,
    }


def copy_row(grid: Grid, *, is_blind: bool) -> Instruction:
    """The grid as text for Praat to show, so that it never opens the file: it would garble CP949."""
    if is_blind:
        ours = [tier.number for tier in grid.tiers if split_speaker(tier.name)[1].startswith("dg-")]
        grid = grid.with_tiers([], remove=ours)
    text = print_textgrid(grid.textgrid, GridFormat(SHORT)).decode()
    return {"kind": "copy", "text": text}


def menu_rows() -> list[Instruction]:
    return [{"kind": "pattern", "text": pattern} for pattern in PATTERNS]
