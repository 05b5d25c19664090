"""A tier as plain data, and matching stretches of time across tiers whose boundaries need not agree."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from operator import attrgetter
from typing import NamedTuple, Protocol

_START, _END = attrgetter("start_s"), attrgetter("end_s")
SPEAKER_SEPARATOR = " - "  # between a speaker's name and the rest of a tier's


class Item(NamedTuple):
    """A labelled interval such as a syllable, or a point, whose start and end are equal."""

    start_s: float
    end_s: float
    text: str = ""


@dataclass(frozen=True)
class Tier:
    """`items` are in time order, with stripped NFC text; empty intervals are left out.

    `number` counts from 1, as in Praat, and is 0 for a tier that is not in a grid yet. `span_s` is the grid's.
    """

    name: str
    items: tuple[Item, ...]
    is_points: bool = False
    number: int = 0
    span_s: tuple[float, float] = field(default=(-inf, inf), compare=False)


class Span(Protocol):
    @property
    def start_s(self) -> float: ...
    @property
    def end_s(self) -> float: ...


def overlapping(span: Span, others: Sequence[Span]) -> range:
    """Indices of those `others`, which are in order and do not overlap each other, that share time with `span`."""
    return range(bisect_right(others, span.start_s, key=_END), bisect_left(others, span.end_s, key=_START))


def counterpart(span: Span, others: Sequence[Span]) -> int | None:
    """The index of the one of `others` that is most nearly `span`, or None if at most an edge is shared."""
    near = overlapping(span, others)
    if len(near) == 1 and others[near[0]].start_s == span.start_s < span.end_s == others[near[0]].end_s:
        return near[0]

    def likeness(index: int) -> float:
        other = others[index]
        shared_s = min(span.end_s, other.end_s) - max(span.start_s, other.start_s)
        return sum(shared_s / (each.end_s - each.start_s) for each in (span, other)) if shared_s > 0 else 0.0

    best = max(near, key=likeness, default=None)
    return best if best is not None and likeness(best) >= 0.5 else None


def same_span(one: Span, other: Span, *, tolerance_s: float = 0.001) -> bool:
    return abs(one.start_s - other.start_s) <= tolerance_s and abs(one.end_s - other.end_s) <= tolerance_s
