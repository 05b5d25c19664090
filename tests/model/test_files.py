import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from praat_dualglob.errors import UsageError
from praat_dualglob.model.array_encoder import ArrayEncoder
from praat_dualglob.model.encoder import Encoder
from praat_dualglob.model.files import SHIPPED, SIMULATED, load_model, model_to_bytes, read_recipe
from praat_dualglob.model.recipe import DEFAULT, EncoderSettings
from praat_dualglob.training.public_speech import CREDIT, LICENCE


def altered(path, change):
    arrays = load_file(SHIPPED)
    with safe_open(SHIPPED, "numpy") as file:
        about = json.loads(file.metadata()["praat-dualglob"])
    change(arrays, about)
    save_file(arrays, path, {"praat-dualglob": json.dumps(about)})
    return path


def test_the_shipped_models_are_small_and_only_the_default_one_is_restricted():
    assert max(SHIPPED.stat().st_size, SIMULATED.stat().st_size) < 5_000_000
    assert read_recipe() == replace(DEFAULT, licence=LICENCE, credit=CREDIT)
    assert read_recipe(SIMULATED) == DEFAULT
    assert not DEFAULT.licence
    assert load_model(SIMULATED).phraser is None


@pytest.mark.parametrize("settings", [DEFAULT.encoder, EncoderSettings((16, 6, 1), (4, 9, 5), (3, 2, 1))])
@pytest.mark.parametrize("count", [0, 1, 70])
def test_the_encoder_gives_the_same_without_torch(settings, count):
    torch.manual_seed(0)
    encoder, contours = Encoder(3, settings), torch.randn(count, 3, 47)
    for norm in encoder.norms:
        for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
            values.data.uniform_(0.001, 1)
    state = {name: value.numpy() for name, value in encoder.state_dict().items()}
    expected = encoder.eval()(contours).detach().numpy()
    np.testing.assert_allclose(ArrayEncoder(3, settings, state)(contours.numpy()), expected, rtol=1e-4, atol=1e-4)


def test_a_model_survives_saving():
    assert model_to_bytes(load_model()) == SHIPPED.read_bytes()


@pytest.mark.parametrize(
    "change",
    [
        lambda arrays, about: arrays.pop("pattern.bias"),
        lambda arrays, about: arrays.update({"pattern.weights": np.zeros((3, 16), np.float32)}),
        lambda arrays, about: arrays.update({"ending.bias": np.full(10, np.nan, np.float32)}),
        lambda arrays, about: about["recipe"]["encoder"].update(channels=[10**6] * 6),
        lambda arrays, about: about["recipe"]["contour"].update(frames=10**9),
        lambda arrays, about: about["recipe"].update(softening=0),
        lambda arrays, about: about["recipe"].update(head="svm"),
        lambda arrays, about: about["recipe"]["encoder"].update(strides=[0] * 6),
        lambda arrays, about: arrays.pop("encoder.norms.2.running_var"),
        lambda arrays, about: arrays.update({"encoder.norms.2.running_var": -arrays["encoder.norms.2.running_var"]}),
        lambda arrays, about: arrays.pop("phraser.roots"),
        lambda arrays, about: arrays.update({"phraser.feature": arrays["phraser.feature"] + 100}),
        lambda arrays, about: arrays.update({"phraser.children": np.zeros_like(arrays["phraser.children"])}),
        lambda arrays, about: arrays.update({"phraser.roots": arrays["phraser.roots"] + 10**6}),
        lambda arrays, about: arrays.update({"phraser.feature": arrays["phraser.feature"] - 10**6}),
        lambda arrays, about: arrays.update({"phraser.threshold": arrays["phraser.threshold"][:5]}),
        lambda arrays, about: about.clear(),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, change):
    with pytest.raises(UsageError, match="damaged"):
        load_model(altered(tmp_path / "m.safetensors", change))


@pytest.mark.parametrize("content", [b"", SHIPPED.read_bytes()[:5000], pickle.dumps({"weights": 1})], ids=len)
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "m.pt").write_bytes(content)
    with pytest.raises(UsageError, match="not a praat-dualglob model"):
        load_model(tmp_path / "m.pt")


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(UsageError, match="Upgrade"):
        read_recipe(altered(tmp_path / "m.safetensors", lambda arrays, about: about.update(format=3)))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"nothing\.safetensors: no such model"):
        load_model(tmp_path / "nothing.safetensors")
