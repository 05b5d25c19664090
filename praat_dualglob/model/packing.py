"""Contours of different lengths laid end to end, so that no padding is computed."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from praat_dualglob.toom_cook import transforms

# A product is taken as a 1x1 convolution over this many rows, the fewest for which PyTorch uses oneDNN on one
# thread. On AMD processors that is twice as fast as its matrix product.
_ROWS = 16

# Toom-Cook (Winograd) convolution: 3 outputs of a kernel of 6 from 8 products in place of 18. It pays for its
# transforms only in layers with many weights, and bfloat16 is too coarse for it.
_TILE, _KERNEL = 3, 6
_FROM_INPUTS, _FROM_KERNEL, _TO_OUTPUTS = transforms(_KERNEL)
_MANY_WEIGHTS = 500_000


@dataclass(frozen=True)
class Packed:
    """Each operation treats a contour as if it stood alone between zeros, and gives ceil(length / stride) frames."""

    frames: Tensor  # (frames of all contours, channels)
    lengths: Tensor

    def holding(self, frames: Tensor) -> "Packed":
        return Packed(frames, self.lengths)

    def convolve(self, layer: nn.Conv1d) -> "Packed":
        """`layer` has no bias."""
        kernel, stride = layer.kernel_size[0], layer.stride[0]
        exact = not torch.is_autocast_enabled(self.frames.device.type)
        if (kernel, stride) == (_KERNEL, 1) and layer.weight.numel() >= _MANY_WEIGHTS and exact:
            return self._convolve_tiles(layer.weight)
        windows, lengths, count = self._windows(kernel, stride)
        return Packed(_product(windows.flatten(1), layer.weight.transpose(1, 2).flatten(1))[:count], lengths)

    def max_pool(self, kernel: int, stride: int) -> "Packed":
        windows, lengths, count = self._windows(kernel, stride)
        return Packed(windows[:count].amax(1), lengths)

    def mean(self) -> Tensor:
        """One row for each contour, summed in at least single precision."""
        frames = self.frames.to(torch.promote_types(self.frames.dtype, torch.float32))
        sums = frames.new_zeros(len(self.lengths), frames.shape[1])
        return sums.index_add(0, torch.repeat_interleave(self.lengths), frames) / self.lengths[:, None]

    def _convolve_tiles(self, weight: Tensor) -> "Packed":
        tiles, counts, _ = self._windows(_KERNEL, _TILE, beyond=_TILE - 1)
        inputs = weight.new_tensor(_FROM_INPUTS) @ tiles.transpose(0, 1).flatten(1)
        kernels = weight.new_tensor(_FROM_KERNEL) @ weight.flatten(0, 1).T
        pairs = zip(inputs.unflatten(1, (len(tiles), -1)), kernels.unflatten(1, weight.shape[:2]), strict=True)
        products = torch.stack([_product(*pair) for pair in pairs])
        outputs = (weight.new_tensor(_TO_OUTPUTS) @ products.flatten(1)).view(-1, len(weight))
        owner, position = _places(self.lengths)
        rows = position % _TILE * len(tiles) + (counts.cumsum(0) - counts)[owner] + position // _TILE
        return self.holding(outputs.index_select(0, rows))

    def _windows(self, kernel: int, stride: int, beyond: int = 0) -> tuple[Tensor, Tensor, int]:
        """The windows, the new lengths and their sum, which the windows round up to a multiple of _ROWS.

        Each window is (kernel + beyond, channels).
        """
        device = self.frames.device
        lengths = (self.lengths + stride - 1) // stride
        owner, position = _places(lengths)
        taps = position[:, None] * stride + torch.arange(kernel + beyond, device=device) - (kernel - 1) // 2
        inside = (taps >= 0) & (taps < self.lengths[owner, None])
        zero = len(self.frames)
        rows = torch.where(inside, taps + (self.lengths.cumsum(0) - self.lengths)[owner, None], zero)
        rows = nn.functional.pad(rows, (0, 0, 0, -len(owner) % _ROWS), value=zero)
        windows = nn.functional.pad(self.frames, (0, 0, 0, 1)).index_select(0, rows.flatten())
        return windows.unflatten(0, rows.shape), lengths, len(owner)


def valid_frames(lengths: Tensor, frames: int) -> Tensor:
    """(batch, frames): true where a frame is no padding."""
    return torch.arange(frames, device=lengths.device) < lengths[:, None]


def pack(contours: Tensor, lengths: Tensor) -> Packed:
    """`contours` is (batch, channels, frames)."""
    return Packed(contours.transpose(1, 2)[valid_frames(lengths, contours.shape[2])], lengths)


def _places(lengths: Tensor) -> tuple[Tensor, Tensor]:
    """For each frame, its contour and its position there."""
    owner = torch.repeat_interleave(lengths)
    return owner, torch.arange(len(owner), device=lengths.device) - (lengths.cumsum(0) - lengths)[owner]


def _product(rows: Tensor, weight: Tensor) -> Tensor:
    """`rows @ weight.T`."""
    image = rows.view(_ROWS, 1, len(rows) // _ROWS, -1).permute(0, 3, 1, 2)
    return torch.conv2d(image, weight[:, :, None, None]).permute(0, 2, 3, 1).flatten(0, 2)
