import numpy as np
import pytest

from praat_dualglob.pitch.resampling import LOW_BAND, MOST_OF_BAND, in_pieces, resampled

RATES = [11025, 16000, 22050, 44100, 48000, 96000, 22254.5, 4000]


def at_rate(new_sr, samples, sr, band, cuts=()):
    return np.concatenate(list(resampled(in_pieces(np.split(samples, cuts)), sr, new_sr, band)))


def tone(hertz, sr, count):
    return np.sin(2 * np.pi * hertz * np.arange(count) / sr).astype(np.float32)


@pytest.mark.parametrize("sr", RATES)
@pytest.mark.parametrize(("new_sr", "band"), [(8000, LOW_BAND), (16000, MOST_OF_BAND)])
def test_a_tone_keeps_its_level_and_its_time(sr, new_sr, band):
    found = at_rate(new_sr, tone(900, sr, 50_001), sr, band)
    assert abs(len(found) - 50_001 * new_sr / sr) <= 1
    assert found[300:-300] == pytest.approx(tone(900, new_sr, len(found))[300:-300], abs=0.005)


@pytest.mark.parametrize("sr", [22050, 44100, 48000])
def test_what_the_new_rate_cannot_hold_is_gone(sr):
    for new_sr, band in (8000, LOW_BAND), (16000, MOST_OF_BAND):
        assert abs(at_rate(new_sr, tone(0.56 * new_sr, sr, sr), sr, band)[300:-300]).max() < 10 ** (-50 / 20)


@pytest.mark.parametrize("count", [0, 1, 30, 7056, 7104, 300_000])
def test_the_cuts_between_blocks_change_nothing(count):
    random = np.random.default_rng(count)
    samples = random.normal(size=count).astype(np.float32)
    cuts = np.sort(random.integers(0, count + 1, 9))
    whole = at_rate(8000, samples, 22050, LOW_BAND)
    assert len(whole) == round(count * 8000 / 22050)
    np.testing.assert_array_equal(at_rate(8000, samples, 22050, LOW_BAND, cuts), whole)
