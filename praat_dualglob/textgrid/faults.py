"""What is wrong with a TextGrid text that Praat refuses, or would change in silence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from praat_dualglob.errors import DualGlobError
from praat_dualglob.storage.text import UNKNOWN_ENCODING

_STRING_OR_COMMENT = r'"(?P<string>[^"]*+(?:""[^"]*+)*+)"|![^\n]*'
_STRINGS = re.compile(_STRING_OR_COMMENT)
_TOKENS = re.compile(_STRING_OR_COMMENT + r"|(?<!\S)(?P<number>[-+\d]\S*)")
_DECIMAL_COMMA = re.compile(r",(?<=\d,)\d")
_HEADER = re.compile(r'\s*(?:"Praat chronological TextGrid|File type\s*=\s*"ooTextFile[^"]*"[^"]*"(?P<kind>[^"]*)")')
_ABSENT = re.compile(r'[^"]*<absent>', re.IGNORECASE)
NO_TIERS = "the TextGrid says that it has no tiers. Add a tier with its words or APs in Praat."
_REPAIR = "Correct that in a text editor, or export the file again."
_MISSPELLINGS = [
    (r"(?<=\d),\d", "a time has a decimal comma, which Praat would cut off (write 0.3, not 0,3)"),
    (r"(?<![\w.])\.\d", "a time has no leading zero, which Praat cannot read (write 0.3, not .3)"),
    (r"=[^\s]", "there is no space after '=', which Praat needs"),
]


class _Fault(Exception):
    """Ends the search with its finding."""


def check_header(text: str) -> None:
    """Refuse anything but a TextGrid before Praat tries to read it."""
    header = _HEADER.match(text)
    if not text.strip():
        raise DualGlobError("the file is empty. Restore it from a copy.")
    if header is None:
        if b"ooTextFile" in text[:50].encode("utf_16_le") + text[:50].encode("utf_16_be"):
            raise DualGlobError(UNKNOWN_ENCODING)  # Any even number of bytes passes for UTF-16.
        raise DualGlobError("not a TextGrid: the file does not begin with Praat's header. Save it from Praat.")
    if (kind := header["kind"] or "TextGrid") != "TextGrid":
        raise DualGlobError(f"not a TextGrid, but Praat's {kind[:40]} object. Save the TextGrid under this name.")
    if _ABSENT.match(text, header.end()):  # Praat crashes on this.
        raise DualGlobError(NO_TIERS)
    if (at := text.find("\0")) >= 0:
        raise DualGlobError(f"the file is damaged: line {_line(text, at)} has null bytes. Restore it from a copy.")


def check_nothing_lost(text: str, kept: Iterable[str], *, header_strings: int) -> None:
    """`kept` holds the class and name of each tier that Praat read, and every label, all stripped."""
    pieces = _STRINGS.split(text)
    strings = [piece.replace('""', '"').strip() for piece in pieces[1::2] if piece is not None]
    strings, kept = strings[header_strings:], list(kept)
    lost = {} if strings == kept else Counter(strings) - Counter(kept)
    if lost or _DECIMAL_COMMA.search(" ".join(pieces[::2])):
        label = max(lost, key=bool, default="")
        raise explain(text, f"Praat would drop or change the label {label[:40]!r}")


def explain(text: str, otherwise: str) -> DualGlobError:
    """The first fault in the text, or `otherwise`. Slow, so only for a file that is known to be bad."""
    try:
        _find_misspelling(text)
        if text.lstrip().startswith("File type"):
            _walk(text)
    except _Fault as fault:
        otherwise = str(fault)
    return DualGlobError(f"{otherwise}. {_REPAIR}")


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _find_misspelling(text: str) -> None:
    for match in _STRINGS.finditer(text):
        if match["string"] is not None and text[match.end() : match.end() + 1].strip():
            raise _Fault(
                f"line {_line(text, match.end())}: a label has a quote that is not doubled, or lacks its closing quote"
            )
    bare = _STRINGS.sub(lambda match: '"' + "\n" * match[0].count("\n"), text)
    for pattern, cause in _MISSPELLINGS:
        if found := re.search(pattern, bare):
            raise _Fault(f"line {_line(bare, found.start())}: {cause}")


class _Tokens:
    """The strings and numbers of a long or short text file, which are all that Praat heeds."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._rest: Iterator[re.Match[str]] = (match for match in _TOKENS.finditer(text) if match.lastgroup)
        self.ahead = next(islice(self._rest, 2, None), None)

    def take(self, kind: str, place: str) -> str:
        token, self.ahead = self.ahead, next(self._rest, None)
        if token is None:
            raise _Fault(f"the file is truncated, or a count is too large: it ends in {place}")
        if token.lastgroup != kind:
            wanted = "a number" if kind == "number" else "a quoted text"
            raise _Fault(f"line {_line(self.text, token.start())}: {place} has {token[0][:40]} in place of {wanted}")
        return token[kind]

    def number(self, place: str) -> float:
        word = self.take("number", place)
        try:
            return float(word)
        except ValueError:
            raise _Fault(f"{place} has {word[:40]} in place of a number") from None

    def has_number(self) -> bool:
        return self.ahead is not None and self.ahead.lastgroup == "number"


def _walk(text: str) -> None:
    tokens = _Tokens(text)
    _, _, claimed = (tokens.number("the header") for _ in range(3))
    found = 0
    while tokens.ahead is not None:
        found += 1
        _walk_tier(tokens, found)
    if found != claimed:
        cause = "the file is truncated, or its tier count is wrong" if found < claimed else "the tier count is wrong"
        raise _Fault(f"{cause}: the header says {claimed:,.0f} tiers, but there are {found}")


def _walk_tier(tokens: _Tokens, number: int) -> None:
    kind = tokens.take("string", f"tier {number}")
    if kind not in ("IntervalTier", "TextTier"):
        raise _Fault(f"tier {number} has the class {kind[:40]!r}, not IntervalTier or TextTier")
    is_points = kind == "TextTier"
    place = f"tier {number} ({tokens.take('string', f'tier {number}')[:40]})"
    _, _, claimed = (tokens.number(place) for _ in range(3))
    noun = "point" if is_points else "interval"
    ends_s: dict[float, float] = {}
    while tokens.has_number():
        start_s = tokens.number(place)
        end_s = start_s if is_points else tokens.number(place)
        label = tokens.take("string", place)[:40]
        if end_s < start_s:
            raise _Fault(f"{place}: the interval at {start_s:g} s is reversed: it ends at {end_s:g} s")
        if start_s in ends_s:
            cause = "two points have the same time" if is_points else "two intervals have the same start"
            if not is_points and start_s in (end_s, ends_s[start_s]):
                cause = "an interval has zero length"
            raise _Fault(f"{place}: {cause} at {start_s:g} s, so Praat would drop the {noun} {label!r}")
        ends_s[start_s] = end_s
    if len(ends_s) != claimed:
        is_cut = tokens.ahead is None and len(ends_s) < claimed
        cause = "the file is truncated, or a count is wrong" if is_cut else f"the {noun} count is wrong"
        raise _Fault(f"{cause}: {place} says it has {claimed:,.0f} {noun}s, but has {len(ends_s):,}")
