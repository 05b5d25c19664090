"""The steps that turn the TextGrid in Praat into the tool's, so that the object and its open windows stay the same."""

from collections.abc import Iterator

from praat_dualglob.corpus.grid_tiers import read_tiers
from praat_dualglob.corpus.grids import Grid
from praat_dualglob.corpus.tiers import Item, Tier
from praat_dualglob.plugin.messages import Row


def edits_between(old: Grid, new: Grid) -> list[Row]:
    """Only what differs is touched, and so none of the user's own tiers."""
    if new is old:
        return []
    blank = (Item(old.start_s, old.end_s, ""),)
    waiting = read_tiers(old.textgrid)
    rows: list[Row] = []
    for tier in read_tiers(new.textgrid):
        while waiting and (waiting[0].name, waiting[0].is_points) != (tier.name, tier.is_points):
            waiting.pop(0)
            rows.append({"kind": "remove tier", "tier": tier.number})
        before = waiting.pop(0).items if waiting else None
        if before is not None and before != tier.items and not tier.is_points and not _is_gapless(before, old):
            rows.append({"kind": "remove tier", "tier": tier.number})
            before = None
        if before is None:
            before = () if tier.is_points else blank
            kind = "point tier" if tier.is_points else "interval tier"
            rows.append({"kind": kind, "tier": tier.number, "text": tier.name})
        rows += _point_edits(before, tier) if tier.is_points else _interval_edits(before, tier)
    last: Row = {"kind": "remove tier", "tier": len(new.tiers) + 1}
    return rows + [last] * len(waiting)


def _is_gapless(intervals: tuple[Item, ...], grid: Grid) -> bool:
    """Another program may have saved one of our tiers without its empty intervals."""
    return [grid.start_s, *(each.end_s for each in intervals)] == [*(each.start_s for each in intervals), grid.end_s]


def _point_edits(before: tuple[Item, ...], tier: Tier) -> Iterator[Row]:
    kept = set(before) & set(tier.items)
    for number in range(len(before), 0, -1):
        if before[number - 1] not in kept:
            yield {"kind": "remove point", "tier": tier.number, "at": number}
    for point in tier.items:
        if point not in kept:
            yield {"kind": "point", "tier": tier.number, "at": point.start_s, "text": point.text}


def _interval_edits(before: tuple[Item, ...], tier: Tier) -> Iterator[Row]:
    old_s, new_s = ({item.start_s for item in items[1:]} for items in (before, tier.items))
    for number in range(len(before), 1, -1):
        if before[number - 1].start_s not in new_s:
            yield {"kind": "remove boundary", "tier": tier.number, "at": number}
    for time_s in sorted(new_s - old_s):
        yield {"kind": "boundary", "tier": tier.number, "at": time_s}
    kept, was_blank = set(before), not any(item.text for item in before)
    for number, item in enumerate(tier.items, 1):
        if item not in kept and (item.text or not was_blank):
            yield {"kind": "text", "tier": tier.number, "at": number, "text": item.text}
