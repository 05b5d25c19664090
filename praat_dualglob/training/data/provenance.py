"""Keeping the model's own unchecked answers out of its training data, under their own tier's name or another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from praat_dualglob.corpus.records import (
    BLIND_TIER,
    CONFIDENCE_TIER,
    COPY_SHARE,
    FEWEST_TO_TELL_A_COPY,
    PATTERN_TIER,
    TONES_TIER,
    Entry,
    State,
    named_tier,
    read_entries,
)
from praat_dualglob.corpus.references import References
from praat_dualglob.corpus.spans import counterpart
from praat_dualglob.corpus.tiers import Item, Tier
from praat_dualglob.corpus.voices import Voice
from praat_dualglob.ktobi.spellings import read_label

UNCHECKED = "the model's own answer, which nobody has checked"
DOUBTFUL = "nothing shows that a person gave this label to this AP"
COPIED = (
    "the same as the model's unchecked answer, on a tier that seems to be a copy of the model's. "
    "If a person did go through it, remove the dg- tiers"
)

_FEWEST_IN_CORPUS = 20


@dataclass(frozen=True)
class Provenance:
    """How one speaker's labels stand to our tiers. The tuples hold positions of APs."""

    refused: tuple[tuple[int, str], ...] = ()  # certainly no person's, with the reason
    echoes: tuple[int, ...] = ()  # the same as an unchecked answer
    compared: int = 0  # labels that have an unchecked answer beside them
    betrayed: bool = False  # the tier bears a mark of ours
    endings: tuple[tuple[int, str], ...] = ()  # boundary tones that a person checked on our tone tier


def provenance_of(tiers: Sequence[Tier], labels: Tier, voice: Voice, references: References) -> Provenance:
    name = labels.name.removeprefix(voice.prefix)
    if name == BLIND_TIER:
        return Provenance()
    entries = read_entries(tiers, voice.prefix)
    found = [(index, counterpart(voice.units[index], entries)) for index, p in enumerate(references.patterns) if p]
    pairs = [(index, None if at is None else entries[at]) for index, at in found]
    if name in (PATTERN_TIER, TONES_TIER):
        refused, endings = [], []
        for index, entry in pairs:
            if not entry or not entry.is_trainable or _was_overruled(entry, references.patterns[index]):
                refused.append((index, UNCHECKED if entry and entry.state is State.UNTOUCHED else DOUBTFUL))
            elif _on_points(entry) == references.patterns[index]:
                endings.append((index, entry.boundary_tone))
        return Provenance(refused=tuple(refused), endings=tuple(endings))
    unchecked = [(index, entry) for index, entry in pairs if entry and entry.record and not entry.is_checked]
    echoes = tuple(i for i, entry in unchecked if entry.record and entry.record.pattern == references.patterns[i])
    # Our tiers stand together, so a renamed one is missing, and this one stands where it stood.
    original, follower = (TONES_TIER, CONFIDENCE_TIER) if labels.is_points else (PATTERN_TIER, TONES_TIER)
    following = [tier.name.removeprefix(voice.prefix) for tier in tiers[labels.number : labels.number + 1]]
    is_renamed = following == [follower] and named_tier(tiers, voice.prefix, original) is None
    betrayed = is_renamed or PATTERN_TIER in name or TONES_TIER in name or _shares_points(labels, entries)
    return Provenance(echoes=echoes, compared=len(unchecked), betrayed=betrayed)


def _on_points(entry: Entry) -> str | None:
    return read_label(" ".join(point.text for point in entry.points), on_points=True).pattern


def _was_overruled(entry: Entry, pattern: str | None) -> bool:
    """This tier still has the model's answer, and the person wrote another on the other one."""
    said = {read_label(entry.label).pattern, _on_points(entry)} - {None}
    return entry.record is not None and entry.record.pattern == pattern and len(said) > 1


def _shares_points(labels: Tier, entries: Sequence[Entry]) -> bool:
    """No hand puts several points at the very times of ours."""
    ours: set[Item] = {point for entry in entries if not entry.is_checked for point in entry.points}
    return labels.is_points and 2 * len(ours.intersection(labels.items)) > len(labels.items)


def copies_among(provenances: Sequence[Provenance]) -> list[bool]:
    """Whether each label tier began as a copy of ours. A short file may agree by chance, so the corpus tells."""

    def agrees(group: Sequence[Provenance], fewest: int) -> bool:
        compared = sum(each.compared for each in group)
        return compared >= fewest and sum(len(each.echoes) for each in group) >= COPY_SHARE * compared

    everywhere = agrees(provenances, _FEWEST_IN_CORPUS)
    return [everywhere or each.betrayed or agrees([each], FEWEST_TO_TELL_A_COPY) for each in provenances]


def without_predictions(
    references: References, provenance: Provenance, *, is_copy: bool
) -> tuple[References, list[tuple[int, str]]]:
    """The labels that a person gave, and the position of each of the others with the reason."""
    left_out = [*provenance.refused, *((index, COPIED) for index in provenance.echoes if is_copy)]
    patterns, endings = list(references.patterns), list(references.endings)
    for index, ending in provenance.endings:
        endings[index] = ending if endings[index] is None else endings[index]
    for index, _ in left_out:
        patterns[index] = endings[index] = None
    return replace(references, patterns=tuple(patterns), endings=tuple(endings)), left_out
