"""How the syllables of a word are pronounced: liaison, aspiration, assimilation and tensing.

These are the rules of the Standard Pronunciation (표준 발음법) that need no knowledge of a word's parts.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from praat_dualglob.ktobi.hangul import letters

SPOKEN_CODAS = "ㄱㄴㄷㄹㅁㅂㅇ"


def pairs(table: str) -> dict[str, str]:
    """From "key:value key:value"."""
    return dict(entry.split(":") for entry in table.split())


_CLUSTERS = pairs("ㄳ:ㄱㅅ ㄵ:ㄴㅈ ㄶ:ㄴㅎ ㄺ:ㄹㄱ ㄻ:ㄹㅁ ㄼ:ㄹㅂ ㄽ:ㄹㅅ ㄾ:ㄹㅌ ㄿ:ㄹㅍ ㅀ:ㄹㅎ ㅄ:ㅂㅅ")
_NEUTRAL = pairs(
    "ㄲ:ㄱ ㅋ:ㄱ ㄳ:ㄱ ㄺ:ㄱ ㅅ:ㄷ ㅆ:ㄷ ㅈ:ㄷ ㅊ:ㄷ ㅌ:ㄷ ㅎ:ㄷ ㅍ:ㅂ ㄿ:ㅂ ㅄ:ㅂ "
    "ㄵ:ㄴ ㄶ:ㄴ ㄻ:ㅁ ㄼ:ㄹ ㄽ:ㄹ ㄾ:ㄹ ㅀ:ㄹ"
)
_ASPIRATED = pairs("ㄱ:ㅋ ㄷ:ㅌ ㅂ:ㅍ ㅈ:ㅊ")
_TENSE = pairs("ㄱ:ㄲ ㄷ:ㄸ ㅂ:ㅃ ㅅ:ㅆ ㅈ:ㅉ")
_NASAL = pairs("ㄱ:ㅇ ㄷ:ㄴ ㅂ:ㅁ")
_PALATAL = pairs("ㄷ:ㅈ ㅌ:ㅊ")
_AFTER_PALATAL = pairs("ㅑ:ㅏ ㅕ:ㅓ ㅛ:ㅗ ㅠ:ㅜ ㅖ:ㅔ")

_ROMAN_ONSETS = pairs(
    "kk:ㄲ gg:ㄲ tt:ㄸ dd:ㄸ pp:ㅃ bb:ㅃ ss:ㅆ jj:ㅉ ch:ㅊ sh:ㅅ g:ㄱ n:ㄴ d:ㄷ r:ㄹ l:ㄹ m:ㅁ b:ㅂ v:ㅂ s:ㅅ "
    "j:ㅈ z:ㅈ k:ㅋ c:ㅋ q:ㅋ t:ㅌ p:ㅍ f:ㅍ h:ㅎ"
)
_ROMAN_VOWELS = pairs(
    "yae:ㅒ yeo:ㅕ wae:ㅙ ae:ㅐ eo:ㅓ eu:ㅡ oe:ㅚ ui:ㅢ oo:ㅜ ee:ㅣ ya:ㅑ ye:ㅖ yo:ㅛ yu:ㅠ wa:ㅘ wo:ㅝ we:ㅞ wi:ㅟ "
    "a:ㅏ e:ㅔ i:ㅣ o:ㅗ u:ㅜ ŏ:ㅓ ŭ:ㅡ"
)
_ROMAN_CODAS = pairs("ng:ㅇ k:ㄱ g:ㄱ n:ㄴ t:ㄷ d:ㄷ s:ㅅ l:ㄹ r:ㄹ m:ㅁ p:ㅂ b:ㅂ")
_ROMAN = re.compile(f"({'|'.join(_ROMAN_ONSETS)})?.*?({'|'.join(_ROMAN_VOWELS)})({'|'.join(_ROMAN_CODAS)})?")


class Sounds(NamedTuple):
    """One syllable's jamo. A missing consonant is "", and so are all three if the script is not known."""

    onset: str
    vowel: str
    coda: str


def pronounce(syllables: Sequence[str]) -> list[Sounds]:
    """A word said on its own. A consonant that is carried over belongs to the syllable that it opens."""
    written = [_spelled(syllable) for syllable in syllables]
    spoken = []
    onset = written[0].onset if written else ""
    for (_, vowel, coda), following in zip(written, [*written[1:], Sounds("", "", "")], strict=False):
        coda, next_onset = _meet(coda, following)
        spoken.append(Sounds(onset, _vowel_after(onset, vowel), coda))
        onset = next_onset
    return spoken


def _spelled(syllable: str) -> Sounds:
    if roman := _ROMAN.match(syllable.lower()):
        return Sounds(_ROMAN_ONSETS.get(roman[1], ""), _ROMAN_VOWELS[roman[2]], _ROMAN_CODAS.get(roman[3], ""))
    onset, vowel, coda = letters(syllable)
    return Sounds("" if onset == "ㅇ" else onset, vowel, coda)


def _vowel_after(onset: str, vowel: str) -> str:
    if onset and vowel == "ㅢ":
        return "ㅣ"
    return _AFTER_PALATAL.get(vowel, vowel) if onset in ("ㅈ", "ㅉ", "ㅊ") else vowel


def _meet(coda: str, following: Sounds) -> tuple[str, str]:
    """What becomes of a coda and of the next onset."""
    onset, vowel, _ = following
    if not coda or not vowel:
        return _NEUTRAL.get(coda, coda), onset
    consonants = _CLUSTERS.get(coda, coda)
    stays, last = consonants[:-1], consonants[-1]
    if not onset:
        if last == "ㅇ":
            return coda, ""
        if last == "ㅎ":
            return "", stays
        if stays and last == "ㅅ":
            return stays, "ㅆ"
        return stays, _PALATAL.get(last, last) if vowel == "ㅣ" else last
    if last == "ㅎ" and onset in _TENSE:
        return stays, _ASPIRATED.get(onset, "ㅆ")
    if onset == "ㅎ" and (aspirated := _ASPIRATED.get(last) or _ASPIRATED.get(_NEUTRAL.get(coda, ""))):
        return stays if last in _ASPIRATED else "", "ㅊ" if (last, vowel) == ("ㄷ", "ㅣ") else aspirated
    if (coda, onset) == ("ㄺ", "ㄱ"):
        return "ㄹ", "ㄲ"
    return _assimilated(_NEUTRAL.get(coda, coda), onset, tenses=coda in "ㄵㄻㄼㄾ")


def _assimilated(coda: str, onset: str, *, tenses: bool) -> tuple[str, str]:
    if coda + onset in ("ㄴㄹ", "ㄹㄴ", "ㄹㄹ"):
        return "ㄹ", "ㄹ"
    if onset in "ㄴㄹㅁ":
        return _NASAL.get(coda, coda), "ㄴ" if onset == "ㄹ" else onset
    if coda == "ㄷ" and onset in "ㅅㅆ":
        return "", "ㅆ"
    return coda, _TENSE.get(onset, onset) if tenses or coda in _NASAL else onset
