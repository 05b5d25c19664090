from dataclasses import replace

import numpy as np
import pytest

from praat_dualglob.contours.cleaning import clean_pitch, to_hertz
from praat_dualglob.contours.inputs import ContourSettings, make_contours, pitch_histogram, speaker_range
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.utterance import AP, Utterance
from tests.tracks import sentence, track_of

WARPED = ContourSettings("syllables", 48)
APS = ("나라마다", (-3, 2, -2, 2)), ("노래", (-3, 1)), ("울려나오네요", (-3, 1, 0, -1, -4, (-6, -7)))


def contours_of(pitch_st, phrases, settings=WARPED, **where):
    return make_contours(Utterance(phrases, track_of(pitch_st, **where)), settings)[0]


@pytest.mark.parametrize("error_st", [-12, 12])
def test_an_octave_error_is_undone(error_st):
    pitch_st, phrases = sentence(*APS)
    damaged = pitch_st.copy()
    damaged[50:62] += error_st
    clean = clean_pitch(track_of(damaged), phrases)
    np.testing.assert_allclose(clean.pitch_st, pitch_st, atol=1e-4)
    assert np.flatnonzero(clean.repaired).tolist() == list(range(50, 62))


def test_a_real_leap_across_a_consonant_is_kept():
    pitch_st, phrases = sentence(("나라마다", (-3, 2, -2, 1)), ("먹었을까", (-4, -2, -6, (5, 6))))
    pitch_st[134:150] = np.nan
    np.testing.assert_allclose(clean_pitch(track_of(pitch_st), phrases).pitch_st, pitch_st, atol=1e-4)


def test_blips_and_other_peoples_speech_are_dropped():
    pitch_st, phrases = sentence(*APS)
    pitch_st[5:25] = 30
    pitch_st[60:62] += 7
    clean = clean_pitch(track_of(pitch_st), phrases)
    assert np.isnan(clean.pitch_st[5:25]).all()
    assert np.isnan(clean.pitch_st[60:62]).all()


def test_pooled_histograms_give_the_range_of_all_the_files():
    phrases = [AP(0, 1.01, "", (Item(0, 1.01),))]
    pooled = sum(pitch_histogram(Utterance(phrases, track_of(np.linspace(low, low + 5, 101)))) for low in (0, 5))
    voice = speaker_range(pooled)
    assert (voice.lowest_st, voice.median_st, voice.highest_st, voice.span_st) == pytest.approx((0, 5, 10, 8), abs=0.11)


def test_the_default_input_does_not_depend_on_the_voice_or_the_clock():
    pitch_st, phrases = sentence(*APS)
    later = [
        replace(p, start_s=p.start_s + 99, end_s=p.end_s + 99, syllables=tuple(
            Item(s.start_s + 99, s.end_s + 99) for s in p.syllables))
        for p in phrases
    ]  # fmt: skip
    # Half a step keeps the frames off the boundaries, where rounding would decide.
    moved = contours_of(pitch_st - 14, later, start_s=99.005)
    np.testing.assert_allclose(moved.values, contours_of(pitch_st, phrases, start_s=0.005).values, atol=1e-3)
    assert moved.values.shape == (3, WARPED.channels, 48)


def test_each_syllable_has_its_own_frames():
    first, second, penult, last = contours_of(*sentence(*APS)).values[0, 6:10].astype(bool)
    shape = contours_of(*sentence(*APS)).values[0, 1]
    assert [np.sign(shape[frames].mean()) for frames in (first, second, penult, last)] == [-1, 1, -1, 1]
    assert (first * 1 + second + penult + last).tolist() == [0] * 5 + [1] * 38 + [0] * 5


def test_the_papers_input_is_min_max_hertz_with_zeros_for_gaps_and_padding():
    pitch_st = np.array([0, 2, 4, np.nan, 4, 6, 8, 10, 12.0])
    contours = contours_of(pitch_st, [AP(0, 0.085, "", (Item(0, 0.085),))], ContourSettings())
    assert contours.lengths.tolist() == [9]
    expected = np.pad(np.nan_to_num(to_hertz(pitch_st) / 100 - 1), (0, 191))
    np.testing.assert_allclose(contours.values[0, 0], expected, atol=0.01)


def test_a_long_ap_keeps_its_end_in_the_papers_input():
    contours = contours_of(np.linspace(0, 10, 500), [AP(0, 5, "", (Item(0, 5),))], ContourSettings())
    assert contours.values[0, 0, [0, -1]] == pytest.approx([0, 1], abs=0.01)


@pytest.mark.parametrize("seed", range(20))
def test_any_phrases_on_any_track_give_finite_input(seed):
    random = np.random.default_rng(seed)
    pitch_st = random.normal(10, 8, random.integers(1, 300))
    pitch_st[random.random(len(pitch_st)) < random.choice([0, 0.5, 1])] = np.nan
    edges_s = np.sort(random.choice(np.arange(-0.5, 4, 0.004), 40)).reshape(4, 10).tolist()
    phrases = [AP(e[0], e[-1], "", tuple(map(Item, e, e[1:]))) for e in edges_s]
    for settings in (WARPED, ContourSettings()):
        assert np.isfinite(contours_of(pitch_st, phrases, settings).values).all()


@pytest.mark.parametrize(("shape", "gap_s"), [((8, 20), 0.15), ((13, 14), 0.15), ((11, 11), 0.12), ((-9, -18), 0.15)])
def test_an_excursion_far_outside_the_usual_range_is_not_folded_back(shape, gap_s):
    pitch_st, phrases = sentence(*APS[:2], ("먹었을까", (-3, 1, -3, shape)))
    last = phrases[-1].syllables[-1]
    pitch_st[track_of(pitch_st).frames(last.start_s + 0.08 - gap_s, last.start_s + 0.08)] = np.nan
    np.testing.assert_allclose(clean_pitch(track_of(pitch_st), phrases).pitch_st, pitch_st, atol=1e-4)


def test_a_faint_buzz_in_a_pause_inside_an_ap_is_dropped():
    pitch_st = np.concatenate([np.full(30, 5.0), np.full(40, np.nan), np.full(30, 0.0)])
    track = track_of(pitch_st)
    track.intensity_db[30:] = -62
    clean = clean_pitch(track, [AP(0, 1, "", (Item(0, 1),))])
    assert np.flatnonzero(clean.weight).tolist() == list(range(30))
