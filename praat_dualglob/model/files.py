"""The model file: safetensors with JSON metadata. Nothing in it is code, and nothing is unpickled."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load, save

from praat_dualglob.errors import UsageError, require
from praat_dualglob.ktobi.patterns import BOUNDARY_TONES, PATTERNS
from praat_dualglob.model.array_encoder import ArrayEncoder
from praat_dualglob.model.classifier import Model, feature_count
from praat_dualglob.model.heads import HEADS, LinearHead
from praat_dualglob.model.phraser import Phraser
from praat_dualglob.model.recipe import Recipe, recipe_from_json
from praat_dualglob.phrasing.junctures import MEASURES

if TYPE_CHECKING:
    from praat_dualglob.model.encoder import Encoder

FORMAT_VERSION = 2
SHIPPED = Path(__file__).with_name("default.safetensors")
SIMULATED = SHIPPED.with_name("simulated.safetensors")  # which learned from no one's speech
NAMED_MODELS = {"default": SHIPPED, "simulated": SIMULATED}
_KEY = "praat-dualglob"
MODEL_MARK = f"{_KEY}:{{".encode()  # how a model file begins, without its quotes
_FIRST_LABEL_SETS = {"patterns": sorted(PATTERNS), "endings": ["", "L%", "H%", "LH%", "HL%", "LHL%"]}  # if not stated
_FINGERPRINT_BYTES = 6


def model_path(path: Path | None) -> Path:
    """A shipped model goes by its name, unless a file has that name."""
    return SHIPPED if path is None else NAMED_MODELS[path.name] if is_named(path) else path


def is_named(path: Path) -> bool:
    return str(path) in NAMED_MODELS and not path.is_file()


def model_to_bytes(model: Model) -> bytes:
    arrays: dict[str, Any] = {f"encoder.{name}": value for name, value in model.encoder.state.items()}
    for role, head in (("pattern", model.pattern_head), ("ending", model.ending_head), ("phraser", model.phraser)):
        if head:
            arrays |= {f"{role}.{f.name}": np.ascontiguousarray(getattr(head, f.name)) for f in fields(head)}
    arrays["onset_prior"] = model.onset_prior
    arrays["trained_on"] = np.frombuffer(bytes.fromhex("".join(sorted(model.trained_on))), np.uint8)
    return save(arrays, metadata={_KEY: json.dumps({"format": FORMAT_VERSION, "recipe": asdict(model.recipe)})})


def read_recipe(path: Path | None = None) -> Recipe:
    """The recipe of a model file, or of the shipped model."""
    path = model_path(path)
    with _reading(path), safe_open(path, "numpy") as file:
        about = json.loads(file.metadata()[_KEY])
        if about["format"] > FORMAT_VERSION:
            raise UsageError(f"{path}: a later version of praat-dualglob made this model. Upgrade to use it.")
        if about["format"] == 1:  # It had one tracker, which only the paper's recipe keeps.
            about["recipe"]["tracker"]["follows_glides"] = about["recipe"]["contour"]["kind"] == "syllables"
        recipe = recipe_from_json(_FIRST_LABEL_SETS | about["recipe"])
        if (
            not set(recipe.patterns) <= set(PATTERNS)
            or recipe.endings[0]
            or not set(recipe.endings[1:]) <= set(BOUNDARY_TONES)
        ):
            raise ValueError("the labels are not K-ToBI's")
        return recipe


def load_model(path: Path | None = None, *, device: str = "auto") -> Model:
    """A model file, or the shipped model. It needs torch only for padded contours, or if `device` names a GPU."""
    path = model_path(path)
    recipe = read_recipe(path)
    with _reading(path):
        raw = path.read_bytes()
        arrays = load(raw)
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("some weights are not numbers")
        encoder = ArrayEncoder(recipe.contour.channels, recipe.encoder, _part(arrays, "encoder"))
        pattern_head = HEADS[recipe.head](**_part(arrays, "pattern"))
        ending_head = LinearHead(**_part(arrays, "ending"))
        onset_prior = arrays["onset_prior"].reshape(2, len(recipe.patterns))
        trained_on = frozenset(row.tobytes().hex() for row in arrays["trained_on"].reshape(-1, _FINGERPRINT_BYTES))
        blank = np.zeros((1, feature_count(recipe)), np.float32)
        shapes = pattern_head.scores(blank).shape, ending_head.scores(blank).shape
        if shapes != ((1, len(recipe.patterns)), (1, len(recipe.endings))) or not recipe.softening > 0:
            raise ValueError("the heads do not give probabilities")
        phraser = _phraser(_part(arrays, "phraser"))
    needs_torch = recipe.contour.padded or device not in ("auto", "cpu")
    network = _in_torch(path, recipe, encoder, device) if needs_torch else encoder
    return Model(recipe, network, pattern_head, ending_head, onset_prior, trained_on, sha256(raw).hexdigest(), phraser)


def _phraser(arrays: dict[str, Any]) -> Phraser | None:
    if not arrays:
        return None
    phraser = Phraser(**arrays)
    if phraser.feature.max() >= MEASURES or phraser.values.shape != (len(phraser.children), 1):
        raise ValueError("the phraser does not fit its input")
    return phraser


def cached_model(path: Path | None, device: str = "auto") -> Model:
    """Loaded once, and again only if the file has changed."""
    return _load(*_version(path), device)


def cached_recipe(path: Path | None) -> Recipe:
    return _recipe(*_version(path))


def _version(path: Path | None) -> tuple[Path, object]:
    if path is None:
        return SHIPPED, None
    path = model_path(path)
    status = path.stat() if path.is_file() else None
    return path.absolute(), status and (status.st_ino, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=4)
def _load(path: Path, _version: object, device: str) -> Model:
    return load_model(path, device=device)


@lru_cache(maxsize=4)
def _recipe(path: Path, _version: object) -> Recipe:
    return read_recipe(path)


def model_digest(path: Path | None) -> str:
    path = model_path(path)
    with _reading(path):
        return sha256(path.read_bytes()).hexdigest()


def _in_torch(path: Path, recipe: Recipe, checked: ArrayEncoder, device: str) -> "Encoder":
    require("train", f"a model of the {recipe.name} recipe" if recipe.contour.padded else f"--device {device}")
    from praat_dualglob.model.encoder import choose_device, encoder_from

    with _reading(path):
        encoder = encoder_from(recipe.contour.channels, recipe.encoder, checked.state)
    return encoder.to(choose_device(device, trains=False)).eval()


def _part(arrays: dict[str, Any], role: str) -> dict[str, Any]:
    return {name.removeprefix(f"{role}."): array for name, array in arrays.items() if name.startswith(f"{role}.")}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise UsageError(f"{path}: no such model file. Leave out --model to use the shipped model.")
    try:
        yield
    except OSError as error:
        raise UsageError(f"{path}: the model file cannot be read ({error.strerror or error}).") from error
    except (SafetensorError, LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise UsageError(
            f"{path}: not a praat-dualglob model, or a damaged one. Give a file that `praat-dualglob train` wrote."
        ) from error
