"""Annotating or checking a whole corpus."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path

from praat_dualglob.annotation.file_job import FileJob, Histograms, Outcome
from praat_dualglob.annotation.output import LEDGER, check_out
from praat_dualglob.annotation.provenance import Run, describe_run, file_paths, record_in_folder, write_record
from praat_dualglob.annotation.scheduling import Progress, cost_of, outcomes_of, pool_surveys, pools_pitch, worker_count
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.annotation.table import Cell, table_writer
from praat_dualglob.annotation.workers import Workers
from praat_dualglob.corpus.discovery import Problem, Recording, find_recordings
from praat_dualglob.corpus.folders import mark_output
from praat_dualglob.corpus.outputs import read_ledger, write_ledger
from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.model.files import read_recipe

_SURVEY_SHARE = 0.6


@dataclass
class Summary:
    """`done` counts files, and `kept` the APs that are a person's. `sounds` is the folder of --out's sounds."""

    done: int = 0
    changed: int = 0
    kept: int = 0
    patterns: Counter[str] = field(default_factory=Counter)
    flags: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)
    rows: list[list[Cell]] = field(default_factory=list)
    sounds: Path | None = None

    def add_backup(self, path: Path, remark: str) -> None:
        if remark:
            self.notes.append(Problem(path.name, "backed up", remark))

    def add(self, outcome: Outcome) -> None:
        self.notes += outcome.notes
        if outcome.problem:
            self.problems.append(outcome.problem)
            return
        self.done += 1
        self.changed += outcome.is_changed
        self.kept += outcome.kept
        self.patterns.update(outcome.patterns)
        self.flags.update(outcome.flags)
        self.rows += outcome.rows


def annotate_files(
    paths: Sequence[Path],
    settings: Settings,
    *,
    out: Path | None = None,
    table: Path | None = None,
    model: Path | None = None,
    device: str = "auto",
    jobs: int | None = None,
    f0_points: int = 0,
    keep_rows: bool = False,
    progress: Progress = lambda done, total: None,
) -> Summary:
    """Annotate in place, or into `out`. With `keep_rows`, the summary holds the rows of `table.columns(f0_points)`."""
    recipe = read_recipe(model)
    recordings, summary = find_work(paths, settings, out)
    costs = list(map(cost_of, recordings))
    is_pooled = pools_pitch(settings, recipe)
    needs_survey = is_pooled and len({each.speaker for each in recordings}) < len(recordings)
    job = FileJob(settings, out, recipe.tracker, model, device, f0_points, bool(table), keep_rows)
    ledger = read_ledger(out / LEDGER) if out else {}
    written: dict[str, str] = {}
    model_digest = ""
    try:
        with ExitStack() as stack:
            add_rows = (
                stack.enter_context(table_writer(table, summary.add_backup, f0_points=f0_points)) if table else None
            )
            if out and recordings:
                mark_output(out)
            workers = stack.enter_context(Workers(job, worker_count(costs, jobs)))
            share = _SURVEY_SHARE if needs_survey else 0
            surveys = [Outcome()] * len(recordings)
            pools: dict[str, Histograms] = {}
            if needs_survey:
                surveys, pools = pool_surveys(workers, recordings, costs, lambda part: progress(share * part, 1))
                summary.notes += [note for survey in surveys if survey.track for note in survey.notes]
            tasks = (
                methodcaller("annotate", each, ledger.get(each.name, ""), survey.track, pools.get(each.speaker))
                for each, survey in zip(recordings, surveys, strict=True)
            )
            outcomes = outcomes_of(
                workers, tasks, recordings, costs, lambda part: progress(share + (1 - share) * part, 1)
            )
            for recording, outcome in zip(recordings, outcomes, strict=True):
                summary.add(outcome)
                model_digest = outcome.model_digest or model_digest
                if outcome.written:
                    written[recording.name] = outcome.written
                if add_rows:
                    add_rows(outcome.csv)
        if table and summary.done:
            run = describe_run(settings, recipe, model, model_digest, pooled=is_pooled)
            _save(summary, write_record, table.with_name(f"{table.stem}.settings.json"), run)
    finally:  # Also after Ctrl-C: the files that are done were made with these settings.
        if summary.done:
            run = describe_run(settings, recipe, model, model_digest, pooled=is_pooled)
            _record(run, file_paths(settings, model), paths, recordings, settings, out, written, summary)
    summary.problems.sort(key=lambda problem: problem.name)
    return summary


def check_files(
    paths: Sequence[Path],
    settings: Settings,
    *,
    out: Path | None = None,
    jobs: int | None = None,
    progress: Progress = lambda done, total: None,
) -> Summary:
    """Every problem that `annotate_files` would meet. Nothing is written, and no pitch is tracked."""
    recordings, summary = find_work(paths, settings, out)
    costs = [cost_of(each) // 3 for each in recordings]
    ledger = read_ledger(out / LEDGER) if out else {}
    with Workers(FileJob(settings, out), worker_count(costs, jobs)) as workers:
        tasks = (methodcaller("check", each, ledger.get(each.name, "")) for each in recordings)
        for outcome in outcomes_of(workers, tasks, recordings, costs, lambda part: progress(part, 1)):
            summary.add(outcome)
    summary.problems.sort(key=lambda problem: problem.name)
    return summary


def find_work(paths: Sequence[Path], settings: Settings, out: Path | None) -> tuple[list[Recording], Summary]:
    is_inside = out and not any(Path(os.path.realpath(path)).is_relative_to(os.path.realpath(out)) for path in paths)
    recordings, problems = find_recordings(paths, settings.options, skip=[out] if out and is_inside else [])
    if not recordings and not problems:
        raise UsageError(f"no TextGrid or sound in {', '.join(map(str, paths))}. Give the folder that holds them.")
    if out:
        check_out(out, recordings)
    return recordings, Summary(problems=problems)


def _record(
    run: Run,
    files: dict[str, str],
    paths: Sequence[Path],
    recordings: Sequence[Recording],
    settings: Settings,
    out: Path | None,
    written: dict[str, str],
    summary: Summary,
) -> None:
    """Put the settings beside the TextGrids, with where their sounds are if they lie apart."""
    audio = settings.options.audio and settings.options.audio.absolute()
    is_whole = summary.done == len(recordings)
    if out:
        first = recordings[0]
        summary.sounds = audio or first.grid_path.parents[first.name.count("/")]
        earlier = read_ledger(out / LEDGER).keys()
        is_given = earlier <= {each.name for each in recordings} or all(map(Path.is_dir, paths))
        is_whole = is_whole and earlier <= written.keys()
        _save(summary, write_ledger, out / LEDGER, written)
        _save(summary, record_in_folder, out, run, files, sounds=summary.sounds, is_given=is_given, is_whole=is_whole)
        return
    for folder in dict.fromkeys(path if path.is_dir() else path.parent for path in paths):
        is_given = folder in paths
        _save(
            summary,
            record_in_folder,
            folder,
            run,
            files,
            sounds=audio,
            is_given=is_given,
            is_whole=is_whole and is_given,
        )


def _save(
    summary: Summary, write: Callable[..., str | None], path: Path, *arguments: object, **options: object
) -> None:
    try:
        summary.add_backup(path, write(path, *arguments, **options) or "")
    except DualGlobError as error:
        summary.notes.append(Problem(path.name, "settings not recorded", str(error)))
