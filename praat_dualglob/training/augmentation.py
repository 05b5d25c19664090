"""The five augmentations of Dual-Glob, drawn afresh for each contour of a batch, on the batch's device."""

import torch
from torch import Tensor

from praat_dualglob.contours.inputs import ContourSettings
from praat_dualglob.model.recipe import AugmentationSettings

_WARP_SEGMENTS = 4


def draw(count: int, settings: AugmentationSettings, device: torch.device) -> dict[str, Tensor]:
    """For each augmentation in the pool, which of `count` contours get it."""
    ranks = torch.rand(len(settings.pool), count, device=device).argsort(0)
    chosen = ranks < torch.randint(settings.fewest, settings.most + 1, (count,), device=device)
    return dict(zip(settings.pool, chosen[:, :, None, None], strict=True))


def augment(contours: Tensor, lengths: Tensor, layout: ContourSettings, settings: AugmentationSettings) -> Tensor:
    """A perturbed copy of `contours` (batch, channels, frames). Padding stays zero."""
    count, _, frames = contours.shape
    device = contours.device
    chosen = draw(count, settings, device)
    lengths = lengths[:, None, None]
    position = torch.arange(frames, device=device)

    def uniform(size: float, name: str) -> Tensor:
        return (2 * torch.rand(count, 1, 1, device=device) - 1) * size * chosen[name]

    result = _warp(contours, lengths, settings.warp * chosen["warp"]) if "warp" in chosen else contours.clone()
    pitch = result[:, : layout.pitch_channels]
    if "scale" in chosen:
        pitch *= 1 + uniform(settings.scale, "scale")
    if "shift" in chosen:
        # The first channel is the height in the speaker's range. Where zero means unvoiced, it stays zero.
        pitch[:, :1] += uniform(settings.shift, "shift") * (pitch[:, :1] != 0)
    if "jitter" in chosen:
        pitch += settings.jitter * torch.randn(count, 1, frames, device=device) * chosen["jitter"]
    if "mask" in chosen:
        width = (settings.mask * lengths).round()
        start = (torch.rand(count, 1, 1, device=device) * (lengths - width + 1)).floor()
        result[:, : layout.measured_channels] *= ~(chosen["mask"] & (position >= start) & (position < start + width))
    return result * (position < lengths)


def _warp(contours: Tensor, lengths: Tensor, strength: Tensor) -> Tensor:
    """Stretch each quarter of a contour by up to `strength` either way, keeping the two ends."""
    count, channels, frames = contours.shape
    rates = 1 + strength * (2 * torch.rand(count, 1, _WARP_SEGMENTS, device=contours.device) - 1)
    knots = torch.nn.functional.pad(rates.cumsum(2) / rates.sum(2, keepdim=True), (1, 0))
    last = lengths - 1
    progress = (torch.arange(frames, device=contours.device) / last.clamp(min=1)).clamp(max=1)
    source = _interpolate(knots, progress * _WARP_SEGMENTS) * last
    return torch.where(strength > 0, _interpolate(contours, source.expand(-1, channels, -1)), contours)


def _interpolate(values: Tensor, positions: Tensor) -> Tensor:
    before = positions.floor().long().clamp(max=values.shape[2] - 1)
    after = (before + 1).clamp(max=values.shape[2] - 1)
    return torch.lerp(values.gather(2, before), values.gather(2, after), positions - before)
