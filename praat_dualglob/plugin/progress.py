"""A long job runs apart from the process that Praat waits for, and says in a file how far it has come."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

APART = "--apart"

_BEAT_S = 0.5
_share: list[float] = []


def start_apart(stem: Path) -> None:
    stem.with_suffix(".progress").write_text("Starting...")
    subprocess.Popen(
        [sys.executable, "-P", "-m", "praat_dualglob.plugin", str(stem), APART],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def note_progress(done: float, total: float) -> None:
    _share[:] = [done / total] if total else []


@contextmanager
def reporting(stem: Path) -> Iterator[None]:
    """The time changes with every beat, which shows Praat that the job is alive."""
    stop, start_s = threading.Event(), time.monotonic()

    def beat() -> None:
        while not stop.wait(_BEAT_S):
            done = "".join(f"{share:.0%} done, " for share in _share)
            with suppress(OSError):
                stem.with_suffix(".progress").write_text(f"Working: {done}{time.monotonic() - start_s:.0f} s so far.")

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
