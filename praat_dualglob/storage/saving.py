"""Writing files so that each is, at every moment, either as it was or complete.

The backup of a file lies in `.dualglob-backups/N/` beside it, under its own name and with its own bytes.
N is 1 for the state before the first change, 2 before the second, and so on.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache, partial
from hashlib import blake2b
from io import FileIO
from itertools import count
from pathlib import Path

from platformdirs import user_cache_path

from praat_dualglob.errors import DualGlobError
from praat_dualglob.storage.names import fold

BACKUP_FOLDER = ".dualglob-backups"
_CHANGED = "was changed by something else during this run, so it is left as it is now. Run again."
_PATIENCE_S = 60  # for a lock, which a suspended run may hold
_TEMPORARY = ".dualglob-{}{}.tmp"  # with the number of its lock, and a random one


def save_grid(data: bytes, target: Path, *, expected: bytes | None) -> bool:
    """Write a TextGrid to `target`, which must still hold `expected` or, if that is None, must not exist.

    Returns False, having touched nothing, if the target already holds these bytes.
    """
    target = _real(target)
    try:
        if not _needs_writing(target, data, expected):
            return False
        with _locked(target), _staged(target, data) as temporary:
            if not _needs_writing(target, data, expected):
                return False
            if expected is None:
                _move_over(temporary, target)
            else:
                _swap(temporary, target, expected)
        return True
    except OSError as error:
        raise DualGlobError(f"not saved: {explain(error)}") from error


def write_atomically(path: Path, data: bytes) -> None:
    """Write a table, model or report whole or not at all, making its folder if need be."""
    path = Path(path)
    try:
        if path.is_char_device() or path.is_fifo():  # Such as /dev/stdout, which must not be replaced.
            path.write_bytes(data)
            return
        target = _real(path)
        check_writable(target)
        with _locked(target), _staged(target, data) as temporary:
            _move_over(temporary, target)
    except OSError as error:
        raise DualGlobError(f"{path} was not saved: {explain(error)}") from error


def _real(path: Path) -> Path:
    """A link stays a link."""
    return Path(os.path.realpath(path)) if os.path.islink(path) else path.absolute()  # noqa: PTH114


def _content(path: Path) -> bytes | None:
    try:
        with FileIO(path) as file:
            return file.readall()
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
    _move_over(temporary, target)
    if _content(backup) != expected:  # Praat began to save in that very instant, into what is now the backup.
        _move_over(backup, target)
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
    with _staged(target, content) as temporary:
        os.utime(temporary, ns=(status.st_atime_ns, status.st_mtime_ns))
        _move_over(temporary, backup)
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


@contextmanager
def _staged(target: Path, data: bytes) -> Iterator[Path]:
    """A temporary with `data`, on the disk and read back, with the owner and permissions of the target."""
    try:
        status = target.stat()
    except FileNotFoundError:
        status = None
        target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(_TEMPORARY.format(_lock_number(target), os.urandom(7).hex()))
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=0o600 if status else 0o666)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if _content(temporary) != data:
            raise OSError(errno.EIO, "what was written did not read back the same")
        if status:
            _copy_access(status, temporary)
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


def cache_folder() -> Path:
    return _cache_folder(os.environ.get("PRAAT_DUALGLOB_CACHE"))


@cache
def _cache_folder(chosen: str | None) -> Path:
    return Path(chosen) if chosen else user_cache_path("praat-dualglob", appauthor=False)


def _lock_number(target: Path) -> str:
    return blake2b(os.fsencode(fold(target.name)), digest_size=1).hexdigest()


@contextmanager
def _lock(number: str) -> Iterator[None]:
    """The locks lie in the user's cache, not among their files. Without one, a file is still whole."""
    from filelock import FileLock

    with ExitStack() as stack:
        with suppress(OSError):  # A new one each time, so that one which Ctrl-C left held is freed with it.
            stack.enter_context(FileLock(cache_folder() / "locks" / number, _PATIENCE_S, poll_interval=0.002))
        yield


def _locked(target: Path) -> AbstractContextManager[None]:
    """Keep other runs from saving this file."""
    _sweep(target.parent)
    return _lock(_lock_number(target))


@cache
def _sweep(folder: Path) -> None:
    """Remove, once per run, the temporaries that killed runs left. A live run holds the lock of its own."""
    for path in folder.glob(_TEMPORARY.format("[0-9a-f]" * 16, "")):
        with _lock(path.stem[-16:-14]), suppress(OSError):
            path.unlink()


def _move_over(source: Path, target: Path) -> None:
    """Rename atomically."""
    # On Windows, virus scanners and sync clients hold every new file open for a moment.
    for pause_s in (0.02, 0.1, 0.5) if sys.platform == "win32" else ():
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause_s)
    source.replace(target)


def _copy_access(status: os.stat_result, path: Path) -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # Anyone may keep the group, but only root the owner.
            os.chown(path, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
    with suppress(OSError):  # Memory sticks have no permissions.
        path.chmod(stat.S_IMODE(status.st_mode))
