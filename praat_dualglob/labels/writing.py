"""An utterance's tiers, each AP sealed with the digest that will show whether a person has changed it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from praat_dualglob.contours.cleaning import clean_pitch
from praat_dualglob.errors import DualGlobError
from praat_dualglob.labels.agreement import agreed, as_it_stands
from praat_dualglob.labels.merging import merge, model_entry
from praat_dualglob.labels.ownership import LABEL_TIERS, Earlier, read_earlier, stamps_of
from praat_dualglob.labels.reading import TONES_TIER, Entry, State, named_tier, points_of
from praat_dualglob.labels.record import CHECKED, KEPT, content_digest, span_digest, tier_digest, with_stamps
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.praat import fit, tidy
from praat_dualglob.textgrid.roles import AP_TIER, PHONE_TIER, SYLLABLE_TIER, WORD_TIER
from praat_dualglob.textgrid.tiers import Item, Span, Tier, counterpart, overlapping
from praat_dualglob.tones import place_tones
from praat_dualglob.utterance import AP, Tone, Utterance

_STATUS = {State.UNTOUCHED: "", State.EDITED: CHECKED, State.CHECKED: CHECKED, State.UNRECORDED: KEPT}


def label_tiers_of(
    utterance: Utterance, old: Sequence[Tier], *, force: bool, only: tuple[float, float] | None = None
) -> tuple[list[Tier], tuple[AP, ...], list[str]]:
    """The three tiers of a predicted utterance, merged with a person's work in `old`; its APs as they then stand; and
    what to tell that person.

    With `only`, just the APs in that span of time are written and returned.
    """
    aps, prefix = utterance.aps, utterance.prefix
    fresh = list(map(model_entry, aps))
    earlier = Earlier() if force else read_earlier(old, prefix)
    entries, points = merge(earlier, fresh)
    told: list[tuple[Entry, str]] = []
    if any(entry.is_checked for entry in entries):
        entries, points, told = _in_agreement(utterance, entries, points)
    tiers = entry_tiers(entries, points, prefix)
    chosen = range(len(aps))
    if only is not None:
        span = _reach(only, aps, [*tiers, *old], prefix)
        chosen, tiers = overlapping(span, aps), spliced(tiers, old, span)
        told = [each for each in told if overlapping(each[0], [span])]
    if earlier == Earlier():
        return tiers, aps[chosen.start : chosen.stop], []
    ranges, standing = points_of(entries, points), []
    for ap in aps[chosen.start : chosen.stop]:
        if (found := counterpart(ap, entries)) is not None:
            own = tuple(points[ranges[found].start : ranges[found].stop])
            ap = as_it_stands(ap, replace(entries[found], points=own))
        standing.append(ap)
    return tiers, tuple(standing), [line for _, line in told]


def _in_agreement(
    utterance: Utterance, entries: list[Entry], points: list[Item]
) -> tuple[list[Entry], list[Item], list[tuple[Entry, str]]]:
    clean = cache(lambda: clean_pitch(utterance.track, utterance.aps))

    def place(entry: Entry, pattern: str, ending: str) -> Sequence[Tone] | None:
        home = counterpart(entry, utterance.aps)
        return (
            None if home is None else place_tones(utterance.track, utterance.aps[home], pattern, ending, clean=clean())
        )

    every, settled, told = set(points), [], []
    for entry, span in zip(entries, points_of(entries, points), strict=True):
        own = tuple(points[span.start : span.stop])
        new, line = agreed(replace(entry, points=own), place)
        every.difference_update(own)
        every.update(new.points)
        settled.append(new)
        told += [(new, line)] * bool(line)
    return settled, sorted(every), told


def derived_tiers_of(utterance: Utterance, grid: Grid, replaced: Sequence[Tier]) -> tuple[list[Tier], dict[str, str]]:
    """The tiers that the tool worked out, and the stamps. An edited tier keeps its old stamp, so it stays edited."""
    prefix = utterance.prefix
    remaining = {tier.name for tier in grid.tiers} - {tier.name for tier in replaced}
    stamps = {name: stamp for name, stamp in stamps_of(grid.tiers, prefix).items() if prefix + name in remaining}
    syllables = [syllable for ap in utterance.aps for syllable in ap.syllables]
    units: dict[str, Sequence[AP | Item]] = {
        WORD_TIER: utterance.words,
        AP_TIER: utterance.aps,
        SYLLABLE_TIER: syllables,
        PHONE_TIER: utterance.phones,
    }
    tiers = []
    for name in utterance.derived:
        tiers.append(Tier(prefix + name, tuple(Item(unit.start_s, unit.end_s, unit.text) for unit in units[name])))
        stamps[name] = tier_digest(tidy(fit(tiers[-1], grid.start_s, grid.end_s)).items)
    return tiers, stamps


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


def _reach(only: tuple[float, float], phrases: Sequence[AP], tiers: Sequence[Tier], prefix: str) -> Span:
    """The APs under a selection or cursor, widened until no old or new label crosses an edge."""
    start_s, end_s = sorted(only)
    slack_s = min(0.001, (end_s - start_s) / 2)  # a selection's edges are rounded on their way here
    selected = [each for each in phrases if each.start_s <= end_s - slack_s and start_s + slack_s < each.end_s]
    if not selected:
        return Item(-np.inf, -np.inf, "")
    names = [prefix + name for name in LABEL_TIERS]
    layers: list[Sequence[Span]] = [
        phrases,
        *(tier.items for tier in tiers if tier.name in names and not tier.is_points),
    ]
    span = Item(selected[0].start_s, selected[-1].end_s, "")
    while True:
        touched = [span, *(layer[index] for layer in layers for index in overlapping(span, layer))]
        wider = Item(min(each.start_s for each in touched), max(each.end_s for each in touched), "")
        if wider == span:
            return span
        span = wider
