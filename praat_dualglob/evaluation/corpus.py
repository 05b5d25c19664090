"""The scores of a whole corpus of TextGrids."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from praat_dualglob.corpus.discovery import Recording, find_recordings
from praat_dualglob.errors import Problem, UsageError, caused_by
from praat_dualglob.evaluation.comparison import NO_REFERENCE, Choice, Comparison, compare_tiers
from praat_dualglob.evaluation.results import Evaluation, gather
from praat_dualglob.labels.reading import BLIND_TIER
from praat_dualglob.pipeline import NOT_ANNOTATED, Annotation, open_grid
from praat_dualglob.runner import grid_cost, map_corpus, map_labelled, workers_for
from praat_dualglob.settings import Settings
from praat_dualglob.workers import Progress, unwatched


def evaluate_corpus(
    paths: Sequence[Path],
    choice: Choice,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    *,
    label: Literal["none", "missing", "all"] = "missing",
    device: str = "auto",
    jobs: int | None = None,
    progress: Progress = unwatched,
) -> Evaluation:
    """Score the TextGrids in `paths`, writing nothing. A file that fails is listed, and the rest are scored.

    `label` says which of the model's answers are made now, in memory, and not taken from `dg-confidence`.
    """
    recordings, problems = find_recordings(paths, settings, need_sound=False)
    if not recordings:
        raise UsageError(f"no TextGrids in {', '.join(map(str, paths))}.")
    with workers_for(recordings, jobs, grid_cost) as workers:
        results = map_corpus(
            workers, lambda each: partial(_compare, each, choice, settings), recordings, progress, cost=grid_cost
        )
        outcomes = dict(zip(recordings, results, strict=True))

    waiting = [recording for recording, outcome in outcomes.items() if _needs_labels(outcome, label)]
    if waiting:
        results = map_labelled(
            lambda each: partial(_compare_labelled, each, choice),
            waiting,
            settings,
            corpus=recordings,
            is_part=not all(map(Path.is_dir, paths)),
            device=device,
            jobs=jobs,
            progress=progress,
        )
        outcomes |= dict(zip(waiting, results, strict=True))

    compared = [(recording.name, each) for recording, each in outcomes.items() if not isinstance(each, Problem)]
    failures = [each for each in outcomes.values() if isinstance(each, Problem)]
    if not compared:
        first = min(failures, key=lambda failure: failure.cause == NO_REFERENCE)
        raise UsageError(f"nothing could be scored. {first.name}: {first.message}")
    is_sample = (choice.reference or "").strip().casefold().endswith(BLIND_TIER)  # which most files are not part of
    problems += [each for each in failures if not (is_sample and each.cause == NO_REFERENCE)]
    return gather(compared, choice, problems, labelled_now=sum(isinstance(outcomes[each], list) for each in waiting))


def _needs_labels(outcome: list[Comparison] | Problem, label: str) -> bool:
    if isinstance(outcome, Problem):
        return label != "none" and outcome.cause == NOT_ANNOTATED
    return label == "all" and any(each.by_model for each in outcome)


def _compare(recording: Recording, choice: Choice, settings: Settings) -> list[Comparison]:
    grid, settings = open_grid(recording, replace(settings, open=settings.open - {"model"}))
    with caused_by("not scored"):
        return _with_speakers(compare_tiers(grid.tiers, choice, settings), recording)


def _compare_labelled(
    recording: Recording, choice: Choice, loaded: Annotation, labelled: Annotation
) -> list[Comparison]:
    with caused_by("not scored"):
        return _with_speakers(compare_tiers(loaded.grid.tiers, choice, loaded.settings, labelled.utterances), recording)


def _with_speakers(comparisons: list[Comparison], recording: Recording) -> list[Comparison]:
    for comparison in comparisons:
        speaker, sex = recording.speaker_of(comparison.voice)
        comparison.cases = [replace(case, speaker=speaker, sex=sex) for case in comparison.cases]
    return comparisons
