"""Where a trained model goes: checked before the long run, and never at the cost of another file."""

import os
from contextlib import suppress
from pathlib import Path

from praat_dualglob.corpus.file_names import GRID_SUFFIX, SOUND_SUFFIXES, fold
from praat_dualglob.corpus.saving import back_up, check_writable, explain, write_atomically
from praat_dualglob.corpus.staging import staged
from praat_dualglob.errors import UsageError
from praat_dualglob.model.files import read_recipe


def check_model_path(path: Path) -> None:
    """Refuse a place that cannot be written, and one that holds anything but a model of ours."""
    target = Path(os.path.realpath(path))
    remedy = "Give a new name, such as my-model.safetensors."
    if os.path.isdir(target) or fold(target.suffix) in (GRID_SUFFIX, *SOUND_SUFFIXES):  # noqa: PTH112
        raise UsageError(f"--out {path} is a folder, or named as a sound or TextGrid. {remedy}")
    if os.path.exists(target):  # noqa: PTH110 (Path's own tests raise on a closed folder)
        try:
            read_recipe(target)
        except UsageError as error:
            raise UsageError(f"--out {path} exists and is not a model that this version wrote. {remedy}") from error
    try:
        check_writable(target)
        with staged(target, b""):
            pass
    except OSError as error:
        raise UsageError(f"--out {path} cannot be written: {explain(error)}") from error


def checkpoint_path(path: Path) -> Path:
    """Where the unfinished training of the model `path` is kept."""
    return path.with_name(f".{path.name}.dualglob-checkpoint")


def save_model(data: bytes, path: Path) -> Path | None:
    """Write a model's bytes. Returns where the different model that it replaced, if any, is kept."""
    check_model_path(path)  # Training may have taken hours.
    target, backup = Path(os.path.realpath(path)), None
    try:
        if target.exists() and (old := target.read_bytes()) != data:
            backup = back_up(target, old)
    except OSError as error:
        raise UsageError(f"{path} was not replaced, since it could not be backed up: {explain(error)}") from error
    write_atomically(path, data)
    with suppress(OSError):
        checkpoint_path(path).unlink()
    return backup
