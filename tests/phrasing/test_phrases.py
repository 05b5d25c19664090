from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praat_dualglob.model.files import cached_model
from praat_dualglob.phrasing.grouping import phrased
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.tiers import Item, Tier

SYLLABLE_S = 0.15


def track_of(pitch_st, intensity_db=None):
    f0_hz = (150 * 2 ** (np.asarray(pitch_st) / 12)).astype(np.float32)
    loud = np.full(len(f0_hz), -20) if intensity_db is None else intensity_db
    return PitchTrack(0.0, 0.01, f0_hz, np.full(len(f0_hz), 0.9, np.float32), loud.astype(np.float32))


def run(track, **tiers):
    grid = [Tier(name.replace("_", "-"), tuple(Item(*item) for item in items)) for name, items in tiers.items()]
    return list(phrased(replace(read_utterances(grid, Settings())[0], track=track)).aps)


def grouped(text, tones_st, *, gap_s=0.0, **tiers):
    """The APs of words spoken with one pitch for each syllable, and `gap_s` of silence after the first word."""
    words, syllables, time_s = [], [], 0.0
    for word in text.split():
        edges_s = [time_s + SYLLABLE_S * index for index in range(len(word) + 1)]
        syllables += [(*span, letter) for span, letter in zip(pairwise(edges_s), word, strict=True)]
        time_s = edges_s[-1] + (0 if words else gap_s)
        words.append((edges_s[0], edges_s[-1], word))
    pitch_st = np.interp(np.arange(0, time_s, 0.01), [end_s - 0.06 for _, end_s, _ in syllables], tones_st)
    return [phrase.text for phrase in run(track_of(pitch_st), words=words, syllable=syllables, **tiers)]


def test_the_melody_decides_between_one_ap_and_two():
    assert grouped("바다 노래만", [-2, 3, 2, 0, 2]) == ["바다 노래만"]
    assert grouped("바다 노래만", [-2, 3, -3, 0, 2]) == ["바다", "노래만"]


def test_a_high_onset_starts_an_ap_only_with_a_step_up():
    assert grouped("바다 소리만", [-2, 2, 0, -2, 1]) == ["바다 소리만"]
    assert grouped("바다 소리만", [-2, 0, 5, 5, 4]) == ["바다", "소리만"]


def test_a_particle_stays_with_its_word_whatever_the_pitch():
    assert grouped("바다 에서는", [-2, 3, -3, 0, 2]) == ["바다 에서는"]


def test_a_pause_or_the_end_of_an_ip_ends_an_ap_but_a_sliver_does_not():
    one_ap = [-2, 3, 2, 0, 2]
    assert grouped("바다 노래만", one_ap, gap_s=0.002) == ["바다 노래만"]
    assert grouped("바다 노래만", one_ap, gap_s=0.2) == ["바다", "노래만"]
    assert grouped("바다 노래만", one_ap, IP=[(0, 0.3, "IP"), (0.3, 0.75, "IP")]) == ["바다", "노래만"]


def test_without_pitch_the_grammar_decides():
    assert grouped("누나는 노래를 안 불러", [np.nan] * 9) == ["누나는", "노래를", "안 불러"]


LABELS = st.sampled_from(
    ["누나는", "수", "이", "있었습니다.", "2018년", "AP", "hello", "<unk>", "ㅋㅋ", "가" * 30, "韓"]
)
WORDS = st.lists(st.tuples(st.sampled_from([0, 0, 0.01, 0.5]), st.floats(1e-4, 3), LABELS), min_size=1, max_size=12)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(WORDS, st.integers(1, 1500), st.integers(0, 99))
def test_any_words_give_whole_phrases_and_a_rerun_from_our_tiers_gives_the_same(shapes, frames, seed):
    words, time_s = [], 0.0
    for gap_s, length_s, text in shapes:
        words.append((time_s + gap_s, time_s := time_s + gap_s + length_s, text))
    random = np.random.default_rng(seed)
    pitch_st = np.where(random.random(frames) < 0.2, np.nan, random.normal(0, 0.5, frames).cumsum().clip(-9, 9))
    track = track_of(pitch_st, random.uniform(-70, -10, frames))

    phrases = run(track, words=words)
    syllables = [(s.start_s, s.end_s, s.text) for phrase in phrases for s in phrase.syllables]
    assert all(start_s < end_s and text for start_s, end_s, text in syllables)
    assert all(a[1] <= b[0] for a, b in pairwise(syllables))
    assert sum(b - a for a, b, _ in syllables) == pytest.approx(sum(b - a for a, b, _ in words))
    assert {phrase.end_s for phrase in phrases} <= {end_s for _, end_s, _ in words}
    aps = [(phrase.start_s, phrase.end_s, phrase.text) for phrase in phrases]
    assert run(track, words=words, dg_AP=aps, dg_syllable=syllables) == phrases
    assert run(track, words=words, dg_AP=aps) == phrases


@settings(max_examples=100, derandomize=True, deadline=None)
@given(WORDS, st.integers(1, 1500))
def test_the_phraser_keeps_every_syllable_of_any_words(shapes, frames):
    items, time_s = [], 0.0
    for gap_s, length_s, text in shapes:
        items.append(Item(time_s + gap_s, time_s := time_s + gap_s + length_s, text))
    [utterance] = read_utterances([Tier("words", tuple(items))], Settings())
    track = track_of(np.random.default_rng(frames).normal(0, 0.5, frames).cumsum().clip(-9, 9))
    found, confidences = cached_model(None).phraser.phrase(replace(utterance, track=track))
    assert [s for ap in found.aps for s in ap.syllables] == [s for word in utterance.words for s in word.syllables]
    assert len(confidences) == len(found.aps)
    assert all(0 < confidence <= 1 for confidence in confidences)
