"""Textbook contours: straight lines between tonal targets, so that every label and every target's time is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.ktobi.patterns import SYMBOLS, final_letter
from praat_dualglob.simulation.script import pick

Span = tuple[float, float]

# For each count of syllables, the patterns that straight lines can show, and how often each is drawn.
_PATTERNS: dict[int, dict[str, float]] = {
    1: {"H": 1, "L": 1},
    2: {"LH": 4, "HH": 3, "HL": 2, "LL": 2},
    3: {"LH": 2, "HH": 2, "HL": 1, "LL": 1.5, "LHH": 3, "LLH": 3, "HLH": 3, "LHL": 2, "HHL": 2, "HLL": 2},
    4: {"LHLH": 7, "HHLH": 6, "LHLL": 4, "HHLL": 4, "LHL": 1.5, "HHL": 1.5, "LHH": 1.5, "LLH": 1.5, "HH": 1.5}
    | {"LH": 1, "LL": 1, "HLH": 0.7, "HLL": 0.5},
}
_SYLLABLE_OF = {"L": 0, "H": 0, "+H": 1, "L+": -2, "Ha": -1, "La": -1}
# Where each letter of a boundary tone lies, as a share of the last syllable's voice.
_TURNS = {
    "L%": (0.8,),
    "H%": (0.7,),
    "LH%": (0.42, 0.92),
    "HL%": (0.35, 0.92),
    "LHL%": (0.24, 0.6, 0.94),
    "HLH%": (0.2, 0.56, 0.94),
    "HLHL%": (0.14, 0.41, 0.68, 0.95),
    "LHLH%": (0.14, 0.41, 0.68, 0.95),
    "LHLHL%": (0.1, 0.31, 0.53, 0.74, 0.95),
}


@dataclass(frozen=True)
class Style:
    """Sizes in semitones, and shares of a syllable's voice."""

    rise_st: float = 4.5  # from L to +H
    onset_gap_st: float = 6.0  # from an initial L to an initial H
    boundary_st: float = 2.0  # how far a boundary tone reaches beyond the other tones
    declination_st: float = 0.25  # for each AP of an IP
    place: float = 0.55  # of a target
    hold: float = 0.0  # how long a target is held
    waver: float = 0.0  # from 0, where every AP is alike, to 1


class Target(NamedTuple):
    """`symbol` is K-ToBI's, the bare letter for a turn of a boundary tone, or empty where it only shapes the line."""

    time_s: float
    height_st: float
    symbol: str
    hold_s: float = 0.0


class Phrase(NamedTuple):
    voices_s: Sequence[Span]  # the voiced part of each syllable
    pattern: str
    boundary_tone: str


def draw_style(random: Random) -> Style:
    rise_st = random.uniform(2.2, 7.5)
    return Style(
        rise_st=rise_st,
        onset_gap_st=max(rise_st + random.choice((0, random.uniform(0, 3.5))), 3),
        boundary_st=random.uniform(0, 4),
        declination_st=random.choice((0, random.uniform(0, 0.7))),
        place=random.uniform(0.4, 0.7),
        hold=random.choice((0, random.uniform(0, 0.55))),
        waver=random.random(),
    )


def draw_pattern(random: Random, syllables: int, *, starts_high: bool, boundary_tone: str) -> str:
    if syllables == 1 and boundary_tone:
        return "L" if boundary_tone == "L%" else "LH" if boundary_tone.startswith("L") else "H"
    choices = _PATTERNS[min(syllables, 4)]
    choices = {each: weight for each, weight in choices.items() if each.startswith("H") == starts_high}
    if boundary_tone:
        choices = {each: weight for each, weight in choices.items() if each[-1] == final_letter(boundary_tone)}
    if boundary_tone.startswith("LH") and syllables > 2:  # Its valley would be read as L+, whatever came before.
        choices = {each: weight for each, weight in choices.items() if "L+" in SYMBOLS[each]}
    return pick(random, choices)


def usual_pattern(random: Random, syllables: int, *, starts_high: bool, boundary_tone: str) -> str:
    """With all the tones that it has room for, so that its edges can be heard."""
    if syllables == 1:
        return draw_pattern(random, 1, starts_high=starts_high, boundary_tone=boundary_tone)
    if syllables == 3 and boundary_tone != "L%":
        middle = "L" if boundary_tone.startswith("LH") else random.choice(("", "L") if starts_high else ("H", "H", "L"))
    else:
        middle = "HL"[: syllables - 2]
    return ("H" if starts_high else "L") + middle + ("L" if boundary_tone == "L%" else "H")


def targets_of(random: Random, style: Style, phrases: Sequence[Phrase]) -> list[list[Target]]:
    """For each AP, in semitones about the speaker's middle."""
    targets, register_st = [], 2 * style.declination_st
    for phrase in phrases:
        low_st = register_st - style.rise_st / 2 + style.waver * random.gauss(0, 0.4)
        targets.append(_phrase_targets(random, style, phrase, low_st))
        register_st = style.declination_st if phrase.boundary_tone else register_st - style.declination_st
    return targets


def line_through(targets: Sequence[Sequence[Target]], times_s: NDArray[np.float64]) -> NDArray[np.float64]:
    knots = [
        (each.time_s + side * each.hold_s, each.height_st) for own in targets for each in own for side in (-0.5, 0.5)
    ]
    knots_s, heights_st = np.array(knots).T
    return np.interp(times_s, np.maximum.accumulate(knots_s), heights_st)


def _phrase_targets(random: Random, style: Style, phrase: Phrase, low_st: float) -> list[Target]:
    voices_s, pattern, tone = phrase
    symbols, starts_high = SYMBOLS[pattern], pattern[0] == "H"
    high_st = low_st + (style.onset_gap_st if starts_high else style.rise_st) * (1 + style.waver * random.gauss(0, 0.1))
    heights_st = {
        "L": low_st,
        "H": high_st,
        "+H": high_st + style.waver * random.uniform(0, 1) * starts_high,
        "L+": low_st + style.waver * random.uniform(0, 0.4) * (high_st - low_st) * pattern.endswith("HLH"),
        "Ha": high_st + style.waver * random.uniform(-0.15, 0.15) * (high_st - low_st),
        "La": low_st - style.waver * random.uniform(0, 1),
    }

    def target(syllable: int, height_st: float, symbol: str) -> Target:
        start_s, end_s = voices_s[syllable]
        place = style.place + style.waver * random.uniform(-0.12, 0.12) + 0.12 * symbol.endswith("a")
        hold = min(style.hold, 2 * (1 - place))
        return Target(start_s + place * (end_s - start_s), height_st, symbol, hold * (end_s - start_s))

    earlier = symbols[:-1] if len(voices_s) > 1 else ()
    targets = [target(_SYLLABLE_OF[symbol], heights_st[symbol], symbol) for symbol in earlier]
    if len(voices_s) > 3 and pattern in ("LHL", "HHL"):  # These fall only on the last syllable,
        targets.append(target(-2, heights_st["+H"], ""))
    if len(voices_s) > 3 and pattern in ("HLH", "HLL"):  # and these at once.
        targets.insert(1, target(1, heights_st["L+"] + 0.25 * (high_st - low_st), ""))
    if not tone:
        return [*targets, target(-1, heights_st[symbols[-1]], symbols[-1])]
    # After a plateau, a much higher end would make the pattern another.
    top_st = high_st + style.boundary_st * (0.2 if pattern.endswith("HH") else 1)
    return [*targets, *_boundary_targets(random, style, voices_s[-1], tone, low_st, top_st)]


def _boundary_targets(
    random: Random, style: Style, voice_s: Span, tone: str, low_st: float, top_st: float
) -> list[Target]:
    start_s, end_s = voice_s
    letters, targets = tone.removesuffix("%"), []
    for number, (letter, share) in enumerate(zip(letters, _TURNS[tone], strict=True), 1):
        is_last = number == len(letters)
        share = min(share + style.waver * random.uniform(-0.28, 0.28) / len(letters), 1)
        height_st = top_st if letter == "H" else low_st - is_last * style.boundary_st
        height_st += style.waver * random.gauss(0, 0.4)
        targets.append(Target(start_s + share * (end_s - start_s), height_st, tone if is_last else letter))
    if len(letters) > 1 and letters[0] == "L":  # It is low from the syllable's start.
        targets.insert(0, Target(start_s, targets[0].height_st + 0.4, ""))
    return targets
