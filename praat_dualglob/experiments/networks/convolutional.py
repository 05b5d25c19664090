"""The 1D-CNN and InceptionTime, over each contour's own frames."""

from itertools import pairwise
from math import ceil
from typing import cast

import torch
from torch import Tensor, nn

from praat_dualglob.experiments.protocol import narrowed
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.model.packing import Packed, pack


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
