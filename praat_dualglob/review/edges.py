"""Splitting an AP between two words, and joining it with the next, on whichever tier holds the APs."""

from collections.abc import Sequence

from parselmouth.praat import call

from praat_dualglob.errors import DualGlobError
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.tiers import Item, Span, Tier, overlapping
from praat_dualglob.utterance import AP


def splits(words: Sequence[Item]) -> list[tuple[Item, Item]]:
    """The two parts at each edge between an AP's words."""
    return [(joined(words[:at]), joined(words[at:])) for at in range(1, len(words))]


def joined(parts: Sequence[Item | AP]) -> Item:
    return Item(parts[0].start_s, parts[-1].end_s, " ".join(part.text for part in parts))


def with_aps(grid: Grid, tier: Tier | None, aps: Sequence[Item]) -> Grid:
    """With `aps` in place of the intervals that they span. Praat does it, so the rest stays exact."""
    span: Span = Item(aps[0].start_s, aps[-1].end_s)
    old = [tier.items[index] for index in overlapping(span, tier.items)] if tier else []
    if not tier or not old or (old[0].start_s, old[-1].end_s) != (span.start_s, span.end_s):
        raise DualGlobError("this AP is no interval of an AP tier. Change its edges by hand, in the TextGrid window.")
    textgrid = grid.textgrid.copy()
    first = call(textgrid, "Get high interval at time", tier.number, span.start_s)
    while call(textgrid, "Get end time of interval", tier.number, first) < span.end_s:
        call(textgrid, "Remove right boundary", tier.number, first)
    for time_s in sorted({edge_s for ap in aps for edge_s in ap[:2]} - {span.start_s, span.end_s}):
        call(textgrid, "Insert boundary", tier.number, time_s)
    for start_s, _, text in aps:
        number = call(textgrid, "Get high interval at time", tier.number, start_s)
        call(textgrid, "Set interval text", tier.number, number, text)
    return grid.with_content_of(Grid.from_praat(textgrid))
