"""The supervised contrastive loss (Khosla et al. 2020) as Dual-Glob uses it."""

import torch
from torch import Tensor


def supcon(anchors: Tensor, pool: Tensor, labels: Tensor, *, temperature: float, with_itself: bool = False) -> Tensor:
    """Equation 2 of Joo and Lee (2026) when both are the clean view, equation 3 when `anchors` is augmented.

    Rows are unit vectors, and row i of both belongs to contour i, which is left out of its own sums
    unless `with_itself` (equation 5).
    The result is the mean over anchors that have a positive, so that it does not grow with the batch.
    """
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device) & (not with_itself)
    similarity = anchors @ pool.T / temperature
    log_share = similarity.masked_fill(itself, torch.finfo(similarity.dtype).min).log_softmax(1)
    positive = (labels[:, None] == labels) & ~itself
    counts = positive.sum(1)
    per_anchor = -log_share.masked_fill(~positive, 0).sum(1) / counts.clamp(min=1)
    return per_anchor.sum() / (counts > 0).sum().clamp(min=1)
