"""Checking the place of a table, page, record or model, and writing it. What may be a person's is first backed up.

A hidden ledger in the same folder has the digest of each file as it was written.
"""

import errno
import os
from collections.abc import Mapping
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.storage.names import GRID_SUFFIX, SOUND_SUFFIXES, fold
from praat_dualglob.storage.saving import back_up, check_writable, explain, write_atomically

_LEDGER = ".dualglob-outputs"
_NEVER_WRITTEN = (GRID_SUFFIX, *SOUND_SUFFIXES, ".xlsx", ".xls")
_MARKED_BYTES = 1000


def write_output(path: Path, data: bytes, *, keeps_earlier: bool = False) -> str:
    """Returns what to tell the user about a backup, or nothing. With `keeps_earlier`, our own file gets one too."""
    target, remark = Path(os.path.realpath(path)), ""
    try:
        old = target.read_bytes() if target.is_file() else b""
        is_ours = read_ledger(target.parent / _LEDGER).get(target.name) == written_digest("", old)
        if old not in (b"", data) and (keeps_earlier or not is_ours):
            reason = "" if keeps_earlier else "may have held work of yours, so it "
            remark = f"the earlier {path.name} {reason}is kept as {back_up(target, old)}"
    except OSError as error:
        raise DualGlobError(f"{path} was not replaced, since it could not be backed up: {explain(error)}") from error
    write_atomically(path, data)
    if target.is_file() and not keeps_earlier:
        with suppress(DualGlobError):  # Without the note, the next run only makes a needless backup.
            write_ledger(target.parent / _LEDGER, {target.name: written_digest("", data)})
    return remark


def check_output(option: str, path: Path, example: str = "", mark: bytes | None = None) -> None:
    """Refuse a place that will not do, before the long run. It is for a file like `example`, or else for a folder.

    A file is replaced only by one of its own kind, which has `mark` near its start: a slip cannot cost a TextGrid.
    """
    target = Path(os.path.realpath(path))
    remedy = f"Give a name such as {example}." if example else "Give another folder."
    if example and (os.path.isdir(target) or fold(target.suffix) in _NEVER_WRITTEN):  # noqa: PTH112 (is_dir can raise)
        raise UsageError(f"{option} {path} is a folder or another kind of file. {remedy}")
    nearest = next(filter(os.path.exists, (target, *target.parents)))
    try:
        if not example or nearest != target:
            if not nearest.is_dir():
                raise UsageError(f"{option} {path} is a file, or lies in one. {remedy}")
            if not os.access(nearest, os.W_OK):
                raise OSError(errno.EACCES, "the folder is read-only")
        elif target.is_file():
            check_writable(target)
            with target.open("r+b") as file:  # which fails while Excel has it open
                start = file.read(_MARKED_BYTES).replace(b'"', b"")
            is_same_kind = fold(target.suffix) == Path(example).suffix if mark is None else mark in start
            if start and not is_same_kind:
                raise UsageError(f"{option} {path} exists, and is another kind of file. {remedy}")
    except OSError as error:
        raise UsageError(f"{option} {path} cannot be written: {explain(error)}") from error


def written_digest(name: str, data: bytes) -> str:
    return blake2b(name.encode(errors="backslashreplace") + b"\0" + data, digest_size=12).hexdigest()


def read_ledger(path: Path) -> dict[str, str]:
    """The digest of each file as it was written, by name."""
    with suppress(OSError):
        lines = path.read_text("utf-8", "replace").split("\n")
        return {name: digest for digest, _, name in (line.partition(" ") for line in lines) if name}
    return {}


def write_ledger(path: Path, digests: Mapping[str, str]) -> None:
    ledger = read_ledger(path)
    if not digests.items() <= ledger.items():
        lines = (f"{digest} {name}\n" for name, digest in sorted({**ledger, **digests}.items()))
        write_atomically(path, "".join(lines).encode(errors="backslashreplace"))
