"""A training epoch of the `paper` recipe on 10,093 contours, against a plain PyTorch loop.

On the CPU both sides run on one thread and the same 256 of the simulated contours, and are scaled to an epoch.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from math import ceil

import numpy as np
import torch
from joblib import Parallel, delayed
from pytorch_optimizer import Lookahead
from torch import Tensor, nn

from benchmarks.speed.timing import Row, in_turn
from praat_dualglob.model.recipe import PAPER, Recipe
from praat_dualglob.training.augmentation import augment
from praat_dualglob.training.examples import Examples, simulate_examples
from praat_dualglob.training.loop import batch_of, train_epochs
from praat_dualglob.training.objective import Batch, DualGlob, supcon

HEADER = ("An epoch", "Plain loop", "Ours", "As fast")
CONTOURS = 10_093
FOLDS = 5
PART = 4 * PAPER.training.batch_size


def plain_loss(model: DualGlob, clean: Tensor, augmented: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
    """The loss of an already duplicated batch, with every frame of both views computed."""

    def project(hidden: Tensor) -> Tensor:
        left = lengths
        for convolution, norm in zip(model.encoder.convolutions, model.encoder.norms, strict=True):
            kernel, stride = convolution.kernel_size[0], convolution.stride[0]
            frames = convolution(nn.functional.pad(hidden, ((kernel - 1) // 2, kernel // 2))).transpose(1, 2)
            left = (left + stride - 1) // stride
            valid = torch.arange(frames.shape[1], device=frames.device) < left[:, None]
            hidden = torch.zeros_like(frames).index_put((valid,), norm(frames[valid]).relu()).transpose(1, 2)
        return model.project(hidden.sum(2) / left[:, None])

    pool = project(clean)
    temperature = model.recipe.training.temperature
    return sum(supcon(anchors, pool, labels, temperature=temperature) for anchors in (pool, project(augmented)))


def both_losses(ours: DualGlob, plain: DualGlob, batch: Batch) -> tuple[Tensor, Tensor]:
    """Our loss and the plain loop's, of one batch under the same augmentations."""
    with torch.random.fork_rng([]):
        augmented, lengths = ours.augmented(batch)
    views = (batch.contours.repeat(2, 1, 1), augmented)
    clean, augmented = (nn.functional.pad(view, (0, PAPER.contour.frames - view.shape[2])) for view in views)
    return ours(batch), plain_loss(plain, clean, augmented, lengths, batch.patterns.repeat(2))


def check_losses(examples: Examples) -> None:
    model, batch = DualGlob(PAPER), batch_of(examples[: PAPER.training.batch_size], torch.device("cpu"))
    with torch.no_grad():
        ours, plain = both_losses(model, model, batch)
    torch.testing.assert_close(ours, plain, rtol=1e-5, atol=0)


def plain_epoch(examples: Examples, device: torch.device) -> Callable[[], None]:
    model, settings = DualGlob(PAPER).to(device), PAPER.training
    radam = torch.optim.RAdam(model.parameters(), lr=settings.learning_rate, weight_decay=settings.weight_decay)
    optimizer = Lookahead(radam, k=settings.lookahead_steps, alpha=settings.lookahead_alpha)
    arrays = [torch.from_numpy(a) for a in (examples.contours.values, examples.contours.lengths, examples.patterns)]

    def epoch() -> None:
        for rows in torch.randperm(len(examples)).split(settings.batch_size):
            clean, lengths, labels = (array[rows.repeat(2)] for array in arrays)
            items = zip(clean.split(1), lengths.split(1), strict=True)
            augmented = torch.cat([augment(*item, PAPER.contour, PAPER.augmentation) for item in items])
            loss = plain_loss(model, *(part.to(device) for part in (clean, augmented, lengths, labels)))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            loss.item()

    return epoch


def our_epoch(examples: Examples, device: torch.device, recipe: Recipe = PAPER) -> Callable[[], float]:
    return train_epochs(DualGlob(recipe), examples, recipe.training, device).__next__


def cpu_rows(examples: Examples, rounds: int) -> Iterator[Row]:
    # Evenly spread over the lengths, so that the part has as many frames for its size as the whole.
    spread = examples.contours.lengths.argsort()[(2 * np.arange(PART) + 1) * len(examples) // (2 * PART)]
    cpu, part = torch.device("cpu"), examples[spread]
    epochs = {"One CPU thread": our_epoch(part, cpu)}
    if torch.cpu.get_capabilities().get("avx512_bf16"):
        mixed = replace(PAPER, training=replace(PAPER.training, bfloat16_on_cpu=True))
        epochs["The same with `--bfloat16`"] = our_epoch(part, cpu, mixed)
    scale = ceil(CONTOURS / PAPER.training.batch_size) * PAPER.training.batch_size / PART
    plain_s, *ours_s = in_turn(rounds, plain_epoch(part, cpu), *epochs.values())
    for name, own_s in zip(epochs, ours_s, strict=True):
        yield name, f"{plain_s * scale:.0f} s", f"{own_s * scale:.0f} s", f"{plain_s / own_s:.1f}x"


def fold_seconds(examples: Examples, rounds: int) -> float:
    # Many epochs, so that the folds overlap although their processes start at different times.
    return in_turn(min(8 * rounds, 40), our_epoch(examples, torch.device("cuda")), clock=time.perf_counter)[0]


def cuda_rows(examples: Examples, rounds: int) -> Iterator[Row]:
    fold = examples[: CONTOURS * (FOLDS - 1) // FOLDS]
    plain_s = FOLDS * in_turn(rounds, plain_epoch(fold, torch.device("cuda")), clock=time.perf_counter)[0]
    in_turn_s = FOLDS * fold_seconds(fold, rounds)
    together_s = max(Parallel(FOLDS)(delayed(fold_seconds)(fold, rounds) for _ in range(FOLDS)))
    for way, own_s in (("in turn", in_turn_s), ("side by side", together_s)):
        name = f"{torch.cuda.get_device_name()}, 5 folds {way}"
        yield name, f"{plain_s:.1f} s", f"{own_s:.1f} s", f"{plain_s / own_s:.1f}x"


def training_rows(rounds: int) -> Iterator[Row]:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    examples = simulate_examples(CONTOURS, PAPER, seed=0)[torch.randperm(CONTOURS).numpy()]
    check_losses(examples)
    yield from cuda_rows(examples, rounds) if torch.cuda.is_available() else cpu_rows(examples, rounds)
