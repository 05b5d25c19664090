"""Tiers between Praat's object and plain data, by way of tgt. A tier that was read never goes back this way."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Self
from unicodedata import is_normalized, normalize

import parselmouth
import tgt
from parselmouth.praat import call

from praat_dualglob.corpus.tiers import Item, Tier
from praat_dualglob.errors import DualGlobError

_ROUNDING_S = 1e-4  # Aligners round each edge by itself, so neighbours overlap by this much.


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
    items = tuple(Item(float(each.start_time), float(each.end_time), each.text) for each in view)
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
    times_s = [min(max(float(item.start_s), start_s), end_s) for item in items]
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
    """A TextGrid of tiers that `fit` has returned."""
    view = _FinishedGrid()
    for tier in tiers:
        if tier.is_points:
            points = [tgt.Point(item.start_s, item.text) for item in tier.items]
            view.add_tier(tgt.PointTier(start_s, end_s, tier.name, points))
        else:
            view.add_tier(_GaplessTier(start_s, end_s, tier.name, [tgt.Interval(*item) for item in tier.items]))
    return parselmouth.TextGrid.from_tgt(view)


# `from_tgt` has tgt copy everything twice in order to fill gaps, which is nine tenths of its time. Ours have none.
class _FinishedGrid(tgt.TextGrid):
    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class _GaplessTier(tgt.IntervalTier):
    def get_copy_with_gaps_filled(self, *span: float) -> Self:
        return self
