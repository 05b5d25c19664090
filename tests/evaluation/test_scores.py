import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from praat_dualglob.evaluation import scores


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    reference = random.choice(["LH", "HH", "LHLH", "LL"], 60, p=[0.5, 0.3, 0.15, 0.05]).tolist()
    predicted = [label if random.random() < 0.6 else str(random.choice(["LH", "HL", "?"])) for label in reference]
    pair = reference, predicted
    assert scores.accuracy(*pair).value == pytest.approx(metrics.accuracy_score(*pair))
    assert scores.macro_f1(*pair) == pytest.approx(metrics.f1_score(*pair, average="macro"))
    answers = sorted({*reference, *predicted} - {"?"})
    assert scores.macro_f1(*pair, ignore="?") == pytest.approx(metrics.f1_score(*pair, average="macro", labels=answers))
    assert scores.kappa(*pair) == pytest.approx(metrics.cohen_kappa_score(*pair))
    assert scores.balanced_accuracy(*pair) == pytest.approx(metrics.balanced_accuracy_score(*pair))
    classes = scores.per_class(*pair)
    ours = [(each.precision or 0, each.recall or 0, each.f1, each.reference) for each in classes]
    np.testing.assert_allclose(np.transpose(ours), metrics.precision_recall_fscore_support(*pair, zero_division=0))
    labels, matrix = [each.label for each in classes], np.zeros((len(classes), len(classes)))
    for cell in scores.confusions(*pair):
        matrix[labels.index(cell.reference), labels.index(cell.predicted)] = cell.count
    np.testing.assert_array_equal(matrix, metrics.confusion_matrix(*pair))


@pytest.mark.parametrize(("count", "total"), [(0, 7), (81, 263), (20, 20)])
def test_the_interval_is_wilsons(count, total):
    assert scores.share(count, total).interval == pytest.approx(binomtest(count, total).proportion_ci(method="wilson"))


def test_unlike_speakers_widen_the_interval():
    speakers = [str(index // 100) for index in range(1000)]
    assert scores.grouped_interval([index % 2 == 0 for index in range(1000)], speakers) == (0.5, 0.5)
    assert scores.grouped_interval([index < 500 for index in range(1000)], speakers) == pytest.approx((0.2, 0.8))
    assert scores.grouped_interval([True] * 400, speakers[:400]) is None


def test_calibration_by_hand():
    found = scores.calibration([1.0, 0.92, 0.9, 0.3, 0.3], [True, False, True, False, True])
    assert [(each.high, each.count) for each in found.bins] == [(0.3, 2), (0.9, 1), (1.0, 2)]
    assert found.error == pytest.approx((2 * 0.2 + 0.1 + 2 * 0.46) / 5)


def test_the_confident_half_shares_ties():
    assert scores.confident_half([0.2, 0.9, 0.8, 0.1], [False, True, True, False]) == 1
    assert scores.confident_half([0.9, 0.5, 0.5, 0.1], [True, True, False, True]) == 0.75
    assert scores.confident_half([0.9, 0.5, 0.5, 0.1], [True, False, True, True]) == 0.75


def test_nothing_to_score_is_none():
    assert scores.accuracy([], []).value is None
    assert scores.kappa(["LH"], ["LH"]) is None
    measures = scores.macro_f1, scores.kappa, scores.balanced_accuracy, scores.calibration, scores.confident_half
    assert [measure([], []) for measure in measures] == [None] * 5
