"""Hangul syllables taken apart into their letters (jamo), and put together."""

from functools import lru_cache

ONSETS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
CODAS = ("", *"ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ")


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
