"""The Dual-Glob encoder (Joo and Lee 2026): convolutions, then a mean over each contour's own frames."""

import torch
from torch import Tensor, nn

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
        hidden = contours
        layers = zip(self.convolutions, self.norms, self.settings.kernels, self.settings.strides, strict=True)
        for convolution, norm, kernel, stride in layers:
            hidden = convolution(nn.functional.pad(hidden, ((kernel - 1) // 2, kernel // 2)))
            if lengths is None:
                hidden = norm(hidden).relu()
            else:
                lengths = (lengths + stride - 1) // stride
                valid = torch.arange(hidden.shape[2], device=hidden.device) < lengths[:, None]
                frames = hidden.transpose(1, 2)
                hidden = torch.zeros_like(frames).index_put((valid,), norm(frames[valid]).relu()).transpose(1, 2)
        return hidden.mean(2) if lengths is None else hidden.sum(2) / lengths[:, None]
