"""From examples to a model: train the encoder, freeze it, fit the heads."""

from collections.abc import Callable

import numpy as np
import torch

from praat_dualglob.errors import UsageError
from praat_dualglob.ktobi.patterns import ENDINGS, PATTERNS
from praat_dualglob.model.classifier import Model, features_of, one_hot_tones
from praat_dualglob.model.devices import choose_device
from praat_dualglob.model.encoder import Encoder
from praat_dualglob.model.heads import Features
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.training.examples import UNLABELLED, Examples
from praat_dualglob.training.heads import fit_head, fit_linear
from praat_dualglob.training.loop import train_epochs
from praat_dualglob.training.objective import DualGlob
from praat_dualglob.training.simulated import simulate_examples

_FEWEST_PER_ENDING = 20
_SIMULATED_ENDINGS = 4000
_RAREST_MISMATCH = 0.01


def train_model(
    examples: Examples,
    recipe: Recipe,
    *,
    seed: int = 42,
    device: str = "auto",
    on_epoch: Callable[[float], None] = lambda loss: None,
) -> Model:
    if len(np.unique(examples.patterns)) < 2:
        raise UsageError("training needs APs of at least two different patterns.")
    torch.manual_seed(seed)
    objective = DualGlob(recipe)
    for loss in train_epochs(objective, examples, recipe.training, choose_device(device)):
        on_epoch(loss)
    return fit_heads(objective.encoder, examples, recipe, seed=seed)


def fit_heads(encoder: Encoder, examples: Examples, recipe: Recipe, *, seed: int) -> Model:
    features = features_of(encoder, examples.contours, recipe)
    pattern_head = fit_head(recipe.head, features, examples.patterns, classes=len(PATTERNS), seed=seed)
    known = examples.endings != UNLABELLED
    features, endings = features[known], examples.endings[known]
    if np.bincount(endings, minlength=len(ENDINGS)).min() < _FEWEST_PER_ENDING:
        # Few data sets mark boundary tones, and every model must write them.
        simulated = simulate_examples(_SIMULATED_ENDINGS, recipe, seed=seed)
        features = np.vstack([features, features_of(encoder, simulated.contours, recipe)])
        endings = np.concatenate([endings, simulated.endings])
    ending_head = fit_linear(features, endings, len(ENDINGS), seed)
    trained_on = frozenset(examples.fingerprints.tolist()) - {""}
    return Model(recipe, encoder, pattern_head, ending_head, count_onsets(examples), trained_on)


def count_onsets(examples: Examples) -> Features:
    """The onset prior. A few imagined APs of each pattern keep it soft, and sensible where examples are few."""
    imagined = one_hot_tones([pattern[0] for pattern in PATTERNS]).T * 10 + 0.5
    counts = imagined + one_hot_tones(examples.first_tones).T @ np.eye(len(PATTERNS))[examples.patterns]
    return np.log((counts / counts.sum(0)).clip(_RAREST_MISMATCH)).astype(np.float32)
