"""Where the network runs."""

from collections.abc import Callable

import torch

from praat_dualglob.errors import UsageError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA or MPS where present, else the CPU."""
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if name == "auto":
        name = next(kind for kind, is_present in present.items() if is_present())
    elif name not in present or not present[name]():
        raise UsageError(f"this computer has no {name} device that PyTorch can use. Leave out --device.")
    return torch.device(name)
