import unicodedata

import pytest

from praat_dualglob.errors import DualGlobError
from praat_dualglob.textgrid.roles import AP_ROLE, IP_ROLE, SYLLABLE_ROLE, WORD_ROLE, find_tier, usual_tiers
from praat_dualglob.textgrid.tiers import Tier


def named(*names):
    return [Tier(name, (), number=number) for number, name in enumerate(names, 1)]


@pytest.mark.parametrize(
    ("wanted", "number"), [("words", 1), ("WORDS", 1), ("2", 2), (2, 2), ("ip", 4), ("IP", 3), ("음절", 2), ("2024", 5)]
)
def test_a_tier_is_found_by_name_or_number(wanted, number):
    tiers = named("Words", unicodedata.normalize("NFD", "음절"), "IP", "ip", "2024")
    assert find_tier(tiers, wanted).number == number


def test_a_repeated_name_asks_for_the_number():
    with pytest.raises(DualGlobError, match=r"ambiguous: it fits tiers 1 and 3\..*by its number"):
        find_tier(named("AP", "notes", "AP"), "ap")


@pytest.mark.parametrize("wanted", ["tones", "3", "0"])
def test_a_missing_tier_lists_those_that_are_there(wanted):
    with pytest.raises(DualGlobError, match=r"Tiers here: 1 phones, 2 notes\."):
        find_tier(named("phones", "notes"), wanted)


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("APs", AP_ROLE),
        ("Accentual Phrase", AP_ROLE),
        ("AP_tier", AP_ROLE),
        ("강세구", AP_ROLE),
        ("Syllables", SYLLABLE_ROLE),
        ("민지 - words", WORD_ROLE),
        ("pWord.ortho.", WORD_ROLE),
        ("IP", IP_ROLE),
    ],
)
def test_usual_names(name, role):
    assert [tier.name for tier in usual_tiers(named("notes", "ip", name, "dg-AP"), role)] == [name]
