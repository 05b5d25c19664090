"""From sound to how badly each state fits each 10 ms: log-mel bands, then a small convolutional network."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from threadpoolctl import ThreadpoolController

from praat_dualglob.alignment.states import ALL_STATES, ANY_CONSONANT, ANY_VOWEL, OUTPUTS, SILENCE, VOWEL_STATES
from praat_dualglob.compiling import Doubles, Floats, Integers, kernel
from praat_dualglob.pitch.resampling import MOST_OF_BAND, in_pieces, resampled
from praat_dualglob.pitch.simd import LANES, largest, load, maximum, splat, store, total, whole_vectors
from praat_dualglob.toom_cook import TiledConvolution

Weights = Mapping[str, Floats]

WEIGHTS_FILE = Path(__file__).with_name("aligner.safetensors")
STEP_S = 0.01
BANDS = 40
LAYERS = ((5, 1), (3, 2), (3, 4), (3, 7))  # kernel and dilation; each layer but the first adds to its input

_SR = 16000
_HOP, _WINDOW, _FFT = 160, 400, 512
_BAND_EDGES_HZ = (60, 7600)
_BATCH = 96  # frames, whose spectra stay in the processor's cache
_FIRST_VOWEL, _FIRST_CODA = VOWEL_STATES.start, VOWEL_STATES.stop
_CHUNK = 1000  # frames
_REACH = sum(size // 2 * dilation for size, dilation in LAYERS)
_MEAN_REACH = 200  # frames on either side
_WHOLE_SHARE = 0.02  # of the whole sound in each local mean, so that a long pause is not raised to the level of speech
_FLOOR = -12.0  # below a band's mean, in natural log units of power
_SILENT_POWER = 1e-12
_WORST_COST = 12.0  # so that one odd frame cannot decide
_SILENCE_ODDS = 2.0  # With all states equally likely, words would spread into the pauses.


@dataclass(frozen=True, eq=False)
class Heard:
    """`costs[frame, state]` is the log odds of the likeliest state against this one.

    Frame `i` lasts from `start_s + i * STEP_S` to the next.
    """

    start_s: float
    costs: Floats

    def frames(self, start_s: float, end_s: float) -> tuple[int, int]:
        """The first frame of a stretch and the one after its last, as far as the sound reaches."""
        first, stop = (
            round(min(max((time_s - self.start_s) / STEP_S, 0), len(self.costs))) for time_s in (start_s, end_s)
        )
        return first, max(first, stop)

    def time_s(self, frame: int) -> float:
        return round(self.start_s + frame * STEP_S, 6)


def hear(blocks: Iterable[Floats], sr: float, *, start_s: float, weights: Weights | None = None) -> Heard:
    """`blocks` are consecutive mono samples, of which the first lies at `start_s`."""
    with _blas().limit(limits=1):  # Sums in another order could move an edge with the number of cores.
        return Heard(start_s, state_costs(normalised(band_powers(blocks, sr)), weights))


def band_powers(blocks: Iterable[Floats], sr: float) -> Floats:
    """The power in each mel band, as (frames, bands). A window starts where its frame does, as in Kaldi's aligners."""
    window, filters, reaches = _analysis()
    rest, parts = np.zeros(0, np.float32), [np.zeros((0, BANDS), np.float32)]
    for piece in chain(resampled(in_pieces(blocks), sr, _SR, MOST_OF_BAND), [np.zeros(_WINDOW - _HOP, np.float32)]):
        samples = np.concatenate([rest, piece])
        count = max((len(samples) - _WINDOW) // _HOP + 1, 0)
        rest = samples[count * _HOP :]
        parts.append(np.empty((count, BANDS), np.float32))
        for first in range(0, count, _BATCH):
            frames = np.empty((min(_BATCH, count - first), _FFT), np.float32)
            _cut(samples[first * _HOP :], window, frames)
            # Unscaled, numpy transforms in double precision, which is several times slower.
            _add_up(np.fft.rfft(frames, norm="forward").view(np.float32), filters, reaches, parts[-1][first:])
    return np.concatenate(parts)


@kernel
def _cut(samples: Floats, window: Floats, frames: Floats) -> None:
    for frame in range(len(frames)):
        sums = splat(0.0)
        for at in range(0, _WINDOW, LANES):
            sums += load(samples, frame * _HOP + at)
        mean = splat(total(sums) / _WINDOW)
        for at in range(0, _FFT, LANES):
            part = (load(samples, frame * _HOP + at) - mean) * load(window, at) if at < _WINDOW else splat(0.0)
            store(frames, frame * _FFT + at, part)


@kernel
def _add_up(spectra: Floats, filters: Floats, reaches: Integers, powers: Floats) -> None:
    width = spectra.shape[1]
    for frame in range(len(spectra)):
        for band in range(BANDS):
            sums = splat(0.0)
            for at in range(reaches[band, 0], reaches[band, 1], LANES):
                part = load(spectra, frame * width + at)
                sums += part * part * load(filters, band * width + at)
            powers[frame, band] = total(sums)


def normalised(powers: Floats) -> Floats:
    """Log power less its mean over the loud frames nearby, which takes out the microphone and the level."""
    if not len(powers):
        return powers
    levels = np.log(powers + _SILENT_POWER)
    weight = np.sqrt(powers.sum(axis=1, keepdims=True) + _SILENT_POWER)
    levels -= _local_means(levels * weight) / _local_means(weight)
    return np.maximum(levels, _FLOOR, out=levels)


def state_costs(features: Floats, weights: Weights | None = None) -> Floats:
    layers, matrix, odds = _network(weights) if weights else _shipped_network()
    costs = np.empty((len(features), ALL_STATES), np.float32)
    for first in range(0, len(features), _CHUNK):
        rows = np.arange(first - _REACH, min(first + _CHUNK, len(features)) + _REACH)
        hidden = features.take(rows, axis=0, mode="clip")
        for number, (convolve, bias) in enumerate(layers):
            output = convolve(hidden)
            _rectify(output, bias, hidden[(len(hidden) - len(output)) // 2 :], number > 0)
            hidden = output
        _to_costs(hidden @ matrix, odds, costs[first : first + _CHUNK])
    return costs


@kernel
def _to_costs(scores: Floats, bias: Floats, costs: Floats) -> None:
    """`scores` has whole vectors, for whose spare lanes `bias` is endlessly low."""
    for frame in range(len(costs)):
        best = splat(-np.inf)
        for at in range(0, len(bias), LANES):
            best = maximum(load(scores, frame * len(bias) + at) + load(bias, at), best)
        top = largest(best)
        for state in range(OUTPUTS):
            costs[frame, state] = min(top - (scores[frame, state] + bias[state]), np.float32(_WORST_COST))
        for state, first, stop in ((ANY_CONSONANT, 0, _FIRST_VOWEL), (ANY_VOWEL, _FIRST_VOWEL, _FIRST_CODA)):
            least = np.float32(_WORST_COST)
            for member in range(first, stop):
                least = min(least, costs[frame, np.uint64(member)])
            costs[frame, state] = least


@kernel
def _rectify(output: Floats, bias: Floats, earlier: Floats, adds: bool) -> None:
    for frame in range(len(output)):
        for channel in range(len(bias)):
            value = max(output[frame, channel] + bias[channel], np.float32(0))
            output[frame, channel] = value + earlier[frame, channel] if adds else value


def _network(weights: Weights) -> tuple[list[tuple[TiledConvolution, Floats]], Floats, Floats]:
    """The layers, and the matrix and bias that turn their result into each state's log odds."""
    layers = [
        (TiledConvolution(weights[f"layer{number}.weight"], size, dilation), weights[f"layer{number}.bias"])
        for number, (size, dilation) in enumerate(LAYERS)
    ]
    spare = whole_vectors(OUTPUTS) - OUTPUTS
    bias = np.pad(weights["output.bias"] - weights["log_prior"], (0, spare), constant_values=-np.inf)
    bias[SILENCE] += _SILENCE_ODDS
    return layers, np.pad(weights["output.weight"], ((0, 0), (0, spare))), bias.astype(np.float32)


def _local_means(values: Floats) -> Floats:
    means = np.empty_like(values)
    whole = _WHOLE_SHARE * values.mean(0, dtype=np.float64)
    _slide(values, whole, values[: _MEAN_REACH - 1].sum(0, dtype=np.float64), means)
    return means


@kernel
def _slide(values: Floats, whole: Doubles, sums: Doubles, means: Floats) -> None:
    for frame in range(len(values)):
        entering, leaving = frame + _MEAN_REACH - 1, frame - _MEAN_REACH - 1
        for band in range(len(sums)):
            sums[band] += values[np.uint64(entering), band] if entering < len(values) else 0.0
            sums[band] -= values[np.uint64(leaving), band] if leaving >= 0 else 0.0
            means[frame, band] = sums[band] * (0.5 / _MEAN_REACH) + whole[band]


@cache
def _analysis() -> tuple[Floats, Floats, Integers]:
    """The window; triangular filters for the real and the imaginary part of each bin; and where each is not 0."""
    window = (np.hanning(_WINDOW) * _FFT).astype(np.float32)
    low, high = np.log1p(np.array(_BAND_EDGES_HZ) / 700)
    edges_hz = 700 * np.expm1(np.linspace(low, high, BANDS + 2))
    bins_hz = np.fft.rfftfreq(_FFT, 1 / _SR).repeat(2)
    filters = [np.interp(bins_hz, edges_hz[band : band + 3], (0, 1, 0)) for band in range(BANDS)]
    return window, np.array(filters, np.float32), np.array([each.nonzero()[0][[0, -1]] + (0, 1) for each in filters])


@cache
def _shipped_network() -> tuple[list[tuple[TiledConvolution, Floats]], Floats, Floats]:
    return _network(load_file(WEIGHTS_FILE))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
