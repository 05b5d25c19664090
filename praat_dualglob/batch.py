"""Annotating or checking a whole corpus, in place or into a folder where no edited TextGrid is overwritten."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from praat_dualglob.corpus.discovery import Recording, find_recordings
from praat_dualglob.corpus.folders import mark_output
from praat_dualglob.errors import DualGlobError, Problem, UsageError, caused_by
from praat_dualglob.ktobi.flags import COUNT_GUESSED, LONG_AP, NO_SYLLABLES, SYLLABLES_OFF
from praat_dualglob.labels.ownership import LABEL_TIERS, derived_tiers, persons_work
from praat_dualglob.labels.reading import annotated_prefixes
from praat_dualglob.model.files import cached_model
from praat_dualglob.model.heads import Features
from praat_dualglob.pipeline import MISMATCH, Annotation, check_sound, load
from praat_dualglob.provenance.recall import recalled_line, remember_model, with_remedy
from praat_dualglob.provenance.record import Run, describe_run, file_paths, record_in_folder, write_record
from praat_dualglob.runner import cost_of, map_corpus, map_labelled, workers_for
from praat_dualglob.settings import Settings
from praat_dualglob.storage.names import fold
from praat_dualglob.storage.outputs import check_output, read_ledger, write_ledger, written_digest
from praat_dualglob.storage.saving import save_grid
from praat_dualglob.storage.text import read_bytes
from praat_dualglob.table import Cell, check_table_path, columns, csv_bytes, table_rows, write_table
from praat_dualglob.textgrid.grid import MAX_GRID_MB, Grid, read_grid
from praat_dualglob.textgrid.roles import WORD_TIER
from praat_dualglob.wording import count
from praat_dualglob.workers import Progress, Task, unwatched

EDITED_OUTPUT = "edited file in --out"
NOT_SAVED = "cannot be saved"
LEDGER = ".dualglob-written"  # It only spares a refusal when the input has changed since.
_DOUBTS = {
    NO_SYLLABLES: "AP with nothing on the syllable tier",
    SYLLABLES_OFF: "syllables do not fill their AP",
    LONG_AP: "AP or word of implausible length",
    COUNT_GUESSED: "syllables cannot be counted from the text",
}


@dataclass(frozen=True)
class Wanted:
    """Where the TextGrids and the table go, and what else to return."""

    out: Path | None = None
    table: Path | None = None
    f0_points: int = 0
    rows: bool = False
    embeddings: bool = False
    device: str = "auto"


@dataclass
class Summary:
    """Of one file, or added up. `done` counts files, and `kept` the APs that are a person's."""

    done: int = 0
    changed: int = 0
    backed_up: int = 0
    kept: int = 0
    patterns: Counter[str] = field(default_factory=Counter)
    flags: Counter[str] = field(default_factory=Counter)
    settings: Counter[Settings] = field(default_factory=Counter)  # of each file, which may have its own
    problems: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)  # doubts that do not stop a file
    rows: list[list[Cell]] = field(default_factory=list)
    csv: list[bytes] = field(default_factory=list)
    embeddings: list[Features] = field(default_factory=list)
    written: list[tuple[str, str]] = field(default_factory=list)  # name and digest of each file put in --out
    sounds: Path | None = None  # the folder of --out's sounds

    def add(self, other: "Summary | Problem") -> None:
        if isinstance(other, Problem):
            self.problems.append(other)
            return
        for name, value in vars(other).items():
            if value:
                vars(self)[name] += value


class _Unsaved(NamedTuple):
    """An annotated TextGrid's bytes, where they go, and what must still be there."""

    summary: Summary
    data: bytes
    target: Path
    expected: bytes | None


def annotate_files(
    paths: Sequence[Path],
    settings: Settings,
    wanted: Wanted = Wanted(),
    *,
    jobs: int | None = None,
    progress: Progress = unwatched,
) -> Summary:
    run, out, table = describe_run(settings), wanted.out, wanted.table
    recordings, summary = _find_work(paths, settings, out)
    if table:
        check_table_path(table)
    if out and recordings:
        mark_output(out)
    ledger = read_ledger(out / LEDGER) if out else {}
    results = map_labelled(
        lambda each: partial(_results_of, each, wanted, ledger.get(each.name, "")),
        recordings,
        settings,
        is_part=not all(map(Path.is_dir, paths)),
        device=wanted.device,
        jobs=jobs,
        progress=progress,
        finish=_save,
    )
    try:
        with closing(results):
            for result in results:
                summary.add(result)
    finally:  # Also after Ctrl-C: the files that are done were made with these settings.
        others = _other_runs(summary, settings, run)
        if summary.done:
            remember_model(settings.model)
            _record(run, others, paths, recordings, settings, out, summary)
    if table and summary.done:
        _note_backup(summary, table, write_table(table, columns(wanted.f0_points), summary.csv))
        _write_aside(summary, table.with_name(f"{table.stem}.settings.json"), write_record, *others, run)
    summary.problems.sort(key=lambda problem: problem.name)
    return summary


def check_files(
    paths: Sequence[Path],
    settings: Settings,
    *,
    out: Path | None = None,
    jobs: int | None = None,
    progress: Progress = unwatched,
) -> Summary:
    """Every problem that `annotate_files` would meet. Nothing is written, and no pitch is tracked."""
    recordings, summary = _find_work(paths, settings, out)
    ledger = read_ledger(out / LEDGER) if out else {}

    def task_for(each: Recording) -> Task:
        return partial(_check, each, settings, out, ledger.get(each.name, ""))

    with workers_for(recordings, jobs, lambda each: cost_of(each) // 3) as workers:
        for result in map_corpus(workers, task_for, recordings, progress):
            summary.add(result)
    summary.problems.sort(key=lambda problem: problem.name)
    return summary


def _find_work(paths: Sequence[Path], settings: Settings, out: Path | None) -> tuple[list[Recording], Summary]:
    is_inside = out and not any(Path(os.path.realpath(path)).is_relative_to(os.path.realpath(out)) for path in paths)
    recordings, problems = find_recordings(paths, settings, skip=[out] if out and is_inside else [], need_grid=False)
    if not recordings and not problems:
        raise UsageError(f"no TextGrid or sound in {', '.join(map(str, paths))}. Give the folder that holds them.")
    if out:
        check_output("--out", out)
        inputs = {os.path.realpath(recording.grid_path) for recording in recordings}
        if out.exists() and any(os.path.realpath(out / each.name) in inputs for each in recordings):
            raise UsageError(
                f"--out {out} holds the input itself. Give another folder, or leave out --out to annotate in place."
            )
    notes = []
    if settings.speakers and recordings and not any(fold(each.speaker) in each.speakers.listed for each in recordings):
        message = (
            f"it covers no file, unless by the names on its tiers. The first file's speaker is {recordings[0].speaker}."
        )
        notes.append(Problem(settings.speakers.name, "table of speakers matches nothing", message))
    return recordings, Summary(problems=problems, notes=notes)


def _check(recording: Recording, settings: Settings, out: Path | None, written: str) -> Summary:
    loaded, audio = load(recording, settings)
    target, _ = _target(recording, loaded, out, written)
    notes = [
        Problem(recording.name, _DOUBTS.get(flag, flag), f'"{unit.text}" at {unit.start_s:.3f} s')
        for utterance in loaded.utterances
        if not utterance.transcript
        for unit in utterance.units
        for flag in unit.flags
    ]
    notes += [Problem(recording.name, *doubt) for doubt in loaded.doubts]
    if note := check_sound(loaded, audio):
        notes.append(Problem(recording.name, MISMATCH, note))
    for _ in audio.blocks():
        pass
    if not all(os.access(path, os.W_OK) for path in (target, target.parent) if path.exists()):
        raise DualGlobError(f"{target} or its folder is read-only. Make it writable, or use --out.", NOT_SAVED)
    return Summary(done=1, notes=notes)


def _results_of(
    recording: Recording, wanted: Wanted, written: str, loaded: Annotation, labelled: Annotation
) -> _Unsaved:
    target, expected = _target(recording, loaded, wanted.out, written)
    with caused_by(NOT_SAVED):
        data = labelled.grid.to_bytes()
    aps, settings = labelled.aps, labelled.settings
    rows = table_rows(labelled, recording, f0_points=wanted.f0_points) if wanted.table or wanted.rows else []
    summary = Summary(
        done=1,
        kept=sum(ap.label is not None for ap in aps),
        patterns=Counter(ap.pattern for ap in aps),
        flags=Counter(flag for ap in aps for flag in ap.flags),
        settings=Counter([settings]),
        notes=[Problem(recording.name, *doubt) for doubt in labelled.doubts],
        rows=rows if wanted.rows else [],
        csv=[csv_bytes(rows)] if wanted.table else [],
        written=[(recording.name, written_digest(recording.name, data))] if wanted.out else [],
    )
    if wanted.embeddings:
        summary.embeddings = list(map(cached_model(settings.model, wanted.device).embed, labelled.utterances))
    return _Unsaved(summary, data, target, expected)


def _save(unsaved: _Unsaved) -> Summary:
    with caused_by(NOT_SAVED):
        unsaved.summary.changed = save_grid(unsaved.data, unsaved.target, expected=unsaved.expected)
    unsaved.summary.backed_up = unsaved.summary.changed and unsaved.expected is not None
    return unsaved.summary


def _target(recording: Recording, source: Annotation, out: Path | None, written: str) -> tuple[Path, bytes | None]:
    """Where the result goes, and what must still be there. Refuses a file in `out` with work that `source` lacks."""
    if out is None:
        return recording.grid_path, source.grid.raw or None
    target = out / recording.name
    if not os.path.lexists(target):
        return target, None
    with suppress(DualGlobError):  # A file that cannot be read is not as it was written either.
        raw = read_bytes(target, limit_mb=MAX_GRID_MB)
        if written_digest(recording.name, raw) == written:
            return target, raw
        existing = read_grid(target, encoding=source.settings.encoding)
        has_no_more = source.settings.force or _work(existing) <= _work(source.grid)
        if has_no_more and _users_tiers(existing) == _users_tiers(source.grid):
            return target, existing.raw
    sounds = recording.sound_path.parent if recording.sound_path else ""
    raise DualGlobError(
        f"{target} has been edited since it was written, or differs from the input, so it is not overwritten. To keep "
        f'the edits and update the rest, annotate it in place: praat-dualglob annotate "{target}" --audio "{sounds}". '
        "To start afresh, delete it.",
        EDITED_OUTPUT,
    )


def _users_tiers(grid: Grid) -> list[object]:
    ours = {prefix + name for prefix in annotated_prefixes(grid.tiers) for name in LABEL_TIERS}
    ours |= {tier.name for tier, _ in derived_tiers(grid.tiers)}
    return [
        (tier.name, tier.is_points, tier.items)
        for tier in grid.tiers
        if tier.name not in ours and (tier.items or tier.name != WORD_TIER)
    ]


def _work(grid: Grid) -> set[object]:
    return {(prefix, each) for prefix in annotated_prefixes(grid.tiers) for each in persons_work(grid.tiers, prefix)}


def _other_runs(summary: Summary, settings: Settings, run: Run) -> list[Run]:
    """Of the files that went by their own stamps, with a note on each kind."""
    others = []
    for own, files in summary.settings.items():
        if own != settings and (other := describe_run(own)) != run:
            others.append(other)
            line = recalled_line(own) or "Using the default settings, as recorded."
            summary.notes.append(Problem(count(files, "file"), "recorded settings", with_remedy(line)))
    return others


def _record(
    run: Run,
    others: list[Run],
    paths: Sequence[Path],
    recordings: Sequence[Recording],
    settings: Settings,
    out: Path | None,
    summary: Summary,
) -> None:
    """Put the settings beside the TextGrids, with where their sounds are if they lie apart."""
    audio = settings.audio and settings.audio.absolute()
    is_whole = summary.done == len(recordings)
    record = partial(record_in_folder, run=run, paths=file_paths(settings), others=others)
    if out:
        first, written = recordings[0], dict(summary.written)
        summary.sounds = audio or first.grid_path.parents[first.name.count("/")]
        earlier = read_ledger(out / LEDGER).keys()
        is_given = earlier <= {each.name for each in recordings} or all(map(Path.is_dir, paths))
        is_whole = is_whole and earlier <= written.keys()
        _write_aside(summary, out / LEDGER, write_ledger, written)
        _write_aside(summary, out, partial(record, sounds=summary.sounds, is_given=is_given, is_whole=is_whole))
        return
    for folder in dict.fromkeys(path if path.is_dir() else path.parent for path in paths):
        is_given = folder in paths
        _write_aside(summary, folder, partial(record, sounds=audio, is_given=is_given, is_whole=is_whole and is_given))


def _write_aside(summary: Summary, path: Path, write: Callable[..., str | None], *arguments: object) -> None:
    """A record that cannot be written costs no labels."""
    try:
        _note_backup(summary, path, write(path, *arguments))
    except DualGlobError as error:
        summary.notes.append(Problem(path.name, "settings not recorded", str(error)))


def _note_backup(summary: Summary, path: Path, remark: str | None) -> None:
    if remark:
        summary.notes.append(Problem(path.name, "backed up", remark))
