import numpy as np
import pytest

from praat_dualglob.model.classifier import softmax
from praat_dualglob.training.heads import estimator_for, fit_head

KINDS = ["lr", "rf", "lightgbm"]


def clouds(labels, seed):
    return (np.random.default_rng(seed).normal(size=(len(labels), 3)) + np.outer(labels, [0.4, -0.2, 0])).astype("f4")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("present", [(1, 4), (0, 2, 5)])
def test_a_heads_arrays_give_the_librarys_own_probabilities(kind, present):
    labels = np.resize(present, 120)
    features, new = clouds(labels, 0), clouds(labels, 1)
    ours = softmax(fit_head(kind, features, labels, classes=7, seed=3).scores(new))
    if kind == "lr":
        features, new = ((part - features.mean(0)) / (features.std(0) + 1e-3) for part in (features, new))
    theirs = estimator_for(kind, labels, seed=3).fit(features, labels).predict_proba(new)
    np.testing.assert_allclose(ours[:, present], theirs, atol=1e-5)
    assert np.delete(ours, present, 1).max() < 1e-6


@pytest.mark.parametrize("kind", ["lr", "lightgbm"])
def test_a_balanced_head_answers_with_the_rare_class_more_often(kind):
    labels, rare = np.array([0] * 280 + [2] * 20), clouds(np.full(300, 2), 1)
    heads = (fit_head(kind, clouds(labels, 0), labels, classes=3, seed=0, balanced=b) for b in (False, True))
    plain, balanced = (np.mean(head.scores(rare).argmax(1) == 2) for head in heads)
    assert balanced > 1.5 * plain
