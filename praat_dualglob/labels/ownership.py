"""Which of a grid's tiers are ours to rewrite, and what in them is a person's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from praat_dualglob.labels.reading import (
    CONFIDENCE_TIER,
    PATTERN_TIER,
    TONES_TIER,
    Entry,
    State,
    foreign_tier_error,
    named_tier,
    read_entries,
)
from praat_dualglob.labels.record import parse_records, read_stamps, tier_digest
from praat_dualglob.textgrid.roles import AP_TIER, PHONE_TIER, SYLLABLE_TIER, WORD_TIER
from praat_dualglob.textgrid.tiers import Item, Tier
from praat_dualglob.utterance import Utterance

LABEL_TIERS = (PATTERN_TIER, TONES_TIER, CONFIDENCE_TIER)
DERIVED_TIERS = (WORD_TIER, AP_TIER, SYLLABLE_TIER, PHONE_TIER)

_TONES = re.compile(r"[LHXa+%?>\s-]+", re.IGNORECASE)


@dataclass(frozen=True)
class Earlier:
    """One speaker's labels as the grid holds them. `loose_points` lie in no AP, so a person put them there."""

    entries: tuple[Entry, ...] = ()
    loose_points: tuple[Item, ...] = ()
    has_tones: bool = False


def read_earlier(tiers: Sequence[Tier], prefix: str) -> Earlier:
    entries = read_entries(tiers, prefix)
    tones = named_tier(tiers, prefix, TONES_TIER)
    owned = {point for entry in entries for point in entry.points}
    loose = [point for point in tones.items if point not in owned] if tones else []
    return Earlier(tuple(entries), tuple(loose), tones is not None)


def label_tiers(tiers: Sequence[Tier], prefix: str, *, force: bool) -> list[Tier]:
    """One speaker's three tiers, as far as they exist. Refuses a user's tier that merely has one of their names."""
    labels, tones, records = found = [named_tier(tiers, prefix, name) for name in LABEL_TIERS]
    if records and records.items and not any(parse_records(item.text)[0] for item in records.items):
        raise foreign_tier_error(records)
    for tier in filter(None, (labels, tones)):
        holds_tones = any(_TONES.fullmatch(item.text) for item in tier.items)
        # Without records, only the pair of tiers speaks for us: enough to add to them, not to drop anything.
        is_ours = (holds_tones or not force) if records else (holds_tones and labels and tones and not force)
        if tier.items and not is_ours:
            raise foreign_tier_error(tier)
    return list(filter(None, found))


def stamps_of(tiers: Sequence[Tier], prefix: str) -> dict[str, str]:
    return read_stamps(item for tier in tiers if tier.name == prefix + CONFIDENCE_TIER for item in tier.items)


def derived_tiers(tiers: Sequence[Tier]) -> list[tuple[Tier, bool]]:
    """The tiers of times that the tool once wrote, each with whether it is still as written."""
    found = []
    for name in DERIVED_TIERS:
        for tier in tiers:
            prefix = tier.name.removesuffix(name)
            if (
                prefix != tier.name
                and (stamp := stamps_of(tiers, prefix).get(name))
                and named_tier(tiers, prefix, name)
            ):
                found.append((tier, stamp == tier_digest(tier.items)))
    return found


def replaced_tiers(tiers: Sequence[Tier], utterance: Utterance, stale: Sequence[Tier], *, force: bool) -> list[Tier]:
    """Those that labelling this speaker rewrites. Refuses a grid in which one that is not ours would be among them."""
    prefix = utterance.prefix
    replaced = label_tiers(tiers, prefix, force=force)
    replaced += [tier for tier in stale if tier.name in [prefix + name for name in DERIVED_TIERS]]
    for name in utterance.derived:
        tier = named_tier(tiers, prefix, name)
        if tier and tier not in stale:
            if tier.items:
                raise foreign_tier_error(tier)
            replaced.append(tier)
    return replaced


def persons_work(tiers: Sequence[Tier], prefix: str) -> set[object]:
    """Everything in one speaker's `dg-` tiers that a person did, in a form to compare with another grid's."""
    earlier = read_earlier(tiers, prefix)
    work: set[object] = {*earlier.loose_points, *(entry.note for entry in earlier.entries if entry.note)}
    for entry in earlier.entries:
        if entry.state is not State.UNTOUCHED or entry.moved:
            work.add((entry.start_s, entry.end_s, entry.label, entry.points))
    return work | {tier.items for tier, as_written in derived_tiers(tiers) if not as_written}
