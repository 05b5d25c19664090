import unicodedata

import pytest

from praat_dualglob.ktobi.hangul import compose, letters
from praat_dualglob.ktobi.reading import spoken_syllables


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("“바라봐요?”", "바라봐요"),
        (unicodedata.normalize("NFD", "한국 말"), "한국말"),
        ("2018년", "이천십팔년"),
        ("10,000원", "만원"),
        ("110000", "십일만"),
        ("100010000", "일억일만"),
        ("0", "영"),
        ("64.5%", "육십사점오퍼센트"),
        ("3개", "세개"),
        ("3개월", "삼개월"),
        ("20살", "스무살"),
        ("21명", "스물한명"),
        ("5km를", "오킬로미터를"),
        ("010", "공일공"),
        ("１２", "십이"),
        ("KBS는", "케이비에스는"),
        ("AI가", "에이아이가"),
        ("韓國의", "韓國의"),
        ("...", ""),
    ],
)
def test_text_is_read_as_it_is_spoken(written, spoken):
    assert spoken_syllables(written) == list(spoken)


@pytest.mark.parametrize("word", ["nu-na-neun", "an-nyeong-ha-se-yo", "MA-EUL", "HAM-GGE", "gi-cha", "ha-nɯl", "ui-sa"])
def test_romanised_korean_is_split_at_its_vowels(word):
    assert spoken_syllables(word.replace("-", "")) == word.split("-")


def test_every_syllable_is_put_together_from_its_letters():
    assert letters("닭") == ("ㄷ", "ㅏ", "ㄺ")
    assert letters("a") == letters("") == ("", "", "")
    assert all(compose(*letters(chr(code))) == chr(code) for code in range(ord("가"), ord("힣") + 1))
