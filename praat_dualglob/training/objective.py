"""What training minimises: the encoder with its projector, and the loss terms that a recipe names."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from praat_dualglob.ktobi.patterns import ENDINGS, PATTERNS
from praat_dualglob.model.encoder import Encoder
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.training.augmentation import augment
from praat_dualglob.training.examples import UNLABELLED
from praat_dualglob.training.losses import supcon

_PROJECTION = 64


@dataclass(frozen=True)
class Batch:
    contours: Tensor
    lengths: Tensor
    patterns: Tensor
    endings: Tensor


class DualGlob(nn.Module):
    """Called on a batch, gives its loss. Only the encoder outlives training."""

    def __init__(self, recipe: Recipe, encoder: Encoder | None = None) -> None:
        super().__init__()
        self.recipe = recipe
        self.encoder = encoder or Encoder(recipe.contour.channels, recipe.encoder)
        width = self.encoder.width
        self.projector = nn.Sequential(nn.Linear(width, _PROJECTION), nn.ReLU(), nn.Linear(_PROJECTION, _PROJECTION))
        self.patterns = nn.Linear(width, len(PATTERNS))
        self.endings = nn.Linear(width, len(ENDINGS))

    def forward(self, batch: Batch) -> Tensor:
        recipe, terms = self.recipe, self.recipe.training.objective
        copies = 2 if recipe.training.duplicate_batch else 1
        labels = batch.patterns.repeat(copies)
        # Copies of a clean contour have the same embedding, so each is encoded once.
        embeddings = self._encode(batch.contours, batch.lengths)
        clean = self._project(embeddings).repeat(copies, 1)
        losses = []
        if "clean" in terms:
            losses.append(supcon(clean, clean, labels, temperature=recipe.training.temperature))
        if "augmented" in terms:
            lengths = batch.lengths.repeat(copies)
            contours = augment(batch.contours.repeat(copies, 1, 1), lengths, recipe.contour, recipe.augmentation)
            augmented = self._project(self._encode(contours, lengths))
            losses.append(supcon(augmented, clean, labels, temperature=recipe.training.temperature))
        if "cross-entropy" in terms:
            losses.append(nn.functional.cross_entropy(self.patterns(embeddings), batch.patterns))
        if "endings" in terms:
            known = nn.functional.cross_entropy(
                self.endings(embeddings), batch.endings, ignore_index=UNLABELLED, reduction="sum"
            )
            losses.append(known / len(embeddings))
        return torch.stack(losses).sum()

    def extra_repr(self) -> str:
        """Tells one run's checkpoint from another's."""
        return repr(self.recipe)

    def _encode(self, contours: Tensor, lengths: Tensor) -> Tensor:
        return self.encoder(contours, lengths if self.recipe.contour.padded else None)

    def _project(self, embeddings: Tensor) -> Tensor:
        return nn.functional.normalize(self.projector(embeddings), dim=1)
