"""From examples to a model: train the encoder, freeze it, fit the heads."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from praat_dualglob.errors import UsageError
from praat_dualglob.ktobi.patterns import fits
from praat_dualglob.model.classifier import Model, features_of, one_hot_tones
from praat_dualglob.model.encoder import Encoder, choose_device
from praat_dualglob.model.heads import Features
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.training.examples import UNLABELLED, Examples, simulate_examples
from praat_dualglob.training.heads import fit_head, fit_linear
from praat_dualglob.training.loop import train_epochs
from praat_dualglob.training.objective import DualGlob

_FEWEST_PER_ENDING = 20
_SIMULATED_ENDINGS = 4000
_RAREST_MISMATCH = 0.01
_MOST_SLIPS = 0.02


def train_model(
    examples: Examples,
    recipe: Recipe,
    *,
    seed: int = 42,
    device: str = "auto",
    on_epoch: Callable[[float], None] = lambda loss: None,
    checkpoint: Path | None = None,
) -> Model:
    """`checkpoint` is as in `train_epochs`."""
    if len(np.unique(examples.patterns)) < 2:
        raise UsageError("training needs APs of at least two different patterns.")
    torch.manual_seed(seed)
    objective = DualGlob(recipe)
    for loss in train_epochs(objective, examples, recipe.training, choose_device(device), checkpoint):
        on_epoch(loss)
    return fit_heads(objective.encoder, examples, recipe, seed=seed)


def fit_heads(encoder: Encoder, examples: Examples, recipe: Recipe, *, seed: int) -> Model:
    recipe = allowing_labels(recipe, examples)
    features = features_of(encoder, examples.contours, recipe)
    pattern_head = fit_head(
        recipe.head,
        features,
        examples.patterns,
        classes=len(recipe.patterns),
        seed=seed,
        balanced=recipe.training.class_balanced,
    )
    known = examples.endings != UNLABELLED
    features, endings = features[known], examples.endings[known]
    if np.bincount(endings, minlength=len(recipe.endings)).min() < _FEWEST_PER_ENDING:
        # Few data sets mark boundary tones, and every model must write them.
        simulated = simulate_examples(_SIMULATED_ENDINGS, recipe, seed=seed)
        features = np.vstack([features, features_of(encoder, simulated.contours, recipe)])
        endings = np.concatenate([endings, simulated.endings])
    ending_head = fit_linear(features, endings, len(recipe.endings), seed)
    trained_on = frozenset(examples.fingerprints.tolist()) - {""}
    return Model(recipe, encoder, pattern_head, ending_head, count_onsets(examples, recipe.patterns), trained_on)


def too_long(examples: Examples, recipe: Recipe) -> NDArray[np.bool_]:
    """Which labels have more letters than the AP has syllables."""
    pairs = zip(examples.patterns.tolist(), examples.contours.syllables.tolist(), strict=True)
    return np.array([not fits(recipe.patterns[pattern], syllables) for pattern, syllables in pairs])


def allowing_labels(recipe: Recipe, examples: Examples) -> Recipe:
    """Without the rule against long patterns, if more labels break it than slips explain."""
    return replace(recipe, excludes_long_patterns=False) if too_long(examples, recipe).mean() > _MOST_SLIPS else recipe


def count_onsets(examples: Examples, patterns: Sequence[str]) -> Features:
    """The onset prior. A few imagined APs of each pattern keep it soft, and sensible where examples are few."""
    imagined = one_hot_tones([pattern[0] for pattern in patterns]).T * 10 + 0.5
    counts = imagined + one_hot_tones(examples.first_tones).T @ np.eye(len(patterns))[examples.patterns]
    return np.log((counts / counts.sum(0)).clip(_RAREST_MISMATCH)).astype(np.float32)
