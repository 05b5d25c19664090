"""What Hangul spelling says about syllables and an AP's first tone."""

import unicodedata

from praat_dualglob.ktobi.jamo import is_syllable, letters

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
