"""The one training loop: RAdam with Lookahead over shuffled batches."""

from collections.abc import Callable, Iterator
from functools import partial
from math import ceil, cos, pi
from pathlib import Path

import torch
from pytorch_optimizer import Lookahead
from torch import Tensor, nn

from praat_dualglob.model.classifier import one_hot_tones
from praat_dualglob.model.recipe import TrainingSettings
from praat_dualglob.training.checkpoints import identify_run, restore_checkpoint, save_checkpoint
from praat_dualglob.training.examples import Examples
from praat_dualglob.training.objective import Batch

Step = Callable[[Tensor], Tensor]  # from a batch's rows to its loss, leaving the gradients in place
_REHEARSALS = 3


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
    data = batch_of(examples, device)
    radam = torch.optim.RAdam(
        objective.parameters(), lr=settings.learning_rate, weight_decay=settings.weight_decay, foreach=True
    )
    optimizer = Lookahead(radam, k=settings.lookahead_steps, alpha=settings.lookahead_alpha)
    gradients: Step = partial(find_gradients, objective, data)
    if device.type == "cuda" and getattr(objective, "fixed_shapes", False):
        gradients = graphed(gradients, objective)
    batches = ceil(len(examples) / settings.batch_size)
    losses = []
    if checkpoint:
        run = identify_run(objective, vars(data).values(), settings, device)
        losses = restore_checkpoint(checkpoint, run, objective, optimizer)
        yield from losses
    for epoch in range(len(losses), settings.epochs):
        objective.train()
        total = torch.zeros((), device=device)
        order = epoch_order(torch.from_numpy(examples.patterns), settings).to(device)
        # Even batches, because a last batch of one contour has no statistics to normalise by.
        for step, rows in enumerate(order.tensor_split(batches)):
            if settings.anneal:
                progress = (epoch + step / batches) / settings.epochs
                radam.param_groups[0]["lr"] = settings.learning_rate * (1 + cos(pi * progress)) / 2
            total += gradients(rows)
            optimizer.step()
        losses.append(float(total) / batches)
        if checkpoint:
            save_checkpoint(checkpoint, run, objective, optimizer, losses)
        yield losses[-1]


def batch_of(examples: Examples, device: torch.device) -> Batch:
    """All the examples on the device, without the padding that all of them share."""
    contours = examples.contours
    values, onsets = contours.values[:, :, : contours.lengths.max()], one_hot_tones(examples.first_tones)
    arrays = values, contours.lengths, examples.patterns, examples.endings, contours.syllables, onsets
    return Batch(*(torch.from_numpy(array).to(device) for array in arrays))


def find_gradients(objective: nn.Module, data: Batch, rows: Tensor) -> Tensor:
    """Set the gradients for these rows of the data, and return their loss."""
    objective.zero_grad(set_to_none=not rows.is_cuda)  # a CUDA graph writes to the tensors that it recorded
    loss = objective(data[rows])
    loss.backward()
    return loss.detach()


def epoch_order(patterns: Tensor, settings: TrainingSettings) -> Tensor:
    """The rows of one epoch: each once, or as many drawn so that all patterns are equally likely."""
    if settings.class_balanced:
        return torch.multinomial(1 / patterns.bincount()[patterns], len(patterns), replacement=True)
    return torch.randperm(len(patterns))


def graphed(step: Step, objective: nn.Module) -> Step:
    """`step` must have fixed shapes and never wait for the device. Each batch size is recorded once."""
    recorded: dict[int, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}
    stream = torch.cuda.Stream()

    def replay(rows: Tensor) -> Tensor:
        if len(rows) not in recorded:
            graph, fixed_rows = torch.cuda.CUDAGraph(), rows.clone()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                rehearse(step, objective, fixed_rows)
            torch.cuda.current_stream().wait_stream(stream)
            with torch.cuda.graph(graph, stream=stream):
                recorded[len(rows)] = graph, fixed_rows, step(fixed_rows)
        graph, fixed_rows, loss = recorded[len(rows)]
        fixed_rows.copy_(rows)
        graph.replay()
        return loss

    return replay


def rehearse(step: Step, objective: nn.Module, rows: Tensor) -> None:
    """Allocate the gradients and workspaces, as recording needs, and leave statistics and random state as they were."""
    before = [buffer.clone() for buffer in objective.buffers()]
    with torch.random.fork_rng([rows.device] if rows.is_cuda else []):
        for _ in range(_REHEARSALS):
            step(rows)
    for buffer, value in zip(objective.buffers(), before, strict=True):
        buffer.copy_(value)
