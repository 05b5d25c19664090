"""A trained model: an utterance in, its APs' predictions out."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.inputs import Contours, make_contours
from praat_dualglob.ktobi.hangul import expected_first_tone
from praat_dualglob.ktobi.patterns import fits
from praat_dualglob.model.array_encoder import ArrayEncoder
from praat_dualglob.model.deciding import Evidence, decide
from praat_dualglob.model.heads import NEVER, Features, Head, LinearHead
from praat_dualglob.model.phraser import Phraser
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.phrasing.grouping import phrased
from praat_dualglob.utterance import Utterance

if TYPE_CHECKING:
    from praat_dualglob.model.encoder import Encoder

MOST_SYLLABLES = 4
_BATCH = 256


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
    phraser: Phraser | None = None  # Without one, words are grouped by rules.

    def predict(self, utterance: Utterance, *, use_text: bool = True) -> Utterance:
        """With APs if it had only words, and each AP's prediction, IP position, tones and flags. Labels stay."""
        utterance, phrasing_confidences = self._phrase(utterance)
        recipe, aps = self.recipe, utterance.aps
        contours, clean, voice = make_contours(utterance, recipe.contour)
        with one_thread():
            features = features_of(self.encoder, contours, recipe)
        by_pitch = chances = pattern_probabilities(self, features, contours.syllables).tolist()
        if use_text:
            first_tones = [expected_first_tone(ap.text) for ap in aps]
            chances = pattern_probabilities(self, features, contours.syllables, first_tones).tolist()
        endings = softmax(self.ending_head.scores(features)).tolist()
        rows = zip(aps, chances, by_pitch, endings, phrasing_confidences, strict=True)
        evidence = [
            Evidence(
                dict(zip(recipe.patterns, with_text, strict=True)),
                dict(zip(recipe.patterns, without_text, strict=True)),
                dict(zip(recipe.endings, ending, strict=True)),
                bool(self.trained_on) and utterance.fingerprint_of(ap) in self.trained_on,
                phrasing_confidence,
            )
            for ap, with_text, without_text, ending, phrasing_confidence in rows
        ]
        return replace(utterance, aps=decide(utterance, evidence, clean, voice, recipe))

    def _phrase(self, utterance: Utterance) -> tuple[Utterance, Sequence[float | None]]:
        if self.phraser and not utterance.aps and utterance.has_word_edges:  # It learned from whole words.
            return self.phraser.phrase(utterance)
        utterance = phrased(utterance)
        return utterance, [None] * len(utterance.aps)

    def embed(self, utterance: Utterance) -> Features:
        """One row for each AP: what the encoder makes of the contour that it is labelled by."""
        with one_thread():
            return embed(self.encoder, make_contours(utterance, self.recipe.contour)[0])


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
    return recipe.encoder.channels[-1] + MOST_SYLLABLES * recipe.syllable_count


def features_of(encoder: "Encoder | ArrayEncoder", contours: Contours, recipe: Recipe) -> Features:
    """What the heads see: the embedding and, if the recipe says so, the syllable count."""
    embeddings = embed(encoder, contours)
    if not recipe.syllable_count:
        return embeddings
    counts = np.eye(MOST_SYLLABLES, dtype=np.float32)[contours.syllables.clip(1, MOST_SYLLABLES) - 1]
    return np.hstack([embeddings, counts])


def pattern_probabilities(
    model: Model, features: Features, syllables: NDArray[np.int64], first_tones: Sequence[str] | None = None
) -> NDArray[np.float64]:
    """`first_tones` holds what each AP's spelling predicts (H, L or nothing): a prior that clear pitch overrules."""
    recipe = model.recipe
    scores = model.pattern_head.scores(features) / np.float64(recipe.softening)
    if recipe.excludes_long_patterns:
        scores += NEVER * ~fitting_patterns(recipe.patterns)[syllables.clip(1, MOST_SYLLABLES) - 1]
    if first_tones is not None:
        scores += recipe.onset_weight * (one_hot_tones(first_tones) @ model.onset_prior)
    return softmax(scores)


@cache
def fitting_patterns(patterns: tuple[str, ...]) -> NDArray[np.bool_]:
    """A row for each count of syllables, from one up."""
    return np.array([[fits(pattern, count) for pattern in patterns] for count in range(1, MOST_SYLLABLES + 1)])


def one_hot_tones(first_tones: Sequence[str] | NDArray[np.str_]) -> Features:
    """Columns for H and L; an AP whose spelling predicts nothing has neither."""
    return (np.array(first_tones, dtype=str)[:, None] == np.array(["H", "L"])).astype(np.float32)


def softmax(scores: NDArray[np.floating]) -> NDArray[np.float64]:
    odds = np.exp(scores - scores.max(1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(1, keepdims=True)
