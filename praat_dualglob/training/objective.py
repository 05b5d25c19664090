"""What training minimises: the encoder with its projector, and the loss terms that a recipe names."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from praat_dualglob.model.encoder import Encoder
from praat_dualglob.model.recipe import Recipe, TrainingSettings
from praat_dualglob.training.augmentation import augment
from praat_dualglob.training.examples import UNLABELLED

PROJECTION = 64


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


@dataclass(frozen=True)
class Batch:
    contours: Tensor
    lengths: Tensor
    patterns: Tensor
    endings: Tensor
    syllables: Tensor
    onsets: Tensor  # one-hot, the first tone that the spelling predicts

    def __getitem__(self, rows: Tensor) -> "Batch":
        return Batch(*(tensor[rows] for tensor in vars(self).values()))


class DualGlob(nn.Module):
    """Called on a batch, gives its loss. Only the encoder outlives training."""

    fixed_shapes = True  # on a GPU no shape depends on the data, so that a step can be recorded and replayed

    def __init__(self, recipe: Recipe, encoder: Encoder | None = None) -> None:
        super().__init__()
        self.recipe = recipe
        self.copies = 2 if recipe.training.duplicate_batch else 1
        self.encoder = encoder or Encoder(recipe.contour.channels, recipe.encoder)
        width = self.encoder.width
        self.projector = perceptron(width)
        self.patterns = nn.Linear(width, len(recipe.patterns))
        self.endings = nn.Linear(width, len(recipe.endings))

    def forward(self, batch: Batch) -> Tensor:
        terms, temperature = self.recipe.training.objective, self.recipe.training.temperature
        labels = batch.patterns.repeat(self.copies)
        # Copies of a clean contour have the same embedding, so each is encoded once.
        embeddings = self.encode(batch.contours, batch.lengths)
        clean = self.project(embeddings).repeat(self.copies, 1)
        losses = []
        if "clean" in terms:
            losses.append(supcon(clean, clean, labels, temperature=temperature))
        if "augmented" in terms:
            augmented = self.project(self.encode(*self.augmented(batch)))
            losses.append(supcon(augmented, clean, labels, temperature=temperature))
        if "cross-entropy" in terms:
            losses.append(nn.functional.cross_entropy(self.patterns(embeddings), batch.patterns))
        if "endings" in terms:
            known = nn.functional.cross_entropy(
                self.endings(embeddings), batch.endings, ignore_index=UNLABELLED, reduction="sum"
            )
            losses.append(known / len(embeddings))
        return torch.stack(losses).sum()

    def augmented(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The contours and lengths of the augmented view, each copy perturbed in its own way."""
        contours, lengths = batch.contours.repeat(self.copies, 1, 1), batch.lengths.repeat(self.copies)
        return augment(contours, lengths, self.recipe.contour, self.recipe.augmentation), lengths

    def encode(self, contours: Tensor, lengths: Tensor) -> Tensor:
        with precision(self.recipe.training, contours.device):
            return self.encoder(contours, lengths if self.recipe.contour.padded else None).float()

    def project(self, embeddings: Tensor) -> Tensor:
        return nn.functional.normalize(self.projector(embeddings), dim=1)

    def extra_repr(self) -> str:
        """Tells one run's checkpoint from another's."""
        return repr(self.recipe)


def perceptron(inputs: int) -> nn.Module:
    """The shape of the paper's projector and predictor."""
    return nn.Sequential(nn.Linear(inputs, PROJECTION), nn.ReLU(), nn.Linear(PROJECTION, PROJECTION))


def uses_bfloat16(device: torch.device, *, on_cpu: bool) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)  # earlier cards only emulate it
    return on_cpu


def precision(settings: TrainingSettings, device: torch.device) -> AbstractContextManager:
    """Mixed precision for a network's layers. Weights and losses stay in single precision."""
    mixed = uses_bfloat16(device, on_cpu=settings.bfloat16_on_cpu)
    return torch.autocast(device.type, torch.bfloat16, cache_enabled=False) if mixed else nullcontext()
