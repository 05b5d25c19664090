"""Adapt a model to a laboratory's own labels. In this first step only the heads move, as far as helps."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from praat_dualglob.errors import UsageError
from praat_dualglob.model.classifier import Model, features_of, one_hot_tones, pattern_probabilities
from praat_dualglob.model.heads import Features, LinearHead
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.training.data.labelled import Lone
from praat_dualglob.training.data.simulations import simulate_pairs
from praat_dualglob.training.examples import UNLABELLED, Examples, simulate_examples
from praat_dualglob.training.fitting import allowing_labels, too_long
from praat_dualglob.training.head_updates import Floats, Lessons, Updater
from praat_dualglob.workers import Progress, unwatched

FEWEST_APS = 20
_SIMULATED = 2500
_REHEARSED_PER_CLASS = 40
_CUTTING_STRENGTH = 0.3


@dataclass(frozen=True)
class HeldOut:
    """Probabilities for APs that neither side had learned from. Where the head was kept, `after` is `before`."""

    labels: NDArray[np.int64]
    before: Floats
    after: Floats

    @property
    def changed(self) -> bool:
        return self.after is not self.before


@dataclass(frozen=True)
class Adaptation:
    """`endings` is None where too few APs have a boundary label."""

    model: Model
    patterns: HeldOut
    endings: HeldOut | None
    is_tuned: bool = False  # the encoder learned too


def check_adaptable(recipe: Recipe) -> None:
    if recipe.head != "lr":
        raise UsageError(
            f"a model with the {recipe.head} head cannot be adapted: trees cannot be moved a little, and new ones "
            "would forget every pattern that your data lacks. Start from a model with the lr head, such as default."
        )


def scored_rows(model: Model, examples: Examples) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which APs the held-out patterns are of, and which the held-out endings."""
    fresh = _fresh(model, examples)
    return fresh & _usable(model, examples), fresh & (examples.endings != UNLABELLED)


def _fresh(model: Model, examples: Examples) -> NDArray[np.bool_]:
    return ~np.isin(examples.fingerprints, sorted(model.trained_on))


def _usable(model: Model, examples: Examples) -> NDArray[np.bool_]:
    recipe = allowing_labels(model.recipe, examples)
    return ~(too_long(examples, recipe) & recipe.excludes_long_patterns)


def adapt_model(
    model: Model,
    examples: Examples,
    *,
    seed: int = 42,
    selected: bool = False,
    lone: Lone | None = None,
    on_progress: Progress = unwatched,
) -> Adaptation:
    """`selected` and `lone` say what kind of data the examples are, as in `LabelledData`."""
    check_adaptable(model.recipe)
    fresh = _fresh(model, examples)
    if fresh.sum() < FEWEST_APS:
        known = "" if fresh.all() else " that the starting model has not learned from already"
        raise UsageError(
            f"adapting needs at least {FEWEST_APS} labelled APs{known}, and there are {fresh.sum()}. "
            f"Label more{' or start from default' if known else '; a few hundred do most good'}."
        )
    features = features_of(model.encoder, examples.contours, model.recipe)
    sets = (
        simulate_pairs(_SIMULATED, model.recipe, lone, seed=seed)
        if lone
        else [simulate_examples(_SIMULATED, model.recipe, seed=seed)]
    )
    simulated = [(features_of(model.encoder, each.contours, model.recipe), each) for each in sets]

    guessed = lone is not None and not lone.has_counts
    start = replace(model, recipe=allowing_labels(model.recipe, examples), digest="")
    usable = _usable(model, examples)
    lessons = _pattern_lessons(start, features, examples, fresh)[usable]
    rehearsals = [_pattern_lessons(start, *each) for each in simulated]
    before = _chances(model, features, examples)[usable]
    head, patterns = _update(_joined_head(start), lessons, rehearsals, before, selected, guessed, on_progress)
    adapted = _with_joined_head(start, head) if patterns.changed else start
    if not patterns.changed or guessed:  # Guessed counts say nothing against the rule.
        adapted = replace(adapted, recipe=model.recipe)

    endings, known = None, examples.endings != UNLABELLED
    if (known & fresh).sum() >= FEWEST_APS:
        head = model.ending_head
        lessons = _ending_lessons(head, features, examples, fresh)[known]
        rehearsals = [_ending_lessons(head, *each) for each in simulated]
        head, endings = _update(head, lessons, rehearsals, np.exp(lessons.log_chances(head)), selected, guessed)
        adapted = replace(adapted, ending_head=head)
    if patterns.changed or (endings and endings.changed):
        adapted = replace(adapted, trained_on=model.trained_on | set(examples.fingerprints.tolist()) - {""})
    return Adaptation(adapted, patterns, endings)


@threadpool_limits.wrap(limits=1)  # numpy's and scipy's thread pools would fight over the cores at every small step.
def _update(
    start: LinearHead,
    lessons: Lessons,
    simulated: list[Lessons],
    before: Floats,
    selected: bool,
    wary: bool,
    on_progress: Progress = unwatched,
) -> tuple[LinearHead, HeldOut]:
    """`start` is kept if the update would do worse on held-out APs. `simulated` is whole, and then perhaps cut out."""
    # As the starting model sees them, since its convention may not be the simulator's.
    simulated = [replace(each, labels=simulated[0].log_chances(start).argmax(1)) for each in simulated]
    answers = simulated[0].labels
    rows = np.concatenate([np.flatnonzero(answers == label)[:_REHEARSED_PER_CLASS] for label in np.unique(answers)])
    updater = Updater(start, simulated[0][rows], selected, wary)
    if len(simulated) > 1:
        lessons = _allowing_for_cutting(updater, lessons, simulated[1])
        before = np.exp(lessons.log_chances(start))
    labels, before = lessons.labels[lessons.fresh], before[lessons.fresh]
    after = np.exp(updater.held_out(lessons, on_progress))[lessons.fresh]
    helps = (after.argmax(1) == labels).sum() >= (before.argmax(1) == labels).sum()
    head = updater.update(lessons) if helps else start
    return head, HeldOut(labels, before, before if head is start else after)


def _allowing_for_cutting(updater: Updater, lessons: Lessons, cut: Lessons) -> Lessons:
    """Make up for what lone APs lack, so that the update learns the labeller's ways and suits whole recordings.

    A model that learned from lone APs itself needs no allowance, and does worse with one.
    """
    start = updater.start
    head, _ = next(updater.path(cut, [_CUTTING_STRENGTH]))
    allowed = replace(lessons, fixed=lessons.fixed + head.scores(lessons.features) - start.scores(lessons.features))
    rows = np.arange(len(lessons.labels))
    return max(lessons, allowed, key=lambda each: each.log_chances(start)[rows, each.labels].sum())


def _chances(model: Model, features: Features, examples: Examples) -> Floats:
    return pattern_probabilities(model, features, examples.contours.syllables, examples.first_tones.tolist())


def _joined_head(model: Model) -> LinearHead:
    """The pattern head and the onset prior as one head, whose last two inputs are the onset's tone."""
    recipe, head = model.recipe, model.pattern_head
    assert isinstance(head, LinearHead)
    weights = np.vstack([head.weights / recipe.softening, recipe.onset_weight * model.onset_prior])
    return LinearHead(weights, head.bias / np.float32(recipe.softening))


def _with_joined_head(model: Model, head: LinearHead) -> Model:
    softening, onset_weight = np.float32(model.recipe.softening), np.float32(model.recipe.onset_weight)
    prior = head.weights[-2:] / onset_weight if onset_weight else model.onset_prior
    return replace(
        model, pattern_head=LinearHead(head.weights[:-2] * softening, head.bias * softening), onset_prior=prior
    )


def _pattern_lessons(
    model: Model, features: Features, examples: Examples, fresh: NDArray[np.bool_] | bool = True
) -> Lessons:
    joined = np.hstack([features, one_hot_tones(examples.first_tones) * bool(model.recipe.onset_weight)])
    # Whatever else the model does to its scores, such as ruling out long patterns, stays as it is.
    fixed = np.log(_chances(model, features, examples).clip(1e-300)) - _joined_head(model).scores(joined)
    return Lessons(joined, fixed, examples.patterns, examples.speakers, np.broadcast_to(fresh, len(examples)))


def _ending_lessons(
    head: LinearHead, features: Features, examples: Examples, fresh: NDArray[np.bool_] | bool = True
) -> Lessons:
    fixed = np.zeros((len(examples), len(head.bias)))
    return Lessons(features, fixed, examples.endings, examples.speakers, np.broadcast_to(fresh, len(examples)))
