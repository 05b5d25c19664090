"""The BiLSTM and the Transformer, over each contour's own frames."""

import torch
from torch import Tensor, nn

from praat_dualglob.experiments.protocol import narrowed
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.model.packing import valid_frames

_LAYERS = 2
_GROUP = 16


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
