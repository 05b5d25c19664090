"""From a corpus to the report's file."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from praat_dualglob.contours.inputs import pooled_medians_st
from praat_dualglob.corpus.discovery import Recording, find_recordings
from praat_dualglob.corpus.variables import NO_STUDY, Study
from praat_dualglob.errors import Problem, UsageError
from praat_dualglob.evaluation.comparison import Choice
from praat_dualglob.evaluation.corpus import evaluate_corpus
from praat_dualglob.evaluation.results import Evaluation
from praat_dualglob.provenance.recall import recall, recalled_line, settings_behind
from praat_dualglob.provenance.record import runs_behind
from praat_dualglob.report import CLIPS
from praat_dualglob.report.clips import cut_clips, least_confident
from praat_dualglob.report.methods import write_methods
from praat_dualglob.report.page import GENERATOR, Page, render, scoreboard, shortener, title_of
from praat_dualglob.report.reading import Reading, Row, read_recording
from praat_dualglob.runner import map_corpus, workers_for
from praat_dualglob.settings import Settings
from praat_dualglob.storage.names import fold
from praat_dualglob.storage.outputs import check_output, write_output
from praat_dualglob.textgrid.tiers import counterpart
from praat_dualglob.workers import Progress, Task, Workers, unwatched


@dataclass(frozen=True)
class Report:
    """What was written. Files with `problems` are left out or not scored; `notes` say what others lack."""

    aps: int
    files: int
    clips: int
    problems: list[Problem]
    notes: list[Problem]
    recalled: str  # what was taken from the settings record


def write_report(
    paths: Sequence[Path],
    out: Path,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    *,
    choice: Choice | None = None,
    study: Study = NO_STUDY,
    clips: int = CLIPS,
    jobs: int | None = None,
    progress: Progress = unwatched,
) -> Report:
    """Write the page about the annotated TextGrids in `paths`, with the sound of up to `clips` APs.

    `choice` names the tiers to score against. Options that are not given are those that `annotate` recorded.
    """
    check_output("--out", out, "report.html", GENERATOR.encode())
    if fold(out.suffix) not in (".html", ".htm"):
        raise UsageError(f"--out {out} is another kind of file than a page. Give a name such as report.html.")
    settings = recall(paths, settings, labels=False)
    recordings, problems = find_recordings(paths, settings, need_sound=False)
    if not recordings:
        raise UsageError(f"no TextGrids in {', '.join(map(str, paths))}. Give the folder that you annotated.")
    evaluation = evaluate_corpus(paths, choice, settings, label="none", jobs=jobs) if choice else None
    samples = {each.grid_path.parent: each.grid_path for each in recordings}
    runs_in = {folder: runs_behind(sample) for folder, sample in samples.items()}
    behind = {folder: settings_behind(folder, settings) for folder in samples}

    with workers_for(recordings, jobs) as workers:
        results = list(
            map_corpus(
                workers,
                lambda each: partial(read_recording, each, *behind[each.grid_path.parent], study),
                recordings,
                progress,
            )
        )
        problems += [each for each in results if isinstance(each, Problem)]
        readings = {
            recording: each for recording, each in zip(recordings, results, strict=True) if isinstance(each, Reading)
        }
        if not readings:
            raise UsageError(f"nothing to report. {problems[0].name}: {problems[0].message}")
        medians_st = pooled_medians_st(each.histograms for each in readings.values())
        rows = [
            row if row.shape_st is None else replace(row, shape_st=row.shape_st - medians_st[row.speaker])
            for each in readings.values()
            for row in each.rows
        ]
        rows = [_with_reference(row, evaluation) for row in rows] if evaluation else rows
        audible = [index for index, row in enumerate(rows) if readings[row.recording].sound]
        sounds = _cut_all(rows, least_confident(rows, audible, clips), readings, workers)

    left_out = {each.name for each in problems}
    unscored = [each for each in evaluation.problems if each.name not in left_out] if evaluation else []
    notes = [note for each in readings.values() for note in each.notes]
    lacking = list(dict.fromkeys(notes + unscored))
    tables = [run.settings.speakers for runs in runs_in.values() for run in runs if run.settings.speakers]
    if tables and not settings.speakers:
        message = "annotate took the speakers' names from this table. Give it with --speakers to use them here too."
        notes.append(Problem(tables[0].name, "table of speakers not given with --speakers", message))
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
    variables = ["sex", *study.columns(recordings[0], ["sex"])]
    page = Page(title_of(paths), rows, len(audible), sounds, problems, lacking, methods, scores, shorten, variables)
    if remark := write_output(out, render(page)):
        notes.append(Problem(out.name, "backed up", remark))
    return Report(len(rows), len(readings), len(sounds), problems + unscored, notes, recalled_line(settings))


def _with_reference(row: Row, evaluation: Evaluation) -> Row:
    references = evaluation.references.get((row.recording.name, row.voice), ())
    index = counterpart(row.ap, references)
    return row if index is None else replace(row, reference=references[index].text)


def _cut_all(
    rows: Sequence[Row], chosen: Sequence[int], readings: dict[Recording, Reading], workers: Workers
) -> dict[int, str]:
    spans_s: dict[Recording, dict[int, tuple[float, float]]] = defaultdict(dict)
    for index in chosen:
        spans_s[rows[index].recording][index] = rows[index].ap.start_s, rows[index].ap.end_s

    def task_for(each: Recording) -> Task:
        sound = readings[each].sound
        assert each.sound_path and sound
        return partial(cut_clips, each.sound_path, *sound, spans_s[each])

    cuts = map_corpus(workers, task_for, list(spans_s))
    return {index: clip for cut in cuts if not isinstance(cut, Problem) for index, clip in cut.items()}
