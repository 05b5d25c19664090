"""An AP's pitch, made small enough that a page can hold that of 80,000."""

import json
from base64 import b64encode
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.corpus.tiers import Item
from praat_dualglob.ktobi.units import Phrase

SHAPE_POINTS = 21
_MOST_POINTS = 48
_FEWEST_FRAMES = 4
_LEVELS = 254
_STEPS = np.linspace(0, 1, SHAPE_POINTS)


def shape_of(pitch_st: NDArray[np.float64]) -> NDArray[np.float32] | None:
    """The frames of one AP at even steps, with unvoiced stretches bridged; None with too little pitch."""
    voiced = np.flatnonzero(np.isfinite(pitch_st))
    if len(voiced) < _FEWEST_FRAMES:
        return None
    return np.interp(_STEPS * (len(pitch_st) - 1), voiced, pitch_st[voiced]).astype(np.float32)


def packed_drawing(phrase: Phrase, points: Sequence[Item], pitch_st: NDArray[np.float64]) -> str:
    """JSON for `drawAp` in page.js: [syllables, tones, lowest, highest, levels]. Times are ms from the AP's start.

    Syllables are a flat list of start and text, and tones of time and symbol. `levels` has a byte for each even
    step: 0 is unvoiced, and 1 to 255 run from the lowest pitch to the highest, which are in tenths of a semitone.
    """

    def timed(time_s: float, text: str) -> tuple[int, str]:
        return round(1000 * (time_s - phrase.start_s)), text

    packed: list[object] = [
        [part for each in phrase.syllables for part in timed(each.start_s, each.text)],
        [part for each in points for part in timed(each.start_s, each.text)],
    ]
    if len(pitch_st) > _MOST_POINTS:
        pitch_st = pitch_st[((np.arange(_MOST_POINTS) + 0.5) * len(pitch_st) / _MOST_POINTS).astype(np.intp)]
    if len(voiced := 10 * pitch_st[np.isfinite(pitch_st)]):
        lowest, highest = int(voiced.min() // 1), int(voiced.max() // 1) + 1
        levels = np.fmax(1.5 + _LEVELS * (10 * pitch_st - lowest) / (highest - lowest), 0)
        packed += [lowest, highest, b64encode(levels.astype(np.uint8).tobytes()).decode()]
    return json.dumps(packed, ensure_ascii=False, separators=(",", ":"))
