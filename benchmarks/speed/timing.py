"""Timing whole processes, which needs Linux, and functions."""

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
Row = tuple[str, ...]  # of a table

TOOL: Command = [Path(sys.executable).with_name("praat-dualglob")]
_LOOK_S = 0.25


@dataclass(frozen=True)
class Cost:
    """`peak_mb` is the greatest sum of the peaks of the processes that ran at one time."""

    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str = ""


def measure(command: Command) -> Cost:
    """Raises CalledProcessError if the command fails."""
    os.sync()  # or the corpus that was just made would be written during the run
    has_ended, strangers = Event(), set(os.listdir("/proc"))  # noqa: PTH208
    before, start_s = os.times(), time.perf_counter()
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process,
        ThreadPoolExecutor(1) as thread,
    ):
        watching = thread.submit(_peak_mb, strangers, has_ended)
        try:
            output = process.communicate()[0]
        finally:
            has_ended.set()
        wall_s, after = time.perf_counter() - start_s, os.times()
    if process.returncode:
        print(output, file=sys.stderr)
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(wall_s, sum(after[2:4]) - sum(before[2:4]), watching.result(), output)


def side_by_side(rounds: int, *commands: Callable[[], Command]) -> list[Cost]:
    """The medians of each command, run in turn. Making a command, and its corpus, is not timed."""
    runs = [[measure(make()) for make in commands] for _ in range(rounds)]
    return [
        Cost(*(median(getattr(each, name) for each in own) for name in ("wall_s", "cpu_s", "peak_mb")))
        for own in zip(*runs, strict=True)
    ]


def in_turn(rounds: int, *works: Callable[[], object], clock: Callable[[], float] = time.process_time) -> list[float]:
    """The median seconds of each function, after one round to warm up."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds + 1):
        for work, own in zip(works, times, strict=True):
            start = clock()
            work()
            own.append(clock() - start)
    return [median(own[1:]) for own in times]


def _peak_mb(strangers: set[str], has_ended: Event) -> float:
    most_kb = 0
    while not has_ended.wait(_LOOK_S):
        total_kb = 0
        for name in filter(str.isdecimal, set(os.listdir("/proc")) - strangers):  # noqa: PTH208
            with suppress(OSError):
                total_kb += sum(map(int, re.findall(r"VmHWM:\s*(\d+)", Path("/proc", name, "status").read_text())))
        most_kb = max(most_kb, total_kb)
    return most_kb / 1000
