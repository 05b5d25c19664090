"""Every other command, run once on one sentence, on one long recording and on many small files."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.corpora import Bench, Sentence, with_words_only
from benchmarks.speed.targets import Row
from benchmarks.speed.timing import TOOL, Command, measure

HEADER = ("Command", "One sentence", "One hour, 48 kHz stereo", "10,000 small files")

_IN_PYTHON = "import sys, praat_dualglob; praat_dualglob.annotate_corpus(sys.argv[1]).table"
_START_REVIEW = """
import pathlib, sys
from praat_dualglob.plugin.messages import Request
from praat_dualglob.plugin.review_folder import review_folder
assert any(row["kind"] == "step" for row in review_folder(Request(pathlib.Path("job"), {"folder": sys.argv[1]})))
"""


def command_rows(bench: Bench) -> Iterator[Row]:
    many = bench.small_files(10_000)
    words = {each.sound: with_words_only(each) for each in bench.sentences}
    columns = [
        _column(bench, bench.typical(), [words[bench.typical()[0].sound]]),
        _column(bench, bench.recording(1), bench.recording(1, words_only=True)),
        _column(bench, many, [words[each.sound] for each in many]),
    ]
    for cells in zip(*columns, strict=True):
        yield cells[0][0], *(_cell(command) for _, command in cells)
    for name, target, counts in (
        ("`simulate`: 10, 4,000 and 50,000 contours", "{}.npz", (10, 4000, 50_000)),
        ("`simulate`: 10, 100 and 1,000 APs of speech", "speech{}", (10, 100, 1000)),
    ):
        calls = [
            ["--out", bench.folder / target.format(n), "--count", str(max(round(bench.scale * n), 1))] for n in counts
        ]
        yield name, *(_cell([*TOOL, "simulate", *each]) for each in calls)


def _column(bench: Bench, sentences: list[Sentence], words: list[Sentence]) -> Iterator[tuple[str, Command | None]]:
    corpus = bench.fresh(sentences)
    reference = ["--reference-tier", "pattern"]

    def beside(suffix: str) -> Path:
        return corpus.with_suffix(suffix)

    yield "`check`", [*TOOL, "check", corpus]
    yield "`evaluate`, labelling in memory", [*TOOL, "evaluate", corpus, *reference]
    yield "`annotate`", [*TOOL, "annotate", corpus]
    yield "`annotate` again, with `--table`", [*TOOL, "annotate", corpus, "--table", beside(".csv")]
    yield "`annotate`, phrasing from words", [*TOOL, "annotate", bench.fresh(words)]
    yield "`annotate --speaker folder`", [*TOOL, "annotate", bench.fresh(sentences), "--speaker", "folder"]
    yield "`annotate --pitch praat`", [*TOOL, "annotate", bench.fresh(sentences), "--pitch", "praat"]
    yield "`annotate_corpus` in Python", [sys.executable, "-c", _IN_PYTHON, bench.fresh(sentences)]
    yield "`evaluate`, annotated", [*TOOL, "evaluate", corpus, *reference]
    yield "`report`", [*TOOL, "report", corpus, "--out", beside(".html")]
    yield "Starting a folder's review", [sys.executable, "-c", _START_REVIEW, corpus]
    adapt = [*TOOL, "train", corpus, "--label-tier", "pattern", "--from", "default", "--out", beside(".safetensors")]
    yield "Adapting", None if sentences == bench.typical() else adapt


def _cell(command: Command | None) -> str:
    if command is None:
        return "too few APs"
    cost = measure(command)
    return f"{cost.wall_s:.1f} s" + (f", {cost.peak_mb:,.0f} MB" if cost.wall_s > 2 else "")
