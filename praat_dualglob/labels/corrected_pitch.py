"""The tier `dg-pitch`: an interval for each AP whose pitch a person has corrected, with its F0 at even steps.

The values are in Hz, and 0 is unvoiced. Being in the TextGrid, they go wherever it goes.
"""

from collections.abc import Sequence

import numpy as np

from praat_dualglob.errors import DualGlobError
from praat_dualglob.labels.reading import named_tier
from praat_dualglob.pitch.given import PitchPoints, with_f0
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.tiers import Item, Span, Tier, overlapping

PITCH_TIER = "dg-pitch"

_STEP_S = 0.01


def with_corrections(track: PitchTrack, tiers: Sequence[Tier], prefix: str) -> PitchTrack:
    tier = named_tier(tiers, prefix, PITCH_TIER)
    if not tier or not tier.items:
        return track
    frames, values_hz, times_s = [], [], track.times_s
    for start_s, end_s, text in tier.items:
        try:
            own_hz = np.array(text.split(), float)
        except ValueError as error:
            raise DualGlobError(
                f"{tier.name} holds more than numbers at {start_s:.3f} s. Empty that interval, or rename the tier."
            ) from error
        span = track.frames(start_s, end_s)
        steps = ((times_s[span] - start_s) / (end_s - start_s) * len(own_hz)).astype(int).clip(0, len(own_hz) - 1)
        frames.append(np.arange(span.start, span.stop))
        values_hz.append(np.where(np.isfinite(own_hz) & (own_hz > 0), own_hz, np.nan)[steps])
    return with_f0(track, np.concatenate(frames), np.concatenate(values_hz))


def corrected(grid: Grid, prefix: str, aps: Sequence[Span], before: PitchPoints, after: PitchPoints) -> Grid:
    """With the pitch of each AP in which a point was changed. A new point draws a line to its neighbours."""
    old, new = ({*zip(each.times_s.tolist(), each.f0_hz.tolist(), strict=True)} for each in (before, after))
    changed_s = np.array([time_s for time_s, _ in old ^ new])
    is_added = np.concatenate([[False], ~np.isin(after.times_s, before.times_s), [False]])
    items = []
    for ap in aps:
        if ((ap.start_s <= changed_s) & (changed_s < ap.end_s)).any():
            count = max(round((ap.end_s - ap.start_s) / _STEP_S), 1)
            times_s = ap.start_s + (np.arange(count) + 0.5) * (ap.end_s - ap.start_s) / count
            later = np.searchsorted(after.times_s, times_s) + 1
            f0_hz = np.nan_to_num(after.at(times_s, bridged=is_added[later - 1] | is_added[later]))
            items.append(Item(ap.start_s, ap.end_s, " ".join(f"{round(each, 1):g}" for each in f0_hz.tolist())))
    if not items:
        return grid
    tier = named_tier(grid.tiers, prefix, PITCH_TIER)
    items += [part for item in (tier.items if tier else ()) for part in _outside(item, items)]
    return grid.with_tiers([Tier(prefix + PITCH_TIER, tuple(sorted(items)))], remove=[tier.number] if tier else [])


def _outside(item: Item, taken: Sequence[Item]) -> list[Item]:
    """What `taken` leaves of an earlier correction, as after its AP was split."""
    values, per_s = item.text.split(), len(item.text.split()) / (item.end_s - item.start_s)
    edges_s = [item.start_s, *(edge for at in overlapping(item, taken) for edge in taken[at][:2]), item.end_s]
    parts = [
        Item(a, b, " ".join(values[round((a - item.start_s) * per_s) : round((b - item.start_s) * per_s)]))
        for a, b in zip(edges_s[::2], edges_s[1::2], strict=True)
        if a < b
    ]
    return [part for part in parts if part.text]
