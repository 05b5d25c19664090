"""Fine-tuning: a trained model's encoder, heads and onset prior learn together from new examples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from praat_dualglob.model.array_encoder import ArrayEncoder
from praat_dualglob.model.classifier import MOST_SYLLABLES, Model, fitting_patterns
from praat_dualglob.model.encoder import encoder_from
from praat_dualglob.model.heads import NEVER, LinearHead
from praat_dualglob.model.recipe import TrainingSettings
from praat_dualglob.training.examples import UNLABELLED, Examples
from praat_dualglob.training.loop import train_epochs
from praat_dualglob.training.objective import Batch, DualGlob, supcon

_CONTRAST_WEIGHT = 0.25


class Tuning(DualGlob):
    """Cross-entropy on the scores that the model answers with, in both views, beside the two contrastive terms."""

    fixed_shapes = False
    barred: Tensor

    def __init__(self, model: Model, settings: TrainingSettings) -> None:
        recipe = replace(model.recipe, training=settings)
        super().__init__(recipe, encoder_from(recipe.contour.channels, recipe.encoder, model.encoder.state))
        assert isinstance(model.pattern_head, LinearHead)
        self.patterns, self.endings = _linear(model.pattern_head), _linear(model.ending_head)
        self.onset_prior = nn.Parameter(torch.tensor(model.onset_prior))
        too_long = ~fitting_patterns(recipe.patterns) & recipe.excludes_long_patterns
        self.register_buffer("barred", torch.tensor(NEVER * too_long, dtype=torch.float32))

    def forward(self, batch: Batch) -> Tensor:
        recipe = self.recipe
        counts = batch.syllables.clamp(1, MOST_SYLLABLES) - 1
        views = [self.encode(batch.contours, batch.lengths)]
        if "augmented" in recipe.training.objective:
            views.append(self.encode(*self.augmented(batch)))
        known = batch.patterns != UNLABELLED
        clean = self.project(views[0][known])
        losses = []
        for embeddings in views:
            features = embeddings
            if recipe.syllable_count:
                features = torch.hstack([embeddings, nn.functional.one_hot(counts, MOST_SYLLABLES)])
            # Half go without their spelling, so that the model is calibrated for --ignore-text too.
            onsets = batch.onsets * (torch.rand_like(batch.onsets[:, :1]) < 0.5)
            scores = self.patterns(features) / recipe.softening + self.barred[counts]
            scores = scores + recipe.onset_weight * onsets @ self.onset_prior
            endings = nn.functional.cross_entropy(
                self.endings(features), batch.endings, ignore_index=UNLABELLED, reduction="sum"
            )
            patterns = nn.functional.cross_entropy(scores, batch.patterns, ignore_index=UNLABELLED, reduction="sum")
            anchors = self.project(embeddings[known])
            contrast = supcon(anchors, clean, batch.patterns[known], temperature=recipe.training.temperature)
            losses.append((patterns + endings) / len(features) + _CONTRAST_WEIGHT * contrast)
        return torch.stack(losses).mean()


def tune_model(model: Model, examples: Examples, settings: TrainingSettings, *, seed: int) -> Model:
    """No label may be one that the model's recipe rules out."""
    torch.manual_seed(seed)
    objective = Tuning(model, settings)
    for _ in train_epochs(objective, examples, settings, torch.device("cpu")):
        pass
    return replace(
        model,
        encoder=objective.encoder.eval(),
        pattern_head=_head(objective.patterns),
        ending_head=_head(objective.endings),
        onset_prior=_array(objective.onset_prior),
        digest="",
    )


def mean_model(models: Sequence[Model]) -> Model:
    """Models that were tuned from one start lie close enough for their weights to be averaged."""
    first, states = models[0], [model.encoder.state for model in models]
    state = {name: _mean([each[name] for each in states]) for name in states[0]}
    return replace(
        first,
        encoder=ArrayEncoder(first.recipe.contour.channels, first.recipe.encoder, state),
        pattern_head=_mean_head([model.pattern_head for model in models]),
        ending_head=_mean_head([model.ending_head for model in models]),
        onset_prior=_mean([model.onset_prior for model in models]),
    )


def _mean_head(heads: Sequence[Any]) -> LinearHead:
    return LinearHead(_mean([head.weights for head in heads]), _mean([head.bias for head in heads]))


def _mean(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return np.array(np.mean(arrays, 0), arrays[0].dtype)


def _linear(head: LinearHead) -> nn.Linear:
    layer = nn.Linear(*head.weights.shape)
    layer.load_state_dict({"weight": torch.tensor(head.weights.T), "bias": torch.tensor(head.bias)})
    return layer


def _head(layer: nn.Linear) -> LinearHead:
    return LinearHead(_array(layer.weight.T), _array(layer.bias))


def _array(tensor: Tensor) -> NDArray[np.float32]:
    return tensor.detach().cpu().numpy().copy()
