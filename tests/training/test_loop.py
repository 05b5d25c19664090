from dataclasses import replace
from itertools import islice

import pytest
import torch

from praat_dualglob.errors import DualGlobError
from praat_dualglob.training.loop import epoch_order, train_epochs
from praat_dualglob.training.objective import DualGlob
from tests.toy_examples import SMALL, toy_examples

CPU = torch.device("cpu")


def train(checkpoint=None, *, recipe=SMALL, examples=None, seed=1, stop=None):
    """The losses, the weights, and the number of batches really trained on."""
    torch.manual_seed(seed)
    objective, batches = DualGlob(recipe), []
    objective.register_forward_hook(lambda *_: batches.append(1))
    epochs = train_epochs(objective, examples or toy_examples(), recipe.training, CPU, checkpoint)
    return list(islice(epochs, stop)), objective.state_dict(), len(batches)


def with_training(**changes):
    return replace(SMALL, training=replace(SMALL.training, **changes))


def test_the_loss_falls():
    losses, _, _ = train(recipe=with_training(epochs=8))
    assert losses[-1] < 0.8 * losses[0]


@pytest.mark.parametrize("recipe", [SMALL, with_training(anneal=True, class_balanced=True)])
@pytest.mark.parametrize("stop", [1, 4])
def test_a_resumed_run_ends_with_the_very_same_weights(tmp_path, recipe, stop):
    losses, weights, _ = train(recipe=recipe)
    train(tmp_path / "state", recipe=recipe, stop=stop)
    resumed_losses, resumed, batches = train(tmp_path / "state", recipe=recipe)
    assert batches == 3 * (4 - stop)
    assert resumed_losses == losses
    assert all(torch.equal(resumed[name], value) for name, value in weights.items())
    assert [path.name for path in tmp_path.iterdir()] == ["state"]


@pytest.mark.parametrize(
    "other",
    [
        {"seed": 2},
        {"examples": toy_examples(seed=1)},
        {"examples": replace(toy_examples(), patterns=toy_examples().patterns[::-1].copy())},
        {"recipe": with_training(temperature=0.2)},
        {"recipe": replace(SMALL, augmentation=replace(SMALL.augmentation, jitter=0.1))},
    ],
)
def test_another_runs_checkpoint_is_ignored(tmp_path, other):
    train(tmp_path / "state", stop=1, **other)
    assert train(tmp_path / "state", stop=1)[2] == 3


def test_a_damaged_checkpoint_is_ignored(tmp_path):
    path = tmp_path / "state"
    train(path, stop=1)
    path.write_bytes(path.read_bytes()[:-100])
    assert train(path, stop=1)[2] == 3


def test_a_checkpoint_that_cannot_be_saved_gets_a_message(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(DualGlobError, match="was not saved"):
        train(tmp_path / "file" / "state")


def test_balanced_epochs_draw_rare_patterns_as_often_as_common_ones():
    torch.manual_seed(0)
    patterns = torch.tensor([3] * 2900 + [7] * 90 + [12] * 10)
    assert sorted(epoch_order(patterns, SMALL.training).tolist()) == list(range(3000))
    drawn = patterns[epoch_order(patterns, with_training(class_balanced=True).training)]
    assert drawn.bincount()[[3, 7, 12]].tolist() == pytest.approx([1000] * 3, abs=90)
