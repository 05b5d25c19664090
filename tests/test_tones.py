from itertools import pairwise

import numpy as np
import pytest

from praat_dualglob.ktobi.patterns import BOUNDARY_TONES, PATTERNS, SYMBOLS
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.tones import place_tones
from praat_dualglob.utterance import AP
from tests.tracks import sentence, track_of


def placed(heights, pattern, boundary_tone=""):
    pitch_st, phrases = sentence(("나" * len(heights), heights), ("나", (0,)))
    return place_tones(track_of(pitch_st), phrases[0], pattern, boundary_tone)


def test_tones_sit_at_the_turning_points():
    tones = placed(((0, -3), 3, 1, -2, 4), "LHLH")
    assert [tone.symbol for tone in tones] == ["L", "+H", "L+", "Ha"]
    assert [tone.time_s for tone in tones] == pytest.approx([0.54, 0.70, 1.02, 1.18], abs=0.021)
    assert [12 * np.log2(tone.f0_hz / 200) for tone in tones] == pytest.approx([-3, 3, -2, 4], abs=0.26)


def test_a_delayed_peak_is_found_in_the_third_syllable():
    assert placed((-3, 1, 4, -2, 3), "LHLH")[1].time_s == pytest.approx(0.70, abs=0.021)


def test_on_a_plateau_the_peak_is_at_its_late_end():
    assert placed((-3, 3, 3, -2, 3), "LHLH")[1].time_s == pytest.approx(0.70, abs=0.021)


def test_a_boundary_tone_replaces_the_final_tone_at_its_last_element():
    tones = placed((-3, 2, -6, (-5, 4, -4, -2)), "LHLH", "HL%")
    assert [tone.symbol for tone in tones] == ["L", "+H", "L+", ">", "HL%"]
    assert [tone.time_s for tone in tones[-2:]] == pytest.approx([0.90, 0.98], abs=0.011)


def test_the_rise_after_a_consonant_is_not_the_initial_h():
    pitch_st, phrases = sentence(("카나", ((3, 4), 3)))
    pitch_st[30:32] += 3
    assert place_tones(track_of(pitch_st), phrases[0], "HH")[0].time_s == pytest.approx(0.54, abs=0.011)


def test_a_syllable_without_pitch_gets_its_tone_in_the_middle_without_a_height():
    pitch_st, phrases = sentence(("나나", (0, 3)))
    pitch_st[:46] = np.nan
    first = place_tones(track_of(pitch_st), phrases[0], "LH")[0]
    assert first.time_s == pytest.approx(0.38, abs=0.005)
    assert np.isnan(first.f0_hz)


@pytest.mark.parametrize("seed", range(12))
def test_any_pattern_on_any_ap_gives_ordered_points_inside_it(seed):
    random = np.random.default_rng(seed)
    track = track_of(np.where(random.random(200) < 0.2, np.nan, random.normal(0, 1, 200)))
    edges_s = (0.5 + np.cumsum(random.choice([0.001, 0.02, 0.2], random.integers(2, 8)))).tolist()
    phrase = AP(edges_s[0], edges_s[-1], "", tuple(map(Item, edges_s, edges_s[1:])))
    for pattern in PATTERNS:
        for boundary_tone in ("", *BOUNDARY_TONES):
            times_s = [tone.time_s for tone in place_tones(track, phrase, pattern, boundary_tone)]
            turns = max(len(boundary_tone) - 2, 0)
            is_own = len(phrase.syllables) == 1 and len(pattern) > 1 and boundary_tone.startswith("LH")
            assert len(times_s) == len(SYMBOLS[pattern]) + turns - is_own
            assert all(a < b for a, b in pairwise([phrase.start_s, *times_s, phrase.end_s]))


def test_every_turn_of_a_complex_boundary_tone_has_a_point():
    tones = placed((-3, 2, (-4, 3, -3, 4, -5)), "LHH", "LHLHL%")[2:]
    assert [tone.symbol for tone in tones] == [">", ">", ">", ">", "LHLHL%"]
    assert [tone.time_s for tone in tones] == pytest.approx([0.652, 0.716, 0.78, 0.844, 0.908], abs=0.011)


def test_an_initial_h_is_not_on_the_vowel_before():
    pitch_st, phrases = sentence(("나나", (0, 7)), ("카나", (4, 3)))
    pitch_st[66:71] = np.nan  # The aligner's edge is at 0.62 s, and the vowel before goes on to 0.66 s.
    first = place_tones(track_of(pitch_st), phrases[1], "HH")[0]
    assert 0.71 <= first.time_s < 0.78


def test_a_valley_stays_in_the_penult_and_apart_from_its_neighbours():
    tones = placed((-3, 3, 0, (-4, 4)), "LHLH")
    assert 0.62 <= tones[2].time_s < 0.78
    assert min(b.time_s - a.time_s for a, b in pairwise(placed((-3, 0, 3), "LHH"))) > 0.02
