"""The syllables that a written word is spoken with: Hangul, digits, initials and romanised Korean."""

import re
import unicodedata
from string import ascii_uppercase

from praat_dualglob.ktobi.hangul import hangul_syllables

_DIGITS = "영일이삼사오육칠팔구"
_GROUPS = ("", "만", "억", "조")
_NATIVE_ONES = ("", "한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉")
_NATIVE_TENS = ("", "열", "스물", "서른", "마흔")
# Counters that take the native numerals, at least below fifty.
_NATIVE_COUNTER = re.compile("개(?![월국년])|명|시|살|마리|번째|가지|사람|잔|병|권|달(?!러)|곳|군데|켤레|그루|송이")
_ALPHABET = """에이 비 씨 디 이 에프 지 에이치 아이 제이 케이 엘 엠
    엔 오 피 큐 알 에스 티 유 브이 더블유 엑스 와이 지"""
_LETTER_NAMES = dict(zip(ascii_uppercase, _ALPHABET.split(), strict=True))
_UNITS = {
    "%": "퍼센트",
    "km": "킬로미터",
    "kg": "킬로그램",
    "cm": "센티미터",
    "mm": "밀리미터",
    "m": "미터",
    "g": "그램",
}

_PIECE = re.compile(
    r"(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.(?P<decimals>[0-9]+))?"
    rf"(?P<unit>(?:{'|'.join(_UNITS)})(?![A-Za-z]))?"
    r"|(?P<latin>[A-Za-z\u00c0-\u02af]{1,100})"
    r"|(?P<block>[가-힣\u4e00-\u9fff])"  # a Chinese character is one syllable too
)
_VOWEL_LETTERS = "aeiouŏŭɐɑæɛəʌɔøɨɯɪʊ"
# A consonant between vowels goes with the second; the spellings of one onset stay together.
_ROMAN_SYLLABLE = re.compile(
    rf"[^{_VOWEL_LETTERS}]*(?:ae(?![ou])|eo|eu|oe(?![ou])|ui|oo|ee|[{_VOWEL_LETTERS}])"
    rf"(?:[^{_VOWEL_LETTERS}]+$|[^{_VOWEL_LETTERS}]*?(?=(?:ch|sh|kk|gg|tt|dd|pp|bb|ss|jj|.)?[wy]?[{_VOWEL_LETTERS}]))?",
    re.IGNORECASE,
)


def spoken_syllables(text: str) -> list[str]:
    """One string for each syllable of `text`. Numbers and initials come out in Hangul; punctuation is silent."""
    text = unicodedata.normalize("NFKC", text)
    among_hangul = bool(hangul_syllables(text))
    syllables: list[str] = []
    for piece in _PIECE.finditer(text):
        if piece["block"]:
            syllables.append(piece["block"])
        elif piece["latin"]:
            syllables.extend(_read_latin(piece["latin"], among_hangul=among_hangul))
        else:
            syllables.extend(_read_number(piece))
    return syllables


def _read_latin(word: str, *, among_hangul: bool) -> list[str]:
    syllables = _ROMAN_SYLLABLE.findall(word)
    if not syllables or (among_hangul and word.isupper() and len(word) <= 4):
        return [syllable for letter in word.upper() for syllable in _LETTER_NAMES.get(letter, "")]
    return syllables


def _read_number(piece: re.Match[str]) -> str:
    digits = piece["whole"].replace(",", "")
    if len(digits) > 4 * len(_GROUPS) or (len(digits) > 1 and digits[0] == "0"):
        return _digit_by_digit(digits).replace("영", "공")
    number = int(digits)
    if 0 < number < 50 and piece.end() == piece.end("whole") and _NATIVE_COUNTER.match(piece.string, piece.end()):
        return "스무" if number == 20 else _NATIVE_TENS[number // 10] + _NATIVE_ONES[number % 10]
    decimals = "점" + _digit_by_digit(piece["decimals"]) if piece["decimals"] else ""
    return _sino_korean(number) + decimals + _UNITS.get(piece["unit"], "")


def _digit_by_digit(digits: str) -> str:
    return "".join(_DIGITS[int(digit)] for digit in digits)


def _sino_korean(number: int) -> str:
    reading = ""
    for name in _GROUPS:
        number, group = divmod(number, 10_000)
        if group:
            places = zip(f"{group:04}", ("천", "백", "십", ""), strict=True)
            spoken = "".join(
                place if digit == "1" and place else _DIGITS[int(digit)] + place
                for digit, place in places
                if digit != "0"
            )
            reading = ("" if (group, name, number) == (1, "만", 0) else spoken) + name + reading
    return reading or _DIGITS[0]
