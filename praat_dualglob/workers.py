"""Worker processes, each of which can die at the cost of one task.

The pools of multiprocessing and joblib fail as a whole when a worker dies, and outlive a killed parent. These are
plain subprocesses, which end when their pipe closes and need no `if __name__ == "__main__"` in the caller's script.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, Self

from praat_dualglob.errors import UsageError

Task = Callable[[], Any]
Watcher = Callable[[dict[int, float]], None]  # called with how far some unfinished tasks have come, by their numbers

_ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
_AHEAD = 64  # tasks per worker that may be finished while an earlier one is still awaited
_THREADS_PER_WORKER = 3  # one waits for the worker while the others finish its earlier results
_GRACE_S = 1.0
_KEPT_BYTES = 2**23

_listener: ContextVar[Callable[[float], None]] = ContextVar("listener", default=lambda part: None)
Progress = Callable[[float, float], None]  # the work done, and in all


class Crash:
    """The result of a task whose worker died."""


@dataclass(frozen=True)
class _Partway:
    part: float


def report_part(part: float) -> None:
    """Tell whoever watches the running task how much of it is done, from 0 to 1."""
    _listener.get()(part)


def tune_process() -> None:
    """For a process that is ours alone."""
    gc.set_threshold(200_000)  # The usual 700 slows the imports and the making of tiers.
    bytes(_KEPT_BYTES)  # Once it has freed a block this large, glibc stops handing smaller ones back after each file.


def available_cores() -> int:
    from joblib import cpu_count  # which knows of containers' and clusters' limits

    return cpu_count()


class Workers:
    """Runs tasks in `count` processes, or in this one if `count` is under 2."""

    def __init__(self, count: int) -> None:
        self._all = [_Worker() for _ in range(count if count > 1 else 0)]
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        for worker in self._all:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(_THREADS_PER_WORKER * max(count, 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._all:
            worker.dismiss()
        for worker in self._all:
            worker.stop()
        self._threads.shutdown()

    def map(
        self,
        tasks: Iterable[Task],
        *,
        finish: Callable[[Any], Any] = lambda result: result,
        watch: Watcher = lambda parts: None,
    ) -> Iterator[Any]:
        """Each task's result, or a Crash, in order. A UsageError in a task is raised here.

        Results pass through `finish`, in this process, while their worker goes on: it is for waiting on the disk.
        """
        if not self._all:
            for number, task in enumerate(tasks):
                yield finish(self._run_here(number, task, watch))
            return
        pending: deque[tuple[int, Future[Any]]] = deque()
        parts: dict[int, float] = {}
        for number, task in enumerate(tasks):
            pending.append((number, self._threads.submit(self._run, task, finish, partial(parts.__setitem__, number))))
            if len(pending) > _AHEAD * len(self._all):
                yield _awaited(*pending.popleft(), parts, watch)
        while pending:
            yield _awaited(*pending.popleft(), parts, watch)

    def _run_here(self, number: int, task: Task, watch: Watcher) -> Any:
        token = _listener.set(lambda part: watch({number: part}))
        try:
            return task()
        finally:
            _listener.reset(token)

    def _run(self, task: Task, finish: Callable[[Any], Any], listen: Callable[[float], None]) -> Any:
        worker = self._idle.get()
        try:
            result = worker.run(task, listen)
        finally:
            self._idle.put(worker)
        listen(1.0)
        return result if isinstance(result, Crash | UsageError) else finish(result)


def _awaited(number: int, future: Future[Any], parts: dict[int, float], watch: Watcher) -> Any:
    while True:
        with suppress(TimeoutError):  # On Windows, Ctrl-C does not end a wait without a limit.
            result = future.result(0.2)
            if isinstance(result, UsageError):
                raise result
            del parts[number]
            return result
        watch(parts.copy())


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_dismissed = False

    def run(self, task: Task, listen: Callable[[float], None]) -> Any:
        if self._is_dismissed:
            return Crash()
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps(task))
            process.stdin.flush()
            while isinstance(message := pickle.load(process.stdout), _Partway):
                listen(message.part)
            return message
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self._process = None
            _end(process, 0)
            return Crash()

    def dismiss(self) -> None:
        self._is_dismissed = True
        if (process := self._process) and process.stdin:
            with suppress(OSError):
                process.stdin.close()

    def stop(self) -> None:
        if process := self._process:
            _end(process, _GRACE_S)


def _start() -> subprocess.Popen[bytes]:
    """In a process group of its own, so that Ctrl-C reaches the parent alone."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | dict.fromkeys(_ONE_THREAD, "1") | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _end(process: subprocess.Popen[bytes], grace_s: float) -> None:
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(grace_s)
    finally:
        process.kill()
        with suppress(OSError), process:  # which closes the pipes and waits
            pass


def _serve() -> None:
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints gets among the results

    def send(message: object) -> None:
        results.write(pickle.dumps(message))
        results.flush()

    _listener.set(lambda part: send(_Partway(part)))
    tune_process()
    with suppress(EOFError, BrokenPipeError):
        while True:
            task = pickle.load(sys.stdin.buffer)
            try:
                result = task()
            except UsageError as error:
                result = error
            send(result)
    os._exit(0)  # Taking numba and torch apart would cost up to half a second.


def unwatched(done: float, total: float) -> None:
    """A `Progress` that shows nothing."""
