"""Entries as tiers, each sealed with the digest that will show whether a person has changed it."""

from collections.abc import Sequence
from dataclasses import replace

from praat_dualglob.annotation.ownership import LABEL_TIERS
from praat_dualglob.corpus.record_text import CHECKED, KEPT, content_digest, span_digest, with_stamps
from praat_dualglob.corpus.records import TONES_TIER, Entry, State, named_tier, points_of
from praat_dualglob.corpus.spans import Span
from praat_dualglob.corpus.tiers import Item, Tier
from praat_dualglob.errors import DualGlobError

_STATUS = {State.UNTOUCHED: "", State.EDITED: CHECKED, State.CHECKED: CHECKED, State.UNRECORDED: KEPT}


def record_item(entry: Entry, points: Sequence[Item]) -> Item:
    """The `dg-confidence` interval of an entry with these points."""
    record = entry.record and replace(
        entry.record,
        status=_STATUS[entry.state],
        span_digest=span_digest(entry.start_s, entry.end_s),
        content_digest=content_digest(entry.label, points),
    )
    return Item(entry.start_s, entry.end_s, f"{record or ''} {entry.note}".strip())


def entry_tiers(entries: Sequence[Entry], points: Sequence[Item], prefix: str) -> list[Tier]:
    """`dg-pattern`, `dg-tones` and `dg-confidence`."""
    labels = [Item(entry.start_s, entry.end_s, entry.label) for entry in entries if entry.label]
    spans = points_of(entries, points)
    records = [record_item(entry, points[span.start : span.stop]) for entry, span in zip(entries, spans, strict=True)]
    return [
        Tier(prefix + name, tuple(items), is_points=name == TONES_TIER)
        for name, items in zip(LABEL_TIERS, (labels, points, records), strict=True)
    ]


def spliced(new: Sequence[Tier], old: Sequence[Tier], span: Span) -> list[Tier]:
    """The `new` tiers within `span`, and their namesakes among the `old` outside it. No interval may cross it."""

    def is_within(item: Item) -> bool:
        return span.start_s < (item.start_s + item.end_s) / 2 <= span.end_s

    found = [named_tier(old, tier.name.removesuffix(name), name) for tier, name in zip(new, LABEL_TIERS, strict=True)]
    tiers = []
    for tier, before in zip(new, found, strict=True):
        if before is None and any(found):  # Restored in part, it would make every other AP look edited.
            raise DualGlobError(f"the tier {tier.name} has been removed. Annotate the whole TextGrid to restore it.")
        outside = [item for item in before.items if not is_within(item)] if before else []
        tiers.append(replace(tier, items=tuple(sorted([*outside, *filter(is_within, tier.items)]))))
    return tiers


def stamped(tiers: Sequence[Tier], stamps: dict[str, str]) -> list[Tier]:
    labels, tones, records = tiers
    return [labels, tones, replace(records, items=with_stamps(records.items, stamps))]
