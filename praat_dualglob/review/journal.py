"""A reviewer's decisions, from the click until they are in the TextGrid.

Praat appends one line for each. Its fields are parted by tabs: a key that the tool gave it, the AP's start and end, the
label that was on show, the label chosen, and a full stop, which shows that the line is whole. A space and an ending may
follow the chosen label. A journal may be found by a later version, so add to this format and never change it.
"""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from praat_dualglob.errors import DualGlobError
from praat_dualglob.storage.saving import write_atomically
from praat_dualglob.storage.text import TABLE_ENCODINGS, decode, read_bytes

MEDIAL = "inside"
NOT_ONE_AP = "edges"  # chosen in a blind sample, where the stretch is no AP

_LIMIT_MB = 100


@dataclass(frozen=True)
class Verdict:
    """`file` is the TextGrid's path below the journal's folder, and empty for a grid that is open in Praat."""

    is_blind: bool
    file: str
    prefix: str
    start_s: float
    end_s: float
    seen: str
    chosen: str
    line: str
    ending: str | None = None  # a boundary tone, or "" for inside an IP; None if it stays


def journal_key(file: str, prefix: str, *, is_blind: bool) -> str:
    """ASCII, so that the journal reads the same whichever encoding Praat prefers."""
    return json.dumps(["blind" if is_blind else "review", file, prefix])


def key_parts(key: str) -> tuple[str, str]:
    """The file and the prefix."""
    _, file, prefix = json.loads(key)
    return file, prefix


def as_journalled(label: str) -> str:
    """A label as the script writes it."""
    return re.sub(r"[^A-Za-z?]", "", label)


def open_journal(path: Path) -> None:
    """Fail now, and not at the first click, if it cannot be written."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("ab").close()
    except OSError as error:
        raise DualGlobError(
            f"decisions cannot be saved in {path.parent}: {error.strerror}. Make the folder writable."
        ) from error


def read_journal(path: Path) -> list[Verdict]:
    """In the order of the clicks."""
    if not path.is_file():
        return []
    try:
        text, _ = decode(read_bytes(path, limit_mb=_LIMIT_MB), TABLE_ENCODINGS)
    except DualGlobError as error:
        raise DualGlobError(f"the decisions in {path} cannot be read. Delete that file to review again.") from error
    verdicts = []
    for line in text.split("\n"):
        with suppress(ValueError, TypeError):  # a crash cut this line short
            key, start, end, seen, chosen, stop = line.split("\t")
            mode, file, prefix = map(str, json.loads(key))
            if stop == "." and float(start) < float(end):
                chosen, _, mark = chosen.partition(" ")
                ending = "" if mark == MEDIAL else mark or None
                times_s = float(start), float(end)
                verdicts.append(Verdict(mode == "blind", file, prefix, *times_s, seen, chosen, line, ending))
    return verdicts


def strike_out(path: Path, done: Collection[Verdict]) -> None:
    """Read afresh, since a second Praat may be adding to it. A journal with nothing left is removed."""
    finished = set(done)
    if rest := [verdict.line for verdict in read_journal(path) if verdict not in finished]:
        write_atomically(path, "\n".join(rest).encode())
    else:
        with suppress(OSError):
            path.unlink()
