"""Labels by word number, as in data/labels.tsv: `1-2=HHLH/HL% 3=LH` is an IP of two words, then an AP of one."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from praat_dualglob.errors import UsageError
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.phrasing.utterances import join_words
from praat_dualglob.utterance import AP, Label

_ENTRY = re.compile(r"(?:\d+-)?(?P<last>\d+)=(?P<pattern>[LH?]+)(?:/(?P<tone>[LH]+%))?")


class Entry(NamedTuple):
    """One AP. `label` is None where the labeller was unsure."""

    words_so_far: int
    label: Label | None


Pass = tuple[Entry, ...]


def read_pass(text: str) -> Pass:
    entries = []
    for piece in text.split():
        if not (found := _ENTRY.fullmatch(piece)):
            raise UsageError(f"{piece} is not a label by word number. Write it like 3=LH or 1-2=HHLH/HL%.")
        label = Label(found["pattern"], found["tone"] or "") if found["pattern"] in PATTERNS else None
        entries.append(Entry(int(found["last"]), label))
    return tuple(entries)


def read_word_labels(path: Path) -> dict[str, tuple[Pass, Pass]]:
    """Both passes over each labelled sentence, by its sound's path in the public repository."""
    with path.open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    return {row["source"]: (read_pass(row["pass_1"]), read_pass(row["pass_2"])) for row in rows if row["pass_1"]}


def labelled_aps(words: Sequence[AP], entries: Pass) -> tuple[AP, ...]:
    aps, first = [], 0
    for stop, label in entries:
        aps.append(replace(join_words(words[first:stop]), label=label))
        first = stop
    return tuple(aps)
