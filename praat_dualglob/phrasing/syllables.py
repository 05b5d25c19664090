"""The syllables of a word or AP, from an aligner's phones or else from its text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from praat_dualglob.ktobi.hangul import CODAS, ONSETS, VOWELS, compose, hangul_syllables
from praat_dualglob.ktobi.reading import spoken_syllables
from praat_dualglob.textgrid.speech import UNKNOWN_WORD, Spoken
from praat_dualglob.textgrid.tiers import Item

# Letter=its spellings. A dot marks a phone that only ends a syllable. Case does not matter.
_PHONE_SETS = {
    # The Montreal Forced Aligner, and IPA at large; looked up without length and secondary articulation.
    "IPA": """
        ㄱ=k,ɡ,g,c,ɟ ㄲ=k͈,c͈ ㅋ=kʰ,cʰ ㄷ=t,d ㄸ=t͈ ㅌ=tʰ ㅂ=p,b ㅃ=p͈ ㅍ=pʰ ㅈ=tɕ,dʑ,tʃ,dʒ ㅉ=tɕ͈,t͈ɕ ㅊ=tɕʰ,tʃʰ
        ㅅ=s,sʰ,ɕ,ɕʰ,ʃ ㅆ=s͈,ɕ͈ ㅎ=h,ɦ,x,ç,ɸ,ɣ,ʝ,β ㅁ=m ㄴ=n,ɲ ㄹ=ɾ,r,l,ɭ,ʎ ㅇ.=ŋ ㄱ.=k̚ ㄷ.=t̚ ㅂ.=p̚
        y=j,ɰ w=w,ɥ ㅏ=ɐ,a,ɑ ㅐ=ɛ,æ ㅔ=e ㅓ=ʌ,ə ㅗ=o ㅜ=u ㅡ=ɨ,ɯ ㅣ=i ㅚ=ø ㅟ=y""",
    "koreanfa": """
        ㄱ=k0 ㄲ=kk ㅋ=kh ㄷ=t0 ㄸ=tt ㅌ=th ㅂ=p0 ㅃ=pp ㅍ=ph ㅈ=c0 ㅉ=cc ㅊ=ch ㅅ=s0 ㅆ=ss ㅎ=h0,hh ㅁ=mm ㄴ=nn
        ㄹ=rr,ll ㄱ.=kf ㄷ.=tf ㅂ.=pf ㅁ.=mf ㄴ.=nf ㅇ.=ng ㅏ=aa ㅐ=qq ㅔ=ee ㅓ=vv ㅗ=oo ㅜ=uu ㅡ=xx ㅣ=ii
        ㅑ=ya ㅒ=yq ㅖ=ye ㅕ=yv ㅛ=yo ㅠ=yu ㅘ=wa ㅙ=wq ㅚ=wo ㅝ=wv ㅞ=we ㅟ=wi ㅢ=xi""",
    "kfaligner": """
        ㄱ=g ㄲ=gg ㅋ=k ㄷ=d ㄸ=dd ㅌ=t ㅂ=b ㅃ=bb ㅍ=p ㅈ=j ㅉ=jj ㅊ=c ㅅ=s ㅆ=ss ㅎ=h ㅁ=m ㄴ=n ㄹ=r,l ㅇ.=ng
        ㅏ=a ㅐ=ae ㅔ=e ㅓ=eo ㅗ=o ㅜ=u ㅡ=eu ㅣ=i ㅑ=ya ㅒ=yae ㅖ=ye ㅕ=yeo ㅛ=yo ㅠ=yu
        ㅘ=wa ㅙ=wae ㅚ=oe ㅝ=weo ㅞ=we ㅟ=wi ㅢ=yi""",
    "Hangul": " ".join(f"{letter}{'.' * (letter == 'ㅇ')}={letter}" for letter in {*ONSETS, *VOWELS, *CODAS[1:]}),
    "conjoining jamo": " ".join(
        f"{letter}{mark}={chr(first + number)}"
        for letters, first, mark in ((ONSETS, 0x1100, ""), (VOWELS, 0x1161, ""), (CODAS[1:], 0x11A8, "."))
        for number, letter in enumerate(letters)
    ),
}
_PHONES = [
    {
        spelling: (letter[0], letter.endswith("."))
        for letter, spellings in (entry.split("=") for entry in table.split())
        for spelling in spellings.split(",")
    }
    for table in _PHONE_SETS.values()
]
_LONG = "ː"
_IGNORED_MARKS = str.maketrans("", "", _LONG + "ʲʷ\u0361\u0325")  # the last two: tie bar, voiceless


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


@dataclass(frozen=True)
class Phone:
    """`letter` is a jamo, or the glide y or w. A `long` consonant closes one syllable and opens the next."""

    letter: str
    coda_only: bool = False
    long: bool = False

    @property
    def is_vowel(self) -> bool:
        return self.letter in VOWELS

    @property
    def is_glide(self) -> bool:
        return self.letter in "yw"


def identify_phones(labels: Iterable[str]) -> dict[str, Phone]:
    """What each label means in the phone set that knows most of them. Labels outside that set are left out."""
    counts = Counter(labels)
    plain = {label: unicodedata.normalize("NFC", label).translate(_IGNORED_MARKS).lower() for label in counts}
    # IPA is never in capitals, and its j and k are not kfaligner's J and K.
    candidates = _PHONES[1:] if all(label.isupper() for label in counts) else _PHONES
    phones = max(candidates, key=lambda known: sum(count for label, count in counts.items() if plain[label] in known))
    return {label: Phone(*phones[plain[label]], long=_LONG in label) for label in counts if plain[label] in phones}


class Syllabifier:
    """Splits the words or APs of one voice. `guessed_s` gathers the edges that are only an even split."""

    def __init__(self, phones: Spoken) -> None:
        self._phones = phones
        self._meaning = identify_phones(phone.text for phone in phones.items)
        if "ㅇ" in self._meaning and self._has_silent_onsets():
            self._meaning["ㅇ"] = Phone("ㅇ")
        self.guessed_s: set[float] = set()

    @property
    def understands_phones(self) -> bool:
        return 2 * sum(phone.text in self._meaning for phone in self._phones.items) >= len(self._phones.items)

    def _has_silent_onsets(self) -> bool:
        """Some aligners give a time to the ㅇ that is only written. A spoken one always follows a vowel."""
        texts = ["", *(phone.text for phone in self._phones.items)]
        return any(text == "ㅇ" and before not in tuple(VOWELS) for before, text in pairwise(texts))

    def vowel_start_s(self, syllable: Item) -> float | None:
        meanings = ((phone, self._meaning.get(phone.text)) for phone in self._phones.within(syllable))
        return next((phone.start_s for phone, meaning in meanings if meaning and meaning.is_vowel), None)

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
    onset = next((phone.letter for phone in before if phone.letter in ONSETS), "")
    glide = before[-1].letter if before else ""
    return compose(onset, _WITH_GLIDE.get(glide, {}).get(vowel.letter, vowel.letter), after[0].letter if after else "")


def _between(edges_s: Sequence[float], texts: Sequence[str]) -> list[Item]:
    return [Item(start_s, end_s, text) for (start_s, end_s), text in zip(pairwise(edges_s), texts, strict=True)]
