"""Labelled contours, real or simulated, ready to train on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.inputs import Contours, make_contours, with_pooled_range
from praat_dualglob.ktobi.hangul import expected_first_tone
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.simulation.utterances import UTTERANCES_PER_SPEAKER, simulate_speakers
from praat_dualglob.utterance import Label, Utterance

UNLABELLED = -1


_POOLED_EVERY = 4


@dataclass(frozen=True)
class Examples:
    """One entry per AP. Text that is not known is empty."""

    contours: Contours
    patterns: NDArray[np.int64]  # positions in the recipe's patterns
    endings: NDArray[np.int64]  # positions in its endings, or UNLABELLED
    first_tones: NDArray[np.str_]  # what the spelling predicts
    speakers: NDArray[np.str_]
    sexes: NDArray[np.str_]
    fingerprints: NDArray[np.str_]  # of real APs only

    def __len__(self) -> int:
        return len(self.patterns)

    def __getitem__(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> "Examples":
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))


def join_examples(parts: Sequence[Examples]) -> Examples:
    contours = Contours(*(np.concatenate([getattr(p.contours, f.name) for p in parts]) for f in fields(Contours)))
    return Examples(contours, *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Examples)[1:]))


def examples_of(utterances: Sequence[Utterance], recipe: Recipe, *, real: bool = True) -> Examples:
    """The labelled APs, in order. The others are context. A label outside the recipe's sets counts as none."""
    patterns, endings = ({label: at for at, label in enumerate(each)} for each in (recipe.patterns, recipe.endings))
    parts = []
    for utterance in utterances:
        aps = utterance.aps
        labels = [ap.label or Label("") for ap in aps]
        part = Examples(
            make_contours(utterance, recipe.contour)[0],
            np.array([patterns.get(label.pattern, UNLABELLED) for label in labels], np.int64),
            np.array(
                [UNLABELLED if each.ending is None else endings.get(each.ending, UNLABELLED) for each in labels],
                np.int64,
            ),
            np.array([expected_first_tone(ap.text) for ap in aps]),
            np.full(len(aps), utterance.speaker),
            np.full(len(aps), utterance.sex),
            np.array([utterance.fingerprint_of(ap) if real else "" for ap in aps]),
        )
        parts.append(part[part.patterns != UNLABELLED])
    return join_examples(parts)


def simulate_examples(
    count: int, recipe: Recipe, *, seed: int, on_progress: Callable[[int], None] = lambda added: None
) -> Examples:
    """Some speakers are pooled over their utterances, so that the model serves `--speaker` too."""
    parts: list[Examples] = []
    total = 0
    speakers = simulate_speakers(seed=seed, step_s=recipe.tracker.step_s)
    while total < count:
        utterances = next(speakers)
        # Clips are of little use without their speaker's range.
        every = _POOLED_EVERY if len(utterances) == UTTERANCES_PER_SPEAKER else 1
        pooled = recipe.pools_speakers or len(parts) % every == 0
        parts.append(
            examples_of(with_pooled_range(utterances) if pooled else utterances, recipe, real=False)[: count - total]
        )
        total += len(parts[-1])
        on_progress(len(parts[-1]))
    return join_examples(parts)
