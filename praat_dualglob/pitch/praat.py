"""Praat's autocorrelation tracker (Boersma 1993), set up to need no options.

It makes one pass over the whole range. A second pass, over a range drawn from the first, made more octave errors
against pYIN on real speech, and would lose a second voice.
"""

import numpy as np
import parselmouth
from numpy.typing import NDArray

from praat_dualglob.pitch.excerpts import Excerpt
from praat_dualglob.pitch.track import TrackerSettings


def praat_f0(excerpt: Excerpt, settings: TrackerSettings) -> NDArray[np.float64]:
    # Praat centres as many frames as fit, each three of the longest periods long. This much sound puts them on ours.
    hop = settings.hop_length
    reach = int(1.5 * settings.sr / settings.fmin_hz + hop / 4)
    samples = excerpt.samples[excerpt.margin - reach : excerpt.margin + (excerpt.n_frames - 1) * hop + reach + 1]
    pitch = parselmouth.Sound(samples.astype(np.float64), settings.sr).to_pitch_ac(
        time_step=hop / settings.sr,
        pitch_floor=settings.fmin_hz,
        pitch_ceiling=settings.fmax_hz,
        silence_threshold=0.0,  # It is relative to the loudest sample, so a click or a louder voice would mute speech.
        octave_cost=0.035,  # Both are above Praat's standard, since a wide range invites halving.
        octave_jump_cost=0.6,
    )
    f0_hz = pitch.selected_array["frequency"]
    return np.where(f0_hz > 0, f0_hz, np.nan)
