"""Move a linear head towards new labels, no further than helps on speakers that it has not seen.

This is logistic regression with a Gaussian prior centred on the starting weights (Chelba and Acero 2004).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.model_selection import GroupKFold

from praat_dualglob.model.heads import NEVER, Features, LinearHead

FOLDS, _INNER_FOLDS = 5, 4
_STRENGTHS = (3.0, 1.0, 0.3, 0.1)  # of the pull towards the starting weights
_WEAKEST_FOR_ONE_SPEAKER = 0.3  # whose held-out APs cannot show what is peculiar to the voice
_REHEARSED = 15  # at most this many APs' worth of each class, less those that the data has
_CLEAR, _SLIPS = 0.8, 0.05
_BIAS_SPREAD, _SCALE_SPREAD, _SELECTION_SPREAD = 0.3, 0.1, 5.0
_WORST_LOG_CHANCE = -10  # so that one slip of the labeller does not choose the strength

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Lessons:
    """One row per AP. `fixed` is added to the head's scores; only rows that are `fresh` are ever scored."""

    features: Features
    fixed: Floats
    labels: NDArray[np.int64]
    speakers: NDArray[np.str_]
    fresh: NDArray[np.bool_]

    def __getitem__(self, rows: Rows | NDArray[np.bool_]) -> "Lessons":
        return Lessons(*(getattr(self, field.name)[rows] for field in fields(self)))

    def log_chances(self, head: LinearHead) -> Floats:
        return log_softmax(head.scores(self.features) + self.fixed, 1)


@dataclass(frozen=True)
class Updater:
    """`rehearsal` holds APs of every class, labelled by `start`, on which its answers are to be kept.

    `selected` says that a person may have labelled mainly the APs that `start` got wrong.
    `wary` is for lessons too poor to redraw a class: those that the labeller uses are then rehearsed too.
    """

    start: LinearHead
    rehearsal: Lessons
    selected: bool
    wary: bool

    def update(self, lessons: Lessons) -> LinearHead:
        """The head nearest to `start` whose cross-validated fit is within a standard error of the best."""
        alone = len(set(lessons.speakers)) == 1
        strengths = [np.inf, *(each for each in _STRENGTHS if not alone or each >= _WEAKEST_FOR_ONE_SPEAKER)]
        fits, rights = np.zeros((2, len(strengths), len(lessons.labels)))
        for taught, rows in speaker_splits(lessons.speakers, _INNER_FOLDS):
            held = lessons[rows]
            for row, (head, selection) in enumerate(self.path(lessons[taught], strengths)):
                chances = log_softmax(held.log_chances(head) + selection * self._shown(held), 1)
                fits[row, rows] = chances[np.arange(len(rows)), held.labels].clip(_WORST_LOG_CHANCE) * held.fresh
                rights[row, rows] = (chances.argmax(1) == held.labels) * held.fresh
        losses = fits[np.where(rights.sum(1) >= rights[0].sum(), fits.sum(1), -np.inf).argmax()] - fits
        chosen = (losses.sum(1) <= np.sqrt(np.square(losses).sum(1))).argmax()
        return next(self.path(lessons, [strengths[chosen]]))[0]

    def held_out(self, lessons: Lessons, on_progress: Callable[[float, float], None]) -> Floats:
        """Each AP's log chances from an update that saw nothing of its fold, not even to choose the strength."""
        chances = np.empty(lessons.fixed.shape)
        splits = list(speaker_splits(lessons.speakers, FOLDS))
        for done, (taught, held) in enumerate(splits, 1):
            chances[held] = lessons[held].log_chances(self.update(lessons[taught]))
            on_progress(done, len(splits) + 1)  # the last step is the update from all
        return chances

    def _shown(self, lessons: Lessons) -> Floats:
        """One-hot, the answer that a person saw before choosing whether to label the AP."""
        return np.eye(len(self.start.bias))[lessons.log_chances(self.start).argmax(1)] * self.selected

    def _safeguards(self, lessons: Lessons) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """How many APs' worth of each class to rehearse, and which classes the lessons say nothing about.

        A class that the model clearly finds and the labeller never uses is a convention, and gets no safeguard.
        """
        chances = np.exp(lessons.log_chances(self.start))
        count, classes = chances.shape
        used, found = np.bincount(lessons.labels, minlength=classes), (chances > _CLEAR).sum(0)
        rare = (min(_REHEARSED, count // classes) - np.maximum(used, found)).clip(0)
        # Data with only a few of the classes was picked by label, so the model's slips into others are no convention.
        left_out = (3 * np.count_nonzero(used) <= classes) & (used == 0) & (found < _SLIPS * count)
        return rare + self.wary * 2 * used * (2 * used > chances.sum(0)), left_out

    def path(self, lessons: Lessons, strengths: list[float]) -> Iterator[tuple[LinearHead, float]]:
        """For each strength the head, and the log odds by which agreeing with `start` kept an AP out of the data.

        That second figure takes up the effect of selection, which would otherwise teach that `start` is always wrong.
        """
        start, rehearsal, classes = _revived(self.start, lessons.labels), self.rehearsal, len(self.start.bias)
        rehearsed, left_out = self._safeguards(lessons)
        shares = rehearsed / np.bincount(rehearsal.labels, minlength=classes).clip(1)
        rehearsal = rehearsal[shares[rehearsal.labels] > 0]
        targets = np.vstack([np.eye(classes)[lessons.labels], np.exp(rehearsal.log_chances(self.start))])
        targets[len(lessons.labels) :] *= shares[rehearsal.labels, None]
        weights = targets.sum(1, keepdims=True)
        shown = np.vstack([self._shown(lessons), np.zeros(rehearsal.fixed.shape)])
        features, fixed = np.vstack([lessons.features, rehearsal.features]), np.vstack([lessons.fixed, rehearsal.fixed])
        fixed[: len(lessons.labels), left_out] += NEVER
        scores = start.scores(features).astype(np.float64)
        scores -= scores.max(1, keepdims=True)

        mean, spread = features.mean(0), features.std(0)
        spread = (spread + 0.05 * spread.mean() + 1e-6) * np.float32(features.shape[1] ** 0.5)
        inputs = np.hstack([(features - mean) / spread, np.full((len(features), 1), _BIAS_SPREAD, np.float32)])

        def cost(values: Floats, strength: float) -> tuple[float, Floats]:
            """`values` are the change of scale, the selection and the change of weights, each over its prior spread."""
            change = inputs @ values[2:].reshape(-1, classes).astype(np.float32) / strength**0.5
            total = scores * (1 + _SCALE_SPREAD * values[0]) + _SELECTION_SPREAD * values[1] * shown + change + fixed
            chances = log_softmax(total, 1)
            errors = np.exp(chances) * weights - targets
            slopes = [_SCALE_SPREAD * np.vdot(errors, scores), _SELECTION_SPREAD * np.vdot(errors, shown)]
            gradient = np.concatenate([slopes, (inputs.T @ errors.astype(np.float32)).ravel() / strength**0.5])
            return values @ values / 2 - np.vdot(chances, targets), gradient + values

        values = np.zeros(2 + inputs.shape[1] * classes)
        for strength in strengths:
            if strength == np.inf and not self.selected:
                yield self.start, 0
                continue
            options = {"maxiter": 100, "ftol": 1e-6}
            values = minimize(cost, values, (strength,), jac=True, method="L-BFGS-B", options=options).x
            selection = _SELECTION_SPREAD * min(values[1], 0)
            if strength == np.inf:
                yield self.start, selection
                continue
            scale, change = 1 + _SCALE_SPREAD * values[0], values[2:].reshape(-1, classes) / strength**0.5
            slopes = change[:-1] / spread[:, None]
            arrays = scale * start.weights + slopes, scale * start.bias + _BIAS_SPREAD * change[-1] - mean @ slopes
            yield LinearHead(*(array.astype(np.float32) for array in arrays)), selection


def _revived(head: LinearHead, labels: NDArray[np.int64]) -> LinearHead:
    """Give a class that the head never saw, but `labels` have, an average score from which it can be learned."""
    known = head.weights.any(0) | (head.bias > NEVER / 2)
    new = ~known & np.isin(np.arange(len(known)), labels)
    return LinearHead(
        np.where(new, head.weights[:, known].mean(1, keepdims=True), head.weights),
        np.where(new, head.bias[known].mean(), head.bias),
    )


def speaker_splits(speakers: NDArray[np.str_], folds: int) -> Iterator[tuple[Rows, Rows]]:
    """Rows to learn from and rows held out: whole speakers, or stretches of the only one's APs."""
    groups = speakers if len(set(speakers)) > 1 else np.arange(len(speakers)) * folds // len(speakers)
    if (count := min(folds, len(set(groups)))) > 1:
        yield from GroupKFold(count).split(groups, groups=groups)
