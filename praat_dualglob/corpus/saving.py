"""Writing files so that each is, at every moment, either as it was or complete.

The backup of a file lies in `.dualglob-backups/N/` beside it, under its own name and with its own bytes.
N is 1 for the state before the first change, 2 before the second, and so on.
"""

import errno
import os
import stat
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from praat_dualglob.corpus.staging import locked, move_over, staged
from praat_dualglob.errors import DualGlobError

if TYPE_CHECKING:  # Models are saved on machines without parselmouth.
    from praat_dualglob.corpus.grids import Grid

BACKUP_FOLDER = ".dualglob-backups"
_CHANGED = "was changed by something else during this run, so it is left as it is now. Run again."


def save_grid(grid: "Grid", target: Path, *, expected: bytes | None) -> bool:
    """Write `grid` to `target`, which must still hold `expected` or, if that is None, must not exist.

    Returns False, having touched nothing, if the target already holds this grid.
    """
    return save_grid_bytes(grid.to_bytes(), target, expected=expected)


def save_grid_bytes(data: bytes, target: Path, *, expected: bytes | None) -> bool:
    """`save_grid`, given what `Grid.to_bytes` returned."""
    target = Path(os.path.realpath(target))
    try:
        if _needs_writing(target, data, expected):
            with staged(target, data) as temporary, locked(target.parent):
                if not _needs_writing(target, data, expected):
                    return False
                if expected is None:
                    move_over(temporary, target)
                else:
                    _swap(temporary, target, expected)
            return True
    except OSError as error:
        raise DualGlobError(f"not saved: {explain(error)}") from error
    return False


def write_atomically(path: Path, data: bytes) -> None:
    """Write a table, model or report whole or not at all, making its folder if need be."""
    path = Path(path)
    try:
        if path.is_char_device() or path.is_fifo():  # Such as /dev/stdout, which must not be replaced.
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        check_writable(target)
        with staged(target, data) as temporary:
            move_over(temporary, target)
    except OSError as error:
        raise DualGlobError(f"{path} was not saved: {explain(error)}") from error


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _needs_writing(target: Path, data: bytes, expected: bytes | None) -> bool:
    current = _content(target)
    if current == data:  # Also when a second run has just written the same.
        return False
    if current != expected:
        raise DualGlobError(_CHANGED)
    check_writable(target)
    return True


def check_writable(target: Path) -> None:
    """Replacing a file needs only the folder's permission, so the file's own must be asked for."""
    with suppress(FileNotFoundError):
        if not (target.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) and os.access(target, os.W_OK)):
            raise OSError(errno.EACCES, "the file is read-only")


def _swap(temporary: Path, target: Path, expected: bytes) -> None:
    backup = back_up(target, expected)
    if _content(target) != expected:
        raise DualGlobError(_CHANGED)
    move_over(temporary, target)
    if _content(backup) != expected:  # Praat began to save in that very instant, into what is now the backup.
        move_over(backup, target)
        raise DualGlobError(_CHANGED)


def back_up(target: Path, content: bytes) -> Path:
    folder = target.parent / BACKUP_FOLDER
    places = (folder / str(number) / target.name for number in count(1))
    latest = None
    while os.path.lexists(backup := next(places)):
        latest = backup
    if latest and _content(latest) == content:  # An interrupted run made it.
        return latest
    if not backup.parent.is_dir():
        backup.parent.mkdir(parents=True, exist_ok=True)
        _hide(folder)
    status = target.stat()
    # A second name for the old file needs no disk space, and cannot be half written.
    if status.st_nlink == 1:
        with suppress(OSError):  # Memory sticks and some network drives have no links.
            os.link(target, backup)
            return backup
    with staged(backup, content, like=target) as temporary:
        os.utime(temporary, ns=(status.st_atime_ns, status.st_mtime_ns))
        move_over(temporary, backup)
    return backup


def _hide(folder: Path) -> None:
    if sys.platform == "win32":  # Elsewhere the dot does it.
        import ctypes

        ctypes.windll.kernel32.SetFileAttributesW(str(folder), stat.FILE_ATTRIBUTE_HIDDEN)


def explain(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "the disk is full. Free some space and run again."
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return (
            "the file or its folder is read-only, or another program holds the file open. "
            "Make it writable, close it there, or write to another place."
        )
    return f"{error.strerror}. Check the path and the disk."
