"""Splitting an AP between two words, and joining it with the next, on whichever tier holds the APs."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from parselmouth.praat import call

from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.reading import spoken_syllables
from praat_dualglob.phrasing.utterances import tiers_by_speaker, words_of
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.roles import AP_ROLE
from praat_dualglob.textgrid.speech import Spoken
from praat_dualglob.textgrid.tiers import Item, Span, Tier, overlapping
from praat_dualglob.utterance import AP, Utterance


class Phrasing(NamedTuple):
    """One speaker's tier of APs, which is None where they come from break indices, and their words."""

    tier: Tier | None
    words: Spoken


def phrasing_of(grid: Grid, prefix: str, settings: Settings) -> Phrasing:
    for own in tiers_by_speaker(grid.tiers, settings):
        if Utterance(voice=own.name).prefix == prefix:
            return Phrasing(own.find(AP_ROLE), words_of(own))
    return Phrasing(None, Spoken(()))


def splits(ap: AP, words: Spoken) -> list[tuple[Item, Item]]:
    """The two parts at each edge between words, as a tier shows those, or else the spaces in the AP's text."""
    inside, texts = list(words.within(Item(ap.start_s, ap.end_s))), ap.text.split()
    counts = [len(spoken_syllables(text)) for text in texts]
    if len(inside) < 2 and all(counts) and sum(counts) == len(ap.syllables):
        inside = [
            Item(ap.syllables[stop - count].start_s, ap.syllables[stop - 1].end_s, text)
            for text, count, stop in zip(texts, counts, accumulate(counts), strict=True)
        ]
    return [
        (
            Item(ap.start_s, inside[at - 1].end_s, _text(inside[:at])),
            Item(inside[at].start_s, ap.end_s, _text(inside[at:])),
        )
        for at in range(1, len(inside))
    ]


def joined(aps: Sequence[AP]) -> Item:
    return Item(aps[0].start_s, aps[-1].end_s, _text(aps))


def _text(parts: Sequence[Item | AP]) -> str:
    return " ".join(part.text for part in parts)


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
