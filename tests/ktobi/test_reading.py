import unicodedata

import pytest

from praat_dualglob.ktobi.hangul import compose, letters
from praat_dualglob.ktobi.reading import UNKNOWN_SPEECH, spoken_syllables, spoken_words
from praat_dualglob.ktobi.sound_changes import pronounce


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
        ("10월에는", "시월에는"),
        ("6월", "유월"),
        ("16월", "십육월"),
        ("1번째", "첫번째"),
        ("11번째", "열한번째"),
        ("010-0000-1234", "공일공공공공공일이삼사"),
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


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("<LAUGH-학교에서> <VOCNOISE> 노래를<SIL>", "학교에서 노래를"),
        ("네 <IVER> 그래서 <PRIVATE.INFO>", "네 ? 그래서 ?"),
        ("b/ 어/ 학+ 학교* l/ u/ 가요", "어 학 학교 ? 가요"),
        ("(70%)/(칠십 프로)가 n/", "칠십 프로가"),
        ("{laughing} ((우리)) ((xx)) (()) &name1& -학- 학교", "우리 ? ? ? 학 학교"),
        ("<unk> 나는 [bracketed] <cutoff-학>", "? 나는 ? ?"),
        ("[음악] 안녕 (웃음) ♪ <i>하세요</i>", "안녕♪ 하세요"),
        ("학교(學校)에서 (정말) <어린 왕자>를", "학교에서 (정말) <어린 왕자>를"),
        ("- 왜 ? and/or", "왜? and/or"),
    ],
)
def test_transcribers_marks_are_not_read_out(written, said):
    words = spoken_words(written)
    assert ["?" if word.text == UNKNOWN_SPEECH else word.text for word in words] == said.split()
    assert [syllable for word in words for syllable in word.syllables] == spoken_syllables(written)


WRITTEN_AND_SAID = """
    옷이:오시 읽어요:일거요 값이:갑씨 강아지:강아지 좋아:조아 많이:마니 같이:가치 굳이:구지 닫히다:다치다
    놓고:노코 않다:안타 입학:이팍 못해:모태 밝히다:발키다 학교:학꾜 앉다:안따 읽고:일꼬 있습니다:이씀니다
    국물:궁물 신라:실라 칼날:칼랄 독립:동닙 심리:심니 놓는:논는 부엌:부억 닭:닥 희망:히망 가져:가저
    han-guk:한국 mul-i:무리
"""


@pytest.mark.parametrize("pair", WRITTEN_AND_SAID.split())
def test_sound_changes(pair):
    written, said = pair.split(":")
    syllables = written.split("-") if written.isascii() else list(written)
    assert "".join(compose(*sounds) for sounds in pronounce(syllables)) == said


def test_an_unknown_script_has_no_sounds_and_takes_none():
    assert pronounce(["옷", "國", "이"]) == [("", "ㅗ", "ㄷ"), ("", "", ""), ("", "ㅣ", "")]
