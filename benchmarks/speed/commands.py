"""Every command through each interface, run once on one sentence, on one long recording and on many small files."""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.speed.corpora import Bench, Sentence, grid_in, with_text_only, with_words_only
from benchmarks.speed.timing import TOOL, Command, Row, measure
from tests.plugin.driving import PLAIN_FIGURE

HEADER = ("Command", "One sentence", "An hour, 48 kHz stereo", "10,000 small files")

_FOLDER_FORM = (0, "these TextGrids (with backups)", 0, "not given", "", "", "", "", "pyin", 1, "")
_START_REVIEW = """
from pathlib import Path
from praat_dualglob.plugin.messages import Request
from praat_dualglob.plugin.review import review_folder
assert any(row["kind"] == "step" for row in review_folder(Request(Path("job"), {"folder": corpus})))
"""


def command_rows(bench: Bench) -> Iterator[Row]:
    many, words = bench.small_files(10_000), cache(with_words_only)
    columns = [
        _column(bench, bench.typical(), list(map(words, bench.typical()))),
        _column(bench, bench.recording(1), bench.recording(1, words)),
        _column(bench, many, list(map(words, many))),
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
    """Each interface has a corpus of its own, so that none finds another's work in the cache."""
    corpus, praat = bench.fresh(sentences), bench.praat
    reference = ["--reference-tier", "pattern"]

    def annotate(own: list[Sentence], *options: str) -> Command:
        return [*TOOL, "annotate", bench.fresh(own), *options]

    yield "`check`", [*TOOL, "check", corpus]
    yield "`annotate`", [*TOOL, "annotate", corpus]
    yield "Again, with `--table`", [*TOOL, "annotate", corpus, "--table", corpus.with_suffix(".csv")]
    # Before any further corpus is made: a new link to a sound counts as a change, and its pitch is tracked again.
    yield "`report`", [*TOOL, "report", corpus, "--out", corpus.with_suffix(".html")]
    yield "`export`", [*TOOL, "export", corpus, "--out", corpus.with_suffix(".tables")]
    yield "From words", annotate(words)
    yield "From transcripts", annotate(list(map(with_text_only, sentences)))
    yield "With `--speaker folder`", annotate(sentences, "--speaker", "folder")
    yield "With `--pitch praat`", annotate(sentences, "--pitch", "praat")
    yield "`evaluate`", [*TOOL, "evaluate", corpus, *reference]
    yield "`evaluate`, not yet annotated", [*TOOL, "evaluate", bench.fresh(sentences), *reference]
    adapt = ["--label-tier", "pattern", "--from", "default", "--out", corpus.with_suffix(".model")]
    yield "`train --from`", None if sentences == bench.typical() else [*TOOL, "train", bench.fresh(sentences), *adapt]

    corpus = bench.fresh(sentences)
    yield "Python: `annotate_corpus`", _in_python(corpus, "praat_dualglob.annotate_corpus(corpus).table")
    yield "Python: `export_corpus`", _in_python(corpus, "praat_dualglob.export_corpus(corpus, corpus + '.tables')")

    corpus = bench.fresh(sentences)
    yield "Praat: check a folder", bench.in_praat(praat.entry("check", corpus))
    yield "Praat: annotate it", bench.in_praat(praat.entry("annotate_folder", corpus, *_FOLDER_FORM))
    yield "Praat: report", bench.in_praat(praat.entry("report", corpus, 1, "", "", ""))
    yield "Praat: export", bench.in_praat(praat.entry("export", corpus, "", "", "", 0))
    yield "Praat: start its review", _in_python(corpus, _START_REVIEW)
    opening = praat.opening(grid_in(corpus), "Open long sound file")
    yield "Praat: draw", bench.in_praat(opening, praat.entry("draw", 0, 3, "", 1, *PLAIN_FIGURE))


def _in_python(corpus: Path, code: str) -> Command:
    return [sys.executable, "-c", f"import sys, praat_dualglob\ncorpus = sys.argv[1]\n{code}", corpus]


def _cell(command: Command | None) -> str:
    if command is None:
        return "too few APs"
    cost = measure(command)
    return f"{cost.wall_s:.1f} s" + (f", {cost.peak_mb:,.0f} MB" if cost.wall_s > 2 else "")
