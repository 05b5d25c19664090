"""Measure the speed targets side by side, and time every command. Prints Markdown.

    python -m benchmarks.speed [SOURCE] [--parts corpus sentence ...]

SOURCE holds sentences with the tiers AP, syllable and pattern, in one folder for each speaker.
Needs Linux, Praat, 6 GB of disk and a machine that does nothing else.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import commands, targets
from benchmarks.speed.corpora import Bench
from benchmarks.speed.timing import measure

ROOT = Path(__file__).parents[2]
TARGETS = {"corpus": targets.corpus_rows, "sentence": targets.sentence_rows, "scaling": targets.scaling_rows}
OTHER_BENCHMARKS = {"training": ["benchmarks.training"], "review": ["benchmarks.plugin", "steps", "hour"]}
PARTS = [*TARGETS, "commands", *OTHER_BENCHMARKS]


def print_table(header: targets.Row, rows: Iterable[targets.Row]) -> None:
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
        for name in [name for name in os.environ if name.startswith(("XDG_", "PYTHONDONTWRITEBYTECODE"))]:
            del os.environ[name]
        os.environ["HOME"] = folder
        bench = Bench(arguments.source, Path(folder), arguments.scale)
        measure([sys.executable, "-m", "compileall", "-q", ROOT / "praat_dualglob"])
        measure(targets.annotate(bench, bench.typical()))  # compiles the pitch kernels
        if chosen := [rows for name, rows in TARGETS.items() if name in arguments.parts]:
            print_table(targets.HEADER, (row for rows in chosen for row in rows(bench, arguments.rounds)))
        if "commands" in arguments.parts:
            print_table(commands.HEADER, commands.command_rows(bench))
        for name, call in OTHER_BENCHMARKS.items():
            if name in arguments.parts:
                subprocess.run([sys.executable, "-m", *call], check=True)


if __name__ == "__main__":
    main()
