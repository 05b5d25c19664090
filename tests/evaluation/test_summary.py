from dataclasses import replace

import pytest

from praat_dualglob.evaluation.cases import Case
from praat_dualglob.evaluation.summary import score_cases, text_only_patterns

CASES = [
    Case("LHLH", "LHLH", 0.95, "", "", 4, "L", "a", "F"),
    Case("LHH", "LLH", 0.55, "", "H%", 3, "L", "a", "F"),
    Case("HHLL", "HHLL", 0.85, "L%", "L%", 5, "H", "a", "F", trained_on=True),
    Case("HH", "LH", 0.65, "HL%", "H%", 2, "H", "b", "M"),
    Case("LL", "?", None, "L%", None, 2, "L", "b", "M"),
    Case(None, "H", 0.99, None, "", 1, "L", "b", "M"),
    Case(None, "HH", 0.99, "H%", "", 2, "H", "b", "M"),
]


def counts(share):
    return share.count, share.total


def test_every_score_by_hand():
    scores = score_cases(CASES, other_spans=3)
    assert counts(scores.accuracy) == (2, 5)
    assert counts(scores.span_and_pattern) == (2, 8)
    assert counts(scores.unanswered) == (1, 7)
    assert scores.macro_f1 == pytest.approx(2 / 7)
    assert scores.kappa == pytest.approx((2 / 5 - 2 / 25) / (1 - 2 / 25))
    assert scores.confident_half == pytest.approx(2 / 3)
    assert scores.calibration.error == pytest.approx((0.05 + 0.55 + 0.15 + 0.65) / 4)
    assert [share.count for share in scores.per_position.values()] == [3, 3, 3, 4]
    groups = scores.per_ip_position | scores.per_speaker | scores.per_sex
    assert {name: counts(group.accuracy) for name, group in groups.items()} == {
        "medial": (1, 2), "final": (1, 3), "a": (2, 3), "b": (0, 2), "F": (2, 3), "M": (0, 2)
    }  # fmt: skip
    assert counts(scores.boundaries.tone) == (1, 4)
    assert counts(scores.boundaries.ip_end_recall) == (2, 4)
    assert counts(scores.boundaries.ip_end_precision) == (2, 3)
    assert counts(scores.boundaries.ip_end_accuracy) == (3, 6)
    assert (counts(scores.onset.high), counts(scores.onset.low)) == ((2, 3), (2, 3))
    assert scores.trained_on == 1


def test_the_onset_score_is_balanced():
    cases = [Case(None, "LH", syllables=2, onset_tone=tone) for tone in "LLLLLLLLLH"]
    assert score_cases(cases).onset.score == 0.5
    assert score_cases(cases[:9]).onset.score is None


def test_no_cases_give_no_scores():
    scores = score_cases([])
    assert (scores.accuracy.value, scores.macro_f1, scores.calibration, scores.boundaries) == (None,) * 4


def test_the_baseline_learns_from_other_speakers_only():
    cases = [Case(label, "?", syllables=3, onset_tone="L", speaker=label) for label in ["LLH"] * 5 + ["LH"] * 2]
    assert text_only_patterns(cases) == ["LH"] * 5 + ["LLH"] * 2


@pytest.mark.parametrize("one_speaker", [True, False])
def test_no_guess_depends_on_its_own_reference(one_speaker):
    cases = [replace(case, speaker="") if one_speaker else case for case in CASES[:5]]
    for index, guess in enumerate(text_only_patterns(cases)):
        changed = [*cases[:index], replace(cases[index], reference="HLL"), *cases[index + 1 :]]
        assert text_only_patterns(changed)[index] == guess


def test_with_nothing_to_learn_from_the_baseline_is_the_usual_pattern():
    assert text_only_patterns([Case("HL", "?", syllables=7, onset_tone="H")]) == ["HHLH"]
