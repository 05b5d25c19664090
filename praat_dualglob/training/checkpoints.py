"""Saving training: its whole state after each epoch, so that an interrupted run can go on, and the model at its end."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import torch
from pytorch_optimizer import Lookahead
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn

from praat_dualglob.model.classifier import Model
from praat_dualglob.model.files import MODEL_MARK, model_to_bytes
from praat_dualglob.storage.outputs import check_output, write_output
from praat_dualglob.storage.saving import write_atomically


def identify_run(objective: nn.Module, data: Iterable[Tensor], settings: object, device: torch.device) -> Tensor:
    """A digest of all that decides the result. The first weights and the random state stand for the seed."""
    digest = sha256(f"{objective} {settings} {device.type}".encode())
    for tensor in (*data, *objective.state_dict().values(), torch.get_rng_state()):
        digest.update(tensor.cpu().contiguous().numpy().data)
    return torch.tensor(list(digest.digest()), dtype=torch.uint8)


def save_checkpoint(path: Path, run: Tensor, objective: nn.Module, optimizer: Lookahead, losses: list[float]) -> None:
    tensors = {f"weights.{name}": value for name, value in objective.state_dict().items()}
    for name, parameter in objective.named_parameters():
        for role, owner in _owners(optimizer):
            tensors |= {f"{role}.{name}.{key}": value for key, value in owner.state.get(parameter, {}).items()}
    tensors |= {
        "run": run,
        "losses": torch.tensor(losses, dtype=torch.float64),
        "counter": torch.tensor(optimizer.param_groups[0]["counter"]),
        "random": torch.get_rng_state(),
    }
    device = next(objective.parameters()).device
    if device.type != "cpu":
        tensors["device_random"] = torch.get_device_module(device).get_rng_state(device)
    write_atomically(path, save({name: value.cpu().contiguous() for name, value in tensors.items()}))


def restore_checkpoint(path: Path, run: Tensor, objective: nn.Module, optimizer: Lookahead) -> list[float]:
    """The losses of the finished epochs: none, and nothing restored, unless the file is whole and of this run."""
    try:
        tensors = load(path.read_bytes())
    except (OSError, SafetensorError):
        return []
    if "run" not in tensors or not torch.equal(tensors["run"], run):
        return []

    def part(prefix: str) -> dict[str, Tensor]:
        return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}

    objective.load_state_dict(part("weights."))
    device = next(objective.parameters()).device
    for name, parameter in objective.named_parameters():
        for role, owner in _owners(optimizer):
            # PyTorch counts steps on the CPU, whatever the device.
            state = {k: v if k == "step" else v.to(device) for k, v in part(f"{role}.{name}.").items()}
            owner.state[parameter].update(state)
    optimizer.param_groups[0]["counter"] = int(tensors["counter"])
    torch.set_rng_state(tensors["random"])
    if device.type != "cpu":
        torch.get_device_module(device).set_rng_state(tensors["device_random"], device)
    return tensors["losses"].tolist()


def _owners(optimizer: Lookahead) -> tuple[tuple[str, torch.optim.Optimizer], ...]:
    return ("slow", optimizer), ("moments", optimizer.optimizer)


def check_model_path(path: Path) -> None:
    check_output("--out", path, "my-model.safetensors", MODEL_MARK)


def checkpoint_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.dualglob-checkpoint")


def save_model(model: Model, path: Path) -> str:
    """Returns what to tell the user about the model that it replaced, if any."""
    check_model_path(path)  # Training may have taken hours.
    remark = write_output(path, model_to_bytes(model), keeps_earlier=True)
    with suppress(OSError):
        checkpoint_path(path).unlink()
    return remark
