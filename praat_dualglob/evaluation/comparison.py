"""From one grid's tiers to the APs that can be scored, and an account of those that cannot."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

from praat_dualglob.corpus.labels import Spoken
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.corpus.records import CONFIDENCE_TIER, PATTERN_TIER, TONES_TIER, free_part, named_tier
from praat_dualglob.corpus.references import (
    BOUNDARY,
    References,
    Unreadable,
    find_label_tier,
    read_references,
    usual_boundary_tier,
    written_labels,
)
from praat_dualglob.corpus.spans import Span, counterpart, overlapping
from praat_dualglob.corpus.speaker_tiers import SpeakerTiers, tiers_by_speaker
from praat_dualglob.corpus.syllables import UNKNOWN_SYLLABLE
from praat_dualglob.corpus.tier_choice import AP, SYLLABLE, WORD, list_tiers, no_such_tier, split_speaker
from praat_dualglob.corpus.tiers import Item, Tier
from praat_dualglob.corpus.voices import Voice, read_voices
from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.evaluation.cases import Case
from praat_dualglob.evaluation.sides import Prediction, checked_labels, model_predictions, tier_predictions
from praat_dualglob.ktobi.hangul import expected_first_tone
from praat_dualglob.ktobi.spellings import read_label
from praat_dualglob.ktobi.units import Phrase, Syllable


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
    other_spans: list[Item] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    unlabelled: int = 0  # references where the other person's tier is empty
    moved: int = 0
    blank_medial: frozenset[int] = frozenset()  # these two as in References
    marks_medial: bool = False
    by_model: bool = False
    from_review: bool = False
    ip_ends_given: bool = False


class MissingTierError(DualGlobError):
    """The grid has no reference tier."""


class NotAnnotatedError(DualGlobError):
    """The model's answers are wanted, and the grid holds none."""


def compare_tiers(
    tiers: Sequence[Tier], choice: Choice, options: CorpusOptions, *, answers: Sequence[Tier] | None = None
) -> list[Comparison]:
    """One comparison for each speaker who has the chosen tiers.

    `answers` are the tiers of a freshly annotated copy, to be scored in place of the grid's own `dg-confidence`.
    """
    annotated = tiers if answers is None else answers
    voices = _voices(annotated, options)

    def chosen(name: str | None, option: str) -> list[Tier | None]:
        found = [find_label_tier(tiers, name, prefix=v.prefix, option=option) if name else None for v in voices]
        if name and not any(found):
            kind = MissingTierError if option == "--reference-tier" else DualGlobError
            raise kind(str(no_such_tier(tiers, name, option=option)))
        return found

    comparisons = []
    for voice, reference, predicted, boundary, predicted_boundary in zip(
        voices,
        chosen(choice.reference, "--reference-tier"),
        chosen(choice.predicted, "--predicted-tier"),
        chosen(choice.boundary, BOUNDARY.option),
        chosen(choice.predicted_boundary, "--predicted-boundary-tier"),
        strict=True,
    ):
        if (choice.reference and not reference) or (choice.predicted and not predicted):
            continue
        _check_pair(reference, predicted, tiers)
        result = Comparison(voice.name, reference.name if reference else "")
        result.ip_ends_given = any(unit.ip_final is not None for unit in voice.units)
        if reference and _is_ours(reference, tiers):
            result.from_review = True
            reference, endings, result.other_spans = checked_labels(tiers, _prefix(reference), reference)
            boundary = boundary or endings
        elif reference and not boundary:
            usual = usual_boundary_tier(tiers, prefix=voice.prefix)
            has_own = usual is not reference and any(read_label(item.text).ending for item in reference.items)
            boundary = None if has_own or usual in (predicted, predicted_boundary) else usual
        elsewhere: list[Item] = []
        if predicted and not _is_ours(predicted, tiers):
            spans = _spans(predicted, reference, voice, tiers)
            predictions, elsewhere, result.unreadable = tier_predictions(
                spans, predicted, predicted_boundary, fold=choice.fold
            )
        else:
            result.by_model = True
            predictions = model_predictions(annotated, voice.prefix)
            if not predictions and answers is None:
                raise NotAnnotatedError(f"no answers in a tier {voice.prefix}{CONFIDENCE_TIER}. Run annotate first.")
        nothing = (None,) * len(predictions)
        found = (
            read_references(predictions, reference, boundary, fold=choice.fold)
            if reference
            else References(nothing, nothing)
        )
        _fill(result, predictions, elsewhere, found, voice.units)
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


def _voices(tiers: Sequence[Tier], options: CorpusOptions) -> list[Voice]:
    """Labels can be compared in a grid with no AP or word tier too. Syllables then give the text, if there are any."""
    speakers = tiers_by_speaker(tiers, options)
    if any(speaker.find(AP) or speaker.find(WORD) for speaker in speakers):
        return read_voices(tiers, options)
    return [Voice(speaker.name, _bare_syllables(speaker), has_aps=False) for speaker in speakers]


def _bare_syllables(speaker: SpeakerTiers) -> tuple[Phrase, ...]:
    tier = speaker.find(SYLLABLE)
    return tuple(Phrase(*item, (Syllable(*item),)) for item in Spoken(tier.items if tier else ()).items)


def _spans(predicted: Tier, reference: Tier | None, voice: Voice, tiers: Sequence[Tier]) -> Sequence[Span]:
    """The APs to compare by: the labelled intervals, and the AP tier's in their gaps. Points have none of their own."""
    if intervals := next((tier for tier in (predicted, reference) if tier and not tier.is_points), None):
        labelled = written_labels(intervals)
        rooms = [
            free_part(unit, labelled) for unit in voice.units if voice.has_aps and counterpart(unit, labelled) is None
        ]
        return sorted([*labelled, *filter(None, rooms)])
    if not voice.has_aps:
        raise DualGlobError(f"points need a tier of APs to be grouped by. {list_tiers(tiers)} Name one with --ap-tier.")
    return voice.units


def _fill(
    result: Comparison,
    predictions: Sequence[Prediction],
    elsewhere: Sequence[Item],
    found: References,
    units: Sequence[Phrase],
) -> None:
    """`elsewhere` holds the predicted labels that fit none of the APs."""
    result.unreadable += dict.fromkeys(found.unreadable)
    result.blank_medial, result.marks_medial = found.blank_medial, found.marks_medial
    lone = list(found.unmatched)
    texts = _texts(predictions, units)
    for each, pattern, ending, text in zip(predictions, found.patterns, found.endings, texts, strict=True):
        result.cases.append(
            Case(pattern, each.pattern, each.confidence, ending, each.ending, *text, trained_on=each.trained_on)
        )
        result.moved += bool(pattern and each.moved)
        if pattern and not each.pattern:
            lone.append(Item(each.start_s, each.end_s, pattern))
    labelled = [each for each in predictions if each.pattern]
    for item in sorted(lone):
        if result.by_model or overlapping(item, labelled) or overlapping(item, elsewhere):
            result.other_spans.append(item)
        else:
            result.unlabelled += 1


def _texts(spans: Sequence[Span], units: Sequence[Phrase]) -> list[tuple[int | None, str]]:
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
