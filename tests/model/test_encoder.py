from copy import deepcopy

import pytest
import torch
from torch.nn.functional import conv1d, max_pool1d, pad
from torch.testing import assert_close

from praat_dualglob.model.encoder import Encoder
from praat_dualglob.model.packing import pack, valid_frames
from praat_dualglob.model.recipe import DEFAULT, PAPER, EncoderSettings

LENGTHS = torch.tensor([1, 2, 5, 12, 13, 30, 41])
NARROW = EncoderSettings(channels=(4, 4, 8, 8, 8, 16))


def contours(channels=1, frames=41):
    torch.manual_seed(0)
    values = torch.randn(len(LENGTHS), channels, 41, dtype=torch.float64) * valid_frames(LENGTHS, 41)[:, None]
    return pad(values, (0, frames - 41))


def test_the_papers_encoder_has_the_papers_shape():
    shapes = [(*layer.weight.shape, *layer.stride) for layer in Encoder(1, PAPER.encoder).convolutions]
    assert shapes == [
        (16, 1, 16, 1), (32, 16, 12, 2), (64, 32, 9, 2), (128, 64, 6, 1), (256, 128, 6, 1), (1024, 256, 6, 1)
    ]  # fmt: skip


@pytest.mark.parametrize("path", [Encoder.packed, Encoder.masked])
@pytest.mark.parametrize("training", [True, False])
def test_the_amount_of_padding_changes_nothing(path, training):
    encoder = Encoder(1, NARROW).double().train(training)
    assert_close(path(encoder, contours(frames=200), LENGTHS), path(encoder, contours(), LENGTHS))


@pytest.mark.parametrize("settings", [NARROW, DEFAULT.encoder])
def test_a_contour_in_a_batch_gets_the_embedding_that_it_gets_alone(settings):
    encoder, values = Encoder(3, settings).double(), contours(3)
    encoder(values, LENGTHS)  # so that the statistics are not the initial ones
    encoder.eval()
    alone = [encoder(values[[row], :, :length]) for row, length in enumerate(LENGTHS)]
    assert_close(encoder(values, LENGTHS), torch.cat(alone))


@pytest.mark.parametrize(("other", "lengths"), [("masked", LENGTHS), ("whole", torch.full((7,), 41))])
def test_every_path_trains_alike(other, lengths):
    one = Encoder(1, NARROW).double()
    two = deepcopy(one)
    packed = one.packed(contours(), lengths)
    same = two.masked(contours(), lengths) if other == "masked" else two.whole(contours())
    assert_close(same, packed)
    (packed.square().sum() + same.square().sum()).backward()
    assert_close([each.grad for each in two.parameters()], [each.grad for each in one.parameters()])
    assert_close(
        [(n.running_mean, n.running_var) for n in two.norms], [(n.running_mean, n.running_var) for n in one.norms]
    )


@pytest.mark.parametrize("shape", [(3, 5, 16, 1), (3, 5, 9, 2), (3, 5, 12, 2), (256, 512, 6, 1)])
def test_packed_convolution_is_each_contours_own(shape):
    """The last shape is large enough for the Toom-Cook path."""
    inputs, _, kernel, stride = shape
    layer, values = torch.nn.Conv1d(*shape, bias=False).double(), contours(inputs)
    padded = [pad(row[:, :n], ((kernel - 1) // 2, kernel // 2)) for row, n in zip(values, LENGTHS, strict=True)]
    wanted = torch.cat([conv1d(row, layer.weight, stride=stride).T for row in padded])
    assert_close(pack(values, LENGTHS).convolve(layer).frames, wanted)
    assert_close(pack(values.float(), LENGTHS).convolve(layer.float()).frames, wanted.float(), atol=5e-5, rtol=0)


def test_packed_pooling_is_each_contours_own():
    values = contours(2).abs()
    wanted = [max_pool1d(row[:, :n], 2, ceil_mode=True).T for row, n in zip(values, LENGTHS, strict=True)]
    pooled = pack(values, LENGTHS).max_pool(2, 2)
    assert_close(pooled.frames, torch.cat(wanted))
    assert_close(pooled.mean(), torch.stack([each.mean(0) for each in wanted]))
