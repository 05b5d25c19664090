from math import exp, log
from statistics import fmean

import pytest
import torch
from torch.nn.functional import normalize

from praat_dualglob.training.objective import supcon


def plain(anchors, pool, labels, temperature, with_itself=False):
    """The terms of the outer sum of equations 2, 3 and 5, one for each anchor that has a positive."""
    terms = []
    for i, anchor in enumerate(anchors):
        others = [k for k in range(len(pool)) if with_itself or k != i]
        odds = {k: exp(float(anchor @ pool[k]) / temperature) for k in others}
        if positives := [j for j in others if labels[j] == labels[i]]:
            terms.append(-sum(log(odds[j] / sum(odds.values())) for j in positives) / len(positives))
    return terms


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("temperature", [0.1, 1])
def test_the_losses_are_the_papers_equations(seed, temperature):
    torch.manual_seed(seed)
    clean, augmented = normalize(torch.randn(2, 12, 5, dtype=torch.float64), dim=2)
    labels = torch.cat([torch.randint(3, (11,)), torch.tensor([9])])  # the last has no positive
    for anchors, pool, with_itself in ((clean, clean, False), (augmented, clean, False), (clean, augmented, True)):
        loss = supcon(anchors, pool, labels, temperature=temperature, with_itself=with_itself)
        assert loss.item() == pytest.approx(fmean(plain(anchors, pool, labels, temperature, with_itself)))


@pytest.mark.parametrize("count", [1, 3])
def test_a_batch_without_positives_gives_no_loss_and_no_gradient(count):
    views = torch.eye(count, requires_grad=True)
    loss = supcon(views, views, torch.arange(count), temperature=0.1)
    loss.backward()
    assert loss == 0
    assert not views.grad.any()
