"""What spelling says about the consonants between two syllables, and so about their length and loudness."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from praat_dualglob.ktobi.hangul import HIGH_ONSETS, letters, onset_class

PAUSE_S = 0.15  # a shorter silence may be the closure of a stop

# Typical lengths in read speech.
_VOWEL_S = 0.1
_HIGH_VOWEL_S = 0.08
_CODA_S = 0.045
_EDGE_S = 0.02  # added to a word's first and last syllable
_ONSET_S = {"voiceless": 0.06, "lenis": 0.04, "sonorant": 0.03, "none": 0.0, "unknown": 0.04}

_SONORANT_CODAS = frozenset("ㄴㄹㅁㅇㄵㄶㄻㄼㄽㄾㅀ")


def onset_kind(syllable: str) -> str:
    """The first consonant as spelled: voiceless, lenis, sonorant, none or unknown."""
    onset = onset_class(syllable)
    return "voiceless" if onset in HIGH_ONSETS else onset or "unknown"


def usual_durations_s(syllables: Sequence[str]) -> list[float]:
    """How long the syllables of one word are at an ordinary tempo, if no pause follows."""
    contacts = [_as_spoken(left, right) for left, right in pairwise(syllables)]
    onsets = [onset_kind(syllables[0]), *(onset for _, onset in contacts)]
    codas = [*(coda for coda, _ in contacts), letters(syllables[-1])[2]]
    durations_s = [
        _ONSET_S[onset] + (_HIGH_VOWEL_S if letters(text)[1] in ("ㅡ", "ㅣ", "ㅜ") else _VOWEL_S) + _CODA_S * bool(coda)
        for text, onset, coda in zip(syllables, onsets, codas, strict=True)
    ]
    durations_s[0] += _EDGE_S
    durations_s[-1] += _EDGE_S
    return durations_s


@lru_cache(maxsize=16384)
def _as_spoken(left: str, right: str) -> tuple[str, str]:
    """The coda ("", sonorant or stop) and the onset kind after liaison, aspiration and the loss of ㅎ."""
    coda, onset, kind = letters(left)[2], letters(right)[0], onset_kind(right)
    if onset == "ㅎ" and coda and coda not in _SONORANT_CODAS:
        return "", "voiceless"
    if onset in ("ㅇ", "ㅎ"):
        if coda in ("", "ㅎ", "ㅇ"):
            return "sonorant" if coda == "ㅇ" else "", "none"
        if coda in "ㄴㄹㅁㄶㅀ":
            return "", "sonorant"
        stays = "sonorant" if coda in "ㄵㄺㄻㄼㄽㄾㄿ" else "stop" if coda in "ㄳㅄ" else ""
        return stays, "lenis" if coda in "ㄱㄷㅂㅈㄵㄺㄼ" else "sonorant" if coda == "ㄻ" else "voiceless"
    if coda in ("ㅎ", "ㄶ", "ㅀ") and kind == "lenis":
        return "" if coda == "ㅎ" else "sonorant", "voiceless"
    if not coda:
        return "", kind
    return "sonorant" if coda in _SONORANT_CODAS or kind == "sonorant" else "stop", kind
