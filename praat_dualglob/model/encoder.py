"""The Dual-Glob encoder (Joo and Lee 2026): convolutions, then a mean over each contour's own frames."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from praat_dualglob.errors import UsageError
from praat_dualglob.model.array_encoder import State
from praat_dualglob.model.packing import pack, valid_frames
from praat_dualglob.model.recipe import EncoderSettings


class Encoder(nn.Module):
    """Padding reaches neither the batch statistics nor the mean, so the amount of it changes nothing."""

    def __init__(self, inputs: int, settings: EncoderSettings) -> None:
        super().__init__()
        self.width = settings.channels[-1]
        self.settings = settings
        shapes = zip(
            (inputs, *settings.channels[:-1]), settings.channels, settings.kernels, settings.strides, strict=True
        )
        self.convolutions = nn.ModuleList(nn.Conv1d(*shape, bias=False) for shape in shapes)
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for width in settings.channels)

    def forward(self, contours: Tensor, lengths: Tensor | None = None) -> Tensor:
        """`contours` is (batch, channels, frames), zero past each length; without `lengths` all frames count."""
        if lengths is None:
            return self.whole(contours)
        return self.packed(contours, lengths) if contours.device.type == "cpu" else self.masked(contours, lengths)

    def whole(self, contours: Tensor) -> Tensor:
        # As images with channels last, which spares the convolutions a change of layout each.
        hidden = contours[:, :, None].contiguous(memory_format=torch.channels_last)
        for convolution, norm in self._layers():
            kernel, stride = convolution.kernel_size[0], convolution.stride[0]
            if kernel % 2 == 0:
                hidden = nn.functional.pad(hidden, (0, 1))
            hidden = torch.conv2d(hidden, convolution.weight[:, :, None], None, (1, stride), (0, (kernel - 1) // 2))
            hidden = nn.functional.batch_norm(
                hidden, norm.running_mean, norm.running_var, norm.weight, norm.bias, norm.training, norm.momentum
            ).relu_()
        return hidden.mean((2, 3))

    def packed(self, contours: Tensor, lengths: Tensor) -> Tensor:
        """The least arithmetic, which suits a CPU."""
        hidden = pack(contours, lengths)
        for convolution, norm in self._layers():
            hidden = hidden.convolve(convolution)
            hidden = hidden.holding(norm(hidden.frames).relu_())
        return hidden.mean()

    def masked(self, contours: Tensor, lengths: Tensor) -> Tensor:
        """The same result with shapes that do not depend on `lengths`, so that a GPU never waits for the CPU."""
        hidden = contours
        for convolution, norm in self._layers():
            kernel, stride = convolution.kernel_size[0], convolution.stride[0]
            hidden = convolution(nn.functional.pad(hidden, ((kernel - 1) // 2, kernel // 2))).to(contours.dtype)
            lengths = (lengths + stride - 1) // stride
            valid = valid_frames(lengths, hidden.shape[2])[:, None]
            hidden = (_normalise_valid(hidden, valid, norm) if norm.training else norm(hidden)).relu() * valid
        return hidden.sum(2) / lengths[:, None]

    @property
    def state(self) -> State:
        return {name: value.cpu().numpy() for name, value in self.state_dict().items()}

    def _layers(self) -> Iterator[tuple[Any, Any]]:
        return zip(self.convolutions, self.norms, strict=True)


def encoder_from(inputs: int, settings: EncoderSettings, state: State) -> Encoder:
    with torch.device("meta"):  # which draws no random weights
        encoder = Encoder(inputs, settings)
    encoder.load_state_dict({name: torch.tensor(array) for name, array in state.items()}, assign=True)
    return encoder


def _normalise_valid(hidden: Tensor, valid: Tensor, norm: Any) -> Tensor:
    """One training step of batch normalisation, with the statistics of the valid frames alone."""
    count = valid.sum().to(hidden.dtype)
    mean = (hidden * valid).sum((0, 2)) / count
    centred = (hidden - mean[:, None]) * valid
    variance = centred.square().sum((0, 2)) / count
    with torch.no_grad():
        norm.running_mean.lerp_(mean, norm.momentum)
        norm.running_var.lerp_(variance * count / (count - 1).clamp(min=1), norm.momentum)
    return centred * (norm.weight * (variance + norm.eps).rsqrt())[:, None] + norm.bias[:, None]


def choose_device(name: str = "auto", *, trains: bool = True) -> torch.device:
    """`auto` is a GPU where present, else the CPU. An Apple GPU never trains: its batch norm gives wrong gradients."""
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": lambda: not trains and torch.backends.mps.is_available(),
        "cpu": lambda: True,
    }
    if name == "auto":
        name = next(kind for kind, is_present in present.items() if is_present())
    elif name == "mps" and trains:
        raise UsageError("PyTorch can give wrong weights when it trains on an Apple GPU. Leave out --device.")
    elif name == "cuda" and torch.version.cuda is None:
        raise UsageError(
            "this PyTorch was built without CUDA, as pip's is on Windows. Leave out --device, or install the build "
            "for your card from https://pytorch.org/get-started/locally/."
        )
    elif name not in present or not present[name]():
        raise UsageError(f"this computer has no {name} device that PyTorch can use. Leave out --device.")
    return torch.device(name)
