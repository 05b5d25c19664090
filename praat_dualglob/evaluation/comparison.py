"""From one grid's tiers to the APs that can be scored, and an account of those that cannot."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

from praat_dualglob.errors import DualGlobError, UsageError, caused_by
from praat_dualglob.evaluation.cases import Case
from praat_dualglob.ktobi.flags import MISPLACED, TRAINED_ON
from praat_dualglob.ktobi.hangul import expected_first_tone
from praat_dualglob.ktobi.patterns import UNKNOWN
from praat_dualglob.ktobi.spellings import read_label
from praat_dualglob.labels.reading import CONFIDENCE_TIER, PATTERN_TIER, TONES_TIER, free_part, named_tier, read_entries
from praat_dualglob.labels.references import (
    BOUNDARY_ROLE,
    References,
    Unreadable,
    find_label_tier,
    read_references,
    usual_boundary_tier,
    written_labels,
)
from praat_dualglob.phrasing.syllables import UNKNOWN_SYLLABLE
from praat_dualglob.phrasing.utterances import SpeakerTiers, read_utterances, tiers_by_speaker
from praat_dualglob.pipeline import NOT_ANNOTATED
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.roles import AP_ROLE, SYLLABLE_ROLE, WORD_ROLE, list_tiers, no_such_tier, split_speaker
from praat_dualglob.textgrid.speech import Spoken
from praat_dualglob.textgrid.tiers import Item, Span, Tier, counterpart, overlapping
from praat_dualglob.utterance import AP, Label, Utterance

NO_REFERENCE = "no reference tier"


@dataclass(frozen=True)
class Choice:
    """The tiers to compare, by name or number. No `predicted` means the model's own answers."""

    reference: str | None = None
    predicted: str | None = None
    boundary: str | None = None
    predicted_boundary: str | None = None
    fold: bool = False


@dataclass
class Comparison:
    """One speaker in one grid; `voice` is their name where the grid has several.

    `other_spans` are the reference's patterns whose AP the other side does not have.
    """

    voice: str
    reference_tier: str
    cases: list[Case] = field(default_factory=list)
    references: list[Item] = field(default_factory=list)  # the APs that are scored, each with its reference
    other_spans: list[Item] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    unlabelled: int = 0  # references where the other person's tier is empty
    moved: int = 0
    blank_medial: frozenset[int] = frozenset()  # these two as in References
    marks_medial: bool = False
    by_model: bool = False
    from_review: bool = False
    ip_ends_given: bool = False


def compare_tiers(
    tiers: Sequence[Tier], choice: Choice, settings: Settings, labelled: Sequence[Utterance] = ()
) -> list[Comparison]:
    """One comparison for each speaker who has the chosen tiers.

    The predictions in `labelled`, if that is given, are scored in place of the grid's own `dg-confidence`.
    """
    utterances = labelled or _utterances(tiers, settings)

    def chosen(name: str | None, option: str) -> list[Tier | None]:
        found = [find_label_tier(tiers, name, prefix=v.prefix, option=option) if name else None for v in utterances]
        if name and not any(found):
            with caused_by(NO_REFERENCE if option == "--reference-tier" else ""):
                raise no_such_tier(tiers, name, option=option)
        return found

    comparisons = []
    for voice, reference, predicted, boundary, predicted_boundary in zip(
        utterances,
        chosen(choice.reference, "--reference-tier"),
        chosen(choice.predicted, "--predicted-tier"),
        chosen(choice.boundary, BOUNDARY_ROLE.option),
        chosen(choice.predicted_boundary, "--predicted-boundary-tier"),
        strict=True,
    ):
        if (choice.reference and not reference) or (choice.predicted and not predicted):
            continue
        _check_pair(reference, predicted, tiers)
        result = Comparison(voice.voice, reference.name if reference else "")
        result.ip_ends_given = voice.has_ip_ends
        if reference and _is_ours(reference, tiers):
            result.from_review = True
            reference, endings, result.other_spans = checked_labels(tiers, _prefix(reference), reference)
            boundary = boundary or endings
        elif reference and not boundary:
            usual = usual_boundary_tier(tiers, prefix=voice.prefix)
            has_own = usual is not reference and any(read_label(item.text).ending for item in reference.items)
            boundary = None if has_own or usual in (predicted, predicted_boundary) else usual
        elsewhere: list[Item] = []
        moved: set[float] = set()
        if predicted and not _is_ours(predicted, tiers):
            spans = _spans(predicted, reference, voice, tiers)
            predictions, elsewhere, result.unreadable = tier_predictions(
                spans, predicted, predicted_boundary, fold=choice.fold
            )
        else:
            result.by_model = True
            predictions, moved = (list(voice.aps), moved) if labelled else model_predictions(tiers, voice.prefix)
            if not predictions:
                raise DualGlobError(
                    f"no answers in a tier {voice.prefix}{CONFIDENCE_TIER}. Run annotate first.", NOT_ANNOTATED
                )
        nothing = (None,) * len(predictions)
        found = (
            read_references(predictions, reference, boundary, fold=choice.fold)
            if reference
            else References(nothing, nothing)
        )
        _fill(result, predictions, elsewhere, found, voice.units)
        result.moved = sum(bool(p) and ap.start_s in moved for ap, p in zip(predictions, found.patterns, strict=True))
        comparisons.append(result)
    if not comparisons:
        raise DualGlobError(f"the two tiers are of different speakers. {list_tiers(tiers)} Choose one speaker's.")
    return comparisons


def _prefix(tier: Tier) -> str:
    return tier.name.removesuffix(split_speaker(tier.name)[1])


def _is_ours(tier: Tier, tiers: Sequence[Tier]) -> bool:
    """Without its records, a tier with one of our names is a tier like any other."""
    is_named_so = split_speaker(tier.name)[1] in (PATTERN_TIER, TONES_TIER, CONFIDENCE_TIER)
    return is_named_so and named_tier(tiers, _prefix(tier), CONFIDENCE_TIER) is not None


def _check_pair(reference: Tier | None, predicted: Tier | None, tiers: Sequence[Tier]) -> None:
    if reference and split_speaker(reference.name)[1] == CONFIDENCE_TIER:
        raise UsageError(
            f"{CONFIDENCE_TIER} holds the model's own answers, so it cannot be the reference. "
            f"For your corrections, give --reference-tier {PATTERN_TIER}."
        )
    if (
        reference
        and not predicted
        and reference.name.endswith((PATTERN_TIER, TONES_TIER))
        and not _is_ours(reference, tiers)
    ):
        raise DualGlobError(
            f"without {CONFIDENCE_TIER}, nothing tells a person's labels in {reference.name} from the model's own. "
            "If they are all a person's, rename the tier."
        )
    if reference and reference is predicted:
        raise UsageError(
            f'--reference-tier and --predicted-tier are both tier {reference.number} "{reference.name}". '
            "Leave out --predicted-tier to score the model."
        )


def _utterances(tiers: Sequence[Tier], settings: Settings) -> list[Utterance]:
    """Labels can be compared in a grid with no AP or word tier too. Syllables then give the text, if there are any."""
    speakers = tiers_by_speaker(tiers, settings)
    if any(speaker.find(AP_ROLE) or speaker.find(WORD_ROLE) for speaker in speakers):
        return read_utterances(tiers, settings)
    return [Utterance(words=_bare_syllables(speaker), voice=speaker.name) for speaker in speakers]


def _bare_syllables(speaker: SpeakerTiers) -> tuple[AP, ...]:
    tier = speaker.find(SYLLABLE_ROLE)
    return tuple(AP(*item, (item,)) for item in Spoken(tier.items if tier else ()).items)


def _spans(predicted: Tier, reference: Tier | None, voice: Utterance, tiers: Sequence[Tier]) -> Sequence[Span]:
    """The APs to compare by: the labelled intervals, and the AP tier's in their gaps. Points have none of their own."""
    if intervals := next((tier for tier in (predicted, reference) if tier and not tier.is_points), None):
        labelled = written_labels(intervals)
        rooms = [free_part(unit, labelled) for unit in voice.units if voice.aps and counterpart(unit, labelled) is None]
        return sorted([*labelled, *filter(None, rooms)])
    if not voice.aps:
        raise DualGlobError(f"points need a tier of APs to be grouped by. {list_tiers(tiers)} Name one with --ap-tier.")
    return voice.units


def _fill(
    result: Comparison,
    predictions: Sequence[AP],
    elsewhere: Sequence[Item],
    found: References,
    units: Sequence[AP],
) -> None:
    """`elsewhere` holds the predicted labels that fit none of the APs."""
    result.unreadable += dict.fromkeys(found.unreadable)
    result.blank_medial, result.marks_medial = found.blank_medial, found.marks_medial
    lone = list(found.unmatched)
    texts = _texts(predictions, units)
    for each, pattern, ending, text in zip(predictions, found.patterns, found.endings, texts, strict=True):
        result.cases.append(case_of(each, pattern, ending, *text))
        if pattern and each.pattern:
            result.references.append(Item(each.start_s, each.end_s, pattern))
        elif pattern:
            lone.append(Item(each.start_s, each.end_s, pattern))
    labelled = [each for each in predictions if each.pattern]
    for item in sorted(lone):
        if result.by_model or overlapping(item, labelled) or overlapping(item, elsewhere):
            result.other_spans.append(item)
        else:
            result.unlabelled += 1


def _texts(spans: Sequence[Span], units: Sequence[AP]) -> list[tuple[int | None, str]]:
    """Each span's number of syllables and the first tone that its spelling predicts."""
    middles_s = [(syllable.start_s + syllable.end_s) / 2 for unit in units for syllable in unit.syllables]
    syllables = [syllable.text for unit in units for syllable in unit.syllables]
    onsets = [text for unit in units for text in (unit.text, *(syllable.text for syllable in unit.syllables[1:]))]
    texts: list[tuple[int | None, str]] = []
    for span in spans:
        first, stop = bisect_left(middles_s, span.start_s), bisect_left(middles_s, span.end_s)
        is_known = stop > first and UNKNOWN_SYLLABLE not in syllables[first:stop]
        texts.append((stop - first, expected_first_tone(onsets[first])) if is_known else (None, ""))
    return texts


def model_predictions(tiers: Sequence[Tier], prefix: str) -> tuple[list[AP], set[float]]:
    """The answers in `dg-confidence`, whatever stands in `dg-pattern` now, and the starts of those that were moved.

    An interval that a person merged or split holds no answer for its own span, and is left out.
    """
    entries = [
        entry
        for entry in read_entries([tier for tier in tiers if tier.name == prefix + CONFIDENCE_TIER], prefix)
        if entry.record and not entry.joined and MISPLACED.isdisjoint(entry.flags)
    ]
    aps = [AP(each.start_s, each.end_s, "", (), flags=each.flags, prediction=each.record) for each in entries]
    return aps, {each.start_s for each in entries if each.moved}


def case_of(ap: AP, reference: str | None, ending: str | None, syllables: int | None, onset_tone: str) -> Case:
    """The side that is scored is the AP's prediction or, failing that, its label."""
    if ap.prediction:
        said = Label(ap.predicted, None if ap.predicted == UNKNOWN else ap.prediction.boundary_tone)
    else:
        said = ap.label or Label("")
    confidence, is_known = ap.confidence and round(ap.confidence, 2), TRAINED_ON in ap.flags  # as the tiers hold it
    return Case(
        reference, said.pattern or None, confidence, ending, said.ending, syllables, onset_tone, trained_on=is_known
    )


def tier_predictions(
    spans: Sequence[Span], labels: Tier, boundaries: Tier | None, *, fold: bool
) -> tuple[list[AP], list[Item], list[Unreadable]]:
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
    predictions = [
        AP(span.start_s, span.end_s, "", (), label=Label(pattern or "", ending)) for span, pattern, ending in rows
    ]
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
