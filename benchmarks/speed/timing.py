"""Whole processes, timed by the clock on the wall. Needs Linux."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from threading import Event

Command = list[str | Path]

TOOL: Command = [Path(sys.executable).with_name("praat-dualglob")]
_LOOK_S = 0.25


@dataclass(frozen=True)
class Cost:
    """`peak_mb` is the sum of the peaks of the process and its workers."""

    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str = ""


def measure(command: Command) -> Cost:
    """Raises CalledProcessError if the command fails."""
    os.sync()  # or the corpus that was just made would be written during the run
    has_ended, peaks_kb = Event(), {}
    before, start_s = os.times(), time.perf_counter()
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process,
        ThreadPoolExecutor(1) as thread,
    ):
        watching = thread.submit(_watch, process.pid, peaks_kb, has_ended)
        try:
            output = process.communicate()[0]
        finally:
            has_ended.set()
        wall_s, after = time.perf_counter() - start_s, os.times()
        watching.result()
    if process.returncode:
        print(output, file=sys.stderr)
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(wall_s, sum(after[2:4]) - sum(before[2:4]), sum(peaks_kb.values()) / 1000, output)


def side_by_side(rounds: int, *commands: Callable[[], Command]) -> list[Cost]:
    """The medians of each command, run in turn. Making a command, and its corpus, is not timed."""
    runs = [[measure(make()) for make in commands] for _ in range(rounds)]
    return [
        Cost(*(median(getattr(each, name) for each in own) for name in ("wall_s", "cpu_s", "peak_mb")))
        for own in zip(*runs, strict=True)
    ]


def _watch(pid: int, peaks_kb: dict[str, int], has_ended: Event) -> None:
    family = re.compile(rf"^P?Pid:\t{pid}$", re.MULTILINE)
    strangers = set(os.listdir("/proc")) - {str(pid)}  # noqa: PTH208
    while not has_ended.wait(_LOOK_S):
        for name in set(os.listdir("/proc")) - strangers:  # noqa: PTH208
            with suppress(OSError):
                status = Path("/proc", name, "status").read_text()
                if family.search(status) and (peak := re.search(r"VmHWM:\s*(\d+)", status)):
                    peaks_kb[name] = int(peak[1])
