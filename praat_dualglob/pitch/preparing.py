"""Making pitch easier to find: taking out hum and echo, and keeping the band that holds it.

Late reverberation is predicted from the earlier spectrum and subtracted (Lebart, Boucher and Denbigh 2001).
"""

from functools import cache, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from praat_dualglob.compiling import Doubles, Floats, kernel
from praat_dualglob.pitch.simd import LANES, load, splat, store, whole_vectors
from praat_dualglob.pitch.track import TrackerSettings

_BLOCK_S = 0.1  # holds whole periods of both mains, so that each harmonic has a bin of its own
_MAINS_BINS = (5, 6)  # 50 and 60 Hz
_HARMONICS = np.arange(1, 21)
_DEVIATIONS_HZ = np.arange(-0.3, 0.301, 0.005)
_STEADY_BLOCKS = 60  # Mains drift, but not within this many.
_DIGITAL_SILENCE = 1e-8  # of the power of loud speech, as are the next two
_FAINTEST = 1e-4
_LOUDEST = 0.15  # A tone this strong is the sound itself, such as a level voice at 120 Hz.
_LEAST_EVIDENCE = 3 * len(_HARMONICS)  # Chance gives about 1 for each harmonic.


# In a dry room, the sharpest twentieth of the falls from a vowel lose about 25 dB in 50 ms. An echo fills them in.
_FALL_S = 0.05
_ECHOING_FALL_DB, _DRY_FALL_DB = 13, 16
_VOWEL_DB = 20  # below the loudest frames

_HOP_S = 0.032
_ECHO_SHARES = {2: 0.45, 3: 0.15}  # of the power so many hops earlier
_LEAST_GAIN = 0.15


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


def without_hum(samples: Floats, sr: int, first: int) -> Floats:
    """`first` is where the sound begins. Without hum, the samples come back as they are."""
    size = round(_BLOCK_S * sr)
    first %= size
    stop = first + (len(samples) - first) // size * size
    blocks = samples[first:stop].reshape(-1, size)
    powers = np.einsum("bs,bs->b", blocks, blocks) / size - (np.einsum("bs->b", blocks) / size) ** 2
    if size // 2 < _MAINS_BINS[-1] * _HARMONICS[-1] + 2 or not powers.any():
        return samples
    power = np.sort(powers)[-3:][0]  # of loud speech, and not of a click
    is_live = powers > _DIGITAL_SILENCE * power
    result = samples
    count = -(-len(blocks) // _STEADY_BLOCKS)
    for part in range(count):
        rows = slice(part * len(blocks) // count, (part + 1) * len(blocks) // count)
        if is_live[rows].sum() < 5 or np.sort(powers[rows][is_live[rows]])[2] < _FAINTEST * power:
            continue  # Its pauses are too quiet to hide any hum that matters.
        hum = _hum_in(blocks[rows], is_live[rows])
        if hum is not None and hum[is_live[rows]].var() < _LOUDEST * power:
            result = samples.copy() if result is samples else result
            result[first:stop].reshape(-1, size)[rows] -= hum
    return result


def _hum_in(blocks: Floats, is_live: NDArray[np.bool_]) -> Floats | None:
    """The best steady harmonics by least squares, in which a block counts less wherever speech covers a harmonic."""
    spectra = np.fft.rfft(blocks)
    bins = np.outer(_MAINS_BINS, _HARMONICS)
    around = sum(abs(spectra.T[bins + offset]) ** 2 for offset in range(-2, 3)) / 5  # (mains, harmonic, block)
    weights = is_live / (around + np.float32(1e-12))
    turns = _turns()[..., : len(blocks)]  # (harmonic, deviation, block)
    sums = (turns @ (weights * spectra.T[bins])[..., None])[..., 0]
    amplitudes = sums / weights.sum(2, keepdims=True)
    evidence = (sums * amplitudes.conj()).real.sum(1)
    mains, deviation = np.unravel_index(evidence.argmax(), evidence.shape)
    if evidence[mains, deviation] < _LEAST_EVIDENCE:
        return None
    hum = np.zeros_like(spectra)
    hum.T[bins[mains]] = is_live * amplitudes[mains, :, deviation, None] * turns[:, deviation].conj()
    return np.fft.irfft(hum, blocks.shape[1]).astype(np.float32, copy=False)


@cache
def _turns() -> NDArray[np.complex64]:
    """What undoes the turning of each harmonic's phase from block to block."""
    cycles = np.multiply.outer(np.outer(_HARMONICS, _DEVIATIONS_HZ), _BLOCK_S * np.arange(_STEADY_BLOCKS))
    return np.exp(-2j * np.pi * cycles).astype(np.complex64)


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
