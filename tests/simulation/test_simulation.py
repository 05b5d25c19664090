from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest

from praat_dualglob.audio.sound import open_audio
from praat_dualglob.errors import UsageError
from praat_dualglob.ktobi.hangul import expected_first_tone
from praat_dualglob.ktobi.patterns import ENDINGS, PATTERNS, final_letter, fits
from praat_dualglob.simulation.convention import Thresholds, pattern_of
from praat_dualglob.simulation.speech import write_speech
from praat_dualglob.simulation.utterances import simulate_speakers
from praat_dualglob.textgrid.grid import read_grid


@pytest.mark.parametrize(
    ("heights", "aims_high", "boundary_tone", "pattern"),
    [
        ((-3, 2, -2, 2), False, "", "LHLH"),
        ((-3, 2, 1.8, 2), False, "", "LHH"),  # no dip
        ((-3, 2, -2, -4), False, "", "LHLL"),
        ((-3, 2, 2, -4), False, "L%", "LHL"),  # falls only on the last syllable
        ((-3, 1.8, 2), False, "", "LHH"),
        ((-3, -0.5, 2), False, "", "LH"),  # a straight rise
        ((-3, -2.8, 2), False, "", "LLH"),
        ((4, 4, 3.8, 3.5), True, "", "HH"),  # a level high
        ((4, 4, 0, 3), True, "", "HHLH"),
        ((4, 0, 3), True, "", "HLH"),
        ((4, 4, -3, -6), True, "L%", "HHLL"),
        ((4, -3, -4), True, "L%", "HLL"),
        ((4, -1), True, "", "HL"),
        ((-3, -6), False, "L%", "LL"),
        ((-3, 2), True, "H%", "LH"),  # the shape overrules the aim
        ((4,), True, "", "H"),
        ((-3,), False, "", "L"),
    ],
)
def test_the_convention(heights, aims_high, boundary_tone, pattern):
    assert pattern_of([[height] * 10 for height in heights], aims_high, boundary_tone, Thresholds()) == pattern


@pytest.fixture(scope="module")
def utterances():
    return [utterance for speaker in islice(simulate_speakers(seed=5), 120) for utterance in speaker]


def test_labels_obey_the_inventory(utterances):
    aps = [(ap, ap.pattern, ap.boundary_tone) for u in utterances for ap in u.aps]
    assert {pattern for _, pattern, _ in aps} == set(PATTERNS)
    assert {tone for *_, tone in aps} == set(ENDINGS)
    assert all(fits(pattern, len(phrase.syllables)) for phrase, pattern, _ in aps)
    assert all(final_letter(tone) == pattern[-1] for _, pattern, tone in aps if tone)
    defied = Counter(expected_first_tone(phrase.text) != pattern[0] for phrase, pattern, _ in aps)
    assert 0.02 < defied[True] / len(aps) < 0.12


def test_syllables_and_aps_are_in_order(utterances):
    for utterance in utterances:
        syllables = [syllable for phrase in utterance.aps for syllable in phrase.syllables]
        assert all(a.start_s < a.end_s <= b.start_s for a, b in pairwise(syllables))


def test_a_seed_repeats_and_another_differs(utterances):
    same, other = (next(simulate_speakers(seed=seed))[0].track.f0_hz for seed in (5, 6))
    assert np.array_equal(same, utterances[0].track.f0_hz, equal_nan=True)
    assert not np.array_equal(other, same, equal_nan=True)


def test_speech_comes_with_its_tiers_and_overwrites_nothing(tmp_path):
    assert write_speech(tmp_path, count=1, seed=1) == 1
    (path,) = tmp_path.rglob("*.TextGrid")
    grid = read_grid(path)
    assert [tier.name for tier in grid.tiers] == ["AP", "syllable", "pattern", "boundary"]
    assert open_audio(path.with_suffix(".wav")).end_s == pytest.approx(grid.end_s)
    with pytest.raises(UsageError, match="not an empty folder"):
        write_speech(tmp_path, count=1, seed=1)
