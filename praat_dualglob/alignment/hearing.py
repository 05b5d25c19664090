"""From sound to how badly each state fits each 10 ms: log-mel bands, then a small convolutional network."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import NDArray
from safetensors.numpy import load_file
from threadpoolctl import ThreadpoolController

from praat_dualglob.alignment.states import ALL_STATES, ANY_CONSONANT, ANY_VOWEL, OUTPUTS, SILENCE, VOWEL_STATES

Floats = NDArray[np.float32]
Weights = Mapping[str, Floats]

WEIGHTS_FILE = Path(__file__).with_name("aligner.safetensors")
STEP_S = 0.01
BANDS = 40
LAYERS = ((5, 1), (3, 2), (3, 4), (3, 7))  # kernel and dilation; each layer but the first adds to its input

_SR = 16000
_HOP, _WINDOW, _FFT = 160, 400, 512
_BAND_EDGES_HZ = (60, 7600)
_PIECE = 1 << 16  # samples; their spectra stay in the processor's cache
_CHUNK = 1000  # frames
_REACH = sum(kernel // 2 * dilation for kernel, dilation in LAYERS)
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
        return Heard(start_s, state_costs(normalised(band_powers(blocks, sr)), weights or _shipped_weights()))


def band_powers(blocks: Iterable[Floats], sr: float) -> Floats:
    """The power in each mel band, as (frames, bands). A window starts where its frame does, as in Kaldi's aligners."""
    window, filters = _analysis()
    rest, parts = np.zeros(0, np.float32), [np.zeros((0, BANDS), np.float32)]
    for piece in chain(_resampled(blocks, sr), [np.zeros(_WINDOW - _HOP, np.float32)]):
        samples = np.concatenate([rest, piece])
        count = max((len(samples) - _WINDOW) // _HOP + 1, 0)
        rest = samples[count * _HOP :]
        if count:
            frames = np.lib.stride_tricks.sliding_window_view(samples, _WINDOW)[::_HOP]
            padded = np.zeros((count, _FFT), np.float32)
            np.subtract(frames, frames.mean(axis=1, keepdims=True), out=padded[:, :_WINDOW])
            padded *= window
            # Unscaled, numpy transforms in double precision, which is several times slower.
            spectra = np.fft.rfft(padded, norm="forward").view(np.float32)
            parts.append(np.square(spectra, out=spectra) @ filters)
    return np.concatenate(parts)


def normalised(powers: Floats) -> Floats:
    """Log power less its mean over the loud frames nearby, which takes out the microphone and the level."""
    if not len(powers):
        return powers
    levels = np.log(powers + _SILENT_POWER)
    weight = np.sqrt(powers.sum(axis=1, keepdims=True) + _SILENT_POWER)
    levels -= _local_means(levels * weight) / _local_means(weight)
    return np.maximum(levels, _FLOOR, out=levels)


def state_costs(features: Floats, weights: Weights) -> Floats:
    costs = np.empty((len(features), ALL_STATES), np.float32)
    for first in range(0, len(features), _CHUNK):
        rows = np.arange(first - _REACH, min(first + _CHUNK, len(features)) + _REACH)
        scores = _network(features.take(rows, axis=0, mode="clip"), weights)
        scores -= weights["log_prior"]
        scores[:, SILENCE] += _SILENCE_ODDS
        chunk = costs[first : first + _CHUNK]
        np.minimum(scores.max(axis=1, keepdims=True) - scores, _WORST_COST, out=chunk[:, :OUTPUTS])
        chunk[:, ANY_CONSONANT] = chunk[:, : VOWEL_STATES.start].min(axis=1)
        chunk[:, ANY_VOWEL] = chunk[:, VOWEL_STATES.start : VOWEL_STATES.stop].min(axis=1)
    return costs


def _network(hidden: Floats, weights: Weights) -> Floats:
    """The result is shorter by _REACH frames at either end."""
    for number, (kernel, dilation) in enumerate(LAYERS):
        reach = kernel // 2 * dilation
        count = len(hidden) - 2 * reach
        windows = np.concatenate([hidden[tap * dilation :][:count] for tap in range(kernel)], axis=1)
        output = windows @ weights[f"layer{number}.weight"]
        output += weights[f"layer{number}.bias"]
        np.maximum(output, 0, out=output)
        if number:
            output += hidden[reach:-reach]
        hidden = output
    return hidden @ weights["output.weight"] + weights["output.bias"]


def _local_means(values: Floats) -> Floats:
    totals = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, dtype=np.float64, out=totals[1:])
    whole = _WHOLE_SHARE * totals[-1] / len(values)
    means = np.empty_like(values)
    for first in range(0, len(values), _CHUNK):
        frames = np.arange(first, min(first + _CHUNK, len(values)))
        after, before = (totals.take(frames + shift, axis=0, mode="clip") for shift in (_MEAN_REACH, -_MEAN_REACH))
        means[first : first + _CHUNK] = (after - before) / (2 * _MEAN_REACH) + whole
    return means


def _resampled(blocks: Iterable[Floats], sr: float) -> Iterator[Floats]:
    pieces = (
        np.ascontiguousarray(block[first : first + _PIECE], np.float32)
        for block in blocks
        for first in range(0, len(block), _PIECE)
    )
    if sr == _SR:
        yield from pieces
        return
    stream = soxr.ResampleStream(sr, _SR, 1, quality="MQ")
    yield from map(stream.resample_chunk, pieces)
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)


@cache
def _analysis() -> tuple[Floats, Floats]:
    """The window, and triangular filters with a row for the real and the imaginary part of each bin."""
    window = np.zeros(_FFT, np.float32)
    window[:_WINDOW] = np.hanning(_WINDOW) * _FFT
    low, high = np.log1p(np.array(_BAND_EDGES_HZ) / 700)
    edges_hz = 700 * np.expm1(np.linspace(low, high, BANDS + 2))
    bins_hz = np.fft.rfftfreq(_FFT, 1 / _SR).repeat(2)
    filters = [np.interp(bins_hz, edges_hz[band : band + 3], (0, 1, 0)) for band in range(BANDS)]
    return window, np.stack(filters, axis=1).astype(np.float32)


@cache
def _shipped_weights() -> Weights:
    return load_file(WEIGHTS_FILE)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
