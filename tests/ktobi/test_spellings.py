import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praat_dualglob.ktobi import spellings
from praat_dualglob.ktobi.patterns import BOUNDARY_TONES, PATTERNS, SYMBOLS, final_letter
from praat_dualglob.ktobi.spellings import Spelling, read_ending, read_label


@pytest.mark.parametrize(
    ("labels", "pattern", "ending"),
    [
        (["LHLH", "lhlh", "L H L H", "L-H-L-H", "LH-LH", "ＬＨＬＨ", "L–H–L–H", "[LHLH]", "LH_LH\u200b"], "LHLH", None),
        (["LHLHa", "L+HL+Ha", "L+H L+Ha", "L +H L+ Ha", "l+h l+ha"], "LHLH", ""),
        (["L+HHa", "L+H Ha"], "LHH", ""),
        (["LL+Ha", "L L+Ha"], "LLH", ""),
        (["LHa", "L Ha"], "LH", ""),
        (["L+H L+ L%", "LHLL%", "L+HL+L%", "L H L L%", "LHLL L%", "LHLLa L%", "LHLL％"], "LHLL", "L%"),
        (["L +H L+ > HL%", "LHL HL%", "LHLH HL%"], "LHLH", "HL%"),
        (["HHLHL%"], "HHLH", "HL%"),
        (["H H%", "HH H%", "HH%"], "HH", "H%"),
        (["LHL%"], None, "LHL%"),
        (["LHLH%"], None, "LHLH%"),
    ],
)
def test_spellings_of_one_label(labels, pattern, ending):
    assert {label: read_label(label) for label in labels} == dict.fromkeys(labels, Spelling(pattern, ending))


@pytest.mark.parametrize(
    ("labels", "problem"),
    [
        (["L+Ha", "L+ Ha", "+H", "+H L+ Ha", "L +H L+"], spellings.FRAGMENT),
        (["HHH", "H+HHa", "LLL", "LHHH", "LHLLH", "LLLLL%"], spellings.NOT_A_PATTERN),
        (["?", "LHLH?", "?LH", "L X Ha", "Xa?", "X%?", "a", "%", "L +H L+ %", "L(H)LH"], spellings.UNCERTAIN),
        (["L Ha L Ha", "H L% L Ha"], spellings.SEVERAL),
        (["LHL L%", "LH H%"], spellings.TWO_READINGS),
        (["", "sil", "THLH", "F%", "AP", "학교"], spellings.NOT_TONES),
    ],
)
def test_unreadable_labels_say_why(labels, problem):
    found = {label: (read_label(label).pattern, read_label(label).problem) for label in labels}
    assert found == dict.fromkeys(labels, (None, problem))


def test_the_tools_own_points_read_back():
    for pattern, symbols in SYMBOLS.items():
        assert read_label(" ".join(symbols), on_points=True) == Spelling(pattern, "")
        for tone in BOUNDARY_TONES:
            if len(pattern) > 1 and final_letter(tone) == pattern[-1]:
                assert read_label(" ".join([*symbols[:-1], tone]), on_points=True) == Spelling(pattern, tone)


def test_lha_on_a_point_tier_only_ends_an_ap():
    assert read_label("LHa", on_points=True) == Spelling(None, "")


def test_folding_one_letter_per_syllable():
    folded = {"HHH": "HH", "LLL": "LL", "LHHH": "LHH", "LLLH": "LLH", "LHLLH": "LHLH", "HHLLL": "HHLL", "HLHL": None}
    assert {label: read_label(label, fold=True).pattern for label in folded} == folded
    assert [read_label(pattern, fold=True).pattern for pattern in PATTERNS] == list(PATTERNS)


def test_endings():
    endings = {"-": "", "–": "", "LHa": "", "L%": "L%", "hl": "HL%", "LHLH %": "LHLH%", "F%": None, "LL%": None}
    assert {label: read_ending(label).ending for label in endings} == endings
    assert read_ending("LL%").problem == spellings.NOT_A_BOUNDARY_TONE


@settings(derandomize=True, max_examples=500, database=None)
@given(st.text("LLHHa+% -?>", max_size=9), st.booleans(), st.booleans())
def test_any_label_gives_an_answer_or_a_reason(label, on_points, fold):
    spelling = read_label(label, on_points=on_points, fold=fold)
    assert spelling.pattern in (None, *PATTERNS)
    assert spelling.ending in (None, "", *BOUNDARY_TONES)
    assert not (spelling.pattern and spelling.problem)
    assert spelling.pattern or spelling.problem or spelling.ending is not None
    assert read_ending(label).problem or read_ending(label).ending is not None
