"""What a transcript says was said: transcribers' marks, Hangul, digits, initials and romanised Korean."""

import re
import unicodedata
from functools import lru_cache
from string import ascii_uppercase
from typing import NamedTuple

from praat_dualglob.ktobi.hangul import hangul_syllables

UNKNOWN_SPEECH = "\ufffc"  # stands for speech whose words the transcript does not give

_NOISES = "웃음|웃음 ?소리|기침|잡음|소음|휴지|침묵|묵음|한숨|숨소리|박수|박수 ?소리|음악|laughs?|laughter|noise|music"
_UNKNOWN = f" {UNKNOWN_SPEECH} "
# Transcribers' marks, and what was said there. The rules apply in this order.
_MARKS = (
    # Seoul Corpus: a word said while laughing or in noise; an interviewer; speech that is unclear or withheld.
    (r"<(?:laugh|noise|vocnoise)-([^<>]+)>", r"\1"),
    (r"<(?:iver|unknown|private\.info)\b[^<>]*>", _UNKNOWN),
    # MFA: unknown and cut-off words.
    (r"[<\[](?:unk|cutoff|hes|bracketed)\b[^<>\[\]]*[>\]]", _UNKNOWN),
    # KsponSpeech and AI-Hub: (spelling)/(pronunciation); unclear speech; breath, laughter, overlap and noise;
    # the marks after a filler, a repetition and a doubtful word.
    (r"\([^()]*\)/\(([^()]*)\)", r"\1"),
    (r"(?<!\S)u/(?![a-z])", _UNKNOWN),
    (r"(?<!\S)[blon]/(?![a-z])", " "),
    (r"(?<=[가-힣])[/+*](?!\w)", ""),
    # National Institute of Korean Language: unclear speech, a best guess, a withheld name, a cut-off word.
    (r"\(\(x*\)\)", _UNKNOWN),
    (r"\(\(([^()]*)\)\)", r"\1"),
    (r"&[a-z][a-z-]+\d*&", _UNKNOWN),
    (r"(?<!\S)-([가-힣]+)-(?!\S)", r"\1"),
    # Whisper and subtitles: [음악], (웃음). Other tags: <SIL>, <i>, {laughing}; but [학교] is a word.
    (rf"[\[{{](?:[^\[\]{{}}가-힣]*|[^\[\]{{}}]*(?:{_NOISES}|소리)[^\[\]{{}}]*)[\]}}]|[(<](?:{_NOISES})[)>]", " "),
    (r"[\[{]([^\[\]{}]*)[\]}]", r"\1"),
    (r"<[^<>가-힣]*>", ""),
    # A gloss on a word is not read out: 학교(學校)에서.
    (r"(?<=\w)\([^()]*\)", ""),
)

_MARK_LETTER = re.compile(r"[-<(\[{/+*&]")

_DIGITS = "영일이삼사오육칠팔구"
_GROUPS = ("", "만", "억", "조")
_NATIVE_ONES = ("", "한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉")
_NATIVE_TENS = ("", "열", "스물", "서른", "마흔")
# Counters that take the native numerals, at least below fifty.
_NATIVE_COUNTER = re.compile("개(?![월국년])|명|시|살|마리|번째|가지|사람|잔|병|권|달(?!러)|곳|군데|켤레|그루|송이")
_IRREGULAR = {(1, "번째"): "첫", (6, "월"): "유", (10, "월"): "시"}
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
    r"(?P<telephone>0[0-9]{1,3}(?:-[0-9]{3,4}){2})"
    r"|(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.(?P<decimals>[0-9]+))?"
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


class WrittenWord(NamedTuple):
    """`text` keeps its punctuation, but not the transcriber's marks."""

    text: str
    syllables: tuple[str, ...]


def without_marks(text: str) -> str:
    """`text` less its transcriber's marks, with UNKNOWN_SPEECH where they tell of speech but not of its words."""
    text = unicodedata.normalize("NFC", text)
    for mark, said in _MARKS if _MARK_LETTER.search(text) else ():
        text = re.sub(mark, said, text, flags=re.IGNORECASE)
    return text.strip()


def spoken_words(text: str) -> list[WrittenWord]:
    """The words between spaces. Loose punctuation joins the word before it. Only UNKNOWN_SPEECH has no syllables."""
    text = without_marks(text)
    among_hangul = bool(hangul_syllables(text))
    words: list[WrittenWord] = []
    for written in text.split():
        syllables = _read_word(written, among_hangul=among_hangul)
        if syllables or written == UNKNOWN_SPEECH:
            words.append(WrittenWord(written, syllables))
        elif words and words[-1].syllables:
            words[-1] = words[-1]._replace(text=words[-1].text + written)
    return words


def spoken_syllables(text: str) -> list[str]:
    """One string for each syllable of `text`. Numbers and initials come out in Hangul; punctuation is silent."""
    return [syllable for word in spoken_words(text) for syllable in word.syllables]


@lru_cache(maxsize=16384)
def _read_word(word: str, *, among_hangul: bool) -> tuple[str, ...]:
    syllables: list[str] = []
    for piece in _PIECE.finditer(unicodedata.normalize("NFKC", word)):
        if piece["block"]:
            syllables.append(piece["block"])
        elif piece["latin"]:
            syllables.extend(_read_latin(piece["latin"], among_hangul=among_hangul))
        elif piece["telephone"]:
            syllables.extend(_read_code(piece["telephone"].replace("-", "")))
        else:
            syllables.extend(_read_number(piece))
    return tuple(syllables)


def _read_latin(word: str, *, among_hangul: bool) -> list[str]:
    syllables = _ROMAN_SYLLABLE.findall(word)
    if not syllables or (among_hangul and word.isupper() and len(word) <= 4):
        return [syllable for letter in word.upper() for syllable in _LETTER_NAMES.get(letter, "")]
    return syllables


def _read_number(piece: re.Match[str]) -> str:
    digits = piece["whole"].replace(",", "")
    if len(digits) > 4 * len(_GROUPS) or (len(digits) > 1 and digits[0] == "0"):
        return _read_code(digits)
    number = int(digits)
    for (irregular, counter), reading in _IRREGULAR.items():
        if number == irregular and piece.string.startswith(counter, piece.end("whole")):
            return reading
    if 0 < number < 50 and piece.end() == piece.end("whole") and _NATIVE_COUNTER.match(piece.string, piece.end()):
        return "스무" if number == 20 else _NATIVE_TENS[number // 10] + _NATIVE_ONES[number % 10]
    decimals = "점" + _digit_by_digit(piece["decimals"]) if piece["decimals"] else ""
    return _sino_korean(number) + decimals + _UNITS.get(piece["unit"], "")


def _read_code(digits: str) -> str:
    return _digit_by_digit(digits).replace("영", "공")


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
