"""An experiment's files are written whole or not at all."""

from pathlib import Path

from praat_dualglob.corpus.staging import move_over, staged
from praat_dualglob.errors import UsageError


def write_file(path: Path, data: bytes) -> Path:
    try:
        with staged(path, data) as temporary:
            move_over(temporary, path)
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written ({error.strerror}). Close it if it is open, or give another --out."
        ) from error
    return path
