"""Labels from transcripts against labels from koreanfa's tiers, and what a wrong text or sound does. Prints Markdown.

    python -m benchmarks.transcripts ../shared/speech more-talks

The shipped weights learned from the read speech, so only the talks say anything about new speakers.
The references are model-labelled.
"""

import argparse
import csv
import warnings
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import parselmouth

from benchmarks.running import print_columns
from praat_dualglob import annotate
from praat_dualglob.api.recording import AnnotatedRecording
from praat_dualglob.errors import DualGlobError
from praat_dualglob.textgrid.grid import Grid, read_grid
from praat_dualglob.textgrid.roles import find_tier
from praat_dualglob.textgrid.tiers import Item, Span


def by_syllables(spans: Sequence[Span], syllables: Sequence[Item]) -> list[tuple[int, int]]:
    """Each span as the numbers of its first syllable and of the one after its last, which two aligners share."""
    middles_s = [(each.start_s + each.end_s) / 2 for each in syllables]
    return [(bisect_left(middles_s, span.start_s), bisect_left(middles_s, span.end_s)) for span in spans]


def right(reference: Grid, result: AnnotatedRecording) -> list[bool]:
    """For each reference AP with a pattern, whether an AP has its span and pattern."""
    syllables, patterns = (find_tier(reference.tiers, name).items for name in ("syllable", "pattern"))
    own = [syllable for ap in result.phrases for syllable in ap.syllables]
    spans = by_syllables(result.phrases, own if len(own) == len(syllables) else syllables)
    found = {(span, ap.pattern) for span, ap in zip(spans, result.phrases, strict=True)}
    return [(span, each.text) in found for span, each in zip(by_syllables(patterns, syllables), patterns, strict=True)]


def only(grid: Grid, *names: str) -> parselmouth.TextGrid:
    return grid.with_tiers([], remove=[tier.number for tier in grid.tiers if tier.name not in names]).textgrid


def is_caught(sound: parselmouth.Sound, textgrid: parselmouth.TextGrid | None = None, text: str | None = None) -> bool:
    try:
        return any("alignment" in ap.flags for ap in annotate(sound, textgrid, text=text).phrases)
    except DualGlobError:
        return True


def column(speech: Path, folder: str) -> dict[str, str]:
    with (speech / "index.tsv").open(encoding="utf-8", newline="") as table:
        rows = [
            row
            for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
            if row["file"].startswith(f"{folder}/")
        ]
    sounds = [parselmouth.Sound(str(speech / f"{row['file']}.flac")) for row in rows]
    marks: dict[str, list[bool]] = defaultdict(list)
    for number, (row, sound) in enumerate(zip(rows, sounds, strict=True)):
        grid, other = read_grid(speech / f"{row['file']}.TextGrid"), number - len(rows) // 3
        marks["Span and pattern from koreanfa's words and phones"] += right(
            grid, annotate(sound, only(grid, "word", "phone"))
        )
        marks["The same from its words alone"] += right(grid, annotate(sound, only(grid, "word")))
        marks["The same from the transcript"] += right(grid, annotate(sound, text=row["transcript"]))
        marks["Files flagged `alignment`: the right transcript"].append(is_caught(sound, text=row["transcript"]))
        marks["Another sentence's transcript"].append(is_caught(sound, text=rows[other]["transcript"]))
        rate_hz, samples = sound.sampling_frequency, sound.values[0]
        another = np.resize(sounds[other].resample(rate_hz).values[0], len(samples))
        for title, names in (("APs and syllables", ("AP", "syllable")), ("words alone", ("word",))):
            for kind, values in (
                ("the right sound", samples),
                ("another sound", another),
                ("0.3 s late", np.roll(samples, round(0.3 * rate_hz))),
            ):
                marks[f"Tiers of {title}: {kind}"].append(
                    is_caught(parselmouth.Sound(values, rate_hz), only(grid, *names))
                )
    return {title: f"{fmean(values):.1%}" for title, values in marks.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("folders", nargs="+")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print_columns({f"`{folder}`": column(arguments.speech, folder) for folder in arguments.folders})


if __name__ == "__main__":
    main()
