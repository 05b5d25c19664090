"""Keep the band that shows pitch best, and give back the low harmonics that a telephone or small microphone took."""

from functools import lru_cache

import numpy as np

from praat_dualglob.pitch.simd import LANES, Doubles, Floats, kernel, load, splat, store, whole_vectors
from praat_dualglob.pitch.track import TrackerSettings

# High harmonics smear first in a glide, and drown first in noise.
_GENTLE_CUT_HZ = 800
_STEEP_CUT_HZ = 1500
_LOW_HZ, _MIDDLE_HZ = 220, 900  # A voice with nothing under the first, against the second, has been filtered.
_NATURAL_DEFICIT_DB, _FULL_DEFICIT_DB = 3, 10
_RESTORED_SHARE = 0.75
_MOST_GAIN_DB = 22
_BACKGROUND_DB = 33
_FILTER_S = 0.024
_PROBES = 64  # stretches of the sound that give its spectrum


def pitch_band(samples: Floats, settings: TrackerSettings) -> Floats:
    """The filter delays nothing, and leaves some 15 ms at each end silent."""
    frequencies_hz, gains, window = _design(settings)
    size = len(window)
    stretches = samples[: len(samples) // size * size].reshape(-1, size)
    probes = stretches[:: len(stretches) // _PROBES + 1]
    spectra = np.fft.rfft(probes * window)[:, frequencies_hz <= _MIDDLE_HZ]
    powers = abs(spectra).astype(np.float64) ** 2 + 1e-30
    # The strongest so far, since the valleys between harmonics need no filling.
    strongest = np.maximum.accumulate(powers.mean(0))
    deficits_db = 10 * np.log10(strongest[-1] / strongest)
    lack_db = deficits_db[np.searchsorted(frequencies_hz, _LOW_HZ) - 1]
    share = np.interp(lack_db, (_NATURAL_DEFICIT_DB, _FULL_DEFICIT_DB), (0, 1))
    # Below a high voice there is only the room's rumble, which must stay far down.
    room_db = 10 * np.log10(strongest[-1] / np.sort(powers, 0)[len(powers) // 3]) - _BACKGROUND_DB
    boosts_db = share * np.minimum(_RESTORED_SHARE * deficits_db, room_db).clip(0, _MOST_GAIN_DB)
    gains = gains.copy()
    gains[: len(boosts_db)] *= 10 ** (boosts_db / 20)
    taps = (np.fft.irfft(gains)[: size // 2] * window[size // 2 :]).astype(np.float32)
    taps[0] /= 2
    filtered = np.zeros_like(samples)
    _convolve(samples, taps, filtered)
    return filtered


@lru_cache(maxsize=8)
def _design(settings: TrackerSettings) -> tuple[Doubles, Doubles, Floats]:
    size = 2 * whole_vectors(round(_FILTER_S * settings.sr / 2))
    frequencies_hz = np.linspace(0, settings.sr / 2, size // 2 + 1, dtype=np.float64)
    gains = ((1 + (frequencies_hz / _GENTLE_CUT_HZ) ** 2) * (1 + (frequencies_hz / _STEEP_CUT_HZ) ** 4)) ** -0.5
    gains /= np.sqrt(1 + (1.2 * settings.fmin_hz / frequencies_hz.clip(1)) ** 8)
    return frequencies_hz, gains, np.hanning(size + 1)[:-1].astype(np.float32)


@kernel
def _convolve(samples: Floats, taps: Floats, filtered: Floats) -> None:
    """`taps` is the later half of a symmetric filter, in whole vectors, with its middle tap halved.

    Taps a vector apart need the same samples for neighbouring vectors of the result, so two are made at once.
    """
    for at in range(len(taps), len(samples) - len(taps) - 2 * LANES, 2 * LANES):
        sum_0 = sum_1 = splat(0.0)
        for phase in range(LANES):
            early_1, late_0 = load(samples, at - phase + LANES), load(samples, at + phase)
            for step in range(len(taps) // LANES):
                lag = phase + step * LANES
                tap = splat(taps[np.uint64(lag)])
                early_0, late_1 = load(samples, at - lag), load(samples, at + lag + LANES)
                sum_0 += tap * (early_0 + late_0)
                sum_1 += tap * (early_1 + late_1)
                early_1, late_0 = early_0, late_1
        store(filtered, at, sum_0)
        store(filtered, at + LANES, sum_1)
