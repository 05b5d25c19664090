"""How far each AP has moved since its record was written, as by Shift times, Extract part or Concatenate.

A record holds only digests of its times. But the tool puts tone points on pitch frames, so the first time of a point
is one of a hundred a second, and each can be tried against the digests.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from praat_dualglob.ktobi.patterns import TURN
from praat_dualglob.labels.record import KEPT, Record, content_digest, span_digest
from praat_dualglob.textgrid.tiers import Item

_FRAME_STEPS_S = (80 / 8000, 256 / 22050)  # of every recipe that has written records
_NEAR_S, _FAR_S = 30, 3 * 3600  # how late in its first recording an AP is looked for
_MOST_NEAR_MISSES, _MOST_FAR_MISSES = 40, 2  # A miss costs milliseconds, and seconds.


class Sealed(NamedTuple):
    """An AP's label and points as they stand, and its record if it has just one."""

    label: Item
    points: tuple[Item, ...]
    record: Record | None


def find_shifts(aps: Sequence[Sealed]) -> list[float | None]:
    """For each AP, the shift under which its span or content is as written; None if there is no such shift."""
    shifts: list[float | None] = [0.0 if _fits(ap, 0.0) else None for ap in aps]
    misses = 0
    for index, ap in enumerate(aps):
        if shifts[index] is None and _is_open(ap) and misses < _MOST_NEAR_MISSES:
            misses = 0 if _place(aps, shifts, index, _NEAR_S) else misses + 1
    # One or two APs out of place are more likely a person's edits, or cut through, than a part from far away.
    misses = 0
    for index in range(1, len(aps) - 1):
        if shifts[index - 1 : index + 2] == [None] * 3 and _is_open(aps[index]) and misses < _MOST_FAR_MISSES:
            misses += not _place(aps, shifts, index, _FAR_S)
    return shifts


def _is_open(ap: Sealed) -> bool:
    """Whether its shift matters. With another label or other tones than the model's, it is a person's in any case."""
    label, points, record = ap
    if not (record and points):
        return False
    return record.status == KEPT or (label.text, [point.text for point in points if point.text != TURN]) == (
        record.pattern,
        record.symbols,
    )


def _place(aps: Sequence[Sealed], shifts: list[float | None], index: int, latest_s: float) -> bool:
    """Look for one AP's shift, and give it to those on either side that it fits, passing over edited ones."""
    if (
        shift_s := _search(aps[index], (*aps[max(index - 1, 0) : index], *aps[index + 1 : index + 2]), latest_s)
    ) is None:
        return False
    for others in range(index, len(aps)), range(index - 1, -1, -1):
        misses = 0
        for other in others:
            if shifts[other] is None and _fits(aps[other], shift_s, by_span=not misses):
                shifts[other], misses = shift_s, 0
            elif (misses := misses + 1) > _MOST_NEAR_MISSES:
                break
    return True


def _fits(ap: Sealed, shift_s: float, *, by_span: bool = True) -> bool:
    """The digest of the span is too short to trust far from an AP that has this shift."""
    label, points, record = ap
    return record is not None and (
        (by_span and record.span_digest == span_digest(label.start_s, label.end_s, shift_s))
        or (bool(points) and record.content_digest == content_digest(label.text, points, shift_s))
    )


@lru_cache(maxsize=256)  # A run reads the same tiers several times.
def _search(ap: Sealed, neighbours: tuple[Sealed, ...], latest_s: float) -> float | None:
    """The span's short digest sifts the shifts. That of the content, or a neighbour, proves one."""
    (start_s, end_s, text), points, record = ap
    assert record
    anchors = points[:2] if latest_s == _NEAR_S else points[:1]  # A point without pitch lies between frames.
    for anchor, step_s in product(anchors, _FRAME_STEPS_S):
        for frame in range(int(latest_s / step_s)):
            shift_s = anchor.start_s - round(frame * step_s, 6)
            if span_digest(start_s, end_s, shift_s) == record.span_digest and (
                record.content_digest == content_digest(text, points, shift_s)
                or any(_fits(each, shift_s) for each in neighbours)
            ):
                return shift_s
    return None
