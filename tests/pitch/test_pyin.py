import os
import shutil
import subprocess
import sys
from pathlib import Path

import librosa
import numpy as np
import parselmouth
import pytest
import soxr

import praat_dualglob
from praat_dualglob.errors import DualGlobError
from praat_dualglob.pitch import excerpts, pyin

PAPER = {"sr": 22050, "fmin": 80, "fmax": 400, "frame_length": 1024, "hop_length": 256}
WIDE = {"sr": 8000, "fmin": 45, "fmax": 900, "frame_length": 400, "hop_length": 80}


def glide(sr, duration_s=0.6):
    phase = 2 * np.pi * np.cumsum(np.geomspace(120, 240, int(sr * duration_s))) / sr
    voice = sum(np.sin(k * phase) / k for k in range(1, 6))
    voice[len(voice) // 2 : len(voice) * 2 // 3] = 0
    return (0.2 * voice + np.random.default_rng(0).normal(0, 0.01, len(voice))).astype(np.float32)


def sentences(speech, sr, every):
    for path in sorted(speech.glob("read/*/*.flac"))[::every]:
        sound = parselmouth.Sound(str(path))
        yield soxr.resample(sound.values[0].astype(np.float32), sound.sampling_frequency, sr)


@pytest.mark.parametrize("options", [PAPER, WIDE])
def test_real_speech_gives_librosas_frames(speech, options):
    pairs = [(pyin(y, **options), librosa.pyin(y, **options)[0]) for y in sentences(speech, options["sr"], 40)]
    ours, theirs = map(np.concatenate, zip(*pairs, strict=True))
    assert np.isfinite(theirs).sum() > 1000
    assert np.isclose(ours, theirs, rtol=1e-9, equal_nan=True).mean() >= 0.999


@pytest.mark.parametrize(("frame", "hop"), [(2048, None), (401, 77), (300, 350), (256, 7), (256, 3), (512, 128)])
def test_any_framing_gives_librosas_frames(frame, hop):
    options = {"sr": 8000, "fmin": 70, "fmax": 500, "frame_length": frame, "hop_length": hop}
    np.testing.assert_allclose(pyin(glide(8000), **options), librosa.pyin(glide(8000), **options)[0])


def test_cutting_into_excerpts_changes_nothing(speech, monkeypatch):
    samples = np.concatenate(list(sentences(speech, 8000, 5)))
    cut = pyin(samples, **WIDE)
    assert len(cut) > 3 * excerpts.KEPT_FRAMES
    monkeypatch.setattr(excerpts, "KEPT_FRAMES", len(cut))
    np.testing.assert_array_equal(cut, pyin(samples, **WIDE))


@pytest.mark.parametrize(
    "convert",
    [
        lambda y: y * 1e-30,
        lambda y: y * 1e30,
        lambda y: y.astype(np.float64) * 1e-200,
        lambda y: (y * 32767).astype(np.int16),
        lambda y: (y * 32767 + 32768).astype(np.uint16),
        lambda y: np.repeat(y, 2)[::2],
        lambda y: y.astype(">f4"),
        lambda y: y.tolist(),
    ],
)
def test_level_and_type_do_not_matter(convert):
    np.testing.assert_array_equal(pyin(convert(glide(8000)), **WIDE), pyin(glide(8000), **WIDE))


@pytest.mark.parametrize("length", [0, 1, 79, 80, 8000])
def test_silence_of_any_length_is_unvoiced(length):
    np.testing.assert_array_equal(pyin(np.zeros(length), **WIDE), np.full(1 + length // 80, np.nan))


@pytest.mark.parametrize(
    ("samples", "change", "message"),
    [
        (np.zeros((2, 99)), {}, "one channel"),
        (np.zeros(99, complex), {}, "real numbers"),
        (np.array([0, np.nan]), {}, "NaN"),
        (np.array([0, -np.inf]), {}, "infinite"),
        (np.zeros(99), {"sr": 0}, "sr is 0"),
        (np.zeros(99), {"fmin": 900}, "below fmax"),
        (np.zeros(99), {"fmin": np.nan}, "above 0"),
        (np.zeros(99), {"fmax": 4001}, "Lower fmax"),
        (np.zeros(99), {"frame_length": 100}, "too short"),
        (np.zeros(99), {"hop_length": 0}, "hop_length"),
        (np.zeros(99), {"hop_length": 80.5}, "whole number"),
    ],
)
def test_bad_arguments_name_their_cause(samples, change, message):
    with pytest.raises(DualGlobError, match=message):
        pyin(samples, **WIDE | change)


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True, **options).stdout


def test_the_track_type_comes_without_heavy_imports():
    loaded = python("import sys, praat_dualglob.pitch.track; print(*sys.modules)").split()
    assert not {"numba", "scipy", "parselmouth"} & set(loaded)


@pytest.mark.skipif(sys.platform == "win32", reason="the user's cache folder cannot be redirected on Windows")
def test_kernels_are_cached_when_the_package_cannot_be_written(tmp_path):
    package = tmp_path / "praat_dualglob"
    shutil.copytree(Path(praat_dualglob.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "pitch" / "__pycache__").touch()  # A file in the folder's place stops even root.
    env = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
    env.pop("NUMBA_CACHE_DIR", None)
    code = "from praat_dualglob.pitch.tracking import warm_up; warm_up()"
    first, second = (python(code, cwd=tmp_path, env=env) for _ in range(2))
    assert first.count("data saved") == second.count("data loaded") == 6
    assert "data saved" not in second
