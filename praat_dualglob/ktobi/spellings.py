"""Tone labels as people spell them: `LHLH`, `l-h-l-h`, `L +H L+ Ha`, `LHLL%`."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from praat_dualglob.ktobi.patterns import BOUNDARY_TONES, PATTERNS, final_letter

# Why a label cannot be read.
NOT_TONES = "not a tone label"
UNCERTAIN = "marked as uncertain"
FRAGMENT = "may be only part of an AP's tones"
SEVERAL = "holds the tones of more than one AP"
NOT_A_PATTERN = "not one of the 16 patterns"
NOT_A_BOUNDARY_TONE = "not one of the nine boundary tones"
TWO_READINGS = "the boundary tone may replace the last tone or follow it"

_SEPARATORS = re.compile(r"[\s_.,;:/|>\"'‘’“”\[\]{}\u200b\ufeff\u2010-\u2015\u2212-]+")
_MEDIAL_MARK = re.compile(r"\s*(?:[\u2010-\u2015\u2212-]+|AP|NONE|0)\s*")


@dataclass(frozen=True, slots=True)
class Spelling:
    """What one label says. `pattern` is None where it gives none; `problem` says why, if the label is at fault.

    `ending` is a boundary tone, "" where an AP-final `a` puts the AP inside an IP, and None where nothing tells.
    """

    pattern: str | None = None
    ending: str | None = None
    problem: str = ""


@lru_cache(maxsize=4096)
def read_label(text: str, *, on_points: bool = False, fold: bool = False) -> Spelling:
    """Read one AP's label. For a point tier, join the AP's points with spaces and set `on_points`.

    With `fold`, a label with one letter for each syllable, such as LHLLH, becomes the pattern of that shape.
    """
    tones = _tidy(text)
    if not re.fullmatch(r"[LHXA+%?() ]+", tones):
        return Spelling(problem=NOT_TONES)
    if re.search(r"[X?()]|(?<![LH])[A%]", tones):  # a bare `a` or `%` is a tone whose value is not assigned yet
        return Spelling(problem=UNCERTAIN)
    if re.search(r"%.|A(?! ?[LH]+%$).", tones):
        return Spelling(problem=SEVERAL)
    if tones.endswith("%"):
        return _ip_final(tones, on_points=on_points, fold=fold)
    if on_points and tones == "LHA":  # the phonological tier's mark for any AP's end
        return Spelling(ending="")
    return _pattern(tones, "" if tones.endswith("A") else None, fold=fold)


@lru_cache(maxsize=4096)
def read_ending(text: str) -> Spelling:
    """Read a label on a tier of boundary tones, where `-` is inside an IP and the `%` may be left out."""
    if _MEDIAL_MARK.fullmatch(unicodedata.normalize("NFKC", text).upper()):
        return Spelling(ending="")
    tones = _tidy(text)
    if re.fullmatch("[LH ]+%?", tones):
        tone = _letters(tones) + "%"
        return Spelling(ending=tone) if tone in BOUNDARY_TONES else Spelling(problem=NOT_A_BOUNDARY_TONE)
    spelling = read_label(text)
    if spelling.ending is None:
        return Spelling(problem=spelling.problem or NOT_A_BOUNDARY_TONE)
    return Spelling(ending=spelling.ending)


def _tidy(text: str) -> str:
    """Upper case, with one space for whatever parts the tones."""
    tones = _SEPARATORS.sub(" ", unicodedata.normalize("NFKC", text).upper()).strip()
    return re.sub(r"(?<=[LH]) (?=[A%])", "", tones)


def _letters(tones: str) -> str:
    return re.sub("[^LH]", "", tones)


def _pattern(tones: str, ending: str | None, *, fold: bool) -> Spelling:
    letters = _letters(tones)
    # A + stands between two tones, and only in a pattern of three or four.
    if "+" in tones and (len(letters) < 3 or tones[0] == "+" or tones[-1] == "+"):
        return Spelling(None, ending, FRAGMENT)
    if fold and letters not in PATTERNS:
        letters = _folded(letters)
    return Spelling(letters, ending) if letters in PATTERNS else Spelling(None, ending, NOT_A_PATTERN)


def _ip_final(tones: str, *, on_points: bool, fold: bool) -> Spelling:
    """The boundary tone stands in place of the AP's last tone, unless a whole pattern comes before it."""
    last = re.split("[ +A]", tones)[-1]
    head = tones.removesuffix(last).strip()
    if last not in BOUNDARY_TONES:  # Run together, as in LHLL%: the shortest boundary tone that leaves a pattern.
        splits = [tone for tone in sorted(BOUNDARY_TONES, key=len) if last.endswith(tone)]
        readings = [_pattern(tones.removesuffix(tone) + final_letter(tone), tone, fold=fold) for tone in splits]
        return next((each for each in readings if each.pattern), Spelling(problem=NOT_A_PATTERN))
    if not head or (on_points and head == "LHA"):
        return Spelling(ending=last)
    whole = _pattern(head, last, fold=fold)
    if head.endswith("A"):
        return whole
    replaced = _pattern(head + final_letter(last), last, fold=fold)
    if not (re.fullmatch("[LH]{2,}", head) and head in PATTERNS):
        return replaced
    if head + final_letter(last) not in PATTERNS:
        return whole
    return Spelling(None, last, TWO_READINGS) if head[-1] == final_letter(last) else replaced


def _folded(letters: str) -> str:
    """The pattern with the same turns, told apart from its neighbours by the second and the penultimate syllable."""
    turns = "".join(letter for letter, _ in groupby(letters))
    second, penult = letters[1], letters[-2]
    return {
        "L": "LL",
        "H": "HH",
        "LH": "LHH" if second == "H" else "LLH" if penult == "L" else "LH",
        "HL": "HLL" if second == "L" else "HHL" if penult == "H" else "HHLL",
        "LHL": "LHLL" if penult == "L" else "LHL",
        "HLH": "HHLH" if second == "H" else "HLH",
    }.get(turns, turns)
