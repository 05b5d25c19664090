"""Sharing a corpus's files among workers, and gathering what they return."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from operator import methodcaller

from praat_dualglob.annotation.file_job import FAULT, Histograms, Outcome, save
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.annotation.workers import Crash, Task, Workers, available_cores
from praat_dualglob.corpus.discovery import Problem, Recording
from praat_dualglob.model.recipe import Recipe

Progress = Callable[[float, float], None]  # the work done, and in all

_FILE_COST = 150_000  # what any file costs, in bytes of sound
_WORKER_COST = 30_000_000  # about a second's work, which a worker must have to be worth starting
_MOST_WORKERS = 8  # unless more are asked for: each takes about 250 MB
_TRACK_FRAMES = 10_000_000  # kept between the passes: 120 MB, or about 30 hours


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
    done, total = 0, sum(costs)

    def watch(parts: dict[int, float]) -> None:
        progress((done + sum(costs[number] * part for number, part in parts.items())) / total)

    for recording, cost, outcome in zip(recordings, costs, workers.map(tasks, finish=save, watch=watch), strict=True):
        if isinstance(outcome, Crash):
            message = "the process working on this file died, perhaps for lack of memory. Run again, with --jobs 1."
            outcome = Outcome(Problem(recording.name, FAULT, message))
        done += cost
        progress(done / total)
        yield outcome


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
