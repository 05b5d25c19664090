"""The encoder's convolution as a kernel. On a sentence's few APs, BLAS spends a third of its time on repacking the
weights, and the order of its sums may depend on the number of cores.
"""

import numpy as np

from praat_dualglob.compiling import Floats, kernel
from praat_dualglob.pitch.simd import LANES, load, maximum, splat, store, whole_vectors

_AT_ONCE = 6  # frames, whose sums fill the registers


class Convolution:
    """With a bias and a rectifier. `weight` is (taps, inputs, outputs); the outputs are padded to whole vectors."""

    def __init__(self, weight: Floats, bias: Floats, stride: int, inputs: int) -> None:
        self.taps, self.stride, self.outputs = len(weight), stride, whole_vectors(len(bias))
        padded = np.zeros((self.taps, inputs, self.outputs), np.float32)
        padded[:, : weight.shape[1], : len(bias)] = weight
        self._blocks = np.ascontiguousarray(padded.reshape(self.taps * inputs, -1, LANES).transpose(1, 0, 2))
        self._bias = np.zeros(self.outputs, np.float32)
        self._bias[: len(bias)] = bias

    def __call__(self, hidden: Floats) -> Floats:
        """`hidden` is (APs, frames, channels), and so is the result."""
        count, frames, channels = hidden.shape
        padded = np.zeros((count, frames + self.taps - 1, channels), np.float32)
        padded[:, (self.taps - 1) // 2 : (self.taps - 1) // 2 + frames] = hidden
        result = np.empty((count, -(-frames // self.stride), self.outputs), np.float32)
        _convolve(padded.reshape(count, -1), self.stride * channels, self._blocks, self._bias, result)
        return result


@kernel
def _convolve(inputs: Floats, step: int, blocks: Floats, bias: Floats, result: Floats) -> None:
    """With channels last, a frame's window is one stretch of `inputs[ap]`, `step` later than the last frame's."""
    _, frames, outputs = result.shape
    size = blocks.shape[1]
    for block in range(len(blocks)):
        for ap in range(len(result)):
            for first in range(0, frames, _AT_ONCE):
                at_1, at_2 = min(first + 1, frames - 1) * step, min(first + 2, frames - 1) * step
                at_3, at_4 = min(first + 3, frames - 1) * step, min(first + 4, frames - 1) * step
                at_0, at_5 = first * step, min(first + 5, frames - 1) * step
                sum_0 = sum_1 = sum_2 = sum_3 = sum_4 = sum_5 = load(bias, block * LANES)
                for row in range(size):
                    weight = load(blocks, (block * size + row) * LANES)
                    sum_0 += splat(inputs[ap, np.uint64(at_0 + row)]) * weight
                    sum_1 += splat(inputs[ap, np.uint64(at_1 + row)]) * weight
                    sum_2 += splat(inputs[ap, np.uint64(at_2 + row)]) * weight
                    sum_3 += splat(inputs[ap, np.uint64(at_3 + row)]) * weight
                    sum_4 += splat(inputs[ap, np.uint64(at_4 + row)]) * weight
                    sum_5 += splat(inputs[ap, np.uint64(at_5 + row)]) * weight
                sums = sum_0, sum_1, sum_2, sum_3, sum_4, sum_5
                for frame in range(first, min(first + _AT_ONCE, frames)):
                    at = (ap * frames + frame) * outputs + block * LANES
                    store(result, at, maximum(sums[frame - first], splat(0.0)))
