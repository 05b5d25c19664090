"""The tool's command line, as the benchmarks of agreement call it."""

import csv
import subprocess
import sys
from pathlib import Path


def tool(*arguments: object) -> None:
    command = [sys.executable, "-m", "praat_dualglob", *map(str, arguments), "--quiet"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def annotate(corpus: Path, out: Path, *options: object) -> list[dict[str, str]]:
    """The rows of the table."""
    tool("annotate", corpus, "--out", out, "--table", out / "aps.csv", *options)
    with (out / "aps.csv").open(encoding="utf-8-sig") as table:
        return list(csv.DictReader(table))


def print_columns(columns: dict[str, dict[str, str]]) -> None:
    """Each column holds the same measures."""
    print("| Measure |", " | ".join(columns), "|\n|---|" + "---|" * len(columns))
    for measure in next(iter(columns.values())):
        print(f"| {measure} |", " | ".join(column[measure] for column in columns.values()), "|")
