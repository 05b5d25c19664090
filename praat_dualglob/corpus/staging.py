"""A complete temporary file beside its target, ready to be renamed over it.

Locks are the system's own, which end with their process. Where there are none (Windows, some network drives)
every file is still whole, since no two writers share a temporary.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

_PREFIX, _SUFFIX = ".dualglob-", ".tmp"

if sys.platform == "win32":

    @contextmanager
    def locked(path: Path, *, wait: bool = True) -> Iterator[bool]:
        yield False

else:
    import fcntl

    @contextmanager
    def locked(path: Path, *, wait: bool = True) -> Iterator[bool]:
        """Keep other runs off a file or folder. Yields whether the lock was had."""
        handle = os.open(path, os.O_RDONLY)
        try:
            is_ours = False
            with suppress(OSError):
                fcntl.flock(handle, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_ours = True
            yield is_ours
        finally:
            os.close(handle)


@contextmanager
def staged(target: Path, data: bytes, *, like: Path | None = None) -> Iterator[Path]:
    """A temporary with `data`, on the disk and read back, with the owner and permissions of `like` or the target."""
    folder = target.parent
    try:
        status = (like or target).stat()
    except FileNotFoundError:
        status = None
        folder.mkdir(parents=True, exist_ok=True)
    _sweep(folder)
    temporary = folder / f"{_PREFIX}{os.urandom(8).hex()}{_SUFFIX}"
    try:
        with ExitStack() as stack:
            with locked(folder):  # So that no sweep sees the temporary before it is locked.
                temporary.touch(0o600 if status else 0o666, exist_ok=False)
                stack.enter_context(locked(temporary))
            with temporary.open("r+b") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if temporary.read_bytes() != data:
                raise OSError(errno.EIO, "what was written did not read back the same")
            if status:
                _copy_access(status, temporary)
            yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


def move_over(source: Path, target: Path) -> None:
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


@cache
def _sweep(folder: Path) -> None:
    """Remove, once per run, the temporaries that killed runs left."""
    with locked(folder):
        for path in folder.glob(f"{_PREFIX}{'[0-9a-f]' * 16}{_SUFFIX}"):
            with suppress(OSError), locked(path, wait=False) as is_free:
                if is_free or time.time() - path.stat().st_mtime > 3600:
                    path.unlink()
