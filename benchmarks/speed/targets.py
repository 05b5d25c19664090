"""The rows that have a target: `annotate` against other programs, and against a tenth of its work."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.corpora import Bench, Sentence, with_text_only
from benchmarks.speed.timing import TOOL, Command, Cost, measure, side_by_side
from praat_dualglob.plugin.installing import FOLDER_NAME, install

HEADER = ("Work", "Time", "Against", "Its time", "Result", "Target")
Row = tuple[str, ...]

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
    ours, aligned, praat = side_by_side(
        rounds,
        partial(annotate, bench, sentences),
        partial(annotate, bench, texts),
        lambda: [sys.executable, "-c", _PITCH_LOOP, sounds],
    )
    work = f"`annotate`, {duration_s / 3600:.1f} hours in {len(sentences):,} files"
    yield work, _time(ours), "`to_pitch_ac` alone", _time(praat), f"{praat.wall_s / ours.wall_s:.2f}x faster", "2x"
    speed = f"{praat.wall_s / aligned.wall_s:.2f}x its speed; {duration_s / aligned.wall_s:.0f}x real time"
    yield "The same from transcripts", _time(aligned), "`to_pitch_ac` alone", _time(praat), speed, "400x real time"
    part = bench.sentences[:: -(-len(bench.sentences) // _PLAIN_FILES)]
    for recipe in ("default", "paper"):
        output = measure([sys.executable, "-m", "benchmarks.speed.plain", recipe, bench.fresh(part)]).output
        plain_s = float(output.split()[-1]) * duration_s / sum(each.duration_s for each in part)
        against = f"The plain pipeline, `{recipe}` recipe"
        yield (
            "The same",
            f"{ours.wall_s:.1f} s",
            against,
            f"{plain_s:,.0f} s",
            f"{plain_s / ours.wall_s:.0f}x faster",
            "100x",
        )


def sentence_rows(bench: Bench, rounds: int) -> Iterator[Row]:
    install(plugin := Path.home() / ".praat-dir" / FOLDER_NAME)
    sound = next(bench.fresh(bench.typical()).rglob("*.wav"))
    (script := bench.folder / "click.praat").write_text(
        f'sound = Read from file: "{sound}"\nRead from file: "{sound.with_suffix(".TextGrid")}"\nplusObject: sound\n'
        f'runScript: "{plugin / "annotate.praat"}"\n'
    )
    torch, *ours = side_by_side(
        2 * rounds + 1,
        lambda: [sys.executable, "-c", "import torch"],
        partial(annotate, bench, bench.typical()),
        lambda: ["praat", "--run", script],
        partial(annotate, bench, list(map(with_text_only, bench.typical()))),
    )
    for way, cost in zip(("the command line", "Praat", "a transcript"), ours, strict=True):
        times = f"{cost.wall_s:.2f} s", "`import torch`", f"{torch.wall_s:.2f} s"
        yield f"One sentence, from {way}", *times, f"{cost.wall_s / torch.wall_s:.2f}x its time", "at most 1.6x"


def scaling_rows(bench: Bench, rounds: int) -> Iterator[Row]:
    many, few = bench.small_files(10_000), bench.small_files(1000)
    long, short = bench.recording(1), bench.recording(0.1)
    for large, small, names, memory in (
        (many, few, [f"{len(each):,} small files" for each in (many, few)], "flat"),
        (long, short, [f"One file of {each.duration_s / 60:.0f} minutes" for each in long + short], "under 1 GB"),
        (
            *([with_text_only(*each)] for each in (long, short)),
            [f"A transcript of {each.duration_s / 60:.0f} minutes" for each in long + short],
            "under 1 GB",
        ),
    ):
        more, less = side_by_side(rounds, partial(annotate, bench, large), partial(annotate, bench, small))
        sizes = [f"{each.wall_s:.1f} s, {each.peak_mb:,.0f} MB" for each in (more, less)]
        result = f"{more.wall_s / less.wall_s:.1f}x its time, {more.peak_mb / less.peak_mb:.2f}x its memory"
        yield names[0], sizes[0], names[1], sizes[1], result, f"at most 11x; memory {memory}"


def _time(cost: Cost) -> str:
    return f"{cost.wall_s:.1f} s (CPU {cost.cpu_s:.1f} s)"
