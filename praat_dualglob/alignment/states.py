"""The sounds that the network tells apart, and the chain of them that a word should go through."""

from functools import lru_cache
from typing import NamedTuple

from praat_dualglob.ktobi.hangul import ONSETS, VOWELS
from praat_dualglob.ktobi.sound_changes import SPOKEN_CODAS, pronounce

STATES_PER_PHONE = 3  # its start, middle and end

_MERGED_VOWELS = {"ㅐ": "ㅔ", "ㅒ": "ㅖ", "ㅙ": "ㅞ", "ㅚ": "ㅞ"}  # Seoul speakers say these alike.
_PHONES = [
    *(("onset", jamo) for jamo in ONSETS if jamo != "ㅇ"),
    *(("vowel", jamo) for jamo in VOWELS if jamo not in _MERGED_VOWELS),
    *(("coda", jamo) for jamo in SPOKEN_CODAS),
]
_FIRST_STATE = {phone: STATES_PER_PHONE * number for number, phone in enumerate(_PHONES)}

# The network's outputs are the phones' states and silence. Two more states are worked out from those.
SILENCE = STATES_PER_PHONE * len(_PHONES)
OUTPUTS = SILENCE + 1
ANY_CONSONANT, ANY_VOWEL = OUTPUTS, OUTPUTS + 1
ALL_STATES = OUTPUTS + 2
VOWEL_STATES = slice(_FIRST_STATE["vowel", VOWELS[0]], _FIRST_STATE["coda", SPOKEN_CODAS[0]])


class Chain(NamedTuple):
    """A word's states, three to a phone; its phones as jamo, or "" if unknown; and each syllable's first phone."""

    states: tuple[int, ...]
    phones: tuple[str, ...]
    first_phones: tuple[int, ...]


@lru_cache(maxsize=16384)
def chain_of(syllables: tuple[str, ...]) -> Chain:
    states: list[int] = []
    phones: list[str] = []
    first_phones = []
    for sounds in pronounce(syllables):
        first_phones.append(len(phones))
        if not sounds.vowel:
            states += [ANY_CONSONANT] * STATES_PER_PHONE + [ANY_VOWEL] * STATES_PER_PHONE
            phones += ["", ""]
        for place, jamo in zip(("onset", "vowel", "coda"), sounds, strict=True):
            if jamo:
                first = _FIRST_STATE[place, _MERGED_VOWELS.get(jamo, jamo)]
                states += range(first, first + STATES_PER_PHONE)
                phones.append(jamo)
    return Chain(tuple(states), tuple(phones), tuple(first_phones))
