"""The rows that have a target: `annotate` against other programs, and against a tenth of its work."""

import sys
from collections.abc import Iterator
from functools import partial
from statistics import median

from benchmarks.speed.corpora import Bench, Sentence, grid_in, with_text_only
from benchmarks.speed.timing import TOOL, Command, Cost, Row, measure, side_by_side

HEADER = ("Work", "Time", "Against", "Its time", "Result", "Target")

_PITCH_LOOP = """
import pathlib, sys, parselmouth
for path in pathlib.Path(sys.argv[1]).rglob("*.wav"):
    parselmouth.Sound(str(path)).to_pitch_ac(time_step=0.0116, pitch_floor=80, pitch_ceiling=400)
"""
_PLAIN_FILES = 8


def annotate(bench: Bench, sentences: list[Sentence]) -> Command:
    return [*TOOL, "annotate", bench.fresh(sentences)]


def corpus_rows(bench: Bench, rounds: int) -> Iterator[Row]:
    sentences = bench.hours(3)
    duration_s, sounds = sum(each.duration_s for each in sentences), bench.fresh(sentences)
    texts = list(map(with_text_only, sentences))
    corpora = []

    def first() -> Command:
        corpora.append((command := annotate(bench, sentences))[-1])
        return command

    def later(name: str, suffix: str) -> Command:
        return [*TOOL, name, corpora[-1], "--out", corpora[-1].with_suffix(suffix)]

    ours, report, export, again, aligned, praat = side_by_side(
        rounds,
        first,
        partial(later, "report", ".html"),
        partial(later, "export", ".tables"),
        partial(later, "export", ".tables"),
        partial(annotate, bench, texts),
        lambda: [sys.executable, "-c", _PITCH_LOOP, sounds],
    )
    work = f"`annotate`, {duration_s / 3600:.1f} hours in {len(sentences):,} files"
    yield _faster(work, ours, "Praat's `to_pitch_ac` alone", praat, "3x")
    yield _faster("The same from transcripts", aligned, "The same", praat, "1.5x")
    for name, cost in ("`report` of them", report), ("`export`", export), ("`export` again", again):
        yield _share(name, cost, "`annotate`", ours, "0.5")
    part = bench.sentences[:: -(-len(bench.sentences) // _PLAIN_FILES)]
    for recipe in ("default", "paper"):
        output = measure([sys.executable, "-m", "benchmarks.speed.plain", recipe, bench.fresh(part)]).output
        plain_s = float(output.split()[-1]) * duration_s / sum(each.duration_s for each in part)
        against = f"The plain pipeline, `{recipe}` recipe"
        yield _faster("`annotate`", ours, against, Cost(plain_s, plain_s, 0), "100x" if recipe == "default" else "")


def sentence_rows(bench: Bench, rounds: int) -> Iterator[Row]:
    [text] = map(with_text_only, bench.typical())
    sound = f"Read from file: {bench.praat.quoted(text.sound)}"
    torch, *ours = side_by_side(
        2 * rounds + 1,
        lambda: [sys.executable, "-c", "import torch"],
        partial(annotate, bench, bench.typical()),
        lambda: bench.in_praat(
            bench.praat.opening(grid_in(bench.fresh(bench.typical()))), bench.praat.entry("annotate")
        ),
        partial(annotate, bench, [text]),
        lambda: bench.in_praat(sound, bench.praat.entry("annotate_text", text.grid.decode())),
    )
    ways = [f"{source}, {way}" for source in ("One sentence", "From a transcript") for way in ("command line", "Praat")]
    for way, cost, target in zip(ways, ours, ("0.4", "0.4", "0.5", "0.5"), strict=True):
        yield _share(way, cost, "`import torch`", torch, target)


def hour_rows(bench: Bench, rounds: int) -> Iterator[Row]:
    """Opening the sound is not counted."""
    hour, praat = bench.recording(1), bench.praat
    edit = "selectObject: sound\nSet value at sample number: 1, 9, 0.1\nplusObject: grid"

    def annotating(reader: str, *lines: str) -> float:
        timed = "stopwatch", praat.entry("annotate"), "appendInfoLine: stopwatch"
        script = bench.in_praat(praat.opening(grid_in(bench.fresh(hour)), reader), *lines, *timed)
        return float(measure(script).output.split()[-1])

    ways = [("Open long sound file",), ("Read from file",), ("Read from file", edit)]
    runs = [[annotating(*way) for way in ways] for _ in range(rounds)]
    long, held, edited = (Cost(median(own), 0, 0) for own in zip(*runs, strict=True))
    yield _share("An hour held as a Sound in Praat", held, "As a LongSound", long, "1.5")
    yield _share("The same, changed since it was read", edited, "The same", long, "1.5")


def scaling_rows(bench: Bench, rounds: int) -> Iterator[Row]:
    many, few = bench.small_files(10_000), bench.small_files(1000)
    long, short = bench.recording(1), bench.recording(0.1)
    for large, small, names in (
        (many, few, [f"{len(each):,} small files" for each in (many, few)]),
        (long, short, [f"One file of {each.duration_s / 60:.0f} minutes" for each in long + short]),
        (
            *([with_text_only(*each)] for each in (long, short)),
            [f"A transcript of {each.duration_s / 60:.0f} minutes" for each in long + short],
        ),
    ):
        more, less = side_by_side(rounds, partial(annotate, bench, large), partial(annotate, bench, small))
        yield _share(f"{names[0]}, in {more.peak_mb:,.0f} MB", more, names[1], less, "11; 1 GB")


def _faster(work: str, ours: Cost, against: str, theirs: Cost, target: str) -> Row:
    return work, _time(ours), against, _time(theirs), f"{theirs.wall_s / ours.wall_s:.2f}x as fast", target


def _share(work: str, ours: Cost, against: str, theirs: Cost, target: str) -> Row:
    return work, _time(ours), against, _time(theirs), f"{ours.wall_s / theirs.wall_s:.2f} of its time", target


def _time(cost: Cost) -> str:
    return f"{cost.wall_s:,.{2 if cost.wall_s < 2 else 1}f} s"
