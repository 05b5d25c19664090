"""Subtract mains hum, which a tracker would take for a low voice wherever the speech is faint."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.pitch.simd import Floats

_BLOCK_S = 0.1  # holds whole periods of both mains, so that each harmonic has a bin of its own
_MAINS_BINS = (5, 6)  # 50 and 60 Hz
_HARMONICS = np.arange(1, 21)
_DEVIATIONS_HZ = np.arange(-0.3, 0.301, 0.005)
_STEADY_BLOCKS = 60  # Mains drift, but not within this many.
_DIGITAL_SILENCE = 1e-8  # of the power of loud speech, as are the next two
_FAINTEST = 1e-4
_LOUDEST = 0.15  # A tone this strong is the sound itself, such as a level voice at 120 Hz.
_LEAST_EVIDENCE = 3 * len(_HARMONICS)  # Chance gives about 1 for each harmonic.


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
