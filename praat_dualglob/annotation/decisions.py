"""Writing a reviewer's decisions into a grid's tiers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from praat_dualglob.annotation.ownership import label_tiers, stamps_of
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.annotation.writing import entry_tiers, record_item, stamped
from praat_dualglob.corpus.audio import Audio
from praat_dualglob.corpus.grids import Grid
from praat_dualglob.corpus.records import (
    AP_MERGED,
    AP_SPLIT,
    CONFIDENCE_TIER,
    PATTERN_TIER,
    STRAY_POINTS,
    TONES_TIER,
    Entry,
    State,
    free_part,
    read_entries,
)
from praat_dualglob.corpus.spans import counterpart
from praat_dualglob.corpus.tiers import Item
from praat_dualglob.corpus.voices import read_voices
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.patterns import PATTERNS, UNKNOWN, UNSURE_BOUNDARY, final_letter
from praat_dualglob.ktobi.units import Phrase
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.tones import place_tones

_CONTEXT_S = 0.5
_ANSWERED = (AP_SPLIT, AP_MERGED, STRAY_POINTS)  # doubts that a person's look puts to rest


@dataclass(frozen=True)
class Decision:
    """A verdict on the AP at this span. Without a `pattern`, the label and points are accepted as they stand.

    Without a `boundary_tone`, an IP-final AP keeps its own if that fits the pattern, and else gets L% or H%.
    """

    start_s: float
    end_s: float
    pattern: str | None = None
    prefix: str = ""
    boundary_tone: str | None = None


def apply_decisions(
    grid: Grid, decisions: Iterable[Decision], audio: Audio, tracker: TrackerSettings, settings: Settings
) -> Grid:
    """Mark each AP `checked`, placing its tone points anew where the label changes. No other AP is touched.

    `tracker` is the model's, `read_recipe(path).tracker`. Applying a decision again changes nothing.
    """
    decisions = list(decisions)
    for prefix in dict.fromkeys(decision.prefix for decision in decisions):
        own = [decision for decision in decisions if decision.prefix == prefix]
        grid = _apply(grid, prefix, own, audio, tracker, settings)
    return grid


def _apply(
    grid: Grid, prefix: str, decisions: list[Decision], audio: Audio, tracker: TrackerSettings, settings: Settings
) -> Grid:
    old = label_tiers(grid.tiers, prefix, force=False)
    before = read_entries(grid.tiers, prefix)
    phrases: list[Phrase] = []
    decided: dict[int, Entry] = {}
    for decision in decisions:
        index = counterpart(decision, before)
        if index is None or (record := before[index].record) is None:
            raise _no_ap(decision)
        record = replace(record, flags=tuple(flag for flag in record.flags if flag not in _ANSWERED))
        entry = replace(decided.get(index, before[index]), record=record, state=State.CHECKED)
        if decision.pattern not in (None, entry.label) or decision.boundary_tone not in (None, entry.boundary_tone):
            phrases = phrases or [
                unit
                for voice in read_voices(grid.tiers, settings.options)
                if voice.prefix == prefix
                for unit in voice.units
            ]
            if (home := counterpart(entry, phrases)) is None:
                raise _no_ap(decision)
            entry = _changed(entry, decision, phrases[home], audio, tracker, settings.pitch)
        decided[index] = entry

    dropped = [before[index] for index in decided]
    dropped_points = {point for entry in dropped for point in entry.points}
    entries = [decided[index] for index in sorted(decided)]
    added = {
        PATTERN_TIER: [Item(entry.start_s, entry.end_s, entry.label) for entry in entries if entry.label],
        TONES_TIER: [point for entry in entries for point in entry.points],
        CONFIDENCE_TIER: [record_item(entry, entry.points) for entry in entries],
    }
    items = {tier.name: tier.items for tier in old}
    tiers = []
    for tier, new in zip(entry_tiers([], [], prefix), added.values(), strict=True):
        stay = [
            item
            for item in items.get(tier.name, ())
            if (item not in dropped_points if tier.is_points else counterpart(item, before) not in decided)
        ]
        if not tier.is_points:  # a record may still stand where its label stood before a boundary was moved
            stay = [room._replace(text=item.text) for item in stay if (room := free_part(item, entries))]
        tiers.append(replace(tier, items=tuple(sorted(stay + new))))
    tiers = [tier for tier in stamped(tiers, stamps_of(grid.tiers, prefix)) if tier.name in items]
    return grid.with_tiers(tiers, remove=[tier.number for tier in old])


def _changed(
    entry: Entry, decision: Decision, phrase: Phrase, audio: Audio, tracker: TrackerSettings, method: str
) -> Entry:
    from praat_dualglob.pitch.tracking import track_pitch

    pattern = entry.label if decision.pattern is None else decision.pattern
    if pattern == UNKNOWN:
        return replace(entry, label=pattern, points=())
    if pattern not in PATTERNS:
        raise DualGlobError(f'"{pattern}" at {entry.start_s:.3f} s is not one of the 16 patterns.')
    ending = decision.boundary_tone
    if ending is None:
        ending = entry.boundary_tone
        # X%? stays until a person changes how the pattern ends.
        if ending and (entry.label[-1:] if ending == UNSURE_BOUNDARY else final_letter(ending)) != pattern[-1]:
            ending = f"{pattern[-1]}%"
    start_s = max(phrase.start_s - _CONTEXT_S, audio.start_s)
    samples = audio.part(start_s, phrase.end_s + _CONTEXT_S)
    track = track_pitch(samples, audio.sr, tracker, method=method, start_s=start_s)
    tones = [tone for tone in place_tones(track, phrase, pattern, ending) if entry.start_s < tone.time_s < entry.end_s]
    return replace(entry, label=pattern, points=tuple(Item(tone.time_s, tone.time_s, tone.symbol) for tone in tones))


def _no_ap(decision: Decision) -> DualGlobError:
    return DualGlobError(
        f"no annotated AP from {decision.start_s:.3f} to {decision.end_s:.3f} s. Annotate again, then review it."
    )
