"""From a corpus to the report's file."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path

from praat_dualglob.annotation.file_job import FAULT
from praat_dualglob.annotation.recalling import recall
from praat_dualglob.annotation.recorded import RecordedRun, agreed, filled_in, runs_behind
from praat_dualglob.annotation.scheduling import DIED, cost_of, worker_count
from praat_dualglob.annotation.workers import Crash, Workers
from praat_dualglob.corpus.discovery import Problem, Recording, find_recordings
from praat_dualglob.corpus.file_names import fold
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.corpus.outputs import write_output
from praat_dualglob.errors import UsageError
from praat_dualglob.evaluation.comparison import Choice
from praat_dualglob.evaluation.corpus import evaluate_corpus
from praat_dualglob.model.recipe import DEFAULT
from praat_dualglob.report import CLIPS
from praat_dualglob.report.clips import cut_clips, least_confident
from praat_dualglob.report.methods import write_methods
from praat_dualglob.report.names import shortener, title_of
from praat_dualglob.report.page import GENERATOR, Page, render
from praat_dualglob.report.reading import Reading, Row, Source, read_recording
from praat_dualglob.report.scores import scoreboard


@dataclass(frozen=True)
class Report:
    """What was written. Files with `problems` are left out or not scored; `notes` say what others lack."""

    aps: int
    files: int
    clips: int
    problems: list[Problem]
    notes: list[Problem]
    recalled: str  # what was taken from the settings record


class _Job:
    """What a worker process can be asked to do."""

    read = staticmethod(read_recording)
    cut = staticmethod(cut_clips)


def write_report(
    paths: Sequence[Path],
    out: Path,
    options: CorpusOptions = CorpusOptions(),  # noqa: B008 (frozen)
    *,
    choice: Choice | None = None,
    clips: int = CLIPS,
    pitch: str | None = None,
    jobs: int | None = None,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Report:
    """Write the page about the annotated TextGrids in `paths`, with the sound of up to `clips` APs.

    `choice` names the tiers to score against. Options that are not given are those that `annotate` recorded.
    """
    _check_out(out)
    found = recall(paths, options, pitch=pitch, labels=False)
    options = found.settings.options
    recorded = [run for path in paths for run in runs_behind(path)]
    usual = agreed(options, recorded)
    recordings, problems = find_recordings(paths, usual, need_sound=False)
    if not recordings:
        raise UsageError(f"no TextGrids in {', '.join(map(str, paths))}. Give the folder that you annotated.")
    evaluation = evaluate_corpus(paths, choice, usual, jobs=jobs) if choice else None

    samples = {each.grid_path.parent: each.grid_path for each in recordings}
    runs_in = {folder: runs_behind(sample) for folder, sample in samples.items()}
    sources = [_source(each, runs_in[each.grid_path.parent], options, pitch) for each in recordings]
    with Workers(_Job(), worker_count(list(map(cost_of, recordings)), jobs)) as workers:
        readings = _read_all(sources, workers, progress)
        problems += [each.problem for each in readings.values() if each.problem]
        readings = {recording: each for recording, each in readings.items() if each.rows}
        if not readings:
            raise UsageError(f"nothing to report. {problems[0].name}: {problems[0].message}")
        rows = [row for each in readings.values() for row in each.rows]
        audible = [index for index, row in enumerate(rows) if readings[row.recording].has_sound]
        sounds = _cut_all(rows, least_confident(rows, audible, clips), sources, readings, workers)

    left_out = {each.name for each in problems}
    unscored = [each for each in evaluation.problems if each.name not in left_out] if evaluation else []
    notes = [note for each in readings.values() for note in each.notes]
    if not options.speakers and (table := next((run.speakers_file for run in recorded if run.speakers_file), "")):
        message = "annotate took the speakers' names from this table. Give it with --speakers to use them here too."
        notes.append(Problem(table, "table of speakers not given with --speakers", message))
    runs = [runs_in[each.grid_path.parent] for each in readings]
    methods = write_methods(
        rows,
        list(dict.fromkeys(run for each in runs for run in each)),
        unrecorded=runs.count([]),
        derived=Counter(name for each in readings.values() for name in each.derived),
        evaluation=evaluation,
    )
    shorten = shortener(paths, recordings)
    scores = scoreboard(evaluation, shorten) if evaluation else None
    page = Page(title_of(paths), rows, len(audible), sounds, problems, notes + unscored, methods, scores, shorten)
    if remark := write_output(out, render(page)):
        notes.append(Problem(out.name, "backed up", remark))
    return Report(len(rows), len(readings), len(sounds), problems + unscored, notes, found.taken)


def _check_out(out: Path) -> None:
    """Before the long run. Only an earlier report is ever replaced, so a slip cannot cost any other file."""
    target = Path(os.path.realpath(out))
    if fold(target.suffix) not in (".html", ".htm") or os.path.isdir(target):  # noqa: PTH112 (is_dir can raise)
        raise UsageError(f"--out {out} is a folder or another kind of file. Give a name such as report.html.")
    nearest = next(filter(os.path.exists, (target, *target.parents)))
    if not os.access(nearest, os.R_OK | os.W_OK) or not (nearest.is_file() if nearest == target else nearest.is_dir()):
        raise UsageError(f"--out {out} cannot be written. Give a place that is not read-only.")
    if nearest == target:
        with target.open("rb") as file:
            if (start := file.read(1000)) and GENERATOR.encode() not in start:
                raise UsageError(f"--out {out} exists, and is not a report that this tool wrote. Give another name.")


def _source(recording: Recording, runs: Sequence[RecordedRun], given: CorpusOptions, pitch: str | None) -> Source:
    options = list(dict.fromkeys([*(filled_in(given, run) for run in reversed(runs)), given]))
    tracker, method = (runs[-1].tracker, runs[-1].pitch) if runs else (DEFAULT.tracker, "pyin")
    return Source(recording, options, tracker, pitch or method)


def _read_all(
    sources: Sequence[Source], workers: Workers, progress: Callable[[float, float], None]
) -> dict[Recording, Reading]:
    readings = {}
    for source, reading in zip(sources, workers.map(methodcaller("read", each) for each in sources), strict=True):
        if isinstance(reading, Crash):
            reading = Reading(problem=Problem(source.recording.name, FAULT, DIED))
        readings[source.recording] = reading
        progress(len(readings), len(sources))
    return readings


def _cut_all(
    rows: Sequence[Row],
    chosen: Sequence[int],
    sources: Sequence[Source],
    readings: dict[Recording, Reading],
    workers: Workers,
) -> dict[int, str]:
    spans_s: dict[Recording, dict[int, tuple[float, float]]] = defaultdict(dict)
    for index in chosen:
        spans_s[rows[index].recording][index] = rows[index].start_s, rows[index].end_s
    tasks = (
        methodcaller(
            "cut",
            each.recording.sound_path,
            each.options[0].channel,
            readings[each.recording].sound_s,
            spans_s[each.recording],
        )
        for each in sources
        if each.recording in spans_s
    )
    return {index: clip for cut in workers.map(tasks) if not isinstance(cut, Crash) for index, clip in cut.items()}
