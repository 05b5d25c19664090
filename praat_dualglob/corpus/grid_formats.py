"""TextGrid bytes to Praat's object and back. Praat does the parsing and printing, on a private copy."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import parselmouth
from parselmouth.praat import call

from praat_dualglob.corpus.text import TextForm
from praat_dualglob.errors import DualGlobError

LONG = "Save as text file"
SHORT = "Save as short text file"
CHRONOLOGICAL = "Save as chronological text file"
BINARY = "Save as binary file"

_FIRST_TIME_IS_NAMED = re.compile(r'"TextGrid[^"]*"\s*(?:![^\n]*\n\s*)*+xmin')


@dataclass(frozen=True)
class GridFormat:
    """Everything about a file that is not its content. `command` is Praat's for saving in that format."""

    command: str = LONG
    text: TextForm = field(default_factory=TextForm)


def text_command(text: str) -> str:
    """Which of Praat's three text formats this is."""
    if text.lstrip().startswith('"Praat chronological'):
        return CHRONOLOGICAL
    return LONG if _FIRST_TIME_IS_NAMED.search(text, 0, 2000) else SHORT


def load(data: bytes) -> parselmouth.TextGrid:
    """Praat's reading of a binary or UTF-8 TextGrid. Raises `parselmouth.PraatError`."""
    with _scratch_file(data) as path:
        return parselmouth.read(str(path))


def dump(textgrid: parselmouth.TextGrid, form: GridFormat) -> bytes:
    """The file's bytes, which Praat has read back as the same TextGrid."""
    with _scratch_file(b"") as path:
        try:
            call("Text writing preferences", "UTF-8")  # Holds for the whole process, so anyone may have changed it.
            if form.command == LONG:  # The same, but a `call` takes as long as printing a sentence's grid.
                textgrid.save_as_text_file(str(path))
            else:
                call(textgrid, form.command, str(path))
            is_intact = parselmouth.read(str(path)) == textgrid
        except parselmouth.PraatError as error:
            raise _scratch_error("Praat could not write it") from error
        data = path.read_bytes()
    if not is_intact:
        raise DualGlobError("would not read back the same in its format. Save it from Praat as a text file.")
    if form.command == BINARY:
        return data
    return form.text.encode(data.decode().replace("\r\n", "\n"))  # Praat writes CRLF on Windows.


@contextmanager
def _scratch_file(data: bytes) -> Iterator[Path]:
    try:
        with _empty_file() as path:
            path.write_bytes(data)
            yield path
    except OSError as error:
        raise _scratch_error(error.strerror) from error


@contextmanager
def _empty_file() -> Iterator[Path]:
    if sys.platform == "linux":  # In memory: making and removing a file on ext4 takes longer than Praat's work on it.
        with os.fdopen(os.memfd_create("dualglob"), "rb", buffering=0) as file:
            yield Path(f"/proc/self/fd/{file.fileno()}")
        return
    handle, name = tempfile.mkstemp(prefix="dualglob-")
    try:
        os.close(handle)
        yield Path(name)
    finally:
        Path(name).unlink()


def _scratch_error(cause: str | None) -> DualGlobError:
    return DualGlobError(f"no working copy in the temporary folder: {cause}. If the disk is full, free some space.")
