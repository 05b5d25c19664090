"""A question is never labelled a statement: not for a steep rise, an early boundary, or pitch that is missing."""

from dataclasses import replace

import numpy as np
import parselmouth
import pytest

import praat_dualglob
from praat_dualglob.contours.cleaning import to_hertz
from tests.tracks import predicted, sentence, track_of

BEFORE = ("나라마다", (-3, 2, -1, 2))
QUESTION = ("먹었나요", (-3, 1, -3, (-4, -4, -4, 5, 14)))
STATEMENT = ("먹었나요", (-3, 1, -3, (-5, -7)))


def ending_at(phrases, end_s):
    *earlier, last = phrases
    syllables = (*last.syllables[:-1], last.syllables[-1]._replace(end_s=end_s))
    return [*earlier, replace(last, end_s=end_s, syllables=syllables)]


@pytest.mark.parametrize("pitch", ["pyin", "praat"])
def test_the_steep_question_among_the_examples(examples, pitch):
    stem = examples / "woman" / "surprise"
    last = praat_dualglob.annotate(stem.with_suffix(".wav"), stem.with_suffix(".TextGrid"), pitch=pitch).phrases[-1]
    assert (last.pattern, last.boundary_tone, last.flags) == ("LHLH", "LH%", ())
    assert last.tones[-1].f0_hz > 215 * 2 ** (10 / 12)


@pytest.mark.parametrize(("shape", "tones"), [((0, 16), ("H%", "LH%")), ((-4, -4, 16), ("LH%",)), ((-3, -15), ("L%",))])
def test_a_steep_end_keeps_its_direction(model, shape, tones):
    pitch_st, phrases = sentence(BEFORE, BEFORE, ("먹었나요", (-3, 1, -2, shape)))
    answer = predicted(track_of(pitch_st), phrases, model)[-1]
    assert (answer.boundary_tone in tones, answer.flags) == (True, ())


def test_a_rise_after_the_aps_end_is_its_boundary_tone(model):
    pitch_st, phrases = sentence(BEFORE, BEFORE, QUESTION)
    early = ending_at(phrases, phrases[-1].end_s - 0.16)
    answer = predicted(track_of(pitch_st), early, model)[-1]
    assert (answer.end_s, answer.boundary_tone, answer.flags) == (early[-1].end_s, "LH%", ("cut-short",))
    assert early[-1].end_s - 0.005 < answer.tones[-1].time_s < early[-1].end_s
    assert answer.tones[-1].f0_hz == pytest.approx(to_hertz(12 + 14), rel=0.01)


@pytest.mark.parametrize("break_s", [0, 0.1])
def test_unlabelled_speech_after_an_ap_is_not_part_of_it(model, break_s):
    """As where only the target word of a carrier sentence has an interval."""
    pitch_st, phrases = sentence(BEFORE, BEFORE, STATEMENT, ("라고말했다", (6, 3, 5, 0, -3)))
    track = track_of(pitch_st)
    pitch_st[track.frames(phrases[-1].start_s + 0.15, phrases[-1].start_s + 0.15 + break_s)] = np.nan
    assert "cut-short" not in predicted(track_of(pitch_st), phrases[:-1], model)[-1].flags


def test_an_echo_after_an_ap_is_not_part_of_it(model):
    pitch_st, phrases = sentence(BEFORE, BEFORE, STATEMENT)
    end = track_of(pitch_st).frames(0, phrases[-1].end_s).stop
    pitch_st[end : end + 12] = pitch_st[end - 1]
    answer = predicted(track_of(pitch_st), phrases, model)[-1]
    assert (answer.boundary_tone, answer.flags) == ("L%", ())


def test_an_echo_after_a_late_rise_is_not_more_speech(model):
    pitch_st, phrases = sentence(BEFORE, BEFORE, QUESTION)
    echo = track_of(pitch_st).frames(phrases[-1].end_s + 0.02, phrases[-1].end_s + 0.2)
    pitch_st[echo] = 12
    track = track_of(pitch_st)
    track.intensity_db[echo] = -35
    assert predicted(track, ending_at(phrases, phrases[-1].end_s - 0.16), model)[-1].boundary_tone == "LH%"


def test_a_last_syllable_without_pitch_gets_no_tone_and_little_confidence(model):
    pitch_st, phrases = sentence(BEFORE, BEFORE, STATEMENT)
    for last in (phrases[0].syllables[-1], phrases[-1].syllables[-1]):
        pitch_st[track_of(pitch_st).frames(last.start_s, last.end_s)] = np.nan
    medial, whole, final = predicted(track_of(pitch_st), [replace(phrases[0], ip_final=False), *phrases[1:]], model)
    assert (medial.boundary_tone, final.boundary_tone, final.tones[-1].symbol) == ("", "X%?", "X%?")
    assert np.isnan(final.tones[-1].f0_hz)
    assert whole.confidence > 0.9
    for answer in medial, final:
        assert answer.flags == ("lost-syllables", "lost-ending")
        assert answer.confidence <= 2 / 3 + 1e-9
        assert sum(answer.prediction.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(("level_db", "tone"), [(-25, "X%?"), (-55, "L%")])
def test_a_low_end_is_doubted_if_the_syllable_goes_on_loudly_without_pitch(model, level_db, tone):
    pitch_st, phrases = sentence(BEFORE, BEFORE, STATEMENT)
    tail = track_of(pitch_st).frames(phrases[-1].end_s - 0.14, phrases[-1].end_s)
    pitch_st[tail] = np.nan
    track = track_of(pitch_st)
    track.intensity_db[tail] = level_db
    assert predicted(track, phrases, model)[-1].boundary_tone == tone


def test_an_unsure_boundary_tone_is_the_models_own_in_tiers_and_table(examples):
    sound = parselmouth.Sound(str(examples / "woman" / "surprise.wav"))
    grid = parselmouth.read(str(examples / "woman" / "surprise.TextGrid"))
    last = praat_dualglob.annotate(sound, grid).phrases[-1].syllables[-1]
    sound.values[0, (sound.xs() > last.start_s - 0.01)] = 0
    first = praat_dualglob.annotate(sound, grid)
    row = praat_dualglob.annotate(sound, first.textgrid).table.iloc[-1]
    assert (row["boundary_tone"], row["ip_position"], row["source"]) == ("X%?", "final", "model")
    assert last.start_s < row["final_time"] < last.end_s
    assert np.isnan(row["final_hz"])


def test_a_hum_after_the_rise_inside_the_ap_is_not_a_low_end(model):
    pitch_st, phrases = sentence(BEFORE, BEFORE, QUESTION)
    hum = track_of(pitch_st).frames(phrases[-1].end_s + 0.08, phrases[-1].end_s + 0.3)
    pitch_st[hum] = -9
    track = track_of(pitch_st)
    track.intensity_db[hum] = -40
    assert predicted(track, ending_at(phrases, phrases[-1].end_s + 0.3), model)[-1].boundary_tone in ("H%", "LH%")
