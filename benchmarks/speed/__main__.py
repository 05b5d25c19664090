"""Measure the speed targets side by side, and time every command. Prints Markdown.

    python -m benchmarks.speed [SOURCE] [--parts corpus sentence ...]

SOURCE holds sentences with the tiers AP, syllable and pattern, in one folder for each speaker.
Needs Linux, Praat, 8 GB of disk and of memory, and a machine that does nothing else.
"""

import argparse
import os
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import commands, targets
from benchmarks.speed.corpora import Bench, with_text_only
from benchmarks.speed.timing import Row, measure

ROOT = Path(__file__).parents[2]
TARGETS = {
    "corpus": targets.corpus_rows,
    "sentence": targets.sentence_rows,
    "hour": targets.hour_rows,
    "scaling": targets.scaling_rows,
}
PARTS = [*TARGETS, "commands", "windows", "trackers", "training"]


def print_table(header: Row, rows: Iterable[Row]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(row)} |", flush=True)
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path, nargs="?", default=ROOT / "examples")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="of every corpus, to try the benchmark quickly")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        # As for a new user: no caches or Praat preferences, but compiled modules, as pip leaves them.
        for name in [
            name for name in os.environ if name.startswith(("XDG_", "PRAAT_DUALGLOB", "PYTHONDONTWRITEBYTECODE"))
        ]:
            del os.environ[name]
        (home := Path(folder, "home")).mkdir()
        os.environ |= {"HOME": str(home), "BROWSER": "true"}
        parts, rounds = arguments.parts, arguments.rounds
        bench = Bench(arguments.source, Path(folder), arguments.scale)
        measure([sys.executable, "-m", "compileall", "-q", ROOT / "praat_dualglob"])
        for sentences in bench.typical(), list(map(with_text_only, bench.typical())):
            measure(targets.annotate(bench, sentences))  # compiles the kernels
        if chosen := [rows for name, rows in TARGETS.items() if name in parts]:
            print_table(targets.HEADER, (row for rows in chosen for row in rows(bench, rounds)))
        if "commands" in parts:
            print_table(commands.HEADER, commands.command_rows(bench))
        # These need libraries of their own.
        if "windows" in parts:
            from benchmarks.speed import windows

            print_table(windows.HEADER, windows.window_rows(bench))
        if "trackers" in parts:
            from benchmarks.speed import trackers

            print_table(trackers.HEADER, trackers.tracker_rows(bench, rounds))
        if "training" in parts:
            from benchmarks.speed import training

            print_table(training.HEADER, training.training_rows(rounds))


if __name__ == "__main__":
    main()
