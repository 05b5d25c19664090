"""Contours of different lengths laid end to end, so that no padding is computed."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

# A product is taken as a 1x1 convolution over this many rows, the fewest for which PyTorch uses oneDNN on one
# thread. On AMD processors that is twice as fast as its matrix product.
_ROWS = 16


@dataclass(frozen=True)
class Packed:
    """Each operation treats a contour as if it stood alone between zeros, and gives ceil(length / stride) frames."""

    frames: Tensor  # (frames of all contours, channels)
    lengths: Tensor

    def holding(self, frames: Tensor) -> "Packed":
        return Packed(frames, self.lengths)

    def convolve(self, layer: nn.Conv1d) -> "Packed":
        windows, lengths, count = self._windows(layer.kernel_size[0], layer.stride[0])
        image = windows.view(_ROWS, 1, len(windows) // _ROWS, -1).permute(0, 3, 1, 2)
        weight = layer.weight.transpose(1, 2).reshape(layer.out_channels, -1, 1, 1)
        frames = nn.functional.conv2d(image, weight, layer.bias).permute(0, 2, 3, 1).flatten(0, 2)
        return Packed(frames[:count], lengths)

    def max_pool(self, kernel: int, stride: int) -> "Packed":
        windows, lengths, count = self._windows(kernel, stride)
        return Packed(windows[:count].max(1).values, lengths)

    def mean(self) -> Tensor:
        """One row for each contour, summed in at least single precision."""
        frames = self.frames.to(torch.promote_types(self.frames.dtype, torch.float32))
        sums = frames.new_zeros(len(self.lengths), frames.shape[1])
        return sums.index_add(0, torch.repeat_interleave(self.lengths), frames) / self.lengths[:, None]

    def _windows(self, kernel: int, stride: int) -> tuple[Tensor, Tensor, int]:
        """The windows (count rounded up to a multiple of _ROWS, kernel, channels), the new lengths and their sum."""
        device = self.frames.device
        lengths = (self.lengths + stride - 1) // stride
        owner = torch.repeat_interleave(lengths)
        position = torch.arange(len(owner), device=device) - (lengths.cumsum(0) - lengths)[owner]
        taps = position[:, None] * stride + torch.arange(kernel, device=device) - (kernel - 1) // 2
        inside = (taps >= 0) & (taps < self.lengths[owner, None])
        zero = len(self.frames)
        rows = torch.where(inside, taps + (self.lengths.cumsum(0) - self.lengths)[owner, None], zero)
        rows = nn.functional.pad(rows, (0, 0, 0, -len(owner) % _ROWS), value=zero)
        windows = nn.functional.pad(self.frames, (0, 0, 0, 1)).index_select(0, rows.flatten())
        return windows.view(len(rows), kernel, -1), lengths, len(owner)


def valid_frames(lengths: Tensor, frames: int) -> Tensor:
    """(batch, frames): true where a frame is no padding."""
    return torch.arange(frames, device=lengths.device) < lengths[:, None]


def pack(contours: Tensor, lengths: Tensor) -> Packed:
    """`contours` is (batch, channels, frames)."""
    return Packed(contours.transpose(1, 2)[valid_frames(lengths, contours.shape[2])], lengths)
