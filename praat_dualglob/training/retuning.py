"""The second step of adapting: fine-tune the encoder too, and keep that if held-out APs gain from it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.model.classifier import Model, features_of, pattern_probabilities, softmax
from praat_dualglob.training.adapting import Adaptation, HeldOut, adapt_model, scored_rows
from praat_dualglob.training.data.labelled import Lone
from praat_dualglob.training.examples import UNLABELLED, Examples, join_examples, simulate_examples
from praat_dualglob.training.fitting import allowing_labels, too_long
from praat_dualglob.training.head_updates import FOLDS, Floats, speaker_splits
from praat_dualglob.training.tuning import tune_model
from praat_dualglob.workers import Progress, unwatched

FEWEST_TO_TUNE = 300  # APs
_SIMULATED = 3000
_REHEARSED_PER_CLASS = 25
_SELDOM = 5  # APs of a class
_MOST_EPOCHS, _MOST_PRESENTATIONS = 10, 14_000  # The second keeps each fit under ten seconds or so.
_LEARNING_RATE, _BATCH = 4e-3, 48


def adapt_fully(
    model: Model,
    examples: Examples,
    *,
    seed: int = 42,
    selected: bool = False,
    lone: Lone | None = None,
    on_progress: Progress = unwatched,
) -> Adaptation:
    """As `adapt_model`, to which it keeps for picked or lone APs: an encoder would learn their bias."""
    scored, with_ending = scored_rows(model, examples)
    tunes = scored.sum() >= FEWEST_TO_TUNE and not (selected or lone or model.recipe.contour.padded)
    steps = 1 + tunes
    heads = adapt_model(
        model,
        examples,
        seed=seed,
        selected=selected,
        lone=lone,
        on_progress=lambda done, total: on_progress(done, steps * total),
    )
    if not tunes:
        return heads

    start = replace(model, recipe=allowing_labels(model.recipe, examples))
    simulated = _as_answered(start, simulate_examples(_SIMULATED, start.recipe, seed=seed))
    patterns, endings = _chances(start, examples)
    splits = list(speaker_splits(examples.speakers, FOLDS))
    for done, (taught, held) in enumerate(splits, 1):
        patterns[held], endings[held] = _chances(_tuned(start, examples[taught], simulated, seed), examples[held])
        on_progress(len(splits) + 1 + done, 2 * (len(splits) + 1))
    held_patterns = replace(heads.patterns, after=patterns[scored])
    held_endings = heads.endings and replace(heads.endings, after=endings[with_ending])
    if _rights(held_patterns) <= _rights(heads.patterns) or (
        _rights(held_patterns) + _rights(held_endings) <= _rights(heads.patterns) + _rights(heads.endings)
    ):
        return heads
    trained_on = model.trained_on | set(examples.fingerprints.tolist()) - {""}
    tuned = replace(_tuned(start, examples, simulated, seed), trained_on=trained_on)
    return Adaptation(tuned, held_patterns, held_endings, is_tuned=True)


def _tuned(start: Model, examples: Examples, simulated: Examples, seed: int) -> Model:
    examples = examples[~(too_long(examples, start.recipe) & start.recipe.excludes_long_patterns)]
    examples = examples[np.random.default_rng(seed).permutation(len(examples))[:_MOST_PRESENTATIONS]]
    answered = _as_answered(start, examples)
    has_ending = examples.endings != UNLABELLED
    rehearsal = replace(
        simulated,
        patterns=_rehearsed(simulated.patterns, examples.patterns, answered.patterns),
        endings=_rehearsed(simulated.endings, examples.endings[has_ending], answered.endings[has_ending]),
    )
    taught = join_examples(
        [examples, rehearsal[(rehearsal.patterns != UNLABELLED) | (rehearsal.endings != UNLABELLED)]]
    )
    epochs = min(max(_MOST_PRESENTATIONS // len(taught), 1), _MOST_EPOCHS)
    settings = replace(start.recipe.tuning, epochs=epochs, learning_rate=_LEARNING_RATE, batch_size=_BATCH)
    return tune_model(start, taught, settings, seed=seed)


def _rehearsed(
    simulated: NDArray[np.int64], labels: NDArray[np.int64], answers: NDArray[np.int64]
) -> NDArray[np.int64]:
    """A few simulated APs keep their label in each class that the data says little about.

    A class that the model often finds and the labeller never uses is a convention, and is not kept.
    """
    kept = np.full(len(simulated), UNLABELLED)
    for label in np.unique(simulated):
        if max((labels == label).sum(), (answers == label).sum()) < _SELDOM:
            kept[np.flatnonzero(simulated == label)[:_REHEARSED_PER_CLASS]] = label
    return kept


def _chances(model: Model, examples: Examples) -> tuple[Floats, Floats]:
    features = features_of(model.encoder, examples.contours, model.recipe)
    patterns = pattern_probabilities(model, features, examples.contours.syllables, examples.first_tones.tolist())
    return patterns, softmax(model.ending_head.scores(features))


def _as_answered(model: Model, examples: Examples) -> Examples:
    patterns, endings = _chances(model, examples)
    return replace(examples, patterns=patterns.argmax(1), endings=endings.argmax(1))


def _rights(held: HeldOut | None) -> int:
    return int((held.after.argmax(1) == held.labels).sum()) if held else 0
