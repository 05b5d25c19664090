"""The 16 tonal patterns of the accentual phrase (AP) and their K-ToBI symbols."""

# Pattern -> symbols on the phonetic tone tier.
SYMBOLS: dict[str, tuple[str, ...]] = {
    "H": ("Ha",),
    "HH": ("H", "Ha"),
    "HHL": ("H", "+H", "La"),
    "HHLH": ("H", "+H", "L+", "Ha"),
    "HHLL": ("H", "+H", "L+", "La"),
    "HL": ("H", "La"),
    "HLH": ("H", "L+", "Ha"),
    "HLL": ("H", "L+", "La"),
    "L": ("La",),
    "LH": ("L", "Ha"),
    "LHH": ("L", "+H", "Ha"),
    "LHL": ("L", "+H", "La"),
    "LHLH": ("L", "+H", "L+", "Ha"),
    "LHLL": ("L", "+H", "L+", "La"),
    "LL": ("L", "La"),
    "LLH": ("L", "L+", "Ha"),
}
PATTERNS = tuple(SYMBOLS)

# K-ToBI's nine. The last four are rare.
BOUNDARY_TONES = ("L%", "H%", "LH%", "HL%", "LHL%", "HLH%", "HLHL%", "LHLH%", "LHLHL%")

# How an AP can end: inside an IP, or with a boundary tone.
ENDINGS = ("", *BOUNDARY_TONES)

UNKNOWN = "?"
TURN = ">"  # a turning point of a complex boundary tone, before its last
UNSURE_BOUNDARY = "X%?"  # K-ToBI's mark for the end of an IP whose tone cannot be told


def fits(pattern: str, syllables: int) -> bool:
    """A pattern has no more letters than syllables, except LH on one long rising syllable."""
    return len(pattern) <= syllables or pattern == "LH"


def is_boundary_tone(symbol: str) -> bool:
    return symbol.endswith(("%", "%?"))


def final_letter(boundary_tone: str) -> str:
    """The last letter of an IP-final AP's pattern: H for any boundary tone that holds an H."""
    return "H" if "H" in boundary_tone else "L"


def ending_for(pattern: str, ending: str) -> str:
    """`ending` or, if a pattern cannot end in it, the plain boundary tone that it can."""
    return ending if ending in ("", UNSURE_BOUNDARY) or final_letter(ending) == pattern[-1] else f"{pattern[-1]}%"


def pattern_for(pattern: str, ending: str) -> str:
    """`pattern` or, if it cannot end in this boundary tone, the nearest that can."""
    if ending_for(pattern, ending) == ending:
        return pattern
    changed = pattern[:-1] + final_letter(ending)
    return changed if changed in SYMBOLS else changed[1:]  # HHH and LLL are written HH and LL.
