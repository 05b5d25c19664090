"""Glides, hum, telephones and rooms, on signals whose pitch is known."""

from dataclasses import replace

import numpy as np
import pytest
from parselmouth import Sound
from scipy import signal

from benchmarks import changes
from praat_dualglob.errors import DualGlobError
from praat_dualglob.model.recipe import DEFAULT
from praat_dualglob.pitch.preparing import without_echo, without_hum
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.pitch.tracking import track_pitch

SR = 8000
both = pytest.mark.parametrize("method", ["pyin", "praat"])


def tracked(sound, method="pyin"):
    return track_pitch(sound.values[0], sound.sampling_frequency, DEFAULT.tracker, method=method)


def share_right(found_hz, true_hz):
    return np.mean(abs(12 * np.log2(found_hz / true_hz)[np.isfinite(true_hz)]) <= 1)


def sung(*notes, harmonics=(1, 0.6, 0.5, 0.3, 0.2, 0.1)):
    """A sound and each frame's F0. A note is a duration, then a first and last F0, or nothing for a pause."""
    f0_hz = np.concatenate([np.geomspace(*(hz or (np.nan, np.nan)), round(SR * length)) for length, *hz in notes])
    phase = 2 * np.pi * np.nancumsum(f0_hz) / SR
    samples = sum(size * np.sin(k * phase) * (k * f0_hz < 3500) for k, size in enumerate(harmonics, 1))
    noise = np.random.default_rng(0).normal(0, 1e-4, len(samples))
    return Sound(0.2 * samples + noise, SR), np.append(f0_hz, np.nan)[::80]


def syllables(low_hz=100):
    steps = [(0, 3), (5, 4), (1, 0), (6, 8), (2, -1), (7, 5), (0, 2), (4, -2)]
    notes = [note for st in steps for note in [(0.2, *(low_hz * 2 ** (np.array(st) / 12))), (0.08,)]]
    return sung((0.3,), *notes, (0.3,))


@both
@pytest.mark.parametrize("span_hz", [(80, 700), (700, 80), (110, 330), (330, 110), (200, 600), (600, 200)])
def test_a_glide_of_160_semitones_a_second_is_followed(method, span_hz):
    sound, f0_at = changes.gliding_vowel(*span_hz, 160, changes.VOWELS["o"])
    track = tracked(sound, method)
    true_hz = f0_at(track.times_s)
    assert share_right(track.f0_hz, true_hz) >= 0.9
    assert np.median(track.voicing[np.isfinite(true_hz)]) > 0.7  # or cleaning would drop it


@both
@pytest.mark.parametrize("rise_hz", [(110, 300), (200, 600), (400, 130)])
def test_the_stretch_after_a_glide_is_voiced(method, rise_hz):
    first_hz, last_hz = rise_hz
    sound, f0_hz = sung((0.2,), (0.2, first_hz, first_hz), (0.11, *rise_hz), (0.1, last_hz, last_hz), (0.2,))
    assert share_right(tracked(sound, method).f0_hz, f0_hz) >= 0.95


@both
@pytest.mark.parametrize(("low_hz", "high_hz"), [(100, 200), (180, 370), (200, 590)])
def test_a_leap_across_a_consonant_is_not_taken_for_staying_low(method, low_hz, high_hz):
    sound, f0_hz = sung((0.2,), (0.6, low_hz, low_hz), (0.04,), (0.15, high_hz, high_hz), (0.2,))
    assert share_right(tracked(sound, method).f0_hz, f0_hz) >= 0.97


@both
@pytest.mark.parametrize("seed", range(3))
def test_noise_is_not_voice(method, seed):
    noise = Sound(np.random.default_rng(seed).normal(0, 0.1, 3 * SR), SR)
    assert np.isfinite(tracked(noise, method).f0_hz).mean() < 0.02


@both
def test_a_dc_offset_changes_nothing(method):
    sound, _ = sung((0.5, 120, 150), (0.2,), (0.4, 160, 100))
    sound = sound.resample(22050)
    clean, shifted = tracked(sound, method), tracked(sound + 0.3, method)
    np.testing.assert_allclose(shifted.f0_hz, clean.f0_hz, rtol=1e-3)
    np.testing.assert_allclose(shifted.intensity_db, clean.intensity_db, atol=0.05)


@both
@pytest.mark.parametrize("mains_hz", [50, 60])
def test_hum_is_neither_voice_nor_loudness(method, mains_hz):
    sound, f0_hz = syllables()
    track = tracked(changes.hum(sound, np.random.default_rng(3), mains_hz), method)
    assert share_right(track.f0_hz, f0_hz) >= 0.95
    assert np.median(track.intensity_db[:25]) < track.intensity_db.max() - 30  # It was 17 dB below.


def test_hum_that_drifts_through_a_long_recording_is_removed():
    speech = np.tile(syllables()[0].values[0], 20)
    phase = 2 * np.pi * np.cumsum(np.linspace(59.95, 60.05, len(speech))) / SR
    hum = 0.03 * sum(np.sin(k * phase) / k for k in (1, 2, 3, 5))
    left = without_hum((speech + hum).astype(np.float32), SR, 0) - speech
    assert left.std() < hum.std() / 8


@pytest.mark.parametrize("f0_hz", [100, 120, 150, 180, 240])
@pytest.mark.parametrize("pause_s", [0, 0.3])
def test_a_level_voice_on_a_harmonic_of_the_mains_is_not_hum(f0_hz, pause_s):
    sound, true_hz = sung((pause_s,), (3, f0_hz, f0_hz), (pause_s,))
    track = tracked(sound)
    assert share_right(track.f0_hz, true_hz) >= 0.98
    assert np.median(track.intensity_db) == pytest.approx(10 * np.log10(0.04 * 1.75 / 2), abs=0.3)


@both
@pytest.mark.parametrize("low_hz", [85, 130, 200])
def test_a_telephone_voice_has_its_missing_fundamental(method, low_hz):
    sound, f0_hz = syllables(low_hz)
    assert share_right(tracked(changes.telephone(sound, None), method).f0_hz, f0_hz) >= 0.93


def test_an_echo_is_weakened_and_a_dry_room_is_left_alone():
    def processed(sound):
        samples = sound.values[0].astype(np.float32)
        return samples, without_echo(samples, tracked(sound).intensity_db, DEFAULT.tracker)

    dry, f0_hz = syllables()
    np.testing.assert_array_equal(*processed(dry))
    in_voice = np.isfinite(f0_hz).repeat(80)[: dry.n_samples]
    before, after = processed(changes.reverberation(dry, np.random.default_rng(1)))
    assert after[~in_voice].std() / after[in_voice].std() < 0.75 * before[~in_voice].std() / before[in_voice].std()


@both
@pytest.mark.parametrize("seed", range(8))
def test_any_settings_and_any_sound_give_a_sound_track(method, seed):
    random = np.random.default_rng(seed)
    sr, hop = int(random.choice([2000, 8000, 11025, 22050])), int(random.integers(20, 400))
    settings = TrackerSettings(sr, 60, 500, int(sr / 60 * random.uniform(1.2, 4)), hop, follows_glides=True)
    samples = signal.lfilter([1], [1, -0.98], random.normal(size=random.integers(1, 3 * sr))) * 10 ** random.uniform(
        -9, 6
    )
    track = track_pitch(samples, sr, settings, method=method)
    plain = track_pitch(samples, sr, replace(settings, follows_glides=False))
    assert len(track.f0_hz) == len(plain.f0_hz)
    assert not ((track.f0_hz < 58) | (track.f0_hz > 520)).any()
    assert ((track.voicing >= 0) & (track.voicing <= 1) & np.isfinite(track.intensity_db)).all()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_sample_that_is_no_number_is_refused(bad):
    with pytest.raises(DualGlobError, match="NaN or infinite"):
        tracked(Sound(np.append(np.zeros(500), bad), SR))
