"""Toom-Cook (Winograd) convolution: from 8 products, the 9 - k outputs that a kernel of k gives for 8 inputs."""

import numpy as np

from praat_dualglob.compiling import Doubles, Floats

POINTS = 8
_POWERS = np.vstack([np.vander([0, 1, -1, 2, -2, 0.5, -0.5], POINTS, increasing=True), np.eye(POINTS)[-1]])  # infinity


def transforms(kernel: int) -> tuple[Doubles, Doubles, Doubles]:
    """From the inputs to the points, from the kernel to the points, and from their products to the outputs."""
    from_kernel, from_outputs = (
        np.vstack([_POWERS[:-1, :size], np.eye(size)[-1]]) for size in (kernel, POINTS + 1 - kernel)
    )
    return np.linalg.inv(_POWERS).T, from_kernel, from_outputs.T


class TiledConvolution:
    """With a stride of 1. `weight` has a row for each tap and input channel, and a column for each output channel."""

    def __init__(self, weight: Floats, kernel: int, dilation: int) -> None:
        from_inputs, from_kernel, to_outputs = transforms(kernel)
        self._from_inputs, self._to_outputs = from_inputs.astype(np.float32), to_outputs.astype(np.float32)
        self._kernels = np.tensordot(from_kernel, weight.reshape(kernel, -1, weight.shape[1]), 1).astype(np.float32)
        self._dilation, self._span = dilation, (kernel - 1) * dilation

    def __call__(self, hidden: Floats) -> Floats:
        """`hidden` is (frames, channels). The result has the frames for which the kernel lies within it."""
        (frames, channels), tile = hidden.shape, len(self._to_outputs)
        tiles, width = -(-(frames - self._span) // (tile * self._dilation)), self._dilation * channels
        padded = np.zeros((tiles * tile * self._dilation + self._span, channels), np.float32)
        padded[:frames] = hidden
        strides = [padded.itemsize * each for each in (tile * width, width, 1)]
        windows = np.ndarray((tiles, POINTS, width), np.float32, padded, strides=strides)
        inputs = np.empty((POINTS, tiles, width), np.float32)
        np.matmul(self._from_inputs, windows, out=inputs.transpose(1, 0, 2))
        products = inputs.reshape(POINTS, -1, channels) @ self._kernels
        outputs = self._to_outputs @ products.reshape(POINTS, tiles, -1).transpose(1, 0, 2)
        return outputs.reshape(-1, self._kernels.shape[2])[: frames - self._span]
