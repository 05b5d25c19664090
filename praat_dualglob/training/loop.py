"""The one training loop: RAdam with Lookahead over shuffled batches."""

from collections.abc import Iterator
from math import ceil, cos, pi
from pathlib import Path

import torch
from pytorch_optimizer import Lookahead
from torch import Tensor, nn

from praat_dualglob.model.recipe import TrainingSettings
from praat_dualglob.training.checkpoints import identify_run, restore_checkpoint, save_checkpoint
from praat_dualglob.training.examples import Examples
from praat_dualglob.training.objective import Batch


def train_epochs(
    objective: nn.Module,
    examples: Examples,
    settings: TrainingSettings,
    device: torch.device,
    checkpoint: Path | None = None,
) -> Iterator[float]:
    """Train a module that maps a `Batch` to its loss, and yield the mean loss after each epoch.

    The state is saved in `checkpoint` after each epoch. If that file is of the same data, settings and seed, its
    epochs are yielded at once and training goes on from there; any other is overwritten. The caller removes it.
    """
    objective.to(device)
    arrays = (examples.contours.values, examples.contours.lengths, examples.patterns, examples.endings)
    contours, lengths, patterns, endings = (torch.from_numpy(array).to(device) for array in arrays)
    radam = torch.optim.RAdam(
        objective.parameters(), lr=settings.learning_rate, weight_decay=settings.weight_decay, foreach=True
    )
    optimizer = Lookahead(radam, k=settings.lookahead_steps, alpha=settings.lookahead_alpha)
    batches = ceil(len(examples) / settings.batch_size)
    losses = []
    if checkpoint:
        run = identify_run(objective, (contours, lengths, patterns, endings), settings, device)
        losses = restore_checkpoint(checkpoint, run, objective, optimizer)
        yield from losses
    for epoch in range(len(losses), settings.epochs):
        objective.train()
        total = torch.zeros((), device=device)
        # Even batches, because a last batch of one contour has no statistics to normalise by.
        for step, rows in enumerate(epoch_order(torch.from_numpy(examples.patterns), settings).tensor_split(batches)):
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
        losses.append(float(total) / batches)
        if checkpoint:
            save_checkpoint(checkpoint, run, objective, optimizer, losses)
        yield losses[-1]


def epoch_order(patterns: Tensor, settings: TrainingSettings) -> Tensor:
    """The rows of one epoch: each once, or as many drawn so that all patterns are equally likely."""
    if settings.class_balanced:
        return torch.multinomial(1 / patterns.bincount()[patterns], len(patterns), replacement=True)
    return torch.randperm(len(patterns))
