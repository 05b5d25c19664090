"""DLinear and TimesNet, whose weights are tied to positions, so that they read all 200 frames."""

import torch
from torch import Tensor, nn

from praat_dualglob.experiments.networks.sequential import with_positions
from praat_dualglob.experiments.protocol import narrowed
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.model.packing import valid_frames
from praat_dualglob.model.recipe import PAPER

_FRAMES = PAPER.contour.frames
_TREND_FRAMES = 25
_KERNELS = (1, 3, 5, 7, 9, 11)


class DLinear(nn.Module):
    """One linear map for the moving average and one for the remainder (Zeng et al. 2023), then a linear head."""

    def __init__(self, width: float) -> None:
        super().__init__()
        size = narrowed(_FRAMES, width)
        self.trend = nn.Linear(_FRAMES, size)
        self.remainder = nn.Linear(_FRAMES, size)
        self.head = nn.Linear(size, len(PATTERNS))

    def forward(self, contours: Tensor, lengths: Tensor) -> Tensor:
        contours = _filled(contours)
        extended = nn.functional.pad(contours, (_TREND_FRAMES // 2,) * 2, mode="replicate")
        trend = nn.functional.avg_pool1d(extended, _TREND_FRAMES, 1)
        return self.head(self.trend(trend) + self.remainder(contours - trend))[:, 0]


class TimesNet(nn.Module):
    """Two blocks that fold the series at its strongest period and convolve it as an image (Wu et al. 2022)."""

    def __init__(self, width: float) -> None:
        super().__init__()
        size = narrowed(32, width)
        self.embedding = nn.Conv1d(1, size, 3, padding=1, padding_mode="circular", bias=False)
        self.blocks = nn.ModuleList(nn.Sequential(Inception2d(size), nn.GELU(), Inception2d(size)) for _ in range(2))
        self.norm = nn.LayerNorm(size)
        self.head = nn.Linear(_FRAMES * size, len(PATTERNS))

    def forward(self, contours: Tensor, lengths: Tensor) -> Tensor:
        hidden = with_positions(self.embedding(_filled(contours)).transpose(1, 2))
        for block in self.blocks:
            # With one period (top-k = 1), its softmax weight is 1.
            period = strongest_period(hidden)
            image = nn.functional.pad(hidden, (0, 0, 0, -_FRAMES % period)).unflatten(1, (-1, period))
            convolved = block(image.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1, 2)
            hidden = self.norm(hidden + convolved[:, :_FRAMES])
        return self.head((nn.functional.gelu(hidden) * valid_frames(lengths, _FRAMES)[:, :, None]).flatten(1))


class Inception2d(nn.Module):
    """The mean of square convolutions of six sizes, computed as one convolution with the mean kernel."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(nn.Conv2d(size, size, kernel, padding="same") for kernel in _KERNELS)

    def forward(self, image: Tensor) -> Tensor:
        # Taps that reach further than the image is high or wide would only ever meet padding.
        high, wide = (min(max(_KERNELS) // 2, extent - 1) for extent in image.shape[2:])
        kernels: list[Tensor] = []
        biases: list[Tensor] = []
        for size, (kernel, bias) in zip(_KERNELS, (branch.parameters() for branch in self.branches), strict=True):
            kernels.append(nn.functional.pad(kernel, (wide - size // 2,) * 2 + (high - size // 2,) * 2))
            biases.append(bias)
        return torch.conv2d(image, torch.stack(kernels).mean(0), torch.stack(biases).mean(0), padding=(high, wide))


def strongest_period(hidden: Tensor) -> int:
    """In frames, from the mean amplitude spectrum of (batch, frames, channels)."""
    amplitude = torch.fft.rfft(hidden.detach().float(), dim=1).abs().mean((0, 2))
    return hidden.shape[1] // (1 + int(amplitude[1:].argmax()))


def _filled(contours: Tensor) -> Tensor:
    return nn.functional.pad(contours, (0, _FRAMES - contours.shape[2]))
