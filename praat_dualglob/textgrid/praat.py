"""Between bytes, Praat's TextGrid object and plain tiers. Praat does the parsing and printing, on a private copy."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO
from unicodedata import is_normalized, normalize

import parselmouth
import tgt
from parselmouth.praat import call

from praat_dualglob.errors import DualGlobError
from praat_dualglob.storage.text import TextForm
from praat_dualglob.textgrid.tiers import Item, Tier

LONG = "Save as text file"
SHORT = "Save as short text file"
CHRONOLOGICAL = "Save as chronological text file"
BINARY = "Save as binary file"

_FIRST_TIME_IS_NAMED = re.compile(r'"TextGrid[^"]*"\s*(?:![^\n]*\n\s*)*+xmin')


_ROUNDING_S = 1e-4  # Aligners round each edge by itself, so neighbours overlap by this much.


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


def parse_textgrid(data: bytes) -> parselmouth.TextGrid:
    """Praat's reading of a binary or UTF-8 TextGrid. Raises `parselmouth.PraatError`."""
    with _scratch_file(data) as (path, _):
        return parselmouth.read(path)


def print_textgrid(textgrid: parselmouth.TextGrid, form: GridFormat) -> bytes:
    """The file's bytes, which Praat has read back as the same TextGrid."""
    with _scratch_file(b"") as (path, file):
        try:
            _prefer_utf_8()
            if form.command == LONG:  # The same, but a `call` takes as long as printing a sentence's grid.
                textgrid.save_as_text_file(path)
            else:
                call(textgrid, form.command, path)
            is_intact = parselmouth.read(path) == textgrid
        except parselmouth.PraatError as error:
            raise _scratch_error("Praat could not write it") from error
        data = file.read()
    if not is_intact:
        raise DualGlobError("would not read back the same in its format. Save it from Praat as a text file.")
    if form.command == BINARY:
        return data
    if data.decode(errors="replace").encode() != data:  # The program that we run in has changed Praat's preference.
        _prefer_utf_8.cache_clear()
        return print_textgrid(textgrid, form)
    return form.text.encode(data.decode().replace("\r\n", "\n"))  # Praat writes CRLF on Windows.


@cache
def _prefer_utf_8() -> None:
    call("Text writing preferences", "UTF-8")


@contextmanager
def _scratch_file(data: bytes) -> Iterator[tuple[str, BinaryIO]]:
    """Its path, and the open file. On Linux it is in memory: ext4 takes longer over a file than Praat does."""
    try:
        if sys.platform == "linux":
            path = f"/proc/self/fd/{(handle := os.memfd_create('dualglob'))}"
        else:
            handle, path = tempfile.mkstemp(prefix="dualglob-")
        try:
            with os.fdopen(handle, "r+b") as file:
                file.write(data)
                file.flush()
                yield path, file
        finally:
            if sys.platform != "linux":
                Path(path).unlink()
    except OSError as error:
        raise _scratch_error(error.strerror) from error


def _scratch_error(cause: str | None) -> DualGlobError:
    return DualGlobError(f"no working copy in the temporary folder: {cause}. If the disk is full, free some space.")


def read_tiers(textgrid: parselmouth.TextGrid) -> list[Tier]:
    """Every tier with all its items, empty ones too; the text is stripped but not normalised."""
    try:
        views = textgrid.to_tgt(include_empty_intervals=True).tiers
    except ValueError:  # tgt refuses the whole grid for an overlap in one tier.
        return [_read_tier(textgrid, number) for number in range(1, call(textgrid, "Get number of tiers") + 1)]
    return [_from_view(view, number) for number, view in enumerate(views, 1)]


def tidy(tier: Tier) -> Tier:
    """The tier as analysis wants it: NFC, and without empty intervals."""
    items = [
        item if is_normalized("NFC", item.text) else item._replace(text=normalize("NFC", item.text))
        for item in tier.items
        if item.text or tier.is_points
    ]
    return Tier(normalize("NFC", tier.name), tuple(items), tier.is_points, tier.number, tier.span_s)


def _from_view(view: Any, number: int) -> Tier:
    items = tuple([Item(float(each.start_time), float(each.end_time), each.text) for each in view.annotations])
    return Tier(
        view.name, items, isinstance(view, tgt.PointTier), number, (float(view.start_time), float(view.end_time))
    )


def _read_tier(textgrid: parselmouth.TextGrid, number: int) -> Tier:
    alone = call(textgrid, "Extract one tier", number)
    try:
        return _from_view(alone.to_tgt(include_empty_intervals=True).tiers[0], number)
    except ValueError:
        items = tuple(
            Item(
                call(alone, "Get start time of interval", 1, index),
                call(alone, "Get end time of interval", 1, index),
                call(alone, "Get label of interval", 1, index).strip(),
            )
            for index in range(1, call(alone, "Get number of intervals", 1) + 1)
        )
        return Tier(call(alone, "Get tier name", 1), items, False, number)


def fit(tier: Tier, start_s: float, end_s: float) -> Tier:
    """A new tier as a grid from `start_s` to `end_s` can hold it: in order, inside and, for intervals, gapless."""
    items = sorted(tier.items, key=lambda item: item.start_s)
    fitted = (
        _fit_points(tier.name, items, start_s, end_s) if tier.is_points else _fill(tier.name, items, start_s, end_s)
    )
    return Tier(tier.name, tuple(fitted), tier.is_points, span_s=(start_s, end_s))


def _fit_points(name: str, items: list[Item], start_s: float, end_s: float) -> list[Item]:
    times_s = [start_s if time_s < start_s else end_s if time_s > end_s else float(time_s) for time_s, _, _ in items]
    for before_s, after_s in pairwise(times_s):
        if not before_s < after_s:
            raise DualGlobError(f"tier {name} would have two points at {after_s:g} s, and Praat keeps one. Move one.")
    return [Item(time_s, time_s, item.text.strip()) for time_s, item in zip(times_s, items, strict=True)]


def _fill(name: str, items: list[Item], start_s: float, end_s: float) -> Iterator[Item]:
    reached_s = start_s
    for item in items:
        left_s, right_s = max(float(item.start_s), reached_s), min(float(item.end_s), end_s)
        if reached_s > start_s and left_s - item.start_s > _ROUNDING_S:
            raise DualGlobError(f"tier {name} would have overlapping intervals at {item.start_s:g} s. Part them.")
        if not left_s < right_s:
            raise DualGlobError(
                f"tier {name} would have an interval at {item.start_s:g} s that has no length or lies outside the "
                f"TextGrid ({start_s:g} to {end_s:g} s). Correct the interval there."
            )
        if left_s > reached_s:
            yield Item(reached_s, left_s, "")
        yield Item(left_s, right_s, item.text.strip())
        reached_s = right_s
    if reached_s < end_s:
        yield Item(reached_s, end_s, "")


def build_textgrid(tiers: Sequence[Tier], start_s: float, end_s: float) -> parselmouth.TextGrid:
    """A TextGrid of new tiers, with their gaps filled."""
    return build_fitted([fit(tier, start_s, end_s) for tier in tiers], start_s, end_s)


def build_fitted(tiers: Sequence[Tier], start_s: float, end_s: float) -> parselmouth.TextGrid:
    """A TextGrid of tiers that `fit` has returned. Praat reads them as a short text ten times as fast as from tgt."""

    def quoted(text: str) -> str:
        return '"' + text.replace('"', '""') + '"'

    span = f"{float(start_s)!r} {float(end_s)!r}"
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', f"{span} <exists> {len(tiers)}"]
    for tier in tiers:
        kind = "TextTier" if tier.is_points else "IntervalTier"
        lines.append(f'"{kind}" {quoted(tier.name)} {span} {len(tier.items)}')
        if tier.is_points:
            lines += [f"{time_s} {quoted(text)}" for time_s, _, text in tier.items]
        else:
            lines += [f"{left_s} {right_s} {quoted(text)}" for left_s, right_s, text in tier.items]
    return parse_textgrid("\n".join([*lines, ""]).encode())
