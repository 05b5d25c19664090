"""The one training loop: RAdam with Lookahead over shuffled batches."""

from collections.abc import Iterator
from math import ceil, cos, pi

import torch
from pytorch_optimizer import Lookahead
from torch import nn

from praat_dualglob.model.recipe import TrainingSettings
from praat_dualglob.training.examples import Examples
from praat_dualglob.training.objective import Batch


def train_epochs(
    objective: nn.Module, examples: Examples, settings: TrainingSettings, device: torch.device
) -> Iterator[float]:
    """Train a module that maps a `Batch` to its loss, and yield the mean loss after each epoch."""
    objective.to(device)
    arrays = (examples.contours.values, examples.contours.lengths, examples.patterns, examples.endings)
    contours, lengths, patterns, endings = (torch.from_numpy(array).to(device) for array in arrays)
    radam = torch.optim.RAdam(
        objective.parameters(), lr=settings.learning_rate, weight_decay=settings.weight_decay, foreach=True
    )
    optimizer = Lookahead(radam, k=settings.lookahead_steps, alpha=settings.lookahead_alpha)
    batches = ceil(len(examples) / settings.batch_size)
    for epoch in range(settings.epochs):
        objective.train()
        total = torch.zeros((), device=device)
        # Even batches, because a last batch of one contour has no statistics to normalise by.
        for step, rows in enumerate(torch.randperm(len(examples)).tensor_split(batches)):
            if settings.anneal:
                progress = (epoch + step / batches) / settings.epochs
                radam.param_groups[0]["lr"] = settings.learning_rate * (1 + cos(pi * progress)) / 2
            longest = int(examples.contours.lengths[rows.numpy()].max())
            rows = rows.to(device)
            loss = objective(Batch(contours[rows, :, :longest], lengths[rows], patterns[rows], endings[rows]))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.detach()
        yield float(total) / batches
