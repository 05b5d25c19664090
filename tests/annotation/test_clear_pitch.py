"""Clear pitch wins over habit, in both shipped models; and the default one phrases words with a confidence."""

from dataclasses import replace

import numpy as np
import pytest

from praat_dualglob.ktobi.patterns import BOUNDARY_TONES
from praat_dualglob.model.files import NAMED_MODELS, load_model
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.training.spoiling import moved
from praat_dualglob.utterance import Utterance
from tests.tracks import STEP_S, predicted, sentence, track_of

BEFORE, AFTER = ("나라마다", (-3, 2, -1, 2)), ("울려나와요", (-3, 1, 0, -4, (-6, -7)))


@pytest.fixture(scope="module", params=NAMED_MODELS)
def either(request):
    return load_model(NAMED_MODELS[request.param])


def answers(model, *aps):
    pitch_st, phrases = sentence(*aps)
    return predicted(track_of(pitch_st), phrases, model)


def from_words(model, *words):
    pitch_st, units = sentence(*words)
    return model.predict(Utterance(track=track_of(pitch_st), words=tuple(units))).aps


def with_gap(pitch_st, units, gap_s):
    """After the first of them."""
    gap = np.full(round(gap_s / STEP_S), np.nan)
    later = moved(units[1:], lambda time_s: time_s + gap_s)
    return track_of(np.insert(pitch_st, round(units[0].end_s / STEP_S), gap)), (units[0], *later)


def test_a_monotone_is_flagged(either):
    found = answers(either, ("나라마다", (0,) * 4), ("노래", (0, 0)), ("울려나와요", (0,) * 5))
    assert all("flat" in ap.flags for ap in found)


def test_a_level_low_is_not_a_rise(either):
    level = answers(either, ("나라마다", (-3, 2, -2, -3)), ("노래", (-3, -3)), AFTER)[1]
    assert (level.pattern, level.flags) == ("LL", ())


@pytest.mark.parametrize("tone", BOUNDARY_TONES[2:])
def test_each_contour_tone_is_read_from_its_shape(either, tone):
    shape = [height for letter in tone[:-1] for height in [4 if letter == "H" else -3] * 2]
    last = answers(either, BEFORE, BEFORE, ("먹었나요", (-3, 2, -2.5, shape)))[-1]
    assert last.boundary_tone == tone


def test_a_hesitation_need_not_end_an_ip_but_a_long_pause_does(model):
    pitch_st, phrases = sentence(BEFORE, BEFORE, AFTER)
    brief, long = (predicted(*with_gap(pitch_st, phrases, gap_s), model)[0] for gap_s in (0.2, 1))
    assert (brief.ip_final, long.ip_final) == (False, True)


def test_unlabelled_speech_is_no_pause(model):
    pitch_st, (first, between, last) = sentence(BEFORE, ("나라마다나라", (-3, 2, 1, 0, -2, 2)), AFTER)
    utterance = Utterance((first, last), track_of(pitch_st))
    told = replace(utterance, unlabelled=(Item(between.start_s, between.end_s, ""),))
    assert [model.predict(each).aps[0].ip_final for each in (utterance, told)] == [True, False]


def test_without_the_rise_between_them_two_words_are_one_ap(model):
    apart = from_words(model, ("누나가", (-3, 1.5, 2)), ("노래를", (-3, 1.5, 2)), AFTER)
    joined = from_words(model, ("누나가", (-3, 2, 1)), ("노래를", (-1, -2.5, 2)), AFTER)
    assert [ap.text for ap in apart] == ["누나가", "노래를", AFTER[0]]
    assert [ap.text for ap in joined] == ["누나가 노래를", AFTER[0]]


def test_particles_pauses_and_the_tiers_overrule_the_phraser(model):
    def texts(track, words):
        return [ap.text for ap in model.predict(Utterance(track=track, words=tuple(words))).aps]

    assert [ap.text for ap in from_words(model, ("바다", (-2, 3)), ("에서는", (-3, 0, 2)))] == ["바다 에서는"]
    pitch_st, words = sentence(("누나가", (-3, 2, 1)), ("노래를", (-1, -2.5, 2)))
    assert texts(*with_gap(pitch_st, words, 0.2)) == ["누나가", "노래를"]
    assert texts(track_of(pitch_st), [replace(words[0], ip_final=True), words[1]]) == ["누나가", "노래를"]
    assert texts(track_of(pitch_st), words[:1]) == ["누나가"]
    assert " ".join(texts(track_of(pitch_st * np.nan), words)) == "누나가 노래를"


def test_confidences_are_given_only_for_what_the_model_decided(model):
    pitch_st, phrases = sentence(BEFORE, BEFORE, AFTER)
    told, open_, last = predicted(track_of(pitch_st), [replace(phrases[0], ip_final=False), *phrases[1:]], model)
    assert (told.prediction.boundary_confidence, told.prediction.phrasing_confidence) == (None, None)
    assert min(open_.prediction.boundary_confidence, last.prediction.boundary_confidence) > 0.8
    assert all(0.8 < ap.prediction.phrasing_confidence <= 1 for ap in from_words(model, BEFORE, BEFORE, AFTER))


def test_punctuation_decides_no_tone(model):
    pitch_st, phrases = sentence(BEFORE, AFTER)
    marked = [replace(ap, text=ap.text + mark) for ap, mark in zip(phrases, ",?", strict=True)]
    plain, punctuated = (
        [ap.prediction for ap in predicted(track_of(pitch_st), aps, model)] for aps in (phrases, marked)
    )
    assert plain == punctuated
