import pytest
import torch
from torch.testing import assert_close

from praat_dualglob.model.packing import valid_frames
from praat_dualglob.model.recipe import DEFAULT, PAPER, AugmentationSettings
from praat_dualglob.training.augmentation import augment, draw

COUNT, LENGTH = 600, 50
RAMP = torch.linspace(0.2, 0.8, LENGTH)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def only(name, contour=RAMP):
    padded = torch.nn.functional.pad(contour, (0, 30)).repeat(COUNT, 1, 1)
    result = augment(padded, torch.full((COUNT,), LENGTH), PAPER.contour, AugmentationSettings((name,), 1, 1))
    return result[:, 0, :LENGTH]


def test_each_contour_gets_two_or_three_of_the_five():
    chosen = torch.stack(list(draw(4000, PAPER.augmentation, torch.device("cpu")).values())).flatten(1)
    assert (chosen.sum(0).bincount() / 4000).tolist() == pytest.approx([0, 0, 0.5, 0.5], abs=0.03)
    assert chosen.float().mean(1).tolist() == pytest.approx([0.5] * 5, abs=0.03)


def test_jitter_is_noise_of_the_papers_size():
    noise = only("jitter") - RAMP
    assert (noise.mean(), noise.std(1).mean()) == pytest.approx((0, 0.02), abs=5e-4)


def test_scaling_is_one_factor_in_the_papers_range():
    factors = only("scale") / RAMP
    assert factors.std(1).max() < 1e-6
    assert (factors.min(), factors.max()) == pytest.approx((0.8, 1.2), abs=0.01)


def test_masking_zeroes_one_fifth_of_the_contour_in_one_piece_anywhere():
    result = only("mask")
    places = (result == 0).nonzero()[:, 1].view(COUNT, LENGTH // 5)
    assert (places.diff() == 1).all()
    assert (places.min(), places.max()) == (0, LENGTH - 1)
    assert ((result == RAMP) | (result == 0)).all()


def test_a_shift_is_one_constant_and_leaves_unvoiced_frames_alone():
    result = only("shift", RAMP * (torch.arange(LENGTH) >= 5))
    shifts = (result - RAMP)[:, 5:]
    assert not result[:, :5].any()
    assert shifts.std(1).max() < 1e-6
    assert (shifts.min(), shifts.max()) == pytest.approx((-0.1, 0.1), abs=0.005)


def test_warping_keeps_the_ends_and_the_order_but_changes_the_rate():
    result = only("warp")
    assert_close(result[:, [0, -1]], RAMP[[0, -1]].expand(COUNT, 2))
    rates = result.diff() / RAMP.diff()
    assert 0.8 / 1.2 < rates.min() < 0.8
    assert 1.2 < rates.max() < 1.2 / 0.8


@pytest.mark.parametrize("recipe", [PAPER, DEFAULT])
def test_padding_stays_zero_and_the_input_is_untouched(recipe):
    lengths = torch.arange(1, 41)
    valid = valid_frames(lengths, 40)[:, None]
    contours = torch.rand(40, recipe.contour.channels, 40) * valid
    before = contours.clone()
    result = augment(contours, lengths, recipe.contour, recipe.augmentation)
    assert result.isfinite().all()
    assert not (result * ~valid).any()
    assert torch.equal(contours, before)
    assert (result != before).any(2).any(1)[5:].all()
