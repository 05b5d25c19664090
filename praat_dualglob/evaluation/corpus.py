"""The scores of a whole corpus of TextGrids."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from praat_dualglob.corpus.discovery import Problem, Recording, find_recordings
from praat_dualglob.corpus.grids import read_grid
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.corpus.records import BLIND_TIER
from praat_dualglob.corpus.speakers import Speakers, load_speakers
from praat_dualglob.corpus.tiers import Tier
from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.evaluation.comparison import Choice, Comparison, MissingTierError, NotAnnotatedError, compare_tiers
from praat_dualglob.evaluation.results import Evaluation, gather

# Given some recordings and the whole corpus, yields each of the former with its new tiers or what went wrong.
Labeller = Callable[
    [Sequence[Recording], Sequence[Recording]], Iterable[tuple[Recording, Sequence[Tier] | DualGlobError]]
]
Outcome = list[Comparison] | DualGlobError

_FILES_PER_PROCESS = 1000  # fewer are read before a process has started


def evaluate_corpus(
    paths: Sequence[Path],
    choice: Choice,
    options: CorpusOptions = CorpusOptions(),  # noqa: B008 (frozen)
    *,
    label: Labeller | None = None,
    relabel: bool = False,
    jobs: int | None = None,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Evaluation:
    """Score the TextGrids in `paths`, writing nothing. A file that fails is listed, and the rest are scored.

    `label` serves the grids that hold no answers of the model; with `relabel`, all that would have theirs scored.
    """
    recordings, problems = find_recordings(paths, options, need_sound=False)
    if not recordings:
        raise UsageError(f"no TextGrids in {', '.join(map(str, paths))}.")
    outcomes: dict[Recording, Outcome] = {}
    for recording, outcome in zip(recordings, _compare_all(recordings, choice, options, jobs), strict=True):
        if isinstance(outcome, UsageError):
            raise outcome
        outcomes[recording] = outcome
        progress(len(outcomes), len(recordings))

    labelled = 0
    waiting = [recording for recording, outcome in outcomes.items() if _needs_labels(outcome, relabel=relabel)]
    for recording, answers in label(waiting, recordings) if label and waiting else ():
        outcome = answers if isinstance(answers, DualGlobError) else _compare(recording, choice, options, answers)
        outcomes[recording] = outcome
        labelled += isinstance(outcome, list)

    is_sample = (choice.reference or "").strip().casefold().endswith(BLIND_TIER)  # which most files are not part of
    speakers = load_speakers(options)
    compared, failures = [], []
    for recording, outcome in outcomes.items():
        if isinstance(outcome, list):
            compared.append((recording, [_with_speaker(each, recording, speakers) for each in outcome]))
        else:
            failures.append((recording, outcome))
    if not compared:
        recording, error = min(failures, key=lambda failure: isinstance(failure[1], MissingTierError))
        raise UsageError(f"nothing could be scored. {recording.name}: {error}")
    for recording, error in failures:
        if not isinstance(error, MissingTierError):
            problems.append(Problem(recording.name, "not scored", str(error)))
        elif not is_sample:
            problems.append(Problem(recording.name, "no reference tier", str(error)))
    return gather([(recording.name, each) for recording, each in compared], choice, problems, labelled_now=labelled)


def _needs_labels(outcome: Outcome, *, relabel: bool) -> bool:
    if isinstance(outcome, list):
        return relabel and any(each.by_model for each in outcome)
    return isinstance(outcome, NotAnnotatedError)


def _compare(
    recording: Recording, choice: Choice, options: CorpusOptions, answers: Sequence[Tier] | None = None
) -> Outcome:
    try:
        tiers = read_grid(recording.grid_path, encoding=options.encoding).tiers
        return compare_tiers(tiers, choice, options, answers=answers)
    except DualGlobError as error:
        return type(error)(str(error))  # without the traceback, which holds the whole grid


def _compare_all(
    recordings: Sequence[Recording], choice: Choice, options: CorpusOptions, jobs: int | None
) -> Iterator[Outcome]:
    most = len(recordings) // _FILES_PER_PROCESS
    if most < 2 or jobs == 1:
        return (_compare(recording, choice, options) for recording in recordings)
    from joblib import Parallel, cpu_count, delayed

    parallel = Parallel(min(most, jobs or cpu_count()), return_as="generator", batch_size=100)
    return parallel(delayed(_compare)(recording, choice, options) for recording in recordings)


def _with_speaker(comparison: Comparison, recording: Recording, speakers: Speakers) -> Comparison:
    speaker, sex = recording.speaker_of(comparison.voice, speakers)
    return replace(comparison, cases=[replace(case, speaker=speaker, sex=sex) for case in comparison.cases])
