"""Time our pYIN against librosa and Praat, and compare their frames: python benchmarks/pitch.py SOUND_FOLDER"""

import argparse
import resource
import statistics
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import librosa
import numpy as np
import parselmouth
import soxr

from praat_dualglob.model.recipe import DEFAULT, PAPER
from praat_dualglob.pitch import pyin
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.pitch.tracking import track_pitch, warm_up


def cpu_s(work: Callable[[], object], rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def against_librosa(sounds: list[parselmouth.Sound], settings: TrackerSettings) -> None:
    arrays = [soxr.resample(s.values[0].astype(np.float32), s.sampling_frequency, settings.sr) for s in sounds]
    options = {
        "sr": settings.sr,
        "fmin": settings.fmin_hz,
        "fmax": settings.fmax_hz,
        "frame_length": settings.frame_length,
        "hop_length": settings.hop_length,
    }
    librosa.pyin(arrays[0][: settings.sr], **options)  # compiles librosa's kernels
    ratios, same = [], []
    for samples in arrays:
        start = time.process_time()
        expected = librosa.pyin(samples, **options)[0]
        librosa_s = time.process_time() - start
        ratios.append((librosa_s, cpu_s(lambda samples=samples: pyin(samples, **options))))
        same.extend(np.isclose(pyin(samples, **options), expected, rtol=1e-9, equal_nan=True))
    theirs_s, ours_s = np.median(ratios, axis=0)
    print(f"  pyin: {theirs_s / ours_s:.0f}x librosa {librosa.__version__}, {sum(same)} of {len(same)} frames the same")


def against_praat(sounds: list[parselmouth.Sound], settings: TrackerSettings) -> None:
    arrays = [(sound.values[0].astype(np.float32), sound.sampling_frequency) for sound in sounds]
    duration_s = sum(sound.duration for sound in sounds)
    praat_s = cpu_s(lambda: [s.to_pitch_ac(time_step=0.0116, pitch_floor=80, pitch_ceiling=400) for s in sounds])
    f0_hz = []
    for method in "pyin", "praat":
        ours_s = cpu_s(lambda method=method: [track_pitch(*array, settings, method=method) for array in arrays])
        print(
            f"  track_pitch, {method}: {6e3 * ours_s / duration_s:.1f} ms per 6 s, {praat_s / ours_s:.1f}x to_pitch_ac"
        )
        f0_hz.append(np.concatenate([track_pitch(*array, settings, method=method).f0_hz for array in arrays]))
    apart_st = np.abs(12 * np.log2(f0_hz[0] / f0_hz[1]))
    print(f"  the trackers are over 3 semitones apart on {np.mean(apart_st[apart_st >= 0] > 3):.2%} of voiced frames")


def long_recording(sounds: list[parselmouth.Sound], settings: TrackerSettings) -> None:
    sr = sounds[0].sampling_frequency
    samples = np.concatenate([sound.values[0] for sound in sounds]).astype(np.float32)
    blocks = np.resize(samples, (6, int(10 * sr)))
    for minutes in 18, 180:
        took_s = cpu_s(lambda minutes=minutes: track_pitch(islice(cycle(blocks), 6 * minutes), sr, settings), rounds=1)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts kilobytes.
        print(f"{minutes} minutes in blocks: {took_s:.2f} s, process peak {peak_mb:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=20, help="how many, spread over the folder")
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.folder.rglob("*") if path.suffix.lower() in {".wav", ".flac"})
    sounds = [parselmouth.Sound(str(path)) for path in paths[:: max(len(paths) // arguments.files, 1)]]
    warm_up()
    long_recording(sounds, DEFAULT.tracker)  # first, before librosa raises the peak
    for settings in PAPER.tracker, DEFAULT.tracker:
        print(settings)
        if not settings.follows_glides:
            against_librosa(sounds, settings)
        against_praat(sounds, settings)


if __name__ == "__main__":
    main()
