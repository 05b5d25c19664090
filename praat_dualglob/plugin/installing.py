"""Putting the scripts where Praat looks for plugins, and taking them away again."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from praat_dualglob.errors import DualGlobError
from praat_dualglob.plugin.messages import JOB_FILES, for_praat
from praat_dualglob.plugin.remembering import FORM_PARTS
from praat_dualglob.storage.saving import write_atomically

FOLDER_NAME = "plugin_dualglob"

_SCRIPTS = Path(__file__).parents[2] / "praat_plugin"  # beside the package, in a checkout and in the wheel
_PYTHON = "python.txt"
_MANIFEST = "installed.txt"


def preference_folders(platform: str = sys.platform, environment: Mapping[str, str] = os.environ) -> dict[str, Path]:
    """Where each version of Praat looks for plugins."""
    home = Path.home()
    if platform == "win32":
        old, new = home / "Praat", home / "AppData/Roaming/Praat"
    elif platform == "darwin":
        old, new = home / "Library/Preferences/Praat Prefs", home / "Library/Application Support/Praat"
    else:
        old, new = home / ".praat-dir", Path(environment.get("XDG_CONFIG_HOME") or home / ".config", "praat")
    return {"Praat 6": old, "Praat 7": new}


def install(folder: Path) -> None:
    """Put the plugin in `folder`, or bring it up to date. A file that somebody else put there is never replaced."""
    if sys.platform == "win32":
        for path in (Path(sys.executable).absolute(), folder):
            check_for_cmd(path)
    files, ours = _files(), _installed(folder)
    for name in files.keys() - ours:
        if os.path.lexists(folder / name):
            raise DualGlobError(f"{folder / name} was not put there by this installer. Move it away, and run again.")
    _write_manifest(folder, ours | files.keys())  # first, so that an interrupted install can be repeated
    for name, content in files.items():
        write_atomically(folder / name, content)
    _remove(folder, ours - files.keys())
    _write_manifest(folder, set(files))


def check_for_cmd(path: Path) -> None:
    """Some Praats start programs through cmd.exe, and put quotes only round a path that has a space."""
    if " " not in str(path) and (found := re.search("[&^]", str(path))):
        raise DualGlobError(
            f"Praat cannot start a program with the path {path}, because of its {found[0]}. Install praat-dualglob "
            "in a folder without it, or use the command line."
        )


def uninstall(folder: Path) -> bool:
    """Remove what `install` wrote, and the folder if that empties it. False if nothing was installed."""
    if not (ours := _installed(folder)):
        return False
    _remove(folder, ours | {path.name for path in folder.glob(JOB_FILES)})
    _remove(folder, {_MANIFEST})
    with suppress(OSError):
        folder.rmdir()
    return True


def installed_python(folder: Path) -> str | None:
    """The Python that the plugin in `folder` starts."""
    with suppress(OSError, UnicodeError):
        return (folder / _PYTHON).read_text("utf-16")
    return None


def is_current(folder: Path) -> bool:
    """Whether the installed scripts are those of this version."""
    with suppress(OSError):
        return all(
            (folder / name).read_bytes() == content or fnmatch(name, FORM_PARTS)
            for name, content in _files().items()
            if name != _PYTHON
        )
    return False


def self_test(python: str) -> None:
    """Have `python` label a sound, started as Praat starts it. The first time, this compiles the pitch kernels."""
    import parselmouth
    from parselmouth.praat import call

    # A Praat started from the desktop has none of the terminal's settings.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with tempfile.TemporaryDirectory(prefix="dualglob-") as scratch:
        stem = Path(scratch, "job-0")
        stem.with_suffix(".request").write_bytes(for_praat("action\ttest\n"))
        try:
            command = [python, "-P", "-m", "praat_dualglob.plugin", str(stem)]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment)
        except OSError as error:
            raise DualGlobError(f"{python} cannot be started: {error.strerror}.") from error
        if not stem.with_suffix(".reply").exists():
            raise DualGlobError(f"{python} gave no answer. {done.stderr.strip()[-300:]}".strip())
        reply = parselmouth.read(str(stem.with_suffix(".reply")))
    if call(reply, "Get value", 1, "kind") == "error":
        raise DualGlobError(call(reply, "Get value", 1, "text"))


def _files() -> dict[str, bytes]:
    scripts = {path.name: path.read_bytes() for path in sorted(_SCRIPTS.glob("*.praat"))}
    if not scripts:
        raise DualGlobError(f"the Praat scripts are missing from {_SCRIPTS}. Install praat-dualglob again.")
    # Not resolved: a virtual environment's Python is a link to one that lacks the package.
    return scripts | {_PYTHON: for_praat(str(Path(sys.executable).absolute()))}


def _installed(folder: Path) -> set[str]:
    with suppress(OSError, UnicodeError):
        return set((folder / _MANIFEST).read_text("utf-8").splitlines()) & {path.name for path in folder.iterdir()}
    return set()


def _write_manifest(folder: Path, names: set[str]) -> None:
    write_atomically(folder / _MANIFEST, "".join(f"{name}\n" for name in sorted(names)).encode())


def _remove(folder: Path, names: set[str]) -> None:
    for name in names:
        try:
            (folder / name).unlink(missing_ok=True)
        except OSError as error:
            raise DualGlobError(f"{folder / name} cannot be removed: {error.strerror}. Close Praat first.") from error
