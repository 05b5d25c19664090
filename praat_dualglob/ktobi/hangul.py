"""Hangul syllables, their letters (jamo), and what they say about an AP's first tone."""

import unicodedata
from functools import lru_cache

ONSETS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
CODAS = ("", *"ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ")


ONSET_CLASSES = {
    "aspirated": "ㅊㅋㅌㅍ",
    "tense": "ㄲㄸㅃㅆㅉ",
    "fricative": "ㅅㅎ",
    "lenis": "ㄱㄷㅂㅈ",
    "sonorant": "ㄴㄹㅁ",
    "none": "ㅇ",
}
HIGH_ONSETS = frozenset({"aspirated", "tense", "fricative"})
_CLASS_OF = {jamo: name for name, members in ONSET_CLASSES.items() for jamo in members}


def is_syllable(character: str) -> bool:
    return "가" <= character <= "힣"


@lru_cache(maxsize=4096)
def letters(syllable: str) -> tuple[str, str, str]:
    """Onset, vowel and coda; all three are "" for anything but one Hangul syllable."""
    if len(syllable) != 1 or not is_syllable(syllable):
        return "", "", ""
    rest, coda = divmod(ord(syllable) - ord("가"), len(CODAS))
    onset, vowel = divmod(rest, len(VOWELS))
    return ONSETS[onset], VOWELS[vowel], CODAS[coda]


def compose(onset: str, vowel: str, coda: str = "") -> str:
    """The syllable of these letters. A consonant that cannot end a syllable is left out."""
    ending = CODAS.index(coda) if coda in CODAS else 0
    return chr(ord("가") + (ONSETS.index(onset or "ㅇ") * len(VOWELS) + VOWELS.index(vowel)) * len(CODAS) + ending)


def hangul_syllables(text: str) -> list[str]:
    """The Hangul syllables of `text`, composed (NFC); everything else is left out."""
    return list(filter(is_syllable, unicodedata.normalize("NFC", text)))


def _first_letter(text: str) -> str:
    return next(filter(str.isalnum, unicodedata.normalize("NFC", text)), "")


def onset_class(text: str) -> str:
    """The class of the first consonant, or "" where `text` starts with a digit or another script."""
    return _CLASS_OF.get(letters(_first_letter(text))[0], "")


def expected_first_tone(text: str) -> str:
    """H after an aspirated, tense or fricative onset, L after others, "" where spelling does not tell.

    일 does not tell: many Seoul speakers born from 1970 on start it high (Jun and Cha 2015).
    """
    onset = onset_class(text)
    if not onset or _first_letter(text) == "일":
        return ""
    return "H" if onset in HIGH_ONSETS else "L"
