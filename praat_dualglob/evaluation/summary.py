"""Every score of a set of APs, beside what spelling alone would reach."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from praat_dualglob.evaluation import scores
from praat_dualglob.evaluation.cases import Case
from praat_dualglob.evaluation.scores import Calibration, ClassScore, Confusion, Share, share
from praat_dualglob.ktobi.patterns import SYMBOLS, UNKNOWN, is_boundary_tone

# The commonest pattern of each length and first tone in Table 1 of Joo and Lee (2026).
_USUAL = {"L": ("H", "LH", "LHH", "LHLH"), "H": ("H", "HH", "HLH", "HHLH")}
_LONGEST = 4  # syllables; longer APs have the same tones


# What a pattern says at each of the melody's four places.
_POSITIONS: dict[str, Callable[[str], object]] = {
    "initial": lambda pattern: pattern[0],
    "+H": lambda pattern: "+H" in SYMBOLS[pattern],
    "L+": lambda pattern: "L+" in SYMBOLS[pattern],
    "final": lambda pattern: pattern[-1],
}


def text_only_patterns(cases: Sequence[Case]) -> list[str]:
    """For each AP, the commonest reference among other speakers' APs of its length and onset tone.

    With only one speaker, the other APs stand in for other speakers. No AP's own reference is ever counted.
    """
    several = len({case.speaker for case in cases}) > 1
    keys = [
        ((case.syllables and min(case.syllables, _LONGEST), case.onset_tone), case.speaker if several else index)
        for index, case in enumerate(cases)
    ]
    every: defaultdict[object, Counter[str]] = defaultdict(Counter)
    own: defaultdict[object, Counter[str]] = defaultdict(Counter)
    for key, case in zip(keys, cases, strict=True):
        if case.reference:
            every[key[0]][case.reference] += 1
            own[key][case.reference] += 1
    guesses = {}
    for key in set(keys):
        (length, onset_tone), _ = key
        usual = _USUAL[onset_tone or "L"][(length or _LONGEST) - 1]
        others = every[key[0]] - own[key]
        guesses[key] = max(sorted({usual, *others}), key=lambda pattern: (others[pattern], pattern == usual))
    return [guesses[key] for key in keys]


@dataclass(frozen=True)
class Agreement:
    accuracy: Share
    macro_f1: float | None
    kappa: float | None


@dataclass(frozen=True)
class Group:
    """Some of the APs, such as one speaker's, with the text-only baseline's accuracy on the same ones."""

    accuracy: Share
    baseline: float | None


@dataclass(frozen=True)
class Boundaries:
    """`tone` is over the reference's IP-final APs; the IP-end shares are over APs whose position both sides give."""

    tone: Share
    confusions: tuple[Confusion, ...]
    ip_end_accuracy: Share
    ip_end_precision: Share
    ip_end_recall: Share


@dataclass(frozen=True)
class Onset:
    """The first tone against the onset consonant: `score` is the mean of the two shares, and needs both."""

    score: float | None
    high: Share
    low: Share


@dataclass(frozen=True)
class Scores:
    """docs/developers/method.md defines each. The names are the keys of the JSON file."""

    accuracy: Share
    speaker_interval: tuple[float, float] | None
    macro_f1: float | None
    kappa: float | None
    span_and_pattern: Share
    baseline: Agreement
    confident_half: float | None
    calibration: Calibration | None
    per_class: tuple[ClassScore, ...]
    confusions: tuple[Confusion, ...]
    per_position: dict[str, Share]
    per_ip_position: dict[str, Group]
    per_speaker: dict[str, Group]
    per_sex: dict[str, Group]
    boundaries: Boundaries | None
    onset: Onset
    unanswered: Share
    trained_on: int


def score_cases(cases: Sequence[Case], *, other_spans: int = 0) -> Scores:
    """`other_spans` counts the reference's patterns that are in no case, since the two sides phrase them apart."""
    scored = [case for case in cases if case.reference and case.predicted]
    reference, predicted = [str(case.reference) for case in scored], [str(case.predicted) for case in scored]
    pairs = list(zip(reference, predicted, strict=True))
    correct = [one == other for one, other in pairs]
    guesses = text_only_patterns(scored)
    guessed = [one == guess for one, guess in zip(reference, guesses, strict=True)]

    def grouped(name_of: Callable[[Case], str]) -> dict[str, Group]:
        rows = defaultdict(list)
        for case, *marks in zip(scored, correct, guessed, strict=True):
            rows[name_of(case)].append(marks)
        return {
            name: Group(_share_of([right for right, _ in marks]), _share_of([right for _, right in marks]).value)
            for name, marks in sorted(rows.items())
            if name
        }

    sure = [case.confidence for case in scored if case.confidence is not None]
    sure_correct = [case.reference == case.predicted for case in scored if case.confidence is not None]
    ranks = [case.confidence or 0.0 for case in scored]  # a `?` is the least confident answer of all
    agreement = _agreement(reference, predicted)
    return Scores(
        accuracy=agreement.accuracy,
        speaker_interval=scores.grouped_interval(correct, [case.speaker for case in scored]),
        macro_f1=agreement.macro_f1,
        kappa=agreement.kappa,
        span_and_pattern=share(sum(correct), len(correct) + other_spans),
        baseline=_agreement(reference, guesses),
        confident_half=scores.confident_half(ranks, correct) if sure else None,
        calibration=scores.calibration(sure, sure_correct),
        per_class=scores.per_class(reference, predicted),
        confusions=scores.confusions(reference, predicted),
        per_position={
            name: _share_of([other != UNKNOWN and tone(one) == tone(other) for one, other in pairs])
            for name, tone in _POSITIONS.items()
        },
        per_ip_position=grouped(_ip_position),
        per_speaker=grouped(lambda case: case.speaker),
        per_sex=grouped(lambda case: case.sex),
        boundaries=_boundaries(cases),
        onset=_onset(cases),
        unanswered=_share_of([case.predicted == UNKNOWN for case in cases if case.predicted]),
        trained_on=sum(case.trained_on for case in scored),
    )


def _share_of(marks: Sequence[bool]) -> Share:
    return share(sum(marks), len(marks))


def _agreement(reference: Sequence[str], predicted: Sequence[str]) -> Agreement:
    pair = reference, predicted
    return Agreement(scores.accuracy(*pair), scores.macro_f1(*pair, ignore=UNKNOWN), scores.kappa(*pair))


def _ip_position(case: Case) -> str:
    """By the reference where it tells, else by the prediction."""
    ending = case.predicted_ending if case.reference_ending is None else case.reference_ending
    return "" if ending is None else "final" if ending else "medial"


def _boundaries(cases: Sequence[Case]) -> Boundaries | None:
    pairs = [
        (case.reference_ending, predicted)
        for case in cases
        if case.reference_ending is not None
        and (predicted := UNKNOWN if case.predicted == UNKNOWN else case.predicted_ending) is not None
    ]
    final = [(one, other) for one, other in pairs if one]
    if not final:
        return None
    tones = [one for one, _ in final], [other or "-" for _, other in final]
    return Boundaries(
        scores.accuracy(*tones),
        scores.confusions(*tones),
        ip_end_accuracy=_share_of([other != UNKNOWN and bool(one) == bool(other) for one, other in pairs]),
        ip_end_precision=_share_of([bool(one) for one, other in pairs if is_boundary_tone(other)]),
        ip_end_recall=_share_of([is_boundary_tone(other) for _, other in final]),
    )


def _onset(cases: Sequence[Case]) -> Onset:
    pairs = [(case.onset_tone, case.predicted[0]) for case in cases if case.predicted and (case.syllables or 0) > 1]
    high, low = (_share_of([first == tone for expected, first in pairs if expected == tone]) for tone in "HL")
    return Onset(None if high.value is None or low.value is None else (high.value + low.value) / 2, high, low)
