"""Numbers that were slow to measure, such as a sound's pitch, kept in the user's cache folder.

An entry holds no text or sound. One that is missing, damaged or cannot be written costs only the time.
"""

import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from io import FileIO
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import DTypeLike, NDArray

from praat_dualglob.storage.saving import cache_folder

LIMIT_BYTES = 500 * 10**6  # about 100 hours of speech
_BLOCK_BYTES = 4096  # what the smallest file takes on a disk
_DAY_S = 24 * 3600

_written: Counter[str] = Counter()  # by this process, since it last trimmed each folder


def pitch_folder() -> Path:
    return cache_folder() / "pitch"


def remembered(key: object, kind: DTypeLike, measure: Callable[[], NDArray[np.floating]]) -> NDArray[np.floating]:
    """What `measure` gives, in one row. The `repr` of `key` must tell all that the result depends on."""
    name = blake2b(repr((key, _code_stamp())).encode(errors="backslashreplace"), digest_size=16).hexdigest()
    folder = str(pitch_folder())
    path = f"{folder}/{name}.f0"
    with suppress(OSError), FileIO(path) as file:
        data = bytearray(file.readall())
        if data[-4:] == _seal(data[:-4], name):
            os.utime(path)
            return np.frombuffer(data[:-4], kind)
    values = np.asarray(measure(), kind).ravel()
    with suppress(OSError):
        _make_room(folder, values.nbytes)
        with FileIO(path, "w") as file:
            file.write(values.tobytes() + _seal(values.tobytes(), name))
    return values


def trim_cache(*, limit_bytes: int) -> None:
    """Remove the entries that were used longest ago, until the rest fit."""
    entries = [(entry.stat(), entry) for entry in pitch_folder().glob("*.f0")]
    total = 0
    for status, entry in sorted(entries, key=lambda each: -each[0].st_mtime_ns):
        total += max(status.st_size, _BLOCK_BYTES)
        if total > limit_bytes:
            entry.unlink(missing_ok=True)


def _make_room(folder: str, size: int) -> None:
    """Trim once a day, and after each tenth of the limit: listing a full cache takes as long as many sentences."""
    is_due = _written[folder] > LIMIT_BYTES // 10
    if is_due or folder not in _written:
        _written[folder], mark = 0, Path(folder, "trimmed")
        mark.parent.mkdir(0o700, parents=True, exist_ok=True)
        if is_due or not mark.exists() or time.time() - mark.stat().st_mtime > _DAY_S:
            mark.touch()
            trim_cache(limit_bytes=LIMIT_BYTES * 8 // 10)
    _written[folder] += max(size, _BLOCK_BYTES)


def _seal(data: bytes | bytearray, name: str) -> bytes:
    return crc32(data, crc32(name.encode())).to_bytes(4)


@cache
def _code_stamp() -> int:
    """Changes with any upgrade or edit of the code and weights."""
    folders = os.walk(Path(__file__).parents[1])
    paths = (f"{root}/{name}" for root, _, names in folders for name in names if name.endswith((".py", ".safetensors")))
    return sum(status.st_mtime_ns + status.st_size for status in map(os.stat, paths))
