"""A corpus of TextGrids with a tier of a person's labels. The model's own unchecked answers are kept out."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from praat_dualglob.corpus.discovery import NO_GRID, Recording, find_recordings
from praat_dualglob.errors import Problem, UsageError
from praat_dualglob.ktobi.spellings import read_label
from praat_dualglob.labels.agreement import agreed_entries
from praat_dualglob.labels.reading import (
    BLIND_TIER,
    CONFIDENCE_TIER,
    COPY_SHARE,
    FEWEST_TO_TELL_A_COPY,
    PATTERN_TIER,
    TONES_TIER,
    Entry,
    State,
    named_tier,
)
from praat_dualglob.labels.references import (
    BOUNDARY_ROLE,
    References,
    find_label_tier,
    read_references,
    usual_boundary_tier,
    written_labels,
)
from praat_dualglob.phrasing.utterances import join_words, read_utterances
from praat_dualglob.pipeline import Annotation, listen, open_grid, open_sound_of
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.runner import grid_cost, map_corpus, workers_for
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.roles import list_tiers, no_such_tier
from praat_dualglob.textgrid.tiers import Item, Tier, counterpart
from praat_dualglob.training.data.labelled import CORPUS, LabelledData, Skipped
from praat_dualglob.utterance import Label, Utterance
from praat_dualglob.workers import Progress

UNCHECKED = "the model's own answer, which nobody has checked"
DOUBTFUL = "nothing shows that a person gave this label to this AP"
COPIED = (
    "the same as the model's unchecked answer, on a tier that seems to be a copy of the model's. "
    "If a person did go through it, remove the dg- tiers"
)

_FEWEST_IN_CORPUS = 20


_OPTION = "--label-tier"


@dataclass(frozen=True)
class Provenance:
    """How one speaker's labels stand to our tiers. The tuples hold positions of APs."""

    refused: tuple[tuple[int, str], ...] = ()  # certainly no person's, with the reason
    echoes: tuple[int, ...] = ()  # the same as an unchecked answer
    compared: int = 0  # labels that have an unchecked answer beside them
    betrayed: bool = False  # the tier bears a mark of ours
    endings: tuple[tuple[int, str], ...] = ()  # boundary tones that a person checked on our tone tier


def provenance_of(tiers: Sequence[Tier], labels: Tier, utterance: Utterance, references: References) -> Provenance:
    name = labels.name.removeprefix(utterance.prefix)
    if name == BLIND_TIER:
        return Provenance()
    entries = agreed_entries(tiers, utterance.prefix)
    found = [(index, counterpart(utterance.units[index], entries)) for index, p in enumerate(references.patterns) if p]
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
    following = [tier.name.removeprefix(utterance.prefix) for tier in tiers[labels.number : labels.number + 1]]
    is_renamed = following == [follower] and named_tier(tiers, utterance.prefix, original) is None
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


@dataclass(frozen=True)
class _Labelled:
    utterance: Utterance
    references: References
    provenance: Provenance


def read_corpus(
    source: Path,
    settings: Settings,
    choice: tuple[str | None, str | None],
    *,
    fold: bool,
    jobs: int | None,
    on_progress: Progress,
) -> LabelledData:
    """`choice` names the tiers of patterns and of boundary tones."""
    recordings, problems = find_recordings([source], settings)
    problems = [problem for problem in problems if problem.cause != NO_GRID]  # such a sound has no labels to lose
    with workers_for(recordings, jobs, grid_cost) as workers:
        results = map_corpus(
            workers, lambda each: partial(_read_labels, each, settings, *choice, fold=fold), recordings, on_progress
        )
        found = dict(zip(recordings, results, strict=True))
    problems += [each for each in found.values() if isinstance(each, Problem)]
    grids = {recording: each for recording, each in found.items() if not isinstance(each, Problem)}

    provenances = [each.provenance for own in grids.values() for each in own]
    copied = copies_among(provenances)
    selected = any(each.refused or (each.echoes and is_copy) for each, is_copy in zip(provenances, copied, strict=True))
    copies, skipped, usable = iter(copied), Skipped(), {}
    # A short file may have no medial mark by chance. If others have one, its blanks are unknown too.
    marks_medial = any(each.references.marks_medial for own in grids.values() for each in own)
    for recording, own in grids.items():
        utterances = [
            _usable(each, recording, skipped, is_copy=next(copies), marks_medial=marks_medial) for each in own
        ]
        if labelled := [each for each in utterances if any(ap.label for ap in each.aps)]:
            usable[recording] = labelled

    def read(tracker: TrackerSettings, progress: Progress) -> Iterator[list[Utterance] | Problem]:
        with workers_for(list(usable), jobs) as workers:
            yield from map_corpus(
                workers,
                lambda each: partial(_with_pitch, each, usable[each], settings, tracker),
                list(usable),
                progress,
            )

    return LabelledData(CORPUS, len(usable), read, settings.speaker is not None, problems, skipped, selected)


def _read_labels(
    recording: Recording, settings: Settings, label_tier: str | None, boundary_tier: str | None, *, fold: bool
) -> list[_Labelled]:
    grid, settings = open_grid(recording, settings)
    tiers = grid.tiers
    if label_tier is None:
        raise UsageError(f"name the tier of labels with {_OPTION}. {recording.name}: {list_tiers(tiers)}")
    found = []
    for utterance in read_utterances(tiers, settings):
        labels = find_label_tier(tiers, label_tier, prefix=utterance.prefix, option=_OPTION)
        if labels is None:
            continue
        if boundary_tier is None:
            boundaries = usual_boundary_tier(tiers, prefix=utterance.prefix)
        elif not (
            boundaries := find_label_tier(tiers, boundary_tier, prefix=utterance.prefix, option=BOUNDARY_ROLE.option)
        ):
            raise no_such_tier(tiers, boundary_tier, option=BOUNDARY_ROLE.option)
        if not utterance.aps:
            utterance = _phrased_as_labelled(utterance, labels)
        references = read_references(utterance.units, labels, boundaries, fold=fold)
        found.append(_Labelled(utterance, references, provenance_of(tiers, labels, utterance, references)))
    if not found:
        raise no_such_tier(tiers, label_tier, option=_OPTION)
    return found


def _phrased_as_labelled(utterance: Utterance, labels: Tier) -> Utterance:
    """Where there are only words, those under one label are one AP."""
    words = utterance.units
    middles_s, ends_s = [(word.start_s + word.end_s) / 2 for word in words], [word.end_s for word in words]
    units, taken = [], 0
    for start_s, end_s in _label_spans(labels):
        first = max(bisect_right(ends_s, start_s) if labels.is_points else bisect_left(middles_s, start_s), taken)
        if (stop := bisect_left(middles_s, end_s)) > first:
            units += [*words[taken:first], join_words(words[first:stop])]
            taken = stop
    return replace(utterance, aps=(*units, *words[taken:]))


def _label_spans(labels: Tier) -> Iterator[tuple[float, float]]:
    """Each interval, or each run of points up to a final tone."""
    start_s = None
    for item in written_labels(labels):
        start_s = item.start_s if start_s is None else start_s
        if not labels.is_points or read_label(item.text, on_points=True).ending is not None:
            yield start_s, item.end_s
            start_s = None


def _usable(
    labelled: _Labelled, recording: Recording, skipped: Skipped, *, is_copy: bool, marks_medial: bool
) -> Utterance:
    utterance, name = labelled.utterance, recording.name
    references, left_out = without_predictions(labelled.references, labelled.provenance, is_copy=is_copy)
    for index, reason in left_out:
        skipped.add(reason, f"{name} at {utterance.aps[index].start_s:.2f} s")
    for label in references.unreadable:
        skipped.add(label.reason, f'"{label.text}" in {name}, tier {label.tier}, at {label.start_s:.2f} s')
    for item in references.unmatched:
        skipped.add("the label's span is not that of an AP", f"{name} at {item.start_s:.2f} s")
    unknown = references.blank_medial if marks_medial else ()
    aps = tuple(
        replace(ap, label=Label(pattern, None if index in unknown else ending)) if pattern else ap
        for index, (ap, pattern, ending) in enumerate(
            zip(utterance.aps, references.patterns, references.endings, strict=True)
        )
    )
    speaker, sex = recording.speaker_of(utterance.voice)
    return replace(utterance, aps=aps, speaker=speaker, sex=sex)


def _with_pitch(
    recording: Recording, utterances: list[Utterance], settings: Settings, tracker: TrackerSettings
) -> list[Utterance]:
    """All of a training set is tracked alike, whatever tracker a grid's stamp names."""
    grid, own = open_grid(recording, settings)
    annotation = Annotation(grid, replace(own, pitch=settings.method), tuple(utterances))
    return list(listen(annotation, open_sound_of(recording, own), tracker).utterances)
