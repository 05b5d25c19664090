"""The one family of errors that users see, and the one for a library that is not installed."""

import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

_TRAIN = ("torch", "sklearn", "scipy", "lightgbm", "pytorch_optimizer")
_MODULES = {"train": _TRAIN, "experiments": (*_TRAIN, "sktime")}


class DualGlobError(Exception):
    """A problem that the user can put right. The message names the cause and the remedy.

    Whoever catches it for a file puts the file's name in front. `cause` is a short fixed phrase to group by.
    """

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


class UsageError(DualGlobError):
    """The call itself is wrong, or there is nothing to do: no file can succeed."""


@dataclass(frozen=True)
class Problem:
    """What went wrong with a file, or a doubt about it. `message` does not repeat the name."""

    name: str
    cause: str
    message: str


@contextmanager
def caused_by(cause: str) -> Iterator[None]:
    """Give this cause to an error that has none yet."""
    try:
        yield
    except DualGlobError as error:
        error.cause = error.cause or cause
        raise


def check_system() -> None:
    """Praat and numba need a library of Microsoft's that a new Windows computer lacks."""
    if sys.platform == "win32":
        import ctypes

        try:
            ctypes.WinDLL("msvcp140.dll")
        except OSError as error:
            raise UsageError(
                "the Microsoft Visual C++ Redistributable is missing. Install it from "
                "https://aka.ms/vs/17/release/vc_redist.x64.exe, and try again."
            ) from error


def require(extra: str, purpose: str) -> None:
    """`purpose` begins the message: what it is that needs the extra."""
    if all(map(find_spec, _MODULES[extra])):
        return
    if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
        raise UsageError(f"{purpose} needs PyTorch, which has no current build for Intel Macs. Use another computer.")
    is_uv_tool = Path(sys.prefix, "uv-receipt.toml").exists()
    installer = "uv tool install --python 3.11 --constraints constraints.txt" if is_uv_tool else "pip install"
    raise UsageError(
        f"{purpose} needs libraries that the plain install leaves out. In the folder that you installed "
        f'praat-dualglob from, run:\n  {installer} ".[{extra}]"'
    )
