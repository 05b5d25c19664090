"""Worker processes, each of which can die at the cost of one task.

The pools of multiprocessing and joblib fail as a whole when a worker dies, and outlive a killed parent. These are
plain subprocesses, which end when their pipe closes and need no `if __name__ == "__main__"` in the caller's script.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Self

from praat_dualglob.errors import UsageError

Task = Callable[[Any], Any]  # called with the job

_ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
_AHEAD = 64  # tasks per worker that may be finished while an earlier one is still awaited
_GRACE_S = 1.0


class Crash:
    """The result of a task whose worker died."""


def available_cores() -> int:
    from joblib import cpu_count  # which knows of containers' and clusters' limits

    return cpu_count()


class Workers:
    """Runs tasks on copies of `job` in `count` processes, or on `job` itself if `count` is under 2."""

    def __init__(self, job: object, count: int) -> None:
        self._job = job
        self._all = [_Worker(job) for _ in range(count if count > 1 else 0)]
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        for worker in self._all:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(max(count, 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._all:
            worker.dismiss()
        for worker in self._all:
            worker.stop()
        self._threads.shutdown()

    def map(self, tasks: Iterable[Task]) -> Iterator[Any]:
        """Each task's result, or a Crash, in order. A UsageError in a task is raised here."""
        if not self._all:
            yield from (task(self._job) for task in tasks)
            return
        pending: deque[Future[Any]] = deque()
        for task in tasks:
            pending.append(self._threads.submit(self._run, task))
            if len(pending) > _AHEAD * len(self._all):
                yield _awaited(pending.popleft())
        while pending:
            yield _awaited(pending.popleft())

    def _run(self, task: Task) -> Any:
        worker = self._idle.get()
        try:
            return worker.run(task)
        finally:
            self._idle.put(worker)


def _awaited(future: Future[Any]) -> Any:
    while True:
        with suppress(TimeoutError):  # On Windows, Ctrl-C does not end a wait without a limit.
            result = future.result(0.2)
            if isinstance(result, UsageError):
                raise result
            return result


class _Worker:
    def __init__(self, job: object) -> None:
        self._job = job
        self._process: subprocess.Popen[bytes] | None = None
        self._is_dismissed = False

    def run(self, task: Task) -> Any:
        if self._is_dismissed:
            return Crash()
        messages = [task] if self._process else [self._job, task]
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(b"".join(map(pickle.dumps, messages)))
            process.stdin.flush()
            return pickle.load(process.stdout)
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
        [sys.executable, "-P", "-m", __name__],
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
    with suppress(EOFError, BrokenPipeError):
        job = pickle.load(sys.stdin.buffer)
        while True:
            task = pickle.load(sys.stdin.buffer)
            try:
                result = task(job)
            except UsageError as error:
                result = error
            results.write(pickle.dumps(result))
            results.flush()
    os._exit(0)  # Taking torch apart would cost half a second.


if __name__ == "__main__":
    _serve()
