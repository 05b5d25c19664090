"""Hangul in the letters of the Revised Romanization, as pronounced, syllable by syllable."""

from collections.abc import Sequence

from praat_dualglob.ktobi.hangul import is_syllable, letters
from praat_dualglob.ktobi.sound_changes import pairs, pronounce

_ONSETS = pairs("ㄱ:g ㄲ:kk ㄴ:n ㄷ:d ㄸ:tt ㄹ:r ㅁ:m ㅂ:b ㅃ:pp ㅅ:s ㅆ:ss ㅈ:j ㅉ:jj ㅊ:ch ㅋ:k ㅌ:t ㅍ:p ㅎ:h")
_VOWELS = pairs(
    "ㅏ:a ㅐ:ae ㅑ:ya ㅒ:yae ㅓ:eo ㅔ:e ㅕ:yeo ㅖ:ye ㅗ:o ㅘ:wa ㅙ:wae ㅚ:oe "
    "ㅛ:yo ㅜ:u ㅝ:wo ㅞ:we ㅟ:wi ㅠ:yu ㅡ:eu ㅢ:ui ㅣ:i"
)
_CODAS = pairs("ㄱ:k ㄴ:n ㄷ:t ㄹ:l ㅁ:m ㅂ:p ㅇ:ng")
_LAX = pairs("ㄲ:ㄱ ㄸ:ㄷ ㅃ:ㅂ ㅆ:ㅅ ㅉ:ㅈ")


def romanised(syllables: Sequence[str]) -> list[str]:
    """Whatever is no Hangul syllable stays. The system does not write the tensing of a lax consonant."""
    is_hangul = [len(each) == 1 and is_syllable(each) for each in syllables]
    said = pronounce([each if is_own else " " for each, is_own in zip(syllables, is_hangul, strict=True)])
    spelled, last_coda = [], ""
    for text, is_own, (onset, _, coda) in zip(syllables, is_hangul, said, strict=True):
        written, vowel, _ = letters(text) if is_own else ("", "", "")
        onset = written if _LAX.get(onset) == written else onset
        start = "l" if onset == last_coda == "ㄹ" else _ONSETS.get(onset, "")
        spelled.append(start + _VOWELS[vowel] + _CODAS.get(coda, "") if is_own else text)
        last_coda = coda
    return spelled
