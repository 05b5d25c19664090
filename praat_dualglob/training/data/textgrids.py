"""A corpus of TextGrids with a tier of a person's labels."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from praat_dualglob.corpus.audio import check_cover, clock_shift_s
from praat_dualglob.corpus.discovery import NO_GRID, Problem, Recording, find_recordings
from praat_dualglob.corpus.grids import read_grid
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.corpus.references import (
    BOUNDARY,
    References,
    find_label_tier,
    read_references,
    usual_boundary_tier,
    written_labels,
)
from praat_dualglob.corpus.speakers import Speakers, load_speakers
from praat_dualglob.corpus.tier_choice import list_tiers, no_such_tier
from praat_dualglob.corpus.tiers import Item, Tier
from praat_dualglob.corpus.voices import Voice, join_words, read_voices
from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.ktobi.spellings import read_label
from praat_dualglob.phrasing import phrases_of
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.training.data.cache import cached_pitch
from praat_dualglob.training.data.labelled import (
    CORPUS,
    UNREADABLE,
    LabelledData,
    Progress,
    Skipped,
    Source,
    known_ending,
)
from praat_dualglob.training.data.provenance import Provenance, copies_among, provenance_of, without_predictions
from praat_dualglob.training.examples import LabelledVoice

_OPTION = "--label-tier"


@dataclass(frozen=True)
class _Labelled:
    voice: Voice
    references: References
    provenance: Provenance


def read_corpus(
    source: Path,
    options: CorpusOptions,
    *,
    label_tier: str | None,
    boundary_tier: str | None,
    fold: bool,
    pitch: str,
    on_progress: Progress,
) -> LabelledData:
    recordings, problems = find_recordings([source], options)
    problems = [problem for problem in problems if problem.cause != NO_GRID]  # such a sound has no labels to lose
    grids = []
    for done, recording in enumerate(recordings, 1):
        try:
            grid = read_grid(recording.grid_path, encoding=options.encoding)
            if label_tier is None:
                raise UsageError(f"name the tier of labels with {_OPTION}. {recording.name}: {list_tiers(grid.tiers)}")
            voices = _read_labels(grid.tiers, options, label_tier, boundary_tier, fold=fold)
            grids.append((recording, Item(grid.start_s, grid.end_s, ""), voices))
        except UsageError:
            raise
        except DualGlobError as error:
            problems.append(Problem(recording.name, UNREADABLE, str(error)))
        on_progress(done, len(recordings))

    provenances = [each.provenance for _, _, voices in grids for each in voices]
    copied = copies_among(provenances)
    selected = any(each.refused or (each.echoes and is_copy) for each, is_copy in zip(provenances, copied, strict=True))
    copies = iter(copied)
    # A short file may have no medial mark by chance. If others have one, its blanks are unknown too.
    marks_medial = any(each.references.marks_medial for _, _, voices in grids for each in voices)
    sources, skipped, speakers = [], Skipped(), load_speakers(options)
    for recording, span, voices in grids:
        usable = [
            _usable(each, recording.name, skipped, is_copy=next(copies), marks_medial=marks_medial) for each in voices
        ]
        if usable := [each for each in usable if any(each.references.patterns)]:
            track = partial(_with_pitch, recording, span, usable, speakers, options, pitch)
            sources.append(Source(recording.name, track))
    return LabelledData(CORPUS, sources, options.speaker is not None, problems, skipped, selected)


def _read_labels(
    tiers: Sequence[Tier], options: CorpusOptions, label_tier: str, boundary_tier: str | None, *, fold: bool
) -> list[_Labelled]:
    found = []
    for voice in read_voices(tiers, options):
        labels = find_label_tier(tiers, label_tier, prefix=voice.prefix, option=_OPTION)
        if labels is None:
            continue
        if boundary_tier is None:
            boundaries = usual_boundary_tier(tiers, prefix=voice.prefix)
        elif not (boundaries := find_label_tier(tiers, boundary_tier, prefix=voice.prefix, option=BOUNDARY.option)):
            raise no_such_tier(tiers, boundary_tier, option=BOUNDARY.option)
        if not voice.has_aps:
            voice = _phrased_as_labelled(voice, labels)
        references = read_references(voice.units, labels, boundaries, fold=fold)
        found.append(_Labelled(voice, references, provenance_of(tiers, labels, voice, references)))
    if not found:
        raise no_such_tier(tiers, label_tier, option=_OPTION)
    return found


def _phrased_as_labelled(voice: Voice, labels: Tier) -> Voice:
    """Where there are only words, those under one label are one AP."""
    words = voice.units
    middles_s, ends_s = [(word.start_s + word.end_s) / 2 for word in words], [word.end_s for word in words]
    units, taken = [], 0
    for start_s, end_s in _label_spans(labels):
        first = max(bisect_right(ends_s, start_s) if labels.is_points else bisect_left(middles_s, start_s), taken)
        if (stop := bisect_left(middles_s, end_s)) > first:
            units += [*words[taken:first], join_words(words[first:stop])]
            taken = stop
    return replace(voice, units=(*units, *words[taken:]), has_aps=True)


def _label_spans(labels: Tier) -> Iterator[tuple[float, float]]:
    """Each interval, or each run of points up to a final tone."""
    start_s = None
    for item in written_labels(labels):
        start_s = item.start_s if start_s is None else start_s
        if not labels.is_points or read_label(item.text, on_points=True).ending is not None:
            yield start_s, item.end_s
            start_s = None


def _usable(labelled: _Labelled, name: str, skipped: Skipped, *, is_copy: bool, marks_medial: bool) -> _Labelled:
    references, left_out = without_predictions(labelled.references, labelled.provenance, is_copy=is_copy)
    for index, reason in left_out:
        skipped.add(reason, f"{name} at {labelled.voice.units[index].start_s:.2f} s")
    for label in references.unreadable:
        skipped.add(label.reason, f'"{label.text}" in {name}, tier {label.tier}, at {label.start_s:.2f} s')
    for item in references.unmatched:
        skipped.add("the label's span is not that of an AP", f"{name} at {item.start_s:.2f} s")
    unknown = references.blank_medial if marks_medial else ()
    endings = tuple(None if index in unknown else known_ending(each) for index, each in enumerate(references.endings))
    return replace(labelled, references=replace(references, endings=endings))


def _with_pitch(
    recording: Recording,
    grid_span: Item,
    voices: list[_Labelled],
    speakers: Speakers,
    options: CorpusOptions,
    pitch: str,
    tracker: TrackerSettings,
) -> list[LabelledVoice]:
    assert recording.sound_path is not None
    sound = cached_pitch(recording.sound_path, tracker, method=pitch, channel=options.channel)
    last_s = max(each.voice.units[-1].end_s for each in voices)
    shift_s = clock_shift_s(sound, grid_span)
    check_cover(Item(sound.start_s + shift_s, sound.end_s + shift_s, ""), grid_span, last_s)
    track = replace(sound.track, start_s=sound.track.start_s + shift_s)
    return [
        LabelledVoice(
            track,
            phrases_of(each.voice, track),
            each.references.patterns,
            each.references.endings,
            *recording.speaker_of(each.voice.name, speakers),
            recording.name,
        )
        for each in voices
    ]
