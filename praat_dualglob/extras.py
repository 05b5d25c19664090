"""Whether the libraries of an optional install are there, and the line to paste if not."""

import sys
from importlib.util import find_spec
from pathlib import Path

from praat_dualglob.errors import UsageError

_TRAIN = ("torch", "sklearn", "scipy", "lightgbm", "pytorch_optimizer")
_MODULES = {"train": _TRAIN, "experiments": (*_TRAIN, "sktime")}


def require(extra: str, purpose: str) -> None:
    """`purpose` begins the message: what it is that needs the extra."""
    if all(map(find_spec, _MODULES[extra])):
        return
    is_uv_tool = Path(sys.prefix, "uv-receipt.toml").exists()
    installer = "uv tool install --python 3.11 --constraints constraints.txt" if is_uv_tool else "pip install"
    raise UsageError(
        f"{purpose} needs libraries that the plain install leaves out. In the folder that you installed "
        f'praat-dualglob from, run:\n  {installer} ".[{extra}]"'
    )
