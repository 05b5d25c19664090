import tracemalloc

import numpy as np
import pytest

from praat_dualglob.errors import UsageError
from praat_dualglob.model.recipe import DEFAULT
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.pitch.tracking import track_pitch, warm_up

PLAIN, WIDE = TrackerSettings(8000, 45, 900, 400, 80), DEFAULT.tracker
both = pytest.mark.parametrize("method", ["pyin", "praat"])
either_kind = pytest.mark.parametrize("settings", [PLAIN, WIDE], ids=["plain", "gliding"])


def voice(f0_hz, duration_s=1.0, sr=8000, end_hz=None):
    phase = 2 * np.pi * np.cumsum(np.geomspace(f0_hz, end_hz or f0_hz, int(sr * duration_s))) / sr
    noise = np.random.default_rng(0).normal(0, 0.002, len(phase))
    return (0.2 * sum(np.sin(k * phase) / k for k in range(1, 6)) + noise).astype(np.float32)


def assert_same(a, b):
    for name in "f0_hz", "voicing", "intensity_db":
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name))


@both
@either_kind
@pytest.mark.parametrize(("f0_hz", "sr"), [(70, 8000), (120, 96000), (230, 22050), (500, 44100)])
def test_a_rise_is_tracked_at_the_right_times(method, settings, f0_hz, sr):
    track = track_pitch(voice(f0_hz, sr=sr, end_hz=1.5 * f0_hz), sr, settings, method=method, start_s=7.0)
    np.testing.assert_allclose(track.times_s, 7 + np.arange(101) / 100)
    np.testing.assert_allclose(track.f0_hz[5:-5], f0_hz * 1.5 ** (track.times_s[5:-5] - 7), rtol=0.012)
    assert track.voicing[5:-5].min() > 0.95


@both
@pytest.mark.parametrize(("first_hz", "second_hz"), [(70, 500), (450, 90), (110, 220)])
def test_a_brief_quiet_second_voice_is_tracked(method, first_hz, second_hz):
    pause = np.zeros(1600, np.float32)
    samples = np.concatenate([voice(first_hz, 5), pause, voice(second_hz, 0.6) / 10, pause, voice(first_hz, 5)])
    f0_hz = track_pitch(samples, 8000, WIDE, method=method).f0_hz
    np.testing.assert_allclose(f0_hz[10:490], first_hz, rtol=0.01)
    np.testing.assert_allclose(f0_hz[525:575], second_hz, rtol=0.01)


@both
@pytest.mark.parametrize("f0_hz", [70, 500])
def test_the_default_recipe_serves_a_low_man_and_a_child(method, f0_hz):
    track = track_pitch(voice(f0_hz, sr=16000), 16000, DEFAULT.tracker, method=method)
    np.testing.assert_allclose(track.f0_hz[5:-5], f0_hz, rtol=0.02)


@both
def test_a_loud_click_does_not_silence_quiet_speech(method):
    samples = voice(150, 2) / 500
    samples[100] = 1
    np.testing.assert_allclose(track_pitch(samples, 8000, WIDE, method=method).f0_hz[20:-5], 150, rtol=0.01)


@both
def test_voicing_is_the_periodic_share_of_the_power(method):
    samples = voice(160, 3)
    samples += np.random.default_rng(2).normal(0, samples.std() / 2, len(samples))
    # A period between two samples is interpolated, which smooths white noise and adds up to 0.05.
    assert 0.78 < np.median(track_pitch(samples, 8000, PLAIN, method=method).voicing) < 0.85


@both
def test_gain_changes_only_the_intensity(method):
    samples = voice(150, sr=44100, end_hz=200)
    loud, quiet = (track_pitch(samples * gain, 44100, WIDE, method=method) for gain in (1, 1e-3))
    np.testing.assert_allclose(quiet.f0_hz, loud.f0_hz, rtol=1e-4)
    np.testing.assert_allclose(quiet.voicing, loud.voicing, atol=1e-4)
    np.testing.assert_allclose(quiet.intensity_db, loud.intensity_db - 60, atol=0.01)


@both
def test_block_sizes_do_not_matter(method):
    samples = np.tile(np.concatenate([voice(100, 2, 11025, 200), np.zeros(5000, np.float32)]), 28)
    cuts = np.sort(np.random.default_rng(1).integers(0, len(samples), 300))
    whole = track_pitch(samples, 11025, WIDE, method=method)
    assert len(whole.f0_hz) == 1 + int(len(samples) / 110.25)
    assert_same(whole, track_pitch(iter(np.split(samples, [0, 1, 1, *cuts])), 11025, WIDE, method=method))


def test_a_reader_may_reuse_its_buffer():
    samples = voice(100, 130, end_hz=300)

    def blocks():
        buffer = np.empty(8000, np.float32)
        for block in samples.reshape(-1, 8000):
            buffer[:] = block
            yield buffer

    assert_same(track_pitch(blocks(), 8000, WIDE), track_pitch(samples, 8000, WIDE))


def test_memory_grows_only_by_the_track():
    warm_up()
    block = voice(150, 60)
    tracemalloc.start()
    track_pitch((block for _ in range(30)), 8000, WIDE)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6  # The samples alone are 58 MB.


@both
def test_intensity_is_relative_to_full_scale_and_shows_a_short_dip(method):
    samples = np.sin(2 * np.pi * 200 * np.arange(8000) / 8000).astype(np.float32)
    samples[3800:4200] *= 0.1
    intensity_db = track_pitch(samples + 0.5, 8000, WIDE, method=method).intensity_db
    np.testing.assert_allclose(intensity_db[[20, 45, 50, 55]], [-3, -3, -23, -3], atol=0.1)


@both
@either_kind
@pytest.mark.parametrize("length", [0, 1, 500, 16000])
def test_silence_is_unvoiced(method, settings, length):
    track = track_pitch(np.zeros(length, np.float32), 16000, settings, method=method)
    assert np.isnan(track.f0_hz).sum() == len(track.f0_hz) == 1 + length // 160
    assert not track.voicing.any()
    assert (track.intensity_db == -120).all()


def test_an_unknown_method_is_refused():
    with pytest.raises(UsageError, match="pyin or praat"):
        track_pitch(voice(100), 8000, WIDE, method="yin")
