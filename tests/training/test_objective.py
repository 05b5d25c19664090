from copy import deepcopy
from dataclasses import replace
from functools import partial

import pytest
import torch
from torch.testing import assert_close

from benchmarks.speed.training import both_losses
from praat_dualglob.errors import UsageError
from praat_dualglob.model.encoder import choose_device
from praat_dualglob.model.recipe import DEFAULT, PAPER
from praat_dualglob.training.loop import batch_of, find_gradients, graphed, rehearse, train_epochs
from praat_dualglob.training.objective import Batch, DualGlob
from tests.toy_examples import SMALL, toy_examples

CPU = torch.device("cpu")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def test_the_fast_step_has_the_plain_loops_loss_and_gradients():
    torch.manual_seed(0)
    ours, batch = DualGlob(PAPER), batch_of(toy_examples(9), CPU)
    plain = deepcopy(ours)
    loss, wanted = both_losses(ours, plain, batch)
    (loss + wanted).backward()
    assert loss.item() == pytest.approx(wanted.item(), rel=1e-5)
    for own, other in zip(ours.encoder.parameters(), plain.encoder.parameters(), strict=True):
        assert (own.grad - other.grad).norm() < 0.01 * other.grad.norm()


def test_mixed_precision_gives_nearly_the_same_loss():
    losses = []
    for mixed in (False, True):
        torch.manual_seed(0)
        objective = DualGlob(replace(SMALL, training=replace(SMALL.training, bfloat16_on_cpu=mixed)))
        losses.append(find_gradients(objective, batch_of(toy_examples(), CPU), torch.arange(16)).item())
    assert losses[1] != losses[0]
    assert losses[1] == pytest.approx(losses[0], rel=0.01)


@pytest.mark.parametrize("recipe", [PAPER, DEFAULT])
def test_off_the_cpu_a_step_never_reads_a_value(recipe):
    """A CUDA graph needs that. Tensors on the meta device have shapes but no values, and raise when asked for one."""
    with torch.device("meta"):
        objective, whole = DualGlob(recipe), torch.ones(8, dtype=torch.int64)
        data = Batch(torch.ones(8, recipe.contour.channels, 48), whole, whole, whole, whole, torch.ones(8, 2))
        rows = torch.arange(4)
    assert find_gradients(objective, data, rows).shape == ()
    assert all(parameter.grad is not None for parameter in objective.encoder.parameters())


def test_rehearsing_allocates_gradients_and_changes_nothing_else():
    objective = DualGlob(SMALL)
    before, random = deepcopy(objective.state_dict()), torch.get_rng_state()
    rehearse(partial(find_gradients, objective, batch_of(toy_examples(), CPU)), objective, torch.arange(16))
    assert all(parameter.grad is not None for parameter in objective.encoder.parameters())
    assert_close(objective.state_dict(), before, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), random)


@needs_cuda
def test_a_replayed_step_is_the_step_itself():
    cuda = torch.device("cuda")
    eager = DualGlob(replace(SMALL, training=replace(SMALL.training, objective=("clean",)))).to(cuda)
    recorded, data = deepcopy(eager), batch_of(toy_examples(), cuda)
    replay = graphed(partial(find_gradients, recorded, data), recorded)
    for rows in torch.arange(47, device=cuda).tensor_split(3) * 2:
        assert_close(replay(rows), find_gradients(eager, data, rows), rtol=0.01, atol=0)
        for own, other in zip(recorded.encoder.parameters(), eager.encoder.parameters(), strict=True):
            assert (own.grad - other.grad).norm() <= 0.05 * other.grad.norm()


@needs_cuda
def test_training_on_cuda_learns():
    torch.manual_seed(1)
    settings = replace(SMALL.training, epochs=8)
    losses = list(train_epochs(DualGlob(SMALL), toy_examples(47), settings, torch.device("cuda")))
    assert losses[-1] < 0.8 * losses[0]


def test_an_apple_gpu_labels_but_never_trains(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert (choose_device().type, choose_device(trains=False).type) == ("cpu", "mps")
    with pytest.raises(UsageError, match="Apple GPU"):
        choose_device("mps")


def test_a_pytorch_without_cuda_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(torch.version, "cuda", None)
    with pytest.raises(UsageError, match="built without CUDA"):
        choose_device("cuda")
