"""The trackers alone, in CPU time, against librosa's pYIN and Praat."""

from collections.abc import Iterator
from functools import partial

import librosa
import numpy as np
import parselmouth

from benchmarks.speed.corpora import Bench
from benchmarks.speed.timing import Row, in_turn
from praat_dualglob.model.recipe import DEFAULT, PAPER
from praat_dualglob.pitch import pyin
from praat_dualglob.pitch.tracking import track_pitch

HEADER = ("Tracker", "Against", "Result")
_FILES = 10


def tracker_rows(bench: Bench, rounds: int) -> Iterator[Row]:
    chosen = bench.sentences[:: -(-len(bench.sentences) // _FILES)]
    sound = parselmouth.Sound.concatenate([parselmouth.Sound(str(each.sound)) for each in chosen])
    paper = PAPER.tracker
    sound = sound.resample(paper.sr)
    samples = sound.values[0].astype(np.float32)
    frames = {"frame_length": paper.frame_length, "hop_length": paper.hop_length}
    ours, theirs = (
        partial(each, samples, sr=paper.sr, fmin=paper.fmin_hz, fmax=paper.fmax_hz, **frames)
        for each in (pyin, librosa.pyin)
    )
    ours_s, theirs_s = in_turn(rounds, ours, theirs)
    same = np.isclose(ours(), theirs()[0], rtol=1e-9, equal_nan=True)
    result = f"{theirs_s / ours_s:.0f}x as fast; {same.sum():,} of {len(same):,} frames the same"
    yield "`pyin`", f"librosa {librosa.__version__}", result
    methods = ("pyin", "praat")
    praat_s, *ours_s = in_turn(
        rounds,
        partial(sound.to_pitch_ac, time_step=0.0116, pitch_floor=80, pitch_ceiling=400),
        *(partial(track_pitch, samples, paper.sr, DEFAULT.tracker, method=method) for method in methods),
    )
    for method, own_s in zip(methods, ours_s, strict=True):
        yield f"`--pitch {method}`", "Praat's `to_pitch_ac`", f"{praat_s / own_s:.1f}x as fast"
