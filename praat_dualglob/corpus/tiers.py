"""A TextGrid tier as plain data."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple


class Item(NamedTuple):
    """A labelled interval, or a point, whose start and end are equal."""

    start_s: float
    end_s: float
    text: str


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
