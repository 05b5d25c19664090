"""The labelling convention: from the shape that an AP really has to its pattern."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from praat_dualglob.ktobi.patterns import final_letter


@dataclass(frozen=True)
class Thresholds:
    """Sizes in semitones, and shares of a movement."""

    dip_st: float = 1.0  # a valley that counts as L+
    turn_st: float = 0.4  # a rise that counts as one
    fall_st: float = 2.4  # a fall from the peak that counts as La
    near_low: float = 0.25  # the second syllable's share of a rise: below this LLH,
    near_high: float = 0.65  # above this LHH, and between them LH
    low_by_penult: float = 0.42  # the penult's share of a fall that counts as L+


@dataclass(frozen=True)
class _Shape:
    body: list[float]  # the height of each syllable before the last
    start: float  # the initial tone
    valley: float  # the lowest point from the penult up to the final tone
    final: float  # the final tone


def pattern_of(syllables: Sequence[Sequence[float]], starts_high: bool, boundary_tone: str, limits: Thresholds) -> str:
    """`syllables` holds each syllable's pitch in semitones, frame by frame; `starts_high` is the speaker's aim."""
    shape = _measure(syllables, starts_high, boundary_tone)
    body = shape.body
    if not body:
        if boundary_tone == "L%" or starts_high:
            return "L" if boundary_tone == "L%" else "H"
        return "LH" if boundary_tone or shape.final - shape.valley >= 1.5 * limits.dip_st else "L"
    peak = max(body if starts_high or len(body) == 1 else body[1:])
    if boundary_tone:
        ends_high = final_letter(boundary_tone) == "H"
    elif starts_high or len(body) > 1:
        levels_off = len(body) > 1 and shape.final > body[-1] - limits.turn_st / 2
        rises = shape.final - shape.valley >= limits.turn_st
        ends_high = peak - shape.final < limits.fall_st or levels_off or rises
    else:
        ends_high = shape.final > shape.start - limits.turn_st
    first = "H" if starts_high else "L"
    if len(body) == 1:
        return first + ("H" if ends_high else "L")
    return first + (_rising if ends_high else _falling)(shape, starts_high, peak, limits)


def _measure(syllables: Sequence[Sequence[float]], starts_high: bool, boundary_tone: str) -> _Shape:
    *earlier, tail = syllables
    # The opening of a syllable belongs to the movement out of the one before.
    body = [fmean(frames[len(frames) // 4 :]) for frames in earlier]
    settled = len(tail) // 3
    if not boundary_tone:  # and its end to the movement into the next AP
        tail = tail[: len(tail) - len(tail) // 7]
    if "H" in boundary_tone or (not boundary_tone and tail[-1] > tail[settled]):
        summit = max(range(0 if boundary_tone == "HL%" else settled, len(tail)), key=tail.__getitem__)
        final, valley = tail[summit], min(tail[min(len(tail) // 6, summit) : summit + 1])
    else:
        final = valley = fmean(tail[settled:])
    if not earlier:
        return _Shape(body, valley, valley, final)
    start = body[0] if starts_high else (body[0] + min(earlier[0])) / 2
    penult = earlier[-1]
    return _Shape(body, start, min(valley, body[-1], fmean(penult[len(penult) // 2 :])), final)


def _falling(shape: _Shape, starts_high: bool, peak: float, limits: Thresholds) -> str:
    """What follows the first tone of an AP of three or more syllables that ends low."""
    body = shape.body
    if not starts_high and peak < shape.start + (limits.turn_st if len(body) == 2 else -limits.dip_st):
        return "L"
    early = (peak - body[-1]) / max(peak - shape.final, limits.fall_st)
    if len(body) > 2:
        return "HLL" if early >= limits.low_by_penult or peak - body[-1] >= 2 * limits.fall_st else "HL"
    if early < limits.low_by_penult:
        return "HL"
    return "LL" if early > limits.near_high or peak - body[-1] >= 1.5 * limits.fall_st else "L"


def _rising(shape: _Shape, starts_high: bool, peak: float, limits: Thresholds) -> str:
    """What follows the first tone of an AP of three or more syllables that ends high."""
    body = shape.body
    top = max(range(0 if starts_high or len(body) == 2 else 1, len(body) - 1), key=body.__getitem__)
    low = min(*body[top + 1 :], shape.valley)
    fall, rise = body[top] - low, shape.final - low
    dips = fall >= limits.fall_st or (rise >= limits.turn_st and fall + min(rise, 1) >= 2 * limits.dip_st * 0.8)
    if starts_high:
        if not dips:
            return "H"
        return "LH" if len(body) == 2 or body[0] - max(body[1:]) >= limits.fall_st else "HLH"
    if dips and len(body) > 2:
        return "HLH" if body[top] > shape.start - limits.dip_st else "LH"
    whole = max(shape.final - shape.start, limits.turn_st)
    share = (max(body[1:3]) - shape.start) / whole
    if (body[-1] - shape.start) / whole < limits.near_low and (whole > limits.dip_st or share < 0):
        return "LH"
    return "HH" if share > limits.near_high or whole <= limits.dip_st else "H"
