"""A TextGrid in memory, with the form in which it was stored."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path

import parselmouth
from parselmouth.praat import call

from praat_dualglob.errors import DualGlobError
from praat_dualglob.storage.text import GRID_ENCODINGS, decode, read_bytes
from praat_dualglob.textgrid.faults import NO_TIERS, check_header, check_nothing_lost, explain
from praat_dualglob.textgrid.praat import (
    BINARY,
    CHRONOLOGICAL,
    GridFormat,
    build_fitted,
    fit,
    parse_textgrid,
    print_textgrid,
    read_tiers,
    text_command,
    tidy,
)
from praat_dualglob.textgrid.tiers import Tier

MAX_GRID_MB = 200
_BINARY_MAGIC = b"ooBinaryFile"
_BINARY_HEADER = _BINARY_MAGIC + b"\x08TextGrid"


@dataclass(frozen=True, eq=False)
class Grid:
    """`textgrid` holds the exact content, and must not be changed; `tiers` is a tidied view of it.

    `raw` is what the file held when it was read, also after `with_tiers`. It is empty for a grid from Praat.
    """

    textgrid: parselmouth.TextGrid
    tiers: tuple[Tier, ...] = field(repr=False)
    raw: bytes = field(default=b"", repr=False)
    form: GridFormat = field(default_factory=GridFormat)
    is_as_read: bool = False

    @classmethod
    def from_praat(cls, textgrid: parselmouth.TextGrid) -> "Grid":
        """A grid with its own copy of `textgrid`."""
        if not isinstance(textgrid, parselmouth.TextGrid):
            raise DualGlobError(f"expected a parselmouth.TextGrid, not {type(textgrid).__name__}.")
        # Copied through a file: an interval that was never given a text has None, on which tgt fails.
        copy = parse_textgrid(print_textgrid(textgrid, GridFormat(BINARY)))
        return cls(copy, tuple(map(tidy, read_tiers(copy))))

    @property
    def start_s(self) -> float:
        return self.textgrid.xmin

    @property
    def end_s(self) -> float:
        return self.textgrid.xmax

    def with_tiers(self, new: Sequence[Tier], *, remove: Sequence[int] = ()) -> "Grid":
        """A grid without the tiers numbered in `remove`, and with `new` at the end.

        A new tier with the name of a removed one takes its place. New items are cut to the grid's span.
        Two points at one time, overlapping intervals and an interval with nothing left are errors.
        """
        count, removed = len(self.tiers), {int(number) for number in remove}
        if not removed <= set(range(1, count + 1)):
            raise ValueError(f"cannot remove tiers {sorted(removed)} from a grid of {count}")
        added = [fit(tier, self.start_s, self.end_s) for tier in new]
        every = [*self.tiers, *map(tidy, added)]
        order = _arrange(every, count, removed)
        if not order and removed:
            raise DualGlobError("a TextGrid must keep at least one tier.")
        textgrid = build_fitted(added, self.start_s, self.end_s) if added else self.textgrid.copy()
        if len(removed) == count:  # Each of Praat's commands takes as long as building a sentence's tiers.
            _rearrange(textgrid, [number - count for number in order], len(added))
        else:
            textgrid = call([self.textgrid, textgrid], "Merge") if added else textgrid
            _rearrange(textgrid, order, len(every))
        tiers = tuple(replace(every[old - 1], number=number) for number, old in enumerate(order, 1))
        if tiers == self.tiers and textgrid == self.textgrid:
            return self
        return replace(self, textgrid=textgrid, tiers=tiers, is_as_read=False)

    def with_content_of(self, other: "Grid") -> "Grid":
        """To be saved in this one's place and form."""
        return replace(self, textgrid=other.textgrid, tiers=other.tiers, is_as_read=False)

    @property
    def digest(self) -> str:
        """Of the content, whatever its form."""
        return blake2b(print_textgrid(self.textgrid, GridFormat(BINARY)), digest_size=8).hexdigest()

    def to_bytes(self) -> bytes:
        """The file, in the encoding, line ends and format that it was read in; else long text in UTF-8."""
        return self.raw if self.is_as_read else print_textgrid(self.textgrid, self.form)


def _arrange(every: Sequence[Tier], old_count: int, removed: set[int]) -> list[int]:
    """The wanted order of tiers, by their numbers when the new ones stand at the end."""
    waiting = list(range(old_count + 1, len(every) + 1))
    order = []
    for number, tier in enumerate(every[:old_count], 1):
        if number not in removed:
            order.append(number)
        elif heir := next((other for other in waiting if every[other - 1].name == tier.name), None):
            waiting.remove(heir)
            order.append(heir)
    return order + waiting


def _rearrange(textgrid: parselmouth.TextGrid, order: list[int], count: int) -> None:
    for number in range(count, 0, -1):
        if number not in order:
            call(textgrid, "Remove tier", number)
    current = sorted(order)
    for position, wanted in enumerate(order, 1):
        if (source := current.index(wanted) + 1) != position:
            name = call(textgrid, "Get tier name", source)
            call(textgrid, "Duplicate tier", source, position, "moved")  # This command takes no name with a space.
            call(textgrid, "Set tier name", position, name)
            call(textgrid, "Remove tier", source + 1)
            current.insert(position - 1, current.pop(source - 1))


def read_grid(path: Path, *, encoding: str | None = None) -> Grid:
    """Read a TextGrid in any of Praat's formats, or refuse it if Praat would lose any of it."""
    raw = read_bytes(Path(path), limit_mb=MAX_GRID_MB)
    textgrid, tiers, form = _read_binary(raw) if raw.startswith(_BINARY_MAGIC) else _read_text(raw, encoding)
    if not 0 < textgrid.xmax - textgrid.xmin < math.inf:
        raise DualGlobError(f"the TextGrid runs from {textgrid.xmin:g} to {textgrid.xmax:g} s. Correct xmin and xmax.")
    for tier in tiers:
        if not all(math.isfinite(end_s - start_s) for start_s, end_s, _ in tier.items):
            raise DualGlobError(f"tier {tier.number} ({tier.name}) has an undefined time. Correct it in a text editor.")
    return Grid(textgrid, tuple(map(tidy, tiers)), raw, form, is_as_read=True)


def _read_text(raw: bytes, encoding: str | None) -> tuple[parselmouth.TextGrid, list[Tier], GridFormat]:
    text, text_form = decode(raw, GRID_ENCODINGS, encoding=encoding)
    check_header(text)
    form = GridFormat(text_command(text), text_form)
    try:
        textgrid = parse_textgrid(text.lstrip().encode())
    except (parselmouth.PraatError, UnicodeError) as error:
        raise explain(text, f"Praat cannot read it: {str(error).splitlines()[0].rstrip('.')}") from error
    tiers = read_tiers(textgrid)
    check_nothing_lost(text, _strings(tiers), header_strings=1 if form.command == CHRONOLOGICAL else 2)
    return textgrid, tiers, form


def _strings(tiers: list[Tier]) -> Iterator[str]:
    for tier in tiers:
        yield from ("TextTier" if tier.is_points else "IntervalTier", tier.name.strip())
        yield from (item.text for item in tier.items)


def _read_binary(raw: bytes) -> tuple[parselmouth.TextGrid, list[Tier], GridFormat]:
    if not raw.startswith(_BINARY_HEADER):
        raise DualGlobError("not a TextGrid, but another of Praat's objects. Save the TextGrid under this name.")
    if raw.startswith(b"\0", len(_BINARY_HEADER) + 16):  # After the two times. Praat crashes on this.
        raise DualGlobError(NO_TIERS)
    try:
        textgrid = parse_textgrid(raw)
        tiers = read_tiers(textgrid)
    except (parselmouth.PraatError, UnicodeError) as error:
        raise DualGlobError("this binary TextGrid is truncated or damaged. Restore it from a copy.") from error
    form = GridFormat(BINARY)
    if len(print_textgrid(textgrid, form)) < len(raw):
        raise DualGlobError(
            "Praat would drop part of this binary TextGrid: a count is wrong, or two items of a tier start at the "
            "same time. Export it again, or check it in Praat and save it from there."
        )
    return textgrid, tiers, form
