"""The two sides of a comparison, from one speaker's tiers: the model's own answers, and a person's work."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from praat_dualglob.corpus.record_text import parse_records, span_digest
from praat_dualglob.corpus.records import (
    CONFIDENCE_TIER,
    MISPLACED,
    TRAINED_ON,
    named_tier,
    read_entries,
)
from praat_dualglob.corpus.references import Unreadable, read_references
from praat_dualglob.corpus.spans import Span, overlapping
from praat_dualglob.corpus.tiers import Item, Tier
from praat_dualglob.ktobi.patterns import UNKNOWN


@dataclass(frozen=True, slots=True)
class Prediction:
    """One AP of the side that is scored. `moved` says that a boundary was moved after the model had answered."""

    start_s: float
    end_s: float
    pattern: str | None
    ending: str | None = None
    confidence: float | None = None
    trained_on: bool = False
    moved: bool = False


def model_predictions(tiers: Sequence[Tier], prefix: str) -> list[Prediction]:
    """The answers in `dg-confidence`, whatever stands in `dg-pattern` now.

    An interval that a person merged or split holds no answer for its own span, and is left out.
    """
    tier = named_tier(tiers, prefix, CONFIDENCE_TIER)
    predictions = []
    for start_s, end_s, text in tier.items if tier else ():
        records, _ = parse_records(text)
        if len(records) == 1 and MISPLACED.isdisjoint((record := records[0]).flags):
            ending = None if record.pattern == UNKNOWN else record.boundary_tone
            trained_on, moved = TRAINED_ON in record.flags, record.span_digest != span_digest(start_s, end_s)
            predictions.append(Prediction(start_s, end_s, record.pattern, ending, record.confidence, trained_on, moved))
    return predictions


def tier_predictions(
    spans: Sequence[Span], labels: Tier, boundaries: Tier | None, *, fold: bool
) -> tuple[list[Prediction], list[Item], list[Unreadable]]:
    """What a tier says of each span, its labels that fit no span, and those that cannot be read.

    A bare `?` is an answer here, and a wrong one.
    """
    found = read_references(spans, labels, boundaries, fold=fold)
    patterns = list(found.patterns)
    unreadable = []
    for label in found.unreadable:
        near = overlapping(label, spans)
        if (label.tier, label.text) == (labels.name, UNKNOWN) and len(near) == 1:
            patterns[near[0]] = UNKNOWN
        else:
            unreadable.append(label)
    rows = zip(spans, patterns, found.endings, strict=True)
    predictions = [Prediction(span.start_s, span.end_s, pattern, ending) for span, pattern, ending in rows]
    return predictions, list(found.unmatched), unreadable


def checked_labels(tiers: Sequence[Tier], prefix: str, tier: Tier) -> tuple[Tier, Tier, list[Item]]:
    """What a person has accepted or changed in `dg-pattern` or `dg-tones`, with those APs' endings as a tier.

    The rest is the model's own, and would only agree with itself. Last come the corrections that no longer fit an AP.
    """
    checked = [entry for entry in read_entries(tiers, prefix) if entry.is_checked and entry.label]
    entries = [entry for entry in checked if entry.is_trainable]
    misplaced = [Item(each.start_s, each.end_s, each.label) for each in checked if not each.is_trainable]
    labels = [
        Item(each.start_s, each.end_s, " ".join(point.text for point in each.points) if tier.is_points else each.label)
        for each in entries
    ]
    endings = [Item(each.start_s, each.end_s, each.boundary_tone or "-") for each in entries if each.points]
    no_ap = Item(-inf, -inf, "-")  # so that the unchecked APs stay unknown, even where all the checked ones end an IP
    return Tier(tier.name, tuple(labels)), Tier(tier.name, (no_ap, *endings)), misplaced
