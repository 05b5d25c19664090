"""What the baselines and the ablations minimise. All of them go through the one training loop."""

from math import ceil

import torch
from torch import Tensor, nn

from praat_dualglob.model.packing import valid_frames
from praat_dualglob.model.recipe import Recipe, TrainingSettings
from praat_dualglob.training.objective import PROJECTION, Batch, DualGlob, perceptron, precision, supcon


class Supervised(nn.Module):
    """A network trained end to end with cross-entropy."""

    def __init__(self, network: nn.Module, settings: TrainingSettings) -> None:
        super().__init__()
        self.network = network
        self.settings = settings

    def forward(self, batch: Batch) -> Tensor:
        with precision(self.settings, batch.contours.device):
            scores = self.network(batch.contours, batch.lengths)
        return nn.functional.cross_entropy(scores.float(), batch.patterns)


class Ablation(DualGlob):
    """Dual-Glob's encoder and projector under the other losses of the paper's section 4.2.1."""

    LOSSES = ("pred-c", "pred-a", "hybrid", "cross-view", "unified")

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.predictor = perceptron(PROJECTION)

    def forward(self, batch: Batch) -> Tensor:
        (loss,), temperature = self.recipe.training.objective, self.recipe.training.temperature
        clean = batch.contours, batch.lengths
        if loss == "pred-c":
            return self._predict(past(*clean), future(*clean))
        augmented = self.augmented(batch)
        if loss == "pred-a":
            return self._predict(past(*augmented), future(*clean)) + self._predict(past(*clean), future(*augmented))
        labels = batch.patterns.repeat(self.copies)
        of_clean, of_augmented = self._view(clean).repeat(self.copies, 1), self._view(augmented)
        if loss == "cross-view":
            return supcon(of_clean, of_augmented, labels, temperature=temperature, with_itself=True)
        if loss == "unified":
            both = torch.cat([of_clean, of_augmented])
            return supcon(both, both, labels.repeat(2), temperature=temperature)
        contrast = supcon(of_augmented, of_clean, labels, temperature=temperature)
        return contrast + self._predict(future(*clean), future(*augmented))

    def _view(self, contours: tuple[Tensor, Tensor]) -> Tensor:
        return self.project(self.encode(*contours))

    def _predict(self, source: tuple[Tensor, Tensor], target: tuple[Tensor, Tensor]) -> Tensor:
        """SimTS (Zheng et al. 2023): the negative cosine of a prediction and its target, which passes no gradient."""
        predicted = self.predictor(self.projector(self.encode(*source)))
        with torch.no_grad():
            wanted = self._view(target)
        predicted, wanted = (
            side.view(-1, min(len(predicted), len(wanted)), PROJECTION) for side in (predicted, wanted)
        )
        return -nn.functional.cosine_similarity(predicted, wanted, dim=2).mean()


def settle_statistics(objective: DualGlob | Supervised, data: Batch, batch_size: int) -> None:
    """Measure batch normalisation's statistics anew, on the data as it is and with the weights as they are.

    The running means lag behind the weights, and after few steps still hold much of their arbitrary start.
    Training never reads them, so it goes on as it would have.
    """
    norms = {module: module.momentum for module in objective.modules() if isinstance(module, nn.BatchNorm1d)}
    network = objective.encode if isinstance(objective, DualGlob) else objective.network
    batches = ceil(len(data.lengths) / batch_size) if norms else 0
    objective.train()
    with torch.no_grad():
        for done in range(batches):
            for norm in norms:
                norm.momentum = 1 / (done + 1)
            # Spread over the data, which comes sorted by speaker.
            network(data.contours[done::batches], data.lengths[done::batches])
    for norm, momentum in norms.items():
        norm.momentum = momentum


def past(contours: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """The first half of each contour's own frames. The middle frame of an odd length is in both halves."""
    halves = (lengths + 1) // 2
    return contours * valid_frames(halves, contours.shape[2])[:, None], halves


def future(contours: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    frames = torch.arange(contours.shape[2], device=contours.device) + (lengths // 2)[:, None, None]
    return past(contours.gather(2, frames.clamp(max=contours.shape[2] - 1).expand_as(contours)), lengths)
