"""Scores together with what they leave out and what they cannot show."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from praat_dualglob import __version__
from praat_dualglob.errors import Problem
from praat_dualglob.evaluation.comparison import Choice, Comparison
from praat_dualglob.evaluation.summary import Scores, score_cases
from praat_dualglob.labels.reading import (
    BLIND_TIER,
    COPY_SHARE,
    FEWEST_TO_TELL_A_COPY,
    PATTERN_TIER,
    TONES_TIER,
    WRONG_EDGES,
)
from praat_dualglob.textgrid.tiers import Item

JSON_FORMAT = 1


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A label that is not in the accuracy."""

    file: str
    tier: str
    start_s: float
    end_s: float
    label: str
    reason: str


@dataclass(frozen=True)
class Evaluation:
    """`warnings` say why the scores may mislead; `notes` say how to read them. Show both with the scores."""

    scores: Scores
    choice: Choice
    by_model: bool  # the scored side is the model's own answers
    files: int
    labelled_now: int  # files that were annotated in memory
    aps: int
    without_reference: int
    without_prediction: int
    other_spans: tuple[LeftOut, ...]
    unreadable: tuple[LeftOut, ...]
    problems: tuple[Problem, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    references: Mapping[tuple[str, str], Sequence[Item]]  # by file and voice

    def to_json(self, *, settings: Sequence[object] = ()) -> bytes:
        """`settings` are the records of the runs that made the model's answers."""
        rest = asdict(replace(self, references={}))
        del rest["references"]
        head = {"format": JSON_FORMAT, "version": __version__, "tiers": rest.pop("choice"), "settings": settings}
        whole = head | rest.pop("scores") | rest
        # A file name that is not valid Unicode ends up as a JSON escape.
        return (json.dumps(whole, ensure_ascii=False, allow_nan=False, indent=1) + "\n").encode(
            errors="backslashreplace"
        )


def gather(
    files: Sequence[tuple[str, Sequence[Comparison]]],
    choice: Choice,
    problems: Sequence[Problem] = (),
    *,
    labelled_now: int = 0,
) -> Evaluation:
    """Score the comparisons of all `files`, each given with its name."""
    named = [(name, each) for name, comparisons in files for each in comparisons]
    comparisons = [each for _, each in named]
    # A short file may have no medial mark by chance. If others have one, its blanks are unknown too.
    marks_medial = any(each.marks_medial for each in comparisons)
    cases = [
        replace(case, reference_ending=None) if marks_medial and index in each.blank_medial else case
        for each in comparisons
        for index, case in enumerate(each.cases)
    ]
    other_spans = tuple(
        LeftOut(name, each.reference_tier, *item, "the other side has no AP with these edges")
        for name, each in named
        for item in each.other_spans
    )
    unreadable = tuple(
        LeftOut(name, label.tier, label.start_s, label.end_s, label.text, label.reason)
        for name, each in named
        for label in each.unreadable
    )
    # In a blind sample, a person marks a stretch that is no AP.
    other_spans += tuple(replace(each, reason="a person's verdict") for each in unreadable if each.label == WRONG_EDGES)
    unreadable = tuple(each for each in unreadable if each.label != WRONG_EDGES)
    scores = score_cases(cases, other_spans=len(other_spans))
    return Evaluation(
        scores,
        choice,
        by_model=any(each.by_model for each in comparisons),
        files=len(files),
        labelled_now=labelled_now,
        aps=scores.unanswered.total,
        without_reference=scores.unanswered.total - scores.accuracy.total,
        without_prediction=sum(each.unlabelled for each in comparisons),
        other_spans=other_spans,
        unreadable=unreadable,
        problems=tuple(sorted(problems, key=lambda problem: problem.name)),
        warnings=tuple(_warnings(scores, comparisons, labelled_now, len(files))),
        notes=tuple(_notes(scores, comparisons)),
        references={(name, each.voice): each.references for name, each in named},
    )


def _warnings(scores: Scores, comparisons: Sequence[Comparison], labelled_now: int, files: int) -> Iterator[str]:
    if scores.trained_on:
        yield (
            f"The model was trained on {scores.trained_on:,} of the {scores.accuracy.total:,} scored APs, so the "
            "scores are too high. Score speakers that it was not trained on."
        )
    if any(each.from_review for each in comparisons):
        yield (
            "The reference is the APs that a person accepted or changed with the model's answer in view. They are no "
            "random sample, so do not publish these scores as its accuracy: use a blind sample (dg-blind)."
        )
    elif _seems_copied(comparisons):
        yield (
            "The reference agrees with the model more than independent labels do, or is named after its tier. If it "
            "began as a copy of dg-pattern, these scores are not the model's accuracy: use a blind sample (dg-blind)."
        )
    if moved := sum(each.moved for each in comparisons):
        yield f"Scored APs whose boundary was moved after the model had answered: {moved:,}. Run annotate again."
    if 0 < labelled_now < files:
        yield (
            f"The model's answers come from dg-confidence in {files - labelled_now:,} of the {files:,} files and were "
            "made now for the rest, perhaps with other settings. Give --relabel to label all alike."
        )


def _seems_copied(comparisons: Sequence[Comparison]) -> bool:
    """Independent labels differ from the model about as often as its confidence foretells."""
    own = [each for each in comparisons if each.by_model and not each.reference_tier.endswith(BLIND_TIER)]
    if any(name in each.reference_tier for each in own for name in (PATTERN_TIER, TONES_TIER)):
        return True
    cases = [
        (case.reference == case.predicted, case.confidence)
        for each in own
        for case in each.cases
        if case.reference and case.confidence is not None and not case.trained_on
    ]
    agreed = sum(agrees for agrees, _ in cases)
    surplus, spread = agreed - sum(p for _, p in cases), sum(p * (1 - p) for _, p in cases) ** 0.5
    return len(cases) >= FEWEST_TO_TELL_A_COPY and (agreed >= COPY_SHARE * len(cases) or surplus > 4 * spread)


def _notes(scores: Scores, comparisons: Sequence[Comparison]) -> Iterator[str]:
    by_model = any(each.by_model for each in comparisons)
    if scores.accuracy.total:
        over_speakers = (
            "For other speakers, quote the interval over speakers."
            if scores.speaker_interval
            else "An interval over speakers needs five of them."
        )
        yield (
            "An interval over APs takes them as independent. Those of one speaker are not, so it is likely to be too "
            f"narrow. {over_speakers}"
        )
        scored = sum(any(case.reference and case.predicted for case in each.cases) for each in comparisons)
        if 1 < len(scores.per_speaker) == scored and not any(each.voice for each in comparisons):
            yield "Each file counts as a speaker here. If a speaker has several, say so with --speaker or --speakers."
        has_text = any(case.onset_tone for each in comparisons for case in each.cases)
        yield (
            f"Text only: the commonest reference pattern {'for the length and onset ' if has_text else ''}among "
            f"{'the other speakers' if len(scores.per_speaker) > 1 else 'the other APs'}."
            f"{'' if has_text else ' No Hangul text was found, so it knows no onsets.'}"
        )
    if by_model and scores.boundaries and any(each.ip_ends_given for each in comparisons):
        yield "The model took IP ends from your IP or break tier, so their detection says nothing about it."
    if by_model and scores.onset.score is not None:
        yield "The onset score means little unless the labels were made with --ignore-text."
