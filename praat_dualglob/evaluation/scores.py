"""Measures of agreement between two sequences of labels. A share of nothing is None, never NaN."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist, fmean

import numpy as np

_Z = NormalDist().inv_cdf(0.975)
_CALIBRATION_BINS = 10
_RESAMPLES = 2000
_FEWEST_GROUPS = 5  # a bootstrap over fewer gives far too narrow an interval


@dataclass(frozen=True)
class Share:
    """`count` of `total`, with the 95% Wilson interval, which takes the cases as independent."""

    count: int
    total: int
    value: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class ClassScore:
    """`reference` and `predicted` count the label on each side, and `agreed` on both at once."""

    label: str
    reference: int
    predicted: int
    agreed: int
    precision: float | None
    recall: float | None
    f1: float


@dataclass(frozen=True)
class Confusion:
    reference: str
    predicted: str
    count: int


@dataclass(frozen=True)
class CalibrationBin:
    """The answers with a confidence above `low` and up to `high`."""

    low: float
    high: float
    count: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    """`error` is the expected calibration error. `bins` leaves out the empty ones."""

    error: float
    bins: tuple[CalibrationBin, ...]


def share(count: int, total: int) -> Share:
    if not total:
        return Share(0, 0, None, None)
    middle = (count + _Z**2 / 2) / (total + _Z**2)
    half = _Z * sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return Share(count, total, count / total, (max(middle - half, 0.0), min(middle + half, 1.0)))


def accuracy(reference: Sequence[str], predicted: Sequence[str]) -> Share:
    return share(sum(one == other for one, other in zip(reference, predicted, strict=True)), len(reference))


def grouped_interval(correct: Sequence[bool], groups: Sequence[str]) -> tuple[float, float] | None:
    """A 95% interval for accuracy from a seeded bootstrap of whole groups, such as speakers; None with under five."""
    totals = Counter(groups)
    if len(totals) < _FEWEST_GROUPS:
        return None
    rights = Counter(group for group, is_right in zip(groups, correct, strict=True) if is_right)
    # Groups with the same counts are drawn as one kind, so that ten thousand of them cost no more than a hundred.
    kinds, sizes = np.unique([(rights[group], total) for group, total in totals.items()], axis=0, return_counts=True)
    right, total = (np.random.default_rng(0).multinomial(len(totals), sizes / len(totals), _RESAMPLES) @ kinds).T
    low, high = np.quantile(right / total, [0.025, 0.975])
    return float(low), float(high)


def confusions(reference: Sequence[str], predicted: Sequence[str]) -> tuple[Confusion, ...]:
    """Every cell of the confusion matrix that is not zero, the diagonal too, commonest first."""
    cells = Counter(zip(reference, predicted, strict=True))
    return tuple(Confusion(*pair, count) for pair, count in sorted(cells.items(), key=lambda cell: (-cell[1], cell[0])))


def per_class(reference: Sequence[str], predicted: Sequence[str]) -> tuple[ClassScore, ...]:
    """One score for each label that occurs on either side, in alphabetical order."""
    wanted, given = Counter(reference), Counter(predicted)
    agreed = Counter(one for one, other in zip(reference, predicted, strict=True) if one == other)
    return tuple(
        ClassScore(
            label,
            wanted[label],
            given[label],
            agreed[label],
            precision=share(agreed[label], given[label]).value,
            recall=share(agreed[label], wanted[label]).value,
            f1=2 * agreed[label] / (wanted[label] + given[label]),
        )
        for label in sorted(wanted | given)
    )


def macro_f1(reference: Sequence[str], predicted: Sequence[str], *, ignore: str | None = None) -> float | None:
    """The mean F1 of the labels that occur on either side, as in scikit-learn.

    `ignore` is a non-answer such as `?`: it lowers the recall of the class that it misses, but is no class itself.
    """
    scores = [each.f1 for each in per_class(reference, predicted) if each.label != ignore]
    return fmean(scores) if scores else None


def balanced_accuracy(reference: Sequence[str], predicted: Sequence[str]) -> float | None:
    """The mean recall of the labels in `reference`."""
    recalls = [each.recall for each in per_class(reference, predicted) if each.recall is not None]
    return fmean(recalls) if recalls else None


def kappa(reference: Sequence[str], predicted: Sequence[str]) -> float | None:
    """Cohen's kappa; None where both sides hold one and the same label throughout."""
    classes, total = per_class(reference, predicted), len(reference)
    by_chance = sum(each.reference * each.predicted for each in classes)
    if by_chance == total**2:
        return None
    return (total * sum(each.agreed for each in classes) - by_chance) / (total**2 - by_chance)


def calibration(confidence: Sequence[float], correct: Sequence[bool]) -> Calibration | None:
    """How far confidence is from accuracy, in ten bins of equal width weighted by their size (Guo et al. 2017)."""
    if not len(confidence):
        return None
    sure, right = np.asarray(confidence, float), np.asarray(correct, bool)
    edges = np.arange(_CALIBRATION_BINS + 1) / _CALIBRATION_BINS
    places = np.searchsorted(edges[1:-1], sure)
    bins = []
    for place in np.unique(places):
        own = places == place
        low, high = edges[place : place + 2].tolist()
        bins.append(CalibrationBin(low, high, int(own.sum()), float(sure[own].mean()), float(right[own].mean())))
    return Calibration(sum(each.count * abs(each.accuracy - each.confidence) for each in bins) / len(sure), tuple(bins))


def confident_half(confidence: Sequence[float], correct: Sequence[bool]) -> float | None:
    """Accuracy in the more confident half. Answers that tie at the cut count alike, so their order does not matter."""
    if not len(confidence):
        return None
    sure, right = np.asarray(confidence, float), np.asarray(correct, bool)
    half = (len(sure) + 1) // 2
    cut = np.sort(sure)[-half]
    above = sure > cut
    return float(right[above].sum() + (half - above.sum()) * right[sure == cut].mean()) / half
