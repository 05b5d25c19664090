from dataclasses import replace

import numpy as np
import pytest

from praat_dualglob.contours.inputs import pitch_histogram, speaker_range
from praat_dualglob.model.files import load_model, model_to_bytes
from praat_dualglob.model.heads import LinearHead
from praat_dualglob.utterance import Prediction, Utterance
from tests.tracks import predicted, sentence, track_of

BEFORE, AFTER = ("나라마다", (-3, 2, -1, 2)), ("울려나와요", (-3, 1, 0, -4, (-6, -7)))


def answers(model, *aps, **options):
    pitch_st, phrases = sentence(*aps)
    return predicted(track_of(pitch_st), phrases, model, **options)


def test_a_textbook_sentence(model):
    found = answers(model, BEFORE, ("하나하나", (5, 5, 0, 3)), ("노래", (-3, 1)), AFTER)
    assert [(a.pattern, a.boundary_tone) for a in found] == [("LHLH", ""), ("HHLH", ""), ("LH", ""), ("LHLL", "L%")]
    assert all(
        sum(answer.prediction.probabilities.values()) == pytest.approx(1) and not answer.flags for answer in found
    )


@pytest.mark.parametrize(
    ("text", "heights", "pattern"), [("카나다나", (-4, 2, -2, 2), "LHLH"), ("나나나나", (7, 7, 1, 4), "HHLH")]
)
def test_clear_pitch_overrules_the_onset_and_is_flagged(model, text, heights, pattern):
    answer = answers(model, BEFORE, (text, heights), AFTER)[1]
    assert (answer.pattern, answer.flags) == (pattern, ("onset-mismatch",))


def test_the_onset_settles_doubtful_pitch_unless_it_is_ignored_or_not_hangul(model):
    def chances(text, **options):
        return answers(model, BEFORE, (text, (2, 2.3)), AFTER, **options)[1].prediction.probabilities

    assert chances("카나")["HH"] > chances("ka")["HH"] > chances("가나")["HH"]
    assert chances("카나", use_text=False) == chances("가나", use_text=False) == chances("ka") == chances("일나")


def test_too_little_pitch_gives_no_guess(model):
    pitch_st, phrases = sentence(BEFORE, ("스스스", (0, 0, 0)), AFTER)
    pitch_st[track_of(pitch_st).frames(phrases[1].start_s, phrases[1].syllables[1].end_s)] = np.nan
    answer = predicted(track_of(pitch_st), phrases, model)[1]
    assert (answer.prediction, answer.tones) == (Prediction("?", reason="too little pitch"), ())
    assert [a.pattern for a in predicted(track_of(pitch_st * np.nan), phrases, model)] == ["?"] * 3


def test_halving_and_lost_syllables_are_flagged_and_survived(model):
    pitch_st, phrases = sentence(BEFORE, BEFORE, AFTER)
    pitch_st[48:60] -= 12
    pitch_st[189:207] = np.nan
    found = predicted(track_of(pitch_st), phrases, model)
    assert [(a.pattern, a.flags) for a in found] == [
        ("LHLH", ("halving",)),
        ("LHLH", ()),
        ("LHLL", ("lost-syllables",)),
    ]


def test_a_single_word_needs_its_speakers_range(model):
    word = ("ab", (6, 6))
    assert "short-file" in answers(model, word)[0].flags
    pitch_st, phrases = sentence(BEFORE, BEFORE, BEFORE, BEFORE, AFTER)
    pooled = speaker_range(pitch_histogram(Utterance(phrases, track_of(pitch_st))))
    high, low = (answers(model, ("ab", (st, st)), pooled=pooled)[0] for st in (6, -5))
    assert (high.pattern[0], low.pattern[0], high.flags) == ("H", "L", ())


def test_the_users_ip_tier_decides_where_boundary_tones_go(model):
    pitch_st, phrases = sentence(BEFORE, AFTER)
    phrases = [replace(phrases[0], ip_final=True), replace(phrases[1], ip_final=False)]
    first, last = (answer.tones[-1].symbol for answer in predicted(track_of(pitch_st), phrases, model))
    assert (first in ("H%", "HL%"), last) == (True, "La")


def test_a_model_answers_from_its_own_label_sets(model, tmp_path):
    patterns, endings = ("LL", "LH"), ("", "HLH%", "L%")
    head, ending_head = model.pattern_head, model.ending_head
    chosen, ends = (
        [model.recipe.patterns.index(each) for each in patterns],
        [model.recipe.endings.index(each) for each in ("", "H%", "L%")],
    )
    other = replace(
        model,
        recipe=replace(model.recipe, patterns=patterns, endings=endings),
        pattern_head=LinearHead(head.weights[:, chosen], head.bias[chosen]),
        ending_head=LinearHead(ending_head.weights[:, ends], ending_head.bias[ends]),
        onset_prior=np.ascontiguousarray(model.onset_prior[:, chosen]),
    )
    (tmp_path / "m").write_bytes(model_to_bytes(other))
    *_, last = answers(load_model(tmp_path / "m"), BEFORE, ("노래", (-3, (0, 6))))
    assert (last.pattern, last.boundary_tone, tuple(last.prediction.probabilities)) == ("LH", "HLH%", ("LH", "LL"))
