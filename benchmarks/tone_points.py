"""Tone points against the known turning points of contours that were imposed on real voices. Prints Markdown.

    python -m benchmarks.tone_points ../shared/speech read more-talks

Each AP is given its true pattern, so this measures the placing alone. A target counts if the contour turns there by
a semitone or more on both sides, or ends there; one that is held is right anywhere on its plateau.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np
import parselmouth

from benchmarks.running import print_columns
from praat_dualglob.audio.sound import Audio
from praat_dualglob.contours.cleaning import clean_pitch
from praat_dualglob.ktobi.patterns import TURN
from praat_dualglob.model.recipe import DEFAULT
from praat_dualglob.pipeline import annotate_grid
from praat_dualglob.pitch.tracking import track_pitch
from praat_dualglob.settings import Settings
from praat_dualglob.simulation.resynthesis import Voice
from praat_dualglob.simulation.textbook import Target, draw_style
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.tones import place_tones
from praat_dualglob.utterance import Utterance

_TOLERANCE_S = 0.025
_LEAST_TURN_ST = 1.0


def turning(targets: Sequence[Sequence[Target]]) -> set[Target]:
    every = [target for own in targets for target in own]
    turns = set()
    for before, target, after in zip([None, *every], every, [*every[1:], None], strict=False):
        is_last = target.symbol.endswith("%")
        is_first = before is None or before.symbol.endswith("%")
        if is_first or (after is None and not is_last):  # The contour is level before and after the speech.
            continue
        sides_st = [target.height_st - each.height_st for each in (before, None if is_last else after) if each]
        if min(sides_st) >= _LEAST_TURN_ST or max(sides_st) <= -_LEAST_TURN_ST:
            turns.add(target)
    return turns


def referenced(path: Path) -> tuple[parselmouth.Sound, Utterance]:
    """With the references' APs and IP ends."""
    sound, grid = parselmouth.Sound(str(path)), read_grid(path.with_suffix(".TextGrid"))
    [utterance] = annotate_grid(Audio.from_praat(sound), grid, Settings()).utterances
    return sound, utterance


def column(corpus: Path) -> dict[str, str]:
    marks: dict[str, list[bool]] = defaultdict(list)
    for number, path in enumerate(sorted(corpus.rglob("*.flac"))):
        sound, utterance = referenced(path)
        for ap in utterance.aps:
            times_s = [tone.time_s for tone in ap.tones]
            marks["Own pitch: APs with two points within 20 ms"].append(
                any(b - a <= 0.02 for a, b in pairwise(times_s))
            )
        random = Random(number)
        made = Voice(sound, utterance).by_the_book(utterance.aps, random, draw_style(random))
        track = track_pitch(made.sound.values[0].astype(np.float32), made.sound.sampling_frequency, DEFAULT.tracker)
        clean, turns = clean_pitch(track, made.aps), turning(made.targets)
        for ap, targets in zip(made.aps, made.targets, strict=True):
            tones = place_tones(track, ap, ap.pattern, ap.boundary_tone, clean=clean) if ap.label else ()
            true = [target for target in targets if target.symbol]
            for tone, target in zip(reversed(tones), reversed(true), strict=False):
                if target in turns:
                    is_last = target.symbol.endswith("%")
                    early_s = target.time_s - target.hold_s / 2 - tone.time_s
                    late_s = tone.time_s - target.time_s - target.hold_s / 2
                    is_near = max(early_s, late_s) <= _TOLERANCE_S
                    kind = (
                        "boundary tones' last" if is_last else "their earlier" if tone.symbol == TURN else tone.symbol
                    )
                    marks["All turning points within 25 ms"].append(is_near)
                    marks[f"Of those: {kind}"].append(is_near)
    return {title: f"{fmean(values):.1%} of {len(values):,}" for title, values in sorted(marks.items())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("folders", nargs="+")
    arguments = parser.parse_args()
    print_columns({f"`{folder}`": column(arguments.speech / folder) for folder in arguments.folders})


if __name__ == "__main__":
    main()
