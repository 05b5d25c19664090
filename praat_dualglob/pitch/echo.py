"""Weaken a room's echo, in which the pitch of a moment ago covers the present one.

Late reverberation is predicted from the earlier spectrum and subtracted (Lebart, Boucher and Denbigh 2001).
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from praat_dualglob.pitch.simd import Floats
from praat_dualglob.pitch.track import TrackerSettings

# In a dry room, the sharpest twentieth of the falls from a vowel lose about 25 dB in 50 ms. An echo fills them in.
_FALL_S = 0.05
_ECHOING_FALL_DB, _DRY_FALL_DB = 13, 16
_VOWEL_DB = 20  # below the loudest frames

_HOP_S = 0.032
_ECHO_SHARES = {2: 0.45, 3: 0.15}  # of the power so many hops earlier
_LEAST_GAIN = 0.15


def without_echo(samples: Floats, intensity_db: Floats, settings: TrackerSettings) -> Floats:
    """Sound from a dry room comes back as it is."""
    strength = _echo_strength(intensity_db, round(_FALL_S / settings.step_s))
    if not strength:
        return samples
    hop = round(_HOP_S * settings.sr)
    window = np.sin(np.pi * np.arange(2 * hop, dtype=np.float32) / (2 * hop))
    spectra = np.fft.rfft(sliding_window_view(np.pad(samples, (hop, 2 * hop)), 2 * hop)[::hop] * window)
    power = spectra.real**2 + spectra.imag**2
    echo = np.zeros_like(power)
    for delay, share in _ECHO_SHARES.items():
        echo[delay:] += strength * share * power[:-delay]
    spectra *= np.sqrt(np.maximum(1 - echo / (power + 1e-20), _LEAST_GAIN**2))
    frames = np.fft.irfft(spectra).astype(np.float32, copy=False) * window
    return (frames[:-1, hop:] + frames[1:, :hop]).ravel()[: len(samples)]


def _echo_strength(intensity_db: Floats, lag: int) -> float:
    """From 0 to 1."""
    before_db, after_db = intensity_db[: -lag or None], intensity_db[lag:]
    if not len(before_db):
        return 0.0
    falls_db = (before_db - after_db)[before_db >= _high(before_db) - _VOWEL_DB]
    return float(np.interp(_high(falls_db), (_ECHOING_FALL_DB, _DRY_FALL_DB), (1, 0)))


def _high(values: Floats) -> float:
    """The 95th percentile, in a tenth of the time that `np.percentile` takes."""
    return np.sort(values)[int(0.95 * len(values))]
