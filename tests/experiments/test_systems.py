from dataclasses import replace

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits
from torch import nn
from torch.testing import assert_close

from praat_dualglob.experiments.networks import BiLstm, Inception2d, strongest_period
from praat_dualglob.experiments.objectives import Ablation, future, past, settle_statistics
from praat_dualglob.experiments.protocol import Protocol
from praat_dualglob.experiments.systems import NETWORKS, OWN, System, run_system
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.model.classifier import embed
from praat_dualglob.model.packing import pack
from praat_dualglob.training.heads import fit_head
from praat_dualglob.training.loop import batch_of, train_epochs
from praat_dualglob.training.objective import Batch, DualGlob
from tests.toy_examples import SMALL, toy_examples

CPU = torch.device("cpu")
TRAIN, TEST = toy_examples(12, longest=16), toy_examples(30, longest=16, seed=1)


def share_right(system, epochs):
    with threadpool_limits(1):  # as in a cell; else MiniRocket's numba leaves PyTorch on all cores for later tests
        predicted = run_system(system, TRAIN, TEST, Protocol(epochs=epochs, scored_epochs=1, width=0.01), CPU)[OWN]
    return np.mean(predicted[-1] == TEST.patterns)


def with_loss(loss):
    return replace(SMALL, training=replace(SMALL.training, objective=(loss,), epochs=20))


@pytest.mark.parametrize(
    ("kind", "steps"),
    [("1D-CNN", 90), ("BiLSTM", 280), ("Transformer", 170), ("InceptionTime", 90), ("TimesNet", 100), ("DLinear", 350)],
)
def test_each_network_learns(kind, steps):
    """An epoch is one step here, and RAdam's first hundreds of steps are short."""
    assert share_right(System(kind), steps) >= 0.9


def test_minirocket_learns():
    pytest.importorskip("sktime", reason="the experiments extra is not installed")
    assert share_right(System("MiniRocket", augmented=True), 1) >= 0.9


@pytest.mark.parametrize("loss", ["clean", "augmented", *Ablation.LOSSES])
def test_each_loss_falls_and_gives_embeddings_that_tell_patterns_apart(loss):
    torch.manual_seed(0)
    recipe, train = with_loss(loss), toy_examples(48, longest=16)
    objective = Ablation(recipe) if loss in Ablation.LOSSES else DualGlob(recipe)
    losses = list(train_epochs(objective, train, recipe.training, CPU))
    assert losses[-1] < losses[0] - 0.3
    known, new = (embed(objective.encoder, part.contours) for part in (train, TEST))
    head = fit_head("lr", known, train.patterns, classes=len(PATTERNS), seed=0)
    assert np.mean(head.scores(new).argmax(1) == TEST.patterns) >= 0.9


@pytest.mark.parametrize("loss", Ablation.LOSSES)
def test_each_ablation_can_be_recorded_as_a_cuda_graph(loss):
    """Tensors on the meta device have shapes but no values, and raise when asked for one."""
    with torch.device("meta"):
        objective, whole = Ablation(with_loss(loss)), torch.ones(4, dtype=torch.int64)
        batch = Batch(torch.ones(4, 1, 20), whole, whole, whole, whole, torch.ones(4, 2))
    assert objective(batch).shape == ()


def test_settled_statistics_are_the_datas_own_and_training_goes_on_alike():
    objective, data = DualGlob(SMALL), batch_of(TRAIN, CPU)
    random = torch.get_rng_state()
    settle_statistics(objective, data, batch_size=6)
    convolution, norm = objective.encoder.convolutions[0], objective.encoder.norms[0]
    frames = pack(data.contours, data.lengths).convolve(convolution).frames
    assert_close((norm.running_mean, norm.running_var), (frames.mean(0), frames.var(0)), rtol=0.05, atol=0.003)
    assert norm.momentum == 0.1
    assert torch.equal(torch.get_rng_state(), random)


def test_text_only_learns_from_the_training_aps_alone():
    test = toy_examples(40, patterns=("LL",))
    assert set(run_system(System("text"), TRAIN, test, Protocol(), CPU)[OWN][0]) == {PATTERNS.index("LH")}


@pytest.mark.parametrize("kind", [kind for kind in NETWORKS if kind != "TimesNet"])  # whose period is the batch's
def test_a_contours_scores_do_not_depend_on_its_batch(kind):
    network, batch = NETWORKS[kind](0.01).eval(), batch_of(TEST[:20], CPU)
    alone = [network(batch.contours[[row], :, :n], n[None]) for row, n in enumerate(batch.lengths)]
    assert_close(network(batch.contours, batch.lengths), torch.cat(alone))


def test_the_networks_have_the_papers_sizes():
    inputs = {kind: network(1).head.in_features for kind, network in NETWORKS.items()}
    assert inputs == {
        "1D-CNN": 1024, "BiLSTM": 128, "Transformer": 256, "InceptionTime": 512, "TimesNet": 200 * 32, "DLinear": 200
    }  # fmt: skip


def test_the_bilstm_is_pytorchs_bidirectional_lstm():
    ours, batch = BiLstm(1), batch_of(TRAIN, CPU)
    theirs = nn.LSTM(1, 64, 2, batch_first=True, bidirectional=True)
    theirs.load_state_dict(
        {
            f"{name[:-1]}{layer}{suffix}": value
            for suffix, direction in (("", ours.forwards), ("_reverse", ours.backwards))
            for layer, lstm in enumerate(direction)
            for name, value in lstm.state_dict().items()
        }
    )
    packed = nn.utils.rnn.pack_padded_sequence(batch.contours.transpose(1, 2), batch.lengths, True, False)
    last = theirs(packed)[1][0]
    assert_close(ours(batch.contours, batch.lengths), ours.head(torch.cat([last[-2], last[-1]], 1)))


@pytest.mark.parametrize("shape", [(1, 40), (3, 14), (20, 2), (13, 13)])
def test_timesnets_one_convolution_is_the_mean_of_its_six(shape):
    block, image = Inception2d(2), torch.randn(2, 2, *shape)
    assert_close(block(image), torch.stack([branch(image) for branch in block.branches]).mean(0))


def test_timesnet_finds_a_known_period():
    assert strongest_period(5 + torch.sin(torch.arange(200) * 2 * torch.pi / 25)[None, :, None]) == 25


def test_past_and_future_are_halves_of_a_contours_own_frames():
    contours, lengths = torch.tensor([[[1, 2, 3, 4]], [[5, 6, 7, 0]], [[8, 0, 0, 0]]]), torch.tensor([4, 3, 1])
    assert past(contours, lengths)[0][:, 0].tolist() == [[1, 2, 0, 0], [5, 6, 0, 0], [8, 0, 0, 0]]
    assert future(contours, lengths)[0][:, 0].tolist() == [[3, 4, 0, 0], [6, 7, 0, 0], [8, 0, 0, 0]]
    assert future(contours, lengths)[1].tolist() == [2, 2, 1]
