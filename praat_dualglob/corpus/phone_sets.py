"""The phone sets of Korean forced aligners, each phone with the Hangul letter that it stands for."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from praat_dualglob.ktobi.jamo import ONSETS, VOWELS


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
    "Hangul": " ".join(f"{letter}{'.' * (letter == 'ㅇ')}={letter}" for letter in ONSETS + VOWELS),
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


def identify_phones(labels: Iterable[str]) -> dict[str, Phone]:
    """What each label means in the phone set that knows most of them. Labels outside that set are left out."""
    counts = Counter(labels)
    plain = {label: unicodedata.normalize("NFC", label).translate(_IGNORED_MARKS).lower() for label in counts}
    # IPA is never in capitals, and its j and k are not kfaligner's J and K.
    candidates = _PHONES[1:] if all(label.isupper() for label in counts) else _PHONES
    phones = max(candidates, key=lambda known: sum(count for label, count in counts.items() if plain[label] in known))
    return {label: Phone(*phones[plain[label]], long=_LONG in label) for label in counts if plain[label] in phones}
