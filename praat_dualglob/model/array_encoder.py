"""A trained encoder for inputs of one length, run with numpy.

Importing torch takes as long as labelling 300 sentences, and a sentence's few APs are too little work for a GPU.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from praat_dualglob.model.heads import Features
from praat_dualglob.model.recipe import EncoderSettings

_BATCH = 32  # whose windows stay in the processor's cache
_EPSILON = 1e-5  # torch's, in batch normalisation

State = Mapping[str, NDArray[np.generic]]


class ArrayEncoder:
    """Gives what `Encoder.whole` gives after `eval()`. `state` is that encoder's `state_dict`, as arrays."""

    def __init__(self, inputs: int, settings: EncoderSettings, state: State) -> None:
        self.state, self.width = state, settings.channels[-1]
        self._layers = []
        shapes = zip(settings.channels, (inputs, *settings.channels[:-1]), settings.kernels, strict=True)
        for number, (shape, stride) in enumerate(zip(shapes, settings.strides, strict=True)):
            weight = state[f"convolutions.{number}.weight"].astype(np.float64)
            norm = np.stack([state[f"norms.{number}.{n}"] for n in ("weight", "bias", "running_mean", "running_var")])
            gain, bias, mean, variance = norm.astype(np.float64)
            if weight.shape != shape or gain.shape != shape[:1] or stride < 1 or (variance < 0).any():
                raise ValueError("the weights do not fit the recipe")
            gain /= np.sqrt(variance + _EPSILON)
            matrix = (weight.T * gain).reshape(-1, len(weight)).astype(np.float32, order="C")
            self._layers.append((matrix, (bias - mean * gain).astype(np.float32), shape[2], stride))

    def __call__(self, contours: NDArray[np.float32]) -> Features:
        """`contours` is (APs, channels, frames)."""
        embeddings = np.empty((len(contours), self.width), np.float32)
        with _blas().limit(limits=1):  # Sums in another order could change a label with the number of cores.
            for first in range(0, len(contours), _BATCH):
                embeddings[first : first + _BATCH] = self._encode(contours[first : first + _BATCH])
        return embeddings

    def _encode(self, contours: NDArray[np.float32]) -> Features:
        hidden = contours.transpose(0, 2, 1)
        for matrix, bias, kernel, stride in self._layers:
            count, frames, channels = hidden.shape
            padded = np.zeros((count, frames + kernel - 1, channels), np.float32)
            padded[:, (kernel - 1) // 2 : (kernel - 1) // 2 + frames] = hidden
            # With channels last, each window is one stretch of memory.
            windows = np.ndarray((count, frames, len(matrix)), np.float32, padded, strides=padded.strides)[:, ::stride]
            hidden = windows.copy().reshape(-1, len(matrix)) @ matrix
            hidden += bias
            hidden = np.maximum(hidden, 0, out=hidden).reshape(count, -1, len(bias))
        return hidden.mean(1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
