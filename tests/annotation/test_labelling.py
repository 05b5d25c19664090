from dataclasses import replace

import numpy as np
import pytest

from praat_dualglob.annotation.labelling import label_phrases
from praat_dualglob.contours.ranges import pitch_histogram
from tests.tracks import sentence, track_of

BEFORE, AFTER = ("나라마다", (-3, 2, -1, 2)), ("울려나와요", (-3, 1, 0, -4, (-6, -7)))


def answers(model, *aps, **options):
    pitch_st, phrases = sentence(*aps)
    return label_phrases(track_of(pitch_st), phrases, model, **options)


def test_a_textbook_sentence(model):
    found = answers(model, BEFORE, ("하나하나", (5, 5, 0, 3)), ("노래", (-3, 1)), AFTER)
    assert [(a.pattern, a.boundary_tone) for a in found] == [("LHLH", ""), ("HHLH", ""), ("LH", ""), ("LHLL", "L%")]
    assert all(sum(answer.probabilities) == pytest.approx(1) and not answer.flags for answer in found)


@pytest.mark.parametrize(
    ("text", "heights", "pattern"), [("카나다나", (-4, 2, -2, 2), "LHLH"), ("나나나나", (7, 7, 1, 4), "HHLH")]
)
def test_clear_pitch_overrules_the_onset_and_is_flagged(model, text, heights, pattern):
    answer = answers(model, BEFORE, (text, heights), AFTER)[1]
    assert (answer.pattern, answer.flags) == (pattern, ("onset-mismatch",))


def test_the_onset_settles_doubtful_pitch_unless_it_is_ignored_or_not_hangul(model):
    def chances(text, **options):
        return dict(answers(model, BEFORE, (text, (2, 2.3)), AFTER, **options)[1].ranking)

    assert chances("카나")["HH"] > chances("ka")["HH"] > chances("가나")["HH"]
    assert chances("카나", use_text=False) == chances("가나", use_text=False) == chances("ka") == chances("일나")


def test_too_little_pitch_gives_no_guess(model):
    pitch_st, phrases = sentence(BEFORE, ("스스스", (0, 0, 0)), AFTER)
    pitch_st[track_of(pitch_st).frames(phrases[1].start_s, phrases[1].syllables[1].end_s)] = np.nan
    answer = label_phrases(track_of(pitch_st), phrases, model)[1]
    assert (answer.pattern, answer.reason, answer.tones, answer.probabilities) == ("?", "too little pitch", (), ())
    assert [a.pattern for a in label_phrases(track_of(pitch_st * np.nan), phrases, model)] == ["?"] * 3


def test_halving_and_lost_syllables_are_flagged_and_survived(model):
    pitch_st, phrases = sentence(BEFORE, BEFORE, AFTER)
    pitch_st[48:60] -= 12
    pitch_st[189:207] = np.nan
    found = label_phrases(track_of(pitch_st), phrases, model)
    assert [(a.pattern, a.flags) for a in found] == [
        ("LHLH", ("halving",)),
        ("LHLH", ()),
        ("LHLL", ("lost-syllables",)),
    ]


def test_a_single_word_needs_its_speakers_range(model):
    word = ("ab", (6, 6))
    assert "short-file" in answers(model, word)[0].flags
    pitch_st, phrases = sentence(BEFORE, BEFORE, BEFORE, BEFORE, AFTER)
    pooled = pitch_histogram(track_of(pitch_st), phrases)
    high, low = (answers(model, ("ab", (st, st)), pooled=pooled)[0] for st in (6, -5))
    assert (high.pattern[0], low.pattern[0], high.flags) == ("H", "L", ())


def test_the_users_ip_tier_decides_where_boundary_tones_go(model):
    pitch_st, phrases = sentence(BEFORE, AFTER)
    phrases = [replace(phrases[0], ip_final=True), replace(phrases[1], ip_final=False)]
    first, last = (answer.tones[-1].symbol for answer in label_phrases(track_of(pitch_st), phrases, model))
    assert (first in ("H%", "HL%"), last) == (True, "La")
