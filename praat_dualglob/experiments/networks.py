"""The networks that the paper compares with Dual-Glob."""

from itertools import pairwise
from math import ceil
from typing import cast

import torch
from torch import Tensor, nn

from praat_dualglob.experiments.protocol import narrowed
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.model.packing import Packed, pack, valid_frames
from praat_dualglob.model.recipe import PAPER

_LAYERS = 2
_GROUP = 16


_FRAMES = PAPER.contour.frames
_TREND_FRAMES = 25
_KERNELS = (1, 3, 5, 7, 9, 11)


class BiLstm(nn.Module):
    """Two bidirectional layers; the head reads the last state of each direction."""

    def __init__(self, width: float) -> None:
        super().__init__()
        size = narrowed(64, width)
        # One LSTM for each direction, because PyTorch's packed sequences are several times slower on a CPU.
        self.forwards = nn.ModuleList(nn.LSTM(inputs, size, batch_first=True) for inputs in (1, 2 * size))
        self.backwards = nn.ModuleList(nn.LSTM(inputs, size, batch_first=True) for inputs in (1, 2 * size))
        self.head = nn.Linear(2 * size, len(PATTERNS))

    def forward(self, contours: Tensor, lengths: Tensor) -> Tensor:
        hidden = contours[:, :, : int(lengths.max())].transpose(1, 2)
        rows = torch.arange(len(hidden), device=hidden.device)
        mirrored = (lengths[:, None] - 1 - torch.arange(hidden.shape[1], device=hidden.device)) % hidden.shape[1]
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            ahead = forwards(hidden)[0]
            behind = _reorder(backwards(_reorder(hidden, mirrored))[0], mirrored)
            hidden = torch.cat([ahead, behind], 2)
        return self.head(torch.cat([ahead[rows, lengths - 1], behind[:, 0]], 1))


class Transformer(nn.Module):
    """Two encoder layers of four heads with sinusoidal positions (Vaswani et al. 2017), then a mean."""

    def __init__(self, width: float) -> None:
        super().__init__()
        size = narrowed(256, width)
        self.embedding = nn.Linear(1, size)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(size, 4, size, dropout=0, batch_first=True) for _ in range(_LAYERS)
        )
        self.head = nn.Linear(size, len(PATTERNS))

    def forward(self, contours: Tensor, lengths: Tensor) -> Tensor:
        # Attention grows with the square of the padded length, so contours of like length go together.
        order = lengths.argsort()
        scores = [self._scores(contours[rows], lengths[rows]) for rows in order.split(_GROUP)]
        return torch.cat(scores)[order.argsort()]

    def _scores(self, contours: Tensor, lengths: Tensor) -> Tensor:
        hidden = with_positions(self.embedding(contours[:, :, : int(lengths.max())].transpose(1, 2)))
        valid = valid_frames(lengths, hidden.shape[1])
        for layer in self.layers:
            hidden = layer(hidden, src_key_padding_mask=~valid)
        return self.head((hidden * valid[:, :, None]).sum(1) / lengths[:, None])


def with_positions(hidden: Tensor) -> Tensor:
    """Add the sinusoidal encoding to (batch, frames, channels)."""
    _, frames, size = hidden.shape
    rates = 10_000 ** -(torch.arange(0, size, 2, device=hidden.device) / size)
    angles = torch.arange(frames, device=hidden.device)[:, None] * rates
    return hidden + torch.stack([angles.sin(), angles.cos()], 2).flatten(1)


def _reorder(hidden: Tensor, order: Tensor) -> Tensor:
    return hidden.gather(1, order[:, :, None].expand_as(hidden))


class Cnn(nn.Module):
    """Blocks of convolution, batch normalisation, ReLU and max pooling (after Wang et al. 2017)."""

    def __init__(self, width: float) -> None:
        super().__init__()
        channels = [1, *(narrowed(size, width) for size in (64, 128, 256, 1024))]
        shapes = zip(pairwise(channels), (16, 12, 9, 9), strict=True)
        self.convolutions = nn.ModuleList(nn.Conv1d(*pair, kernel, bias=False) for pair, kernel in shapes)
        self.norms = nn.ModuleList(nn.BatchNorm1d(size) for size in channels[1:])
        self.head = nn.Linear(channels[-1], len(PATTERNS))

    def forward(self, contours: Tensor, lengths: Tensor) -> Tensor:
        hidden = pack(contours, lengths)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            hidden = hidden.convolve(cast(nn.Conv1d, convolution))
            hidden = hidden.holding(norm(hidden.frames).relu()).max_pool(2, 2)
        return self.head(hidden.mean())


class InceptionTime(nn.Module):
    """One network of six Inception modules, with a shortcut round every three (Ismail Fawaz et al. 2020)."""

    def __init__(self, width: float) -> None:
        super().__init__()
        outputs = narrowed(512, width)
        filters = outputs // 4
        self.blocks = nn.ModuleList(
            nn.Sequential(*(_Inception(size, filters) for size in (inputs, outputs, outputs)))
            for inputs in (1, outputs)
        )
        self.shortcuts = nn.ModuleList(
            nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs)) for inputs in (1, outputs)
        )
        self.head = nn.Linear(outputs, len(PATTERNS))

    def forward(self, contours: Tensor, lengths: Tensor) -> Tensor:
        hidden = pack(contours, lengths)
        for block, shortcut in zip(self.blocks, self.shortcuts, strict=True):
            hidden = hidden.holding((block(hidden).frames + shortcut(hidden.frames)).relu())
        return self.head(hidden.mean())


class _Inception(nn.Module):
    _KERNELS = (39, 19, 9)

    def __init__(self, inputs: int, filters: int) -> None:
        super().__init__()
        self.bottleneck = nn.Linear(inputs, filters, bias=False) if inputs > 1 else nn.Identity()
        self.convolutions = nn.ModuleList(
            nn.Conv1d(filters if inputs > 1 else 1, filters, kernel, bias=False) for kernel in self._KERNELS
        )
        self.after_pool = nn.Linear(inputs, filters, bias=False)
        self.norm = nn.BatchNorm1d(4 * filters)

    def forward(self, hidden: Packed) -> Packed:
        # Kernels this long would make windows huge, so the contours form one column, with zeros between them.
        # A row of the same frames is several times slower, and so is a height that changes with every batch.
        frames, gap = hidden.frames, max(self._KERNELS) // 2
        places = torch.arange(len(frames), device=frames.device) + gap * torch.repeat_interleave(hidden.lengths)
        height = 256 * ceil((len(frames) + gap * len(hidden.lengths)) / 256)

        def column(values: Tensor) -> Tensor:
            spread = values.new_zeros(height, values.shape[1]).index_copy(0, places, values)
            return spread[None, :, None].permute(0, 3, 1, 2)

        def packed(image: Tensor) -> Tensor:
            return image.permute(0, 2, 3, 1).flatten(0, 2).index_select(0, places)

        narrow = column(self.bottleneck(frames))
        branches = [
            packed(torch.conv2d(narrow, weight[..., None], padding=(weight.shape[2] // 2, 0)))
            for weight in self.convolutions.parameters()
        ]
        branches.append(self.after_pool(packed(nn.functional.max_pool2d(column(frames), (3, 1), 1, (1, 0)))))
        return hidden.holding(self.norm(torch.cat(branches, 1)).relu())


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
