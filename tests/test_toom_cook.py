import numpy as np
import pytest

from praat_dualglob.toom_cook import TiledConvolution


@pytest.mark.parametrize(("kernel", "dilation"), [(5, 1), (3, 2), (3, 7)])
@pytest.mark.parametrize("count", [1, 6, 100])
def test_tiles_give_the_plain_convolution(kernel, dilation, count):
    random = np.random.default_rng(0)
    hidden = random.normal(size=(count + (kernel - 1) * dilation, 4)).astype(np.float32)
    weight = random.normal(size=(kernel * 4, 3)).astype(np.float32)
    windows = np.hstack([hidden[tap * dilation :][:count] for tap in range(kernel)])
    np.testing.assert_allclose(TiledConvolution(weight, kernel, dilation)(hidden), windows @ weight, atol=1e-3)
