import pytest

from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi import spellings
from praat_dualglob.labels.references import Unreadable, find_label_tier, read_references, usual_boundary_tier
from praat_dualglob.textgrid.tiers import Item, Tier

APS = [Item(0, 1, "가"), Item(1, 2, "나"), Item(2.5, 3, "다")]


def intervals(*items):
    return Tier("labels", tuple(Item(*item) for item in items))


def on_aps(*texts):
    return intervals(*(ap._replace(text=text) for ap, text in zip(APS, texts, strict=True) if text))


def points(*items):
    return Tier("labels", tuple(Item(time_s, time_s, text) for time_s, text in items), is_points=True)


def test_intervals_match_despite_loose_edges_and_pauses():
    found = read_references(APS, intervals((0.03, 1.05, "lhlh"), (1.05, 2, "HHH"), (2, 2.5, "sil"), (2.5, 3, "L Ha")))
    assert found.patterns == ("LHLH", None, "LH")
    assert found.endings == (None, None, "")
    assert found.unreadable == (Unreadable("labels", 1.05, 2, "HHH", spellings.NOT_A_PATTERN),)
    assert not found.unmatched


def test_a_question_mark_is_listed_though_it_looks_like_punctuation():
    assert [each.text for each in read_references(APS, on_aps("?", "#", "(LH)")).unreadable] == ["?", "(LH)"]


def test_a_label_of_another_span_is_not_the_aps():
    found = read_references(APS, intervals((0, 2, "lhlh"), (2.5, 2.7, "H"), (2.7, 3, "LH"), (4, 5, "HH")))
    assert found.patterns == (None, None, None)
    assert [item.text for item in found.unmatched] == ["LHLH", "H", "LH", "HH"]


def test_a_very_short_ap_is_not_lost_in_the_tolerance():
    found = read_references([Item(0, 0.06, "이"), Item(0.06, 1, "사람")], intervals((0, 1, "LHH")))
    assert found.patterns == (None, None)


def test_bare_patterns_are_medial_among_boundary_tones():
    assert read_references(APS, on_aps("LH", "", "LHLL%")).endings == ("", None, "L%")


@pytest.mark.parametrize(("final_s", "initial_s"), [(0.9, 1.1), (1.0, 1.1), (1.04, 1.1), (0.9, 0.97), (0.9, 1.0)])
def test_points_join_in_their_ap(final_s, initial_s):
    tier = points((0.1, "L"), (0.4, "+H"), (final_s, "Ha"), (initial_s, "H"), (1.9, "La"), (2.6, "L"), (3.02, "HL%"))
    found = read_references(APS, tier)
    assert found.patterns == ("LHH", "HL", "LH")
    assert found.endings == ("", "", "HL%")


def test_a_lone_final_tone_early_in_its_ap_stays_there():
    assert read_references(APS, points((0.1, "L"), (0.9, "Ha"), (1.03, "Ha"))).patterns == ("LH", "H", None)


def test_points_that_phrase_differently_are_unmatched():
    found = read_references(APS, points((0.1, "L"), (1.9, "Ha"), (2.55, "H"), (2.7, "Ha"), (2.8, "L"), (2.95, "Ha")))
    assert found.patterns == (None, None, None)
    assert found.unmatched == (Item(0.1, 1.9, "LH"), Item(2.55, 2.7, "HH"), Item(2.8, 2.95, "LH"))


def test_the_points_of_an_unlisted_neighbour_do_no_harm():
    tier = points((0.1, "L"), (0.97, "Ha"), (1.1, "H"), (1.9, "La"), (2.03, "Ha"))
    assert read_references(APS[1:2], tier).patterns == ("HL",)


def test_one_point_for_a_whole_pattern():
    assert read_references(APS, points((1.0, "LHLH"), (1.5, "H"), (3, "HHLL"))).patterns == ("LHLH", "H", "HHLL")


def test_a_phonological_tier_gives_endings_only():
    found = read_references(APS, points((1.01, "LHa"), (2, "LHa"), (3, "LHL%")))
    assert (found.patterns, found.endings, found.unreadable) == ((None,) * 3, ("", "", "LHL%"), ())


@pytest.mark.parametrize(
    ("boundaries", "endings"),
    [
        (on_aps("-", "", "L%"), ("", None, "L%")),
        (on_aps("", "H%", "L%"), ("", "H%", "L%")),
        (on_aps("", "?", "L%"), ("", None, "L%")),
        (intervals((0, 2, "HL%"), (2, 2.5, "sil"), (2.5, 3, "L")), ("", "HL%", "L%")),
        (points((2.2, "H%"), (2.9, "L%")), ("", "H%", "L%")),
        (intervals(), (None, None, None)),
    ],
)
def test_boundary_tiers(boundaries, endings):
    assert read_references(APS, on_aps("LH", "LH", "HL"), boundaries).endings == endings


def test_each_speaker_has_their_own_tiers():
    names = ["A - tones", "A - Boundary", "B - tones"]
    tiers = [Tier(name, (), number=number) for number, name in enumerate(names, 1)]
    assert find_label_tier(tiers, "Tones", prefix="B - ") == tiers[2]
    assert find_label_tier(tiers, "1", prefix="B - ") is None
    assert usual_boundary_tier(tiers, prefix="A - ") == tiers[1]
    assert usual_boundary_tier(tiers, prefix="B - ") is None
    with pytest.raises(DualGlobError, match="tiers 1 and 3"):
        find_label_tier(tiers, "tones")
