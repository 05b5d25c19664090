"""How far each AP has moved since its record was written, as by Shift times, Extract part or Concatenate.

A record holds only digests of its times. But the tool puts tone points on pitch frames, so the first time of a point
is one of a hundred a second, and each can be tried against the digests.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from praat_dualglob.corpus.record_text import KEPT, Record, content_digest, span_digest
from praat_dualglob.corpus.tiers import Item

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
    near_misses = far_misses = 0
    for index, ap in enumerate(aps):
        if shifts[index] is not None or not _is_open(ap) or near_misses > _MOST_NEAR_MISSES:
            continue
        found = _search(ap, _NEAR_S)
        # One or two misses are far more likely a person's edits than a part that has moved.
        if found is None and shifts[index : index + 3] == [None] * 3 and far_misses < _MOST_FAR_MISSES:
            found = _search(ap, _FAR_S)
            far_misses += found is None
        near_misses = near_misses + 1 if found is None else 0
        if found is not None:
            far_misses = 0
            _spread(aps, shifts, index, found)
    return shifts


def _is_open(ap: Sealed) -> bool:
    """Whether its shift matters. With another label or other tones than the model's, it is a person's in any case."""
    label, points, record = ap
    if not (record and points):
        return False
    return record.status == KEPT or (label.text, [point.text for point in points]) == (record.pattern, record.symbols)


def _spread(aps: Sequence[Sealed], shifts: list[float | None], index: int, shift_s: float) -> None:
    """Give the shift to the APs on either side that it fits, passing over a few edited ones."""
    for others in range(index, len(aps)), range(index - 1, -1, -1):
        misses = 0
        for other in others:
            if shifts[other] is None and _fits(aps[other], shift_s):
                shifts[other], misses = shift_s, 0
            elif (misses := misses + 1) > _MOST_NEAR_MISSES:
                break


def _fits(ap: Sealed, shift_s: float) -> bool:
    label, points, record = ap
    return record is not None and (
        record.span_digest == span_digest(label.start_s, label.end_s, shift_s)
        or (bool(points) and record.content_digest == content_digest(label.text, points, shift_s))
    )


@lru_cache(maxsize=256)  # A run reads the same tiers several times.
def _search(ap: Sealed, latest_s: float) -> float | None:
    """The span's short digest sifts the shifts, and that of the content proves one."""
    (start_s, end_s, text), points, record = ap
    assert record
    anchors = points[:2] if latest_s == _NEAR_S else points[:1]  # A point without pitch lies between frames.
    for anchor in anchors:
        for step_s in _FRAME_STEPS_S:
            for frame in range(int(latest_s / step_s)):
                shift_s = anchor.start_s - round(frame * step_s, 6)
                if span_digest(
                    start_s, end_s, shift_s
                ) == record.span_digest and record.content_digest == content_digest(text, points, shift_s):
                    return shift_s
    return None
