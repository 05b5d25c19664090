"""A function over a corpus: its files are shared among workers, and whatever goes wrong costs one file alone."""

import pickle
import traceback
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.audio.sound import Audio
from praat_dualglob.contours.inputs import pitch_histogram, speaker_range
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.errors import DualGlobError, Problem, UsageError
from praat_dualglob.model.files import read_recipe
from praat_dualglob.pipeline import Annotation, label, listen, load
from praat_dualglob.settings import Settings
from praat_dualglob.utterance import SpeakerRange
from praat_dualglob.workers import Crash, Progress, Task, Workers, available_cores, unwatched

Ranges = dict[str, SpeakerRange]  # by voice
T = TypeVar("T")

FAULT = "fault in praat-dualglob"
DIED = "the process working on this file died, perhaps for lack of memory. Run again, with --jobs 1."

_FILE_COST = 150_000  # what any file costs, in bytes of sound
_WORKER_COST = 30_000_000  # about a second's work, which a worker must have to be worth starting
_GROUP_COST = 8_000_000  # about twenty sentences
_MOST_WORKERS = 8  # unless more are asked for: each takes about 250 MB
_KEPT_BYTES = 150_000_000  # of what was heard, between the passes: about 20 hours
_GRID_COST = 30_000  # of reading a TextGrid alone
_SURVEY_SHARE = 0.6


def cost_of(recording: Recording) -> int:
    with suppress(OSError):
        return _FILE_COST + (recording.sound_path.stat().st_size if recording.sound_path else 0)
    return _FILE_COST


def grid_cost(recording: Recording) -> int:
    return _GRID_COST


def workers_for(
    recordings: Sequence[Recording], jobs: int | None, cost: Callable[[Recording], int] = cost_of
) -> Workers:
    worthwhile = min(len(recordings), sum(map(cost, recordings)) // _WORKER_COST, jobs or _MOST_WORKERS)
    return Workers(min(worthwhile, available_cores()) if worthwhile > 1 else 1)


def map_corpus(
    workers: Workers,
    task_for: Callable[[Recording], Task],
    recordings: Sequence[Recording],
    progress: Progress = unwatched,
    *,
    cost: Callable[[Recording], int] = cost_of,
    finish: Callable[[Any], Any] = lambda result: result,
) -> Iterator[Any]:
    """For each recording in order, its task's result or a Problem. Results pass through `finish` in this process.

    Small files go to a worker in groups. If it dies, each file of the group is tried again alone.
    """
    costs = list(map(cost, recordings))
    groups, done, total = _groups(costs), 0, sum(costs)

    def task_of(group: Sequence[int]) -> Task:
        return partial(_in_step, [(recordings[index].name, task_for(recordings[index])) for index in group])

    def finish_all(results: list[tuple[str, Any]]) -> list[Any]:
        return [each if isinstance(each, Problem) else _attempt(name, partial(finish, each)) for name, each in results]

    def watch(parts: dict[int, float]) -> None:
        progress(done + sum(costs[index] * part for number, part in parts.items() for index in groups[number]), total)

    for group, results in zip(groups, workers.map(map(task_of, groups), finish=finish_all, watch=watch), strict=True):
        if isinstance(results, Crash):
            alone = (
                workers.map((task_of([index]) for index in group), finish=finish_all) if len(group) > 1 else [results]
            )
            results = [each if isinstance(each, Crash) else each[0] for each in alone]
        for index, result in zip(group, results, strict=True):
            done += costs[index]
            progress(done, total)
            yield Problem(recordings[index].name, FAULT, DIED) if isinstance(result, Crash) else result


def map_labelled(
    then: Callable[[Recording], Callable[[Annotation, Annotation], Any]],
    recordings: Sequence[Recording],
    settings: Settings,
    *,
    corpus: Sequence[Recording] = (),
    is_part: bool = False,
    device: str = "auto",
    jobs: int | None = None,
    progress: Progress = unwatched,
    finish: Callable[[Any], Any] = lambda result: result,
) -> Generator[Any, None, None]:
    """`map_corpus` of the whole pipeline. `then` gives the function that gets a recording before and after labelling.

    Where pitch is pooled, that is over the speakers' files in `corpus`, which by default are the `recordings`.
    If they may be only part of a speaker's (`is_part`), a range in a grid's stamp goes first.
    """
    is_pooled = settings.speaker or read_recipe(settings.model).pools_speakers
    speakers = {each.speaker for each in recordings} if is_pooled else set()
    heard = [each for each in corpus or recordings if each.sound_path and each.speaker in speakers]
    share = _SURVEY_SHARE if len(heard) > len(speakers) else 0
    with workers_for(heard or recordings, jobs) as workers:
        kept, ranges = _survey(
            workers, heard if share else [], settings, lambda done, total: progress(share * done, total)
        )

        def task_for(each: Recording) -> Task:
            own = ranges.get(each.speaker, {}) if is_pooled else None
            return partial(_label_file, each, settings, device, kept.pop(each, b""), own, is_part, then(each))

        def rest(done: float, total: float) -> None:
            progress(share * total + (1 - share) * done, total)

        yield from map_corpus(workers, task_for, recordings, rest, finish=finish)


def _label_file(
    recording: Recording,
    settings: Settings,
    device: str,
    kept: bytes,
    ranges: Ranges | None,
    is_part: bool,
    then: Callable[[Annotation, Annotation], T],
) -> Generator[None, None, T]:
    """It pauses between steps, so that files can take them together."""
    loaded, audio = load(recording, settings)
    yield
    sources, utterances, note = pickle.loads(kept) if kept else (None, (), "")
    is_heard = kept and sources == _sources(loaded, audio)
    heard = replace(loaded, utterances=utterances, note=note) if is_heard else listen(loaded, audio)
    del audio
    if ranges is not None:
        pooled = (
            each if is_part and each.pooled else replace(each, pooled=ranges.get(each.voice))
            for each in heard.utterances
        )
        heard = replace(heard, utterances=tuple(pooled))
    yield
    labelled = label(heard, device=device)
    yield
    return then(loaded, labelled)


def _survey(
    workers: Workers, recordings: Sequence[Recording], settings: Settings, progress: Progress
) -> tuple[dict[Recording, bytes], dict[str, Ranges]]:
    """What was heard, as far as memory allows, and each speaker's range. The second pass meets any failure again."""
    pools: dict[str, dict[str, Any]] = defaultdict(dict)
    kept, size = {}, 0
    results = map_corpus(workers, lambda each: partial(_survey_file, each, settings), recordings, progress)
    for recording, result in zip(recordings, results, strict=True):
        if isinstance(result, Problem):
            continue
        heard, histograms = result
        pool = pools[recording.speaker]
        for voice, histogram in histograms.items():
            pool[voice] = pool.get(voice, 0) + histogram
        size += len(heard)
        if size <= _KEPT_BYTES:
            kept[recording] = heard
    return kept, {
        speaker: {voice: speaker_range(each) for voice, each in pool.items()} for speaker, pool in pools.items()
    }


def _survey_file(recording: Recording, settings: Settings) -> tuple[bytes, dict[str, NDArray[np.int64]]]:
    loaded, audio = load(recording, settings)
    heard = listen(loaded, audio)
    packed = pickle.dumps((_sources(loaded, audio), heard.utterances, heard.note))
    return packed, {each.voice: pitch_histogram(each) for each in heard.utterances}


def _sources(loaded: Annotation, audio: Audio) -> object:
    """Shows whether a file has changed between the passes."""
    return blake2b(loaded.grid.raw).digest(), [each.transcript for each in loaded.utterances], audio.version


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


def _in_step(tasks: Sequence[tuple[str, Task]]) -> list[tuple[str, Any]]:
    """Where tasks come in steps, all take one step before any takes the next.

    That keeps each step's code in the processor's cache, and saves a sixth of the time on sentences.
    """
    results = [(name, _attempt(name, task)) for name, task in tasks]
    while any(isinstance(result, Generator) for _, result in results):
        results = [(name, _attempt(name, partial(_step, result))) for name, result in results]
    return results


def _step(result: Any) -> Any:
    try:
        if isinstance(result, Generator):
            next(result)
    except StopIteration as end:
        return end.value
    return result


def _attempt(name: str, task: Task) -> Any:
    try:
        return task()
    except UsageError:
        raise
    except DualGlobError as error:
        return Problem(name, error.cause or "cannot be used", str(error))
    except Exception as error:  # noqa: BLE001 (it is reported as a failure, and the other files go on)
        place = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}: {error}"
        return Problem(name, FAULT, f"unexpected {fault}. The file is as it was. Please report this.")
