"""Sharing a corpus's files among workers, and gathering what they return."""

from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from operator import methodcaller

from praat_dualglob.annotation.file_job import FAULT, FileJob, Histograms, Outcome, save
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.annotation.workers import Crash, Task, Workers, available_cores
from praat_dualglob.corpus.discovery import Problem, Recording
from praat_dualglob.model.recipe import Recipe

Progress = Callable[[float, float], None]  # the work done, and in all

_FILE_COST = 150_000  # what any file costs, in bytes of sound
_WORKER_COST = 30_000_000  # about a second's work, which a worker must have to be worth starting
_GROUP_COST = 8_000_000  # about twenty sentences
_MOST_WORKERS = 8  # unless more are asked for: each takes about 250 MB
_TRACK_FRAMES = 10_000_000  # kept between the passes: 120 MB, or about 30 hours
DIED = "the process working on this file died, perhaps for lack of memory. Run again, with --jobs 1."


def cost_of(recording: Recording) -> int:
    with suppress(OSError):
        return _FILE_COST + (recording.sound_path.stat().st_size if recording.sound_path else 0)
    return _FILE_COST


def worker_count(costs: Sequence[int], jobs: int | None) -> int:
    worthwhile = min(len(costs), sum(costs) // _WORKER_COST, jobs or _MOST_WORKERS)
    return min(worthwhile, available_cores()) if worthwhile > 1 else 1


def outcomes_of(
    workers: Workers,
    tasks: Iterable[Task],
    recordings: Sequence[Recording],
    costs: Sequence[int],
    progress: Callable[[float], None],
) -> Iterator[Outcome]:
    """Small files go to a worker in groups. If it dies, each file of the group is tried again alone."""
    groups, waiting = _groups(costs), iter(tasks)
    sent: deque[list[Task]] = deque()
    done, total = 0, sum(costs)

    def group_tasks() -> Iterator[Task]:
        for group in groups:
            sent.append(list(islice(waiting, len(group))))
            yield partial(_in_step, sent[-1])

    def watch(parts: dict[int, float]) -> None:
        progress(
            (done + sum(costs[index] * part for number, part in parts.items() for index in groups[number])) / total
        )

    for group, outcomes in zip(groups, workers.map(group_tasks(), finish=_save_all, watch=watch), strict=True):
        own = sent.popleft()
        if isinstance(outcomes, Crash) and len(own) > 1:
            alone = workers.map((partial(_in_step, [task]) for task in own), finish=_save_all)
            outcomes = [each if isinstance(each, Crash) else each[0] for each in alone]
        for index, outcome in zip(group, [outcomes] if isinstance(outcomes, Crash) else outcomes, strict=True):
            done += costs[index]
            progress(done / total)
            yield Outcome(Problem(recordings[index].name, FAULT, DIED)) if isinstance(outcome, Crash) else outcome


def _groups(costs: Sequence[int]) -> list[list[int]]:
    groups: list[list[int]] = []
    room = 0
    for index, cost in enumerate(costs):
        if cost > room:
            groups.append([])
            room = _GROUP_COST
        groups[-1].append(index)
        room -= cost
    return groups


def _in_step(tasks: Sequence[Task], job: FileJob) -> list[Outcome]:
    """Where tasks come in steps, all take one step before any takes the next.

    That keeps each step's code in the processor's cache, and saves a sixth of the time on sentences.
    """
    results = [task(job) for task in tasks]
    while running := [index for index, result in enumerate(results) if isinstance(result, Generator)]:
        for index in running:
            try:
                next(results[index])
            except StopIteration as end:
                results[index] = end.value
    return results


def _save_all(outcomes: list[Outcome]) -> list[Outcome]:
    return list(map(save, outcomes))


def pools_pitch(settings: Settings, recipe: Recipe) -> bool:
    """Whether a speaker's range is taken over all their files."""
    return bool(settings.options.speaker or recipe.pools_speakers)


def pool_surveys(
    workers: Workers, recordings: Sequence[Recording], costs: Sequence[int], progress: Callable[[float], None]
) -> tuple[list[Outcome], dict[str, Histograms]]:
    """Each speaker's histograms, and as many tracks as fit in memory. A failure is left for the second pass to meet."""
    outcomes = outcomes_of(workers, (methodcaller("survey", each) for each in recordings), recordings, costs, progress)
    pools: dict[str, Histograms] = defaultdict(dict)
    surveys, frames, nothing = [], 0, Outcome()
    for recording, outcome in zip(recordings, outcomes, strict=True):
        pool = pools[recording.speaker]
        for voice, histogram in outcome.histograms.items():
            pool[voice] = pool.get(voice, 0) + histogram
        frames += len(outcome.track.f0_hz) if outcome.track else 0
        surveys.append(Outcome(notes=outcome.notes, track=outcome.track) if frames <= _TRACK_FRAMES else nothing)
    return surveys, pools
