"""The intonation of an utterance, before consonants and the tracker disturb it.

Heights are in semitones about the speaker's middle. Each AP draws the sizes of its movements from wide, overlapping
distributions, and gets its label afterwards from the shape that came out.
"""

from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.ktobi.hangul import HIGH_ONSETS
from praat_dualglob.simulation.script import PlannedPhrase, Segmented, Speaker

Knot = tuple[float, float]  # a time and a height

_FLOOR_ST = -11.5
_CARRY_OVER = 0.45
_STEEP_SHARE = 0.2  # of rising boundary tones


def draw_melody(
    random: Random, speaker: Speaker, phrases: Sequence[PlannedPhrase], times_s: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The height at each of the evenly spaced `times_s`."""
    knots: list[Knot] = []
    register_st = random.gauss(1.4, 0.7)
    ended_s, ended_st = -1.0, 0.0
    for phrase in phrases:
        after_pause = phrase.syllables[0].start_s - ended_s > 0.05
        # Without a pause, an AP starts from where the last one ended, and never quite forgets it.
        level_st = register_st if after_pause else register_st + _CARRY_OVER * (ended_st - register_st - 0.7)
        level_st += random.gauss(0, speaker.register_spread_st * (1.2 if after_pause else 0.75))
        knots += _phrase_knots(random, phrase, _syllable_heights(random, speaker, phrase, level_st), after_pause)
        ended_st = knots[-1][1]
        register_st = random.gauss(0.3, 0.7) if phrase.boundary_tone else register_st - random.uniform(0, 1.1)
        ended_s = phrase.syllables[-1].end_s
    knots_s, heights_st = np.array(knots).T
    # The floor of the voice compresses what lies near it.
    floor_st = _FLOOR_ST - 3 * random.random() ** 2
    heights_st = floor_st + 1.5 * np.logaddexp(0, (heights_st - floor_st) / 1.5)
    line = np.interp(times_s, np.maximum.accumulate(knots_s), heights_st * speaker.excursion)
    return smooth(line, random.uniform(0.011, 0.022) / (times_s[1] - times_s[0]))


def smooth(values: NDArray[np.float64], spread: float) -> NDArray[np.float64]:
    """A Gaussian blur whose standard deviation is `spread` frames."""
    reach = int(3 * spread) + 1
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / spread) ** 2)
    padded = np.concatenate([np.full(reach, values[0]), values, np.full(reach, values[-1])])
    return np.convolve(padded, kernel / kernel.sum(), "valid")


def _size(random: Random, mean: float, spread: float) -> float:
    """A positive size, skewed to the right."""
    return random.gammavariate((mean / spread) ** 2, spread**2 / mean)


def _syllable_heights(random: Random, speaker: Speaker, phrase: PlannedPhrase, register_st: float) -> list[float]:
    """One height per syllable. That of an IP's last syllable is only a place to start the boundary tone from."""
    count, high, final = len(phrase.syllables), phrase.starts_high, bool(phrase.boundary_tone)
    voiceless = phrase.syllables[0].voiceless_onset
    first = register_st - 3.0 - 0.5 * final
    if high:
        # H is often weak in a short word at the end of an IP, after a tense onset, and after a voiced ㅎ.
        onset = phrase.syllables[0].onset
        faint = onset == "tense" or (onset == "fricative" and not voiceless)
        weak = random.random() < final * {2: 0.5, 3: 0.2}.get(count, 0.05) + 0.2 * faint
        first += speaker.onset_gap_st * (random.uniform(0.1, 0.7) if weak else 1)
    elif count == 2 and phrase.boundary_tone == "L%":  # +H has nowhere to go but the first syllable
        first += random.uniform(0, 5)
    elif voiceless:
        first += random.gauss(1.9, 0.8)
    if count == 1:
        return [first if high or final else first + random.gauss(1.8, 1.6)]
    falls = not final and random.random() < speaker.falling_share
    last_step = (
        -_size(random, 2.8, 1.4) if falls else random.gauss(speaker.final_rise_st - 0.6 * (high and count < 4), 0.95)
    )
    rise = random.gauss(-0.1, 0.9) if high else _size(random, min(2.0 + 0.4 * count, 4.2) - 1.0 * final, 1.6)
    if not high and voiceless:  # the peak is no higher for a raised start
        rise -= 0.9
    elif not high:
        rise += 0.4
    if count == 2:
        heights = [first, first + (last_step if falls else rise + random.gauss(0.4, 0.5) * (not high))]
    elif count == 3 and high:
        second = first + (-_size(random, 2.7, 2.0) + 0.3 if final else 0.6 - _size(random, 1.3, 1.1))
        heights = [first, second, second + last_step]
    elif count == 3:
        second = first + (random.gauss(0.4, 2.1) if final else rise * min(random.gauss(0.68, 0.38), 1.25))
        heights = [first, second, second + last_step if falls else first + rise + 0.5 * (speaker.final_rise_st - 0.5)]
    elif not high and random.random() < (0.1 if final and not phrase.boundary_tone.endswith("H%") else 0.012):
        slope = _size(random, 2.6, 1.3) / (count - 2)  # an AP without prominence only sinks
        heights = [first + 0.6 - slope * number for number in range(count)]
    else:
        heights = _long_body(random, count, first, rise, 0.6 * speaker.final_rise_st, high=high, final=final)
        heights.append(heights[-1] + last_step)
    for number, syllable in enumerate(phrase.syllables[1:], 1):
        raised = syllable.onset in HIGH_ONSETS and syllable.voiceless_onset
        lift = _size(random, 1.4 if number == 1 and not high else 0.55, 0.6) if raised else -0.15
        heights[number] += lift + random.gauss(0, 0.25)
    return heights


def _long_body(
    random: Random, count: int, first: float, rise: float, dip: float, *, high: bool, final: bool
) -> list[float]:
    """From the first syllable over +H to the penult."""
    delayed = not high and random.random() < (0.2 if count == 4 else 0.5)
    heights = [first, first + rise * random.uniform(0.4, 0.95), first + rise] if delayed else [first, first + rise]
    steps = count - 1 - len(heights)
    mean = 0.9 + dip + 0.75 * min(count - 4, 4) + 1.5 * high + final * (1.6 + 1.1 * min(count - 4, 2))
    fall = _size(random, mean, 0.8 + 0.27 * mean) - 0.7
    lateness = random.uniform(0.8, 2.3)
    heights += [first + rise - fall * (step / steps) ** lateness for step in range(1, steps + 1)]
    for number in range(3, count - 2):  # a word inside the AP may keep a small peak of its own
        heights[number] += random.gauss(0, 0.6) + (random.gauss(0.8, 1.8) if random.random() < 0.25 else 0)
    return heights


def _phrase_knots(random: Random, phrase: PlannedPhrase, heights: list[float], after_pause: bool) -> list[Knot]:
    knots: list[Knot] = []
    for number, syllable in enumerate(phrase.syllables):
        height = heights[number]
        before, last = heights[max(number - 1, 0)], number == len(heights) - 1
        if last and phrase.boundary_tone:
            shape = _boundary_shape(random, phrase.boundary_tone, before)
        elif len(heights) == 2 and phrase.boundary_tone == "L%" and not syllable.voiceless_onset and height > -1:
            shape = [(random.uniform(0, 0.3), height - _size(random, 2.0, 1.5)), (random.uniform(0.7, 1.1), height)]
        elif last:
            shape = _last_shape(random, syllable, before, height, alone_and_low=not (number or phrase.starts_high))
        elif number:
            shape = _inner_shape(random, syllable, height, (heights[number + 1] - before) / 2)
        else:
            shape = _first_shape(random, syllable, height, heights[1], high=phrase.starts_high)
        if number == 0 and after_pause:
            knots.append((syllable.start_s - 0.03, shape[0][1] + random.gauss(0, 0.8)))
        knots += [(syllable.voice_s + share * (syllable.closure_s - syllable.voice_s), st) for share, st in shape]
    return knots


def _first_shape(random: Random, syllable: Segmented, height: float, following: float, *, high: bool) -> list[Knot]:
    """Shapes are pairs of a share of the syllable's voiced part and a height."""
    if high:
        slope = random.gauss(0, 1.0)
        return [(random.uniform(0, 0.3), height - slope / 2), (0.85, height + slope / 2)]
    if syllable.voiceless_onset and random.random() < 0.55:  # the voice starts high after a lenis stop, and sinks
        sink = _size(random, 2.6, 1.5)
        return [(0.0, height + 0.75 * sink), (0.45, height), (random.uniform(0.8, 1.15), height - 0.25 * sink)]
    climb = max(following - height, 0) * random.uniform(0, 0.55)
    valley = random.uniform(0.1, 0.6) if syllable.voiceless_onset else random.uniform(0.25, 0.65)
    return [(valley, height - 0.35 * climb), (0.95, height + 0.65 * climb)]


def _inner_shape(random: Random, syllable: Segmented, height: float, trend: float) -> list[Knot]:
    if syllable.voiceless_onset:  # the voice comes back near its target, and sinks
        slope = random.gauss(0.3 * trend - 0.7, 0.7)
        return [(0.0, height - 0.6 * slope), (0.9, height + 0.3 * slope)]
    slope = trend * random.uniform(0.1, 0.5) + random.gauss(0, 0.25)
    return [(random.uniform(0.3, 0.5), height - slope / 2), (random.uniform(0.7, 0.9), height + slope / 2)]


def _last_shape(
    random: Random, syllable: Segmented, before: float, height: float, *, alone_and_low: bool
) -> list[Knot]:
    end = random.uniform(0.8, 1.08)  # a peak may slip into the next AP
    if alone_and_low:
        climb = _size(random, 2.6, 2.0) - 1.2
        return [(random.uniform(0.1, 0.45), height - 0.6 * climb), (end, height + 0.4 * climb)]
    if syllable.voiceless_onset:
        slope = random.gauss(0.15 * (height - before), 0.7)
        return [(0.1, height - 0.6 * slope), (end, height + 0.4 * slope)]
    if random.random() < 0.3:  # the valley comes late, and the whole rise lies in this syllable
        climb = max(height - before, 0) + _size(random, 0.7, 0.6)
        return [(random.uniform(0.05, 0.35), height - 0.8 * climb), (end, height + 0.2 * climb)]
    slope = random.gauss(0.2 * (height - before), 0.45)
    return [(random.uniform(0.3, 0.6), height - 0.6 * slope), (end, height + 0.4 * slope)]


def _boundary_shape(random: Random, tone: str, before: float) -> list[Knot]:
    uniform = random.uniform
    if tone == "L%":
        return _low_end_shape(random, before)
    if tone in ("H%", "LH%") and random.random() < _STEEP_SHARE:
        return _steep_rise_shape(random, before, late=tone == "LH%")
    # Near the bottom of the range, only a clear rise is heard as H.
    least_top = min(before + 2.5, -2.5)
    if tone == "H%":
        start = before + random.gauss(0.2, 1.1)
        top = max(start, before) + (uniform(-0.3, 0.8) if random.random() < 0.15 else _size(random, 5.5, 3.2))
        top = max(top, least_top)
        reached = uniform(0.35, 0.9)
        return [(0, start + (top - start) * uniform(0, 0.6)), (reached, top), (1, top + random.gauss(0, 0.7))]
    if tone == "LH%":
        low = before - _size(random, 2.6, 1.8) + 0.6
        turn = uniform(0.3, 0.58)
        return [(uniform(0.1, 0.3), low + uniform(0, 0.6)), (turn, low), (0.97, low + 1.8 + _size(random, 3.2, 2.3))]
    if tone not in ("HL%", "LHL%"):
        return _wave_shape(random, tone.removesuffix("%"), before)
    fall = 1.5 + _size(random, 6.0, 3.3)
    if tone == "HL%":
        start = before + random.gauss(-0.3, 1.1)
        top = max(max(start, before - 0.5) + _size(random, 2.8, 2.0), least_top)
        peak = uniform(0.2, 0.52)
        return [
            (0, start + (top - start) * uniform(0, 0.5)),
            (peak, top),
            (peak + uniform(0.05, 0.18), top - 0.5),
            (uniform(0.85, 1), top - fall),
        ]
    low = before - _size(random, 2.6, 1.6) + 0.4
    top, peak = low + 1.6 + _size(random, 3.5, 2.0), uniform(0.52, 0.68)
    return [(0.08, low + 0.3), (uniform(0.2, 0.35), low), (peak, top), (peak + 0.08, top - 0.3), (0.97, top - fall)]


def _wave_shape(random: Random, letters: str, before: float) -> list[Knot]:
    """One of the four rare tones. Only wide swings count, since a fading voice wavers too."""
    low = min(before, 0) - random.uniform(0, 2)
    first_share = random.uniform(0.3, 0.8) / len(letters)
    knots = []
    for number, letter in enumerate(letters):
        share = first_share + (0.95 - first_share) * (number + random.uniform(-0.15, 0.1)) / (len(letters) - 1)
        knots.append((share, low + (3.5 + _size(random, 2.5, 1.6) if letter == "H" else random.gauss(0, 0.6))))
    return knots


def _steep_rise_shape(random: Random, before: float, *, late: bool) -> list[Knot]:
    """A lively question, which climbs an octave or so."""
    uniform = random.uniform
    size = uniform(7, 21)
    if late:
        low = min(before - uniform(-0.5, 3), random.gauss(-1, 2.5))
        return [(uniform(0.05, 0.15), low + uniform(0, 1)), (uniform(0.18, 0.75), low), (1, low + size)]
    start, top = before + size * uniform(0, 0.9) * (random.random() < 0.5), min(before, 0) + size
    reached = min(uniform(0.5, 1.2), 1)
    return [(0, min(start, top)), (reached, top), (1, top + (1 - reached) * random.gauss(0, 4))]


def _low_end_shape(random: Random, before: float) -> list[Knot]:
    """L%. From a low penult there is little room left to fall."""
    uniform = random.uniform
    room = min(max((before + 10) / 7, 0.3), 1)
    low = min(before + 0.4 - room * _size(random, 3.6, 2.5), random.gauss(-2.5, 2.5))
    kind = random.random()
    if kind < 0.22:  # the fall comes late
        return [(0.1, before - uniform(0, 1.5)), (uniform(0.3, 0.7), before - uniform(0.3, 2)), (1, low - 3)]
    if kind > 0.9:  # it plunges from wherever the penult was
        start = uniform(0, 0.2)
        return [(start, before + uniform(-1, 0.3)), (min(start + uniform(0.4, 1.1), 1), before - uniform(7, 15))]
    # As the voice dies away it often turns up again, drifts or wavers, which is not a tone.
    if kind < 0.37:
        turn = uniform(0.7, 0.87)
        return [(uniform(0.2, 0.55), low + uniform(0, 1)), (turn, low), (turn + 0.13, low + uniform(1.5, 6))]
    if kind < 0.42:  # a voice pressed to its floor steps back up as it lets go
        turn, low = uniform(0.6, 0.85), min(low, uniform(-11, -6))
        top = low + uniform(2, 6)
        return [(uniform(0, 0.4), low + uniform(0, 1)), (turn, low), (turn + 0.06, top), (1, top + uniform(-0.5, 1))]
    if kind < 0.62:
        return [(uniform(0, 0.2), low + uniform(0, 0.5)), (uniform(0.2, 0.7), low), (1, low + uniform(0, 2.2))]
    if kind < 0.71:
        return [(uniform(0.05, 0.35), low), (uniform(0.45, 0.7), low + uniform(0, 1.2)), (1, low - uniform(0.5, 3))]
    return [(uniform(0.05, 0.5), low + uniform(0, 1)), (0.8, low), (1, low - _size(random, 1.0, 0.9))]
