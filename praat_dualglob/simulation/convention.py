"""The labelling convention: from the shape that an AP really has to its pattern."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from praat_dualglob.ktobi.patterns import final_letter


@dataclass(frozen=True)
class Thresholds:
    """Sizes in semitones, and shares of a movement."""

    dip_st: float = 0.9  # a valley that counts as L+
    turn_st: float = 0.5  # a rise that counts as one
    fall_st: float = 2.4  # a fall from the peak that counts as La
    near_low: float = 0.24  # the second syllable's share of a rise: below this LLH,
    near_high: float = 0.63  # above this LHH, and between them LH
    low_by_penult: float = 0.42  # the penult's share of a fall that counts as L+


@dataclass(frozen=True)
class _Shape:
    """Heights about the speaker's middle. The lists cover the syllables before the last."""

    body: list[float]
    tops: list[float]
    bottoms: list[float]
    valley: float  # the lowest point of the last syllable before the final tone
    final: float  # the final tone


def pattern_of(syllables: Sequence[Sequence[float]], aims_high: bool, boundary_tone: str, limits: Thresholds) -> str:
    """`syllables` holds each syllable's pitch, frame by frame, in semitones about the speaker's middle."""
    shape = _measure(syllables, boundary_tone)
    if not shape.body:
        return _one_syllable(shape, aims_high, boundary_tone, limits)
    high = _starts_high(shape, aims_high, boundary_tone, limits)
    ends_high = final_letter(boundary_tone) == "H" if boundary_tone else _ends_high(shape, high, limits)
    first = "H" if high else "L"
    if len(shape.body) == 1:
        return first + ("H" if ends_high else "L")
    return first + (_rising if ends_high else _falling)(shape, high, limits)


def _measure(syllables: Sequence[Sequence[float]], boundary_tone: str) -> _Shape:
    *earlier, tail = syllables
    settled = len(tail) // 3
    if not boundary_tone:  # its end belongs to the movement into the next AP
        tail = tail[: len(tail) - len(tail) // 8]
    if "H" in boundary_tone or (not boundary_tone and max(tail[settled:]) > min(tail[: settled + 1])):
        summit = max(range(0 if boundary_tone.startswith("HL") else settled, len(tail)), key=tail.__getitem__)
        final, valley = tail[summit], min(tail[: summit + 1])
    else:
        final = valley = fmean(tail[settled:])
    # The opening of a syllable belongs to the movement out of the one before.
    body = [fmean(frames[len(frames) // 4 :]) for frames in earlier]
    tops = [(height + max(frames)) / 2 for height, frames in zip(body, earlier, strict=True)]
    bottoms = [(height + min(frames[len(frames) // 4 :])) / 2 for height, frames in zip(body, earlier, strict=True)]
    return _Shape(body, tops, bottoms, valley, final)


def _one_syllable(shape: _Shape, aims_high: bool, boundary_tone: str, limits: Thresholds) -> str:
    if boundary_tone == "L%":
        return "L"
    if shape.final - shape.valley >= (2 * limits.fall_st if aims_high else 2 * limits.dip_st):
        return "LH"
    high_enough = shape.final > (-2 if shape.final - shape.valley > limits.turn_st / 2 else 1) * limits.dip_st
    return "H" if aims_high or boundary_tone or high_enough else "L"


def _starts_high(shape: _Shape, aims_high: bool, boundary_tone: str, limits: Thresholds) -> bool:
    """The speaker's aim, unless the shape plainly says otherwise."""
    first, later = shape.body[0], [*shape.tops[1:2], shape.final][0]
    if aims_high:
        if len(shape.body) == 1 and "H" in boundary_tone:  # a rise is all that two syllables can show
            return first > 2 * limits.dip_st or later - min(shape.bottoms[0], shape.valley) < 2 * limits.dip_st
        return later - first < limits.fall_st or first > limits.dip_st or len(shape.body) > 2
    if boundary_tone == "L%" and len(shape.body) < 3:
        return first > -limits.fall_st and first >= later and first - shape.final >= limits.fall_st
    return len(shape.body) > 1 and first > limits.fall_st and first - later > limits.fall_st


def _ends_high(shape: _Shape, high: bool, limits: Thresholds) -> bool:
    """Inside an IP."""
    body = shape.body
    if not high and max(*shape.tops, shape.final) - min(*shape.bottoms, shape.valley) < limits.turn_st:
        return False  # a level low
    if len(body) == 1 and not high:
        return shape.final > shape.bottoms[0] - limits.turn_st
    fall = max(body if high else body[1:]) - shape.final
    rise = shape.final - min(shape.valley, shape.bottoms[-1] if len(body) > 1 else shape.valley)
    # The further the pitch has fallen, the clearer a rise must be to count as Ha.
    return fall < limits.fall_st or rise >= limits.turn_st * (fall / limits.fall_st - 0.6)


def _falling(shape: _Shape, high: bool, limits: Thresholds) -> str:
    """What follows the first tone of an AP of three or more syllables that ends low."""
    body = shape.body
    peak = max(body if high else body[1:])
    is_level = max(shape.tops) - min(shape.bottoms) < limits.turn_st
    least_rise_st = limits.turn_st if len(body) == 2 else -limits.turn_st / 2
    if not high and (is_level or peak < shape.bottoms[0] + least_rise_st):
        return "L"
    early = (peak - body[-1]) / max(peak - shape.final, limits.fall_st)
    if len(body) > 2:
        # The longer the AP, the less of the fall it takes to hear a low penult. A high AP sinks anyway.
        ease = len(body) / (4.1 if high else 3.5)
        low = early * ease >= limits.low_by_penult or (peak - body[-1]) * ease >= 2 * limits.fall_st
        back_down = not high and peak - body[-1] >= limits.fall_st and body[-1] <= body[0] + limits.dip_st
        return "HLL" if low or back_down else "HL"
    if early < limits.low_by_penult:
        return "HL"
    return "LL" if early > limits.near_high or peak - body[-1] >= 1.5 * limits.fall_st else "L"


def _rising(shape: _Shape, high: bool, limits: Thresholds) -> str:
    """What follows the first tone of an AP of three or more syllables that ends high."""
    body, start = shape.body, shape.bottoms[0]
    top = max(range(0 if high else 1, len(body)), key=shape.tops.__getitem__)
    low = min([*shape.bottoms[top + 1 :], shape.valley])
    fall, rise = shape.tops[top] - low, shape.final - low
    dip_st = limits.dip_st * (1.5 if high else 1)  # a high AP sinks anyway
    dips = (fall >= dip_st and rise >= limits.turn_st * (2 - fall / dip_st / 1.5)) or fall >= 1.5 * limits.fall_st
    if high:
        if not dips:
            return "H"
        return "LH" if len(body) == 2 or body[0] - max(body[1:]) >= limits.fall_st else "HLH"
    if dips and len(body) > 2:
        return (
            "HLH"
            if (shape.tops[top] > start - limits.dip_st and top < len(body) - 1)
            or shape.tops[top] > start + limits.turn_st
            else "LH"
        )
    if dips and top == 1 and body[1] - start >= 1.5 * limits.dip_st:  # LHLH with one syllable too few
        return "HH"
    whole = shape.final - start
    if whole <= limits.dip_st:
        return "HH" if body[1] >= start and len(body) + body[1] - start > 2 + limits.turn_st / 2 else "LH"
    if (body[-1] - start) / whole < limits.near_low:
        return "LH"
    return "HH" if (max(body[1:3]) - start) / whole > limits.near_high else "H"
