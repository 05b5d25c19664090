"""Writing a table, page or record over an earlier one. Whatever may be a person's is first backed up.

A hidden ledger in the same folder has the digest of each file as it was written.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from praat_dualglob.corpus.saving import back_up, explain, write_atomically
from praat_dualglob.errors import DualGlobError

_LEDGER = ".dualglob-outputs"


def write_output(path: Path, data: bytes) -> str:
    """Returns what to tell the user about a backup, or nothing."""
    remark = back_up_if_changed(path, data)
    write_atomically(path, data)
    note_written(path, data)
    return remark


def back_up_if_changed(path: Path, new: bytes) -> str:
    """Before `new` replaces the file. Returns what to tell the user about a backup, or nothing."""
    target = Path(os.path.realpath(path))
    try:
        old = target.read_bytes() if target.is_file() else b""
        if old in (b"", new) or read_ledger(target.parent / _LEDGER).get(target.name) == written_digest("", old):
            return ""
        return f"the earlier {path.name} may have held work of yours, so it is kept as {back_up(target, old)}"
    except OSError as error:
        raise DualGlobError(f"{path} was not replaced, since it could not be backed up: {explain(error)}") from error


def note_written(path: Path, data: bytes) -> None:
    target = Path(os.path.realpath(path))
    if target.is_file():
        with suppress(DualGlobError):  # Without the note, the next run only makes a needless backup.
            write_ledger(target.parent / _LEDGER, {target.name: written_digest("", data)})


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
