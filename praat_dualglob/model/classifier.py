"""A trained model: contours in, probabilities out."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.inputs import Contours
from praat_dualglob.ktobi.patterns import PATTERNS, fits
from praat_dualglob.model.array_encoder import ArrayEncoder
from praat_dualglob.model.heads import NEVER, Features, Head, LinearHead
from praat_dualglob.model.recipe import Recipe

if TYPE_CHECKING:
    from praat_dualglob.model.encoder import Encoder

_MOST_SYLLABLES = 4
_BATCH = 256
_FITS = np.array([[fits(pattern, count) for pattern in PATTERNS] for count in range(1, _MOST_SYLLABLES + 1)])


@dataclass(frozen=True)
class Model:
    """`trained_on` holds the fingerprints of the real APs that it learned from, and `digest` names its file."""

    recipe: Recipe
    encoder: "Encoder | ArrayEncoder"
    pattern_head: Head
    ending_head: LinearHead
    onset_prior: Features  # for each pattern, the log share of APs whose spelling predicts H, then L
    trained_on: frozenset[str] = frozenset()
    digest: str = ""


def embed(encoder: "Encoder | ArrayEncoder", contours: Contours) -> Features:
    if isinstance(encoder, ArrayEncoder):
        return encoder(contours.values)

    import torch

    device = next(encoder.parameters()).device
    if encoder.training:
        encoder.eval()
    embeddings = np.empty((len(contours), encoder.width), np.float32)
    with torch.inference_mode():
        for first in range(0, len(contours), _BATCH):
            batch = contours[first : first + _BATCH]
            values = torch.from_numpy(batch.values[:, :, : batch.lengths.max()]).to(device)
            lengths = torch.from_numpy(batch.lengths).to(device) if batch.ragged else None
            embeddings[first : first + _BATCH] = encoder(values, lengths).cpu().numpy()
    return embeddings


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep a loaded torch to one thread: cores are shared out by file, and other sums could change a label."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def feature_count(recipe: Recipe) -> int:
    return recipe.encoder.channels[-1] + _MOST_SYLLABLES * recipe.syllable_count


def features_of(encoder: "Encoder | ArrayEncoder", contours: Contours, recipe: Recipe) -> Features:
    """What the heads see: the embedding and, if the recipe says so, the syllable count."""
    embeddings = embed(encoder, contours)
    if not recipe.syllable_count:
        return embeddings
    counts = np.eye(_MOST_SYLLABLES, dtype=np.float32)[contours.syllables.clip(1, _MOST_SYLLABLES) - 1]
    return np.hstack([embeddings, counts])


def pattern_probabilities(
    model: Model, features: Features, syllables: NDArray[np.int64], first_tones: Sequence[str] | None = None
) -> NDArray[np.float64]:
    """`first_tones` holds what each AP's spelling predicts (H, L or nothing): a prior that clear pitch overrules."""
    recipe = model.recipe
    scores = model.pattern_head.scores(features) / np.float64(recipe.softening)
    if recipe.excludes_long_patterns:
        scores += NEVER * ~_FITS[syllables.clip(1, _MOST_SYLLABLES) - 1]
    if first_tones is not None:
        scores += recipe.onset_weight * (one_hot_tones(first_tones) @ model.onset_prior)
    return softmax(scores)


def one_hot_tones(first_tones: Sequence[str] | NDArray[np.str_]) -> Features:
    """Columns for H and L; an AP whose spelling predicts nothing has neither."""
    return (np.array(first_tones, dtype=str)[:, None] == np.array(["H", "L"])).astype(np.float32)


def softmax(scores: NDArray[np.floating]) -> NDArray[np.float64]:
    odds = np.exp(scores - scores.max(1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(1, keepdims=True)
