from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from praat_dualglob.alignment.fit import check_fit
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.pitch.tracking import track_pitch
from praat_dualglob.textgrid.tiers import Item

SR = 16000
TRACKER = TrackerSettings(sr=8000, frame_length=320, hop_length=80, follows_glides=True)


def track(samples, settings=TRACKER):
    return track_pitch(samples.astype(np.float32), SR, settings)


def moved(units, by_s):
    return [[Item(start_s + by_s, end_s + by_s, text) for start_s, end_s, text in unit] for unit in units]


@pytest.mark.parametrize("settings", [TRACKER, replace(TRACKER, hop_length=93)])
def test_the_examples_fit_with_or_without_their_text(synthetic, settings):
    for sentence in synthetic.values():
        unknown = [[syllable._replace(text="σ") for syllable in unit] for unit in sentence.units]
        for units in (sentence.units, unknown):
            fit = check_fit(track(sentence.samples, settings), units)
            assert (fit.fits, fit.unlabelled) == ((True,) * len(units), ())


@pytest.mark.parametrize("level", [0, 0.2])
def test_silence_and_hum_do_not_fit(synthetic, level):
    hum = level * np.sin(2 * np.pi * 120 * np.arange(4 * SR) / SR)
    assert not any(check_fit(track(hum), synthetic["school"].units).fits)


def test_speech_is_unlabelled_unless_it_is_another_speakers(synthetic):
    school = synthetic["school"]
    rest = school.units[:2] + school.units[3:]
    fit = check_fit(track(school.samples), rest)
    assert all(fit.fits)
    assert [stretch[:2] for stretch in fit.unlabelled] == [pytest.approx(school.aps[2][:2], abs=0.12)]
    assert not check_fit(track(school.samples), rest, others=[school.aps[2]]).unlabelled


def test_no_units_and_units_beyond_the_sound(synthetic):
    school = synthetic["school"]
    assert check_fit(track(school.samples), []).fits == ()
    assert not any(check_fit(track(school.samples), moved(school.units, 60)).fits)


def test_real_speech_fits_its_own_sound_on_time(talks):
    tracks = [track(sentence.samples) for sentence in talks]
    pairs = list(zip(tracks, talks, strict=True))
    assert np.mean([all(check_fit(own, sentence.units).fits) for own, sentence in pairs]) > 0.9
    assert np.mean([all(check_fit(replace(own, start_s=0.3), each.units).fits) for own, each in pairs]) < 0.2
    assert np.mean([all(check_fit(other, each.units).fits) for (other, _), (_, each) in pairwise(pairs)]) < 0.2
    scores = [[check_fit(replace(own, start_s=s), each.units).score for s in (0, -0.05, 0.05)] for own, each in pairs]
    assert np.mean(np.argmax(scores, axis=1) == 0) > 0.9


def test_only_the_stretch_that_is_off_is_flagged(talks):
    starts_s = np.cumsum([0, *(sentence.end_s for sentence in talks)])
    is_off = [10 <= number < 14 for number, sentence in enumerate(talks) for _ in sentence.units]
    units = [unit for n, each in enumerate(talks) for unit in moved(each.units, starts_s[n] + 0.3 * (10 <= n < 14))]
    fits = np.array(check_fit(track(np.concatenate([sentence.samples for sentence in talks])), units).fits)
    assert fits[is_off].mean() < 0.3
    assert fits[np.logical_not(is_off)].mean() > 0.95
