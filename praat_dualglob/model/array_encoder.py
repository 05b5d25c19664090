"""A trained encoder for inputs of one length, run without torch.

Importing torch takes as long as labelling 300 sentences, and a sentence's few APs are too little work for a GPU.
"""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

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
            self._layers.append((weight.T * gain, bias - mean * gain, stride))

    @cached_property
    def _convolutions(self) -> list[Callable[[Features], Features]]:
        from praat_dualglob.model.convolving import Convolution  # This loads numba, which `check` does without.

        convolutions: list[Convolution] = []
        for weight, bias, stride in self._layers:
            inputs = convolutions[-1].outputs if convolutions else weight.shape[1]
            convolutions.append(Convolution(weight, bias, stride, inputs))
        return list(convolutions)

    def __call__(self, contours: NDArray[np.float32]) -> Features:
        """`contours` is (APs, channels, frames)."""
        if contours.shape[1] != self._layers[0][0].shape[1]:
            raise ValueError("the input does not fit the encoder")
        embeddings = np.empty((len(contours), self.width), np.float32)
        for first in range(0, len(contours), _BATCH):
            hidden = contours[first : first + _BATCH].transpose(0, 2, 1)
            for convolve in self._convolutions:
                hidden = convolve(hidden)
            embeddings[first : first + _BATCH] = hidden.sum(1)[:, : self.width] / hidden.shape[1]
        return embeddings
