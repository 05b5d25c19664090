"""Annotating one recording in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.annotation.answer import Answer
from praat_dualglob.annotation.labelling import label_phrases
from praat_dualglob.annotation.merging import merge, model_entry
from praat_dualglob.annotation.ownership import LABEL_TIERS, Earlier, read_earlier, stamps_of
from praat_dualglob.annotation.preparing import Plan, derived_names, make_plan, stale_tiers, voices_of
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.annotation.writing import entry_tiers, spliced, stamped
from praat_dualglob.corpus.audio import Audio, check_cover
from praat_dualglob.corpus.grid_tiers import fit, tidy
from praat_dualglob.corpus.grids import Grid
from praat_dualglob.corpus.record_text import tier_digest
from praat_dualglob.corpus.records import AP_TIER, SYLLABLE_TIER, Entry, points_of
from praat_dualglob.corpus.spans import Span, counterpart, overlapping
from praat_dualglob.corpus.tiers import Item, Tier
from praat_dualglob.corpus.voices import Voice
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.units import Phrase, Syllable
from praat_dualglob.model.classifier import Model
from praat_dualglob.phrasing import phrases_of
from praat_dualglob.pitch.track import PitchTrack, TrackerSettings


@dataclass(frozen=True)
class LabelledPhrase:
    """One AP: the model's answer, and what stands in the tiers, which a person may have corrected.

    `voice` is the speaker's name where a grid has several, else empty.
    """

    voice: str
    answer: Answer
    entry: Entry


@dataclass(frozen=True)
class Annotation:
    """`grid` has the new tiers. `note` is a doubt about the recording as a whole, or empty."""

    grid: Grid
    phrases: tuple[LabelledPhrase, ...]
    track: PitchTrack
    note: str = ""

    @property
    def answers(self) -> list[Answer]:
        return [phrase.answer for phrase in self.phrases]


def annotate_grid(
    audio: Audio, grid: Grid, model: Model, settings: Settings, *, only: tuple[float, float] | None = None
) -> Annotation:
    """Label every AP; or `only` those in a span of time, with any neighbour whose boundary has moved into them."""
    # Under `only`, forcing reaches the labels in that span, not a whole tier of edited APs.
    stale = stale_tiers(grid, replace(settings, force=settings.force and only is None))
    plan = make_plan(grid, voices_of(grid, settings, stale), stale, force=settings.force)
    audio = audio.on_clock_of(grid)
    note = check_cover(audio, grid, plan.last_labelled_s)
    track = track_audio(audio, model.recipe.tracker, settings.pitch)
    return replace(label_grid(grid, plan, track, model, settings, only=only), note=note or "")


def track_audio(audio: Audio, tracker: TrackerSettings, method: str) -> PitchTrack:
    from praat_dualglob.pitch.tracking import track_pitch  # numba, which `check` does without

    return track_pitch(audio.blocks(), audio.sr, tracker, method=method, start_s=audio.start_s)


def label_grid(
    grid: Grid,
    plan: Plan,
    track: PitchTrack,
    model: Model,
    settings: Settings,
    *,
    only: tuple[float, float] | None = None,
    pooled: Mapping[str, NDArray[np.int64]] | None = None,
) -> Annotation:
    """The step after pitch tracking. `pooled` holds, by voice name, the pitch histogram over a speaker's files."""
    new: list[Tier] = []
    labelled = []
    for voice in plan.voices:
        phrases = phrases_of(voice, track)
        histogram = pooled.get(voice.name) if pooled else None
        answers = label_phrases(track, phrases, model, pooled=histogram, use_text=settings.use_text)
        fresh = [model_entry(answer, model.trained_on) for answer in answers]
        entries, points = merge(Earlier() if settings.force else read_earlier(grid.tiers, voice.prefix), fresh)
        tiers = entry_tiers(entries, points, voice.prefix)
        chosen = range(len(phrases))
        if only is not None:
            span = _reach(only, phrases, [*tiers, *grid.tiers], voice.prefix)
            chosen = overlapping(span, phrases)
            tiers = spliced(tiers, grid.tiers, span)
        derived, stamps = _derived(grid, plan, voice, phrases)
        new += [*derived, *stamped(tiers, stamps)]
        ranges = points_of(entries, points)
        for index in chosen:
            found = counterpart(phrases[index], entries)
            entry = fresh[index] if found is None else _with_points(entries[found], points, ranges[found])
            labelled.append(LabelledPhrase(voice.name, answers[index], entry))
    if only is not None and not labelled:
        raise DualGlobError(f"there is no AP from {only[0]:.3f} to {only[1]:.3f} s. Select one or more APs.")
    return Annotation(grid.with_tiers(new, remove=[tier.number for tier in plan.replaced]), tuple(labelled), track)


def _with_points(entry: Entry, points: Sequence[Item], span: range) -> Entry:
    own = tuple(points[span.start : span.stop])
    return entry if own == entry.points else replace(entry, points=own)


def _derived(grid: Grid, plan: Plan, voice: Voice, phrases: Sequence[Phrase]) -> tuple[list[Tier], dict[str, str]]:
    """The AP and syllable tiers to write, and the stamps. An edited tier keeps its old stamp, so it stays edited."""
    remaining = {tier.name for tier in grid.tiers} - {tier.name for tier in plan.replaced}
    stamps = {
        name: stamp for name, stamp in stamps_of(grid.tiers, voice.prefix).items() if voice.prefix + name in remaining
    }
    syllables = [syllable for phrase in phrases for syllable in phrase.syllables]
    units: dict[str, Sequence[Phrase | Syllable]] = {AP_TIER: phrases, SYLLABLE_TIER: syllables}
    tiers = []
    for name in derived_names(voice):
        tiers.append(
            Tier(voice.prefix + name, tuple(Item(unit.start_s, unit.end_s, unit.text) for unit in units[name]))
        )
        stamps[name] = tier_digest(tidy(fit(tiers[-1], grid.start_s, grid.end_s)).items)
    return tiers, stamps


def _reach(only: tuple[float, float], phrases: Sequence[Phrase], tiers: Sequence[Tier], prefix: str) -> Span:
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
