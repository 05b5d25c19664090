"""Pitch tracks drawn by hand, for tests with known answers."""

import numpy as np

from praat_dualglob.contours.cleaning import to_hertz
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.utterance import AP, Utterance

STEP_S = 0.01
SYLLABLE_S = 0.16


def track_of(pitch_st, *, start_s=0.0):
    """Semitones re 100 Hz, NaN where unvoiced."""
    voiced = np.isfinite(pitch_st)
    arrays = to_hertz(pitch_st), 0.97 * voiced, np.where(voiced, -20, -60)
    return PitchTrack(start_s, STEP_S, *np.array(arrays, np.float32))


def sentence(*aps, middle_st=12.0, start_s=0.3):
    """Each AP is its text and the height of each syllable's middle; the last syllable's may be several."""
    phrases, knots = [], []
    time_s = start_s
    for text, heights in aps:
        syllables = []
        for letter, height in zip(text, heights, strict=True):
            shape = np.atleast_1d(height)
            duration_s = SYLLABLE_S * (2 if len(shape) > 1 else 1)
            knots += [(time_s + duration_s * (n + 0.5) / len(shape), st) for n, st in enumerate(shape)]
            syllables.append(Item(time_s, time_s := time_s + duration_s, letter))
        phrases.append(AP(syllables[0].start_s, time_s, text, tuple(syllables)))
    times_s = np.arange(0, time_s + 0.3, STEP_S)
    pitch_st = middle_st + np.interp(times_s, *zip(*knots, strict=True))
    return np.where((times_s >= start_s) & (times_s < time_s), pitch_st, np.nan), phrases


def predicted(track, aps, model, *, use_text=True, pooled=None):
    return model.predict(Utterance(tuple(aps), track, pooled=pooled), use_text=use_text).aps
