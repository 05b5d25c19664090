"""The syllables of a word or AP, from its phones or else from its text."""

import re
from collections.abc import Sequence
from itertools import pairwise

from praat_dualglob.corpus.labels import UNKNOWN_WORD, Spoken
from praat_dualglob.corpus.phone_sets import Phone, identify_phones
from praat_dualglob.corpus.tiers import Item
from praat_dualglob.ktobi.hangul import hangul_syllables
from praat_dualglob.ktobi.jamo import compose
from praat_dualglob.ktobi.reading import spoken_syllables

UNKNOWN_SYLLABLE = "σ"  # the text of a syllable that was counted from the duration alone
_USUAL_SYLLABLE_S = 0.16
_PLAUSIBLE_SYLLABLE_S = (0.04, 0.7)
_MOST_GUESSED_SYLLABLES = 40
# Labels that mark a phrase without spelling it: its kind, a serial number, or its tones.
_PLACEHOLDER = re.compile(r"(?i:ap|ip|α|[apx]|xxx?|phrase|강세구)[-_ ]?\d*|[LH][LHa+% -]*")
_WITH_GLIDE = {
    "y": dict(zip("ㅏㅐㅓㅔㅗㅜ", "ㅑㅒㅕㅖㅛㅠ", strict=True)),
    "w": dict(zip("ㅏㅐㅓㅔㅣ", "ㅘㅙㅝㅞㅟ", strict=True)),
}


class Syllabifier:
    """Splits the words or APs of one voice. `guessed_s` gathers the edges that are only an even split."""

    def __init__(self, phones: Spoken) -> None:
        self._phones = phones
        self._meaning = identify_phones(phone.text for phone in phones.items)
        self.guessed_s: set[float] = set()

    def split(self, span: Item) -> list[Item]:
        written = _written_syllables(span)
        heard = self._from_phones(span)
        if heard and len(heard) == len(written) and all(map(hangul_syllables, written)):
            return [syllable._replace(text=text) for syllable, text in zip(heard, written, strict=True)]
        # Phones know better how digits and other scripts were read; but aligners drop the devoiced vowels of Hangul.
        if heard and (len(heard) >= len(written) or written != hangul_syllables(span.text)):
            return heard
        if not written:
            count = round((span.end_s - span.start_s) / _USUAL_SYLLABLE_S)
            written = [UNKNOWN_SYLLABLE] * min(max(count, 1), _MOST_GUESSED_SYLLABLES)
        step_s = (span.end_s - span.start_s) / len(written)
        inner_s = [span.start_s + step_s * index for index in range(1, len(written))]
        self.guessed_s.update(inner_s)
        return _between([span.start_s, *inner_s, span.end_s], written)

    def _from_phones(self, span: Item) -> list[Item]:
        """One syllable for each vowel, spelled as pronounced; none where a phone is unknown."""
        items = self._phones.within(span)
        if not all(item.text in self._meaning for item in items):
            return []
        phones = [self._meaning[item.text] for item in items]
        vowels = [index for index, phone in enumerate(phones) if phone.is_vowel]
        if not vowels:
            return []
        starts = [0, *(_onset_index(phones, *pair) for pair in pairwise(vowels)), len(phones)]
        edges_s, texts = [span.start_s], []
        for (first, stop), vowel in zip(pairwise(starts), vowels, strict=True):
            shared = stop < len(phones) and stop == vowel + 1 and phones[stop].long and not phones[stop].is_vowel
            texts.append(_spell(phones[first:vowel], phones[vowel], phones[vowel + 1 : stop + shared]))
            if stop < len(phones):
                edges_s.append((items[stop].start_s + items[stop].end_s) / 2 if shared else items[stop].start_s)
        edges_s.append(span.end_s)
        return _between(edges_s, texts) if all(start < end for start, end in pairwise(edges_s)) else []


def _written_syllables(span: Item) -> list[str]:
    """The syllables that the label spells, or none if it is no transcription."""
    if _PLACEHOLDER.fullmatch(span.text) or UNKNOWN_WORD.fullmatch(span.text):
        return []
    syllables = spoken_syllables(span.text)
    if not syllables or hangul_syllables(span.text):
        return syllables
    shortest_s, longest_s = _PLAUSIBLE_SYLLABLE_S
    return syllables if shortest_s <= (span.end_s - span.start_s) / len(syllables) <= longest_s else []


def _onset_index(phones: Sequence[Phone], previous_vowel: int, vowel: int) -> int:
    """A Korean syllable opens with at most one consonant and a glide, and takes them whenever it can."""
    start = vowel
    if phones[start - 1].is_glide:
        start -= 1
    if start - 1 > previous_vowel and not phones[start - 1].coda_only:
        start -= 1
    return start


def _spell(before: Sequence[Phone], vowel: Phone, after: Sequence[Phone]) -> str:
    onset = next((phone.letter for phone in before if not phone.is_glide), "")
    glide = before[-1].letter if before else ""
    return compose(onset, _WITH_GLIDE.get(glide, {}).get(vowel.letter, vowel.letter), after[0].letter if after else "")


def _between(edges_s: Sequence[float], texts: Sequence[str]) -> list[Item]:
    return [Item(start_s, end_s, text) for (start_s, end_s), text in zip(pairwise(edges_s), texts, strict=True)]
