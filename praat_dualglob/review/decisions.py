"""Writing a reviewer's decisions into a grid, which may have changed since they were made."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from praat_dualglob.audio.sound import Audio
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.flags import AP_MERGED, AP_SPLIT, STRAY_POINTS
from praat_dualglob.ktobi.patterns import PATTERNS, UNKNOWN, UNSURE_BOUNDARY, final_letter
from praat_dualglob.labels.ownership import label_tiers, stamps_of
from praat_dualglob.labels.reading import (
    BLIND_TIER,
    CONFIDENCE_TIER,
    PATTERN_TIER,
    TONES_TIER,
    Entry,
    State,
    free_part,
    named_tier,
    read_entries,
)
from praat_dualglob.labels.references import EDGE_TOLERANCE_S
from praat_dualglob.labels.writing import entry_tiers, record_item, stamped
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.provenance.recall import stamped_channel
from praat_dualglob.review.journal import Verdict, as_journalled
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.tiers import Item, Tier, counterpart, same_span
from praat_dualglob.tones import place_tones
from praat_dualglob.utterance import AP
from praat_dualglob.wording import count

_CONTEXT_S = 0.5
_ANSWERED = (AP_SPLIT, AP_MERGED, STRAY_POINTS)  # doubts that a person's look puts to rest


ACCEPTED, CHANGED, BLIND = "accepted", "changed", "labelled blind"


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
        grid = _apply(grid, prefix, own, audio.only(stamped_channel(grid.tiers, prefix)), tracker, settings)
    return grid


def _apply(
    grid: Grid, prefix: str, decisions: list[Decision], audio: Audio, tracker: TrackerSettings, settings: Settings
) -> Grid:
    old = label_tiers(grid.tiers, prefix, force=False)
    before = read_entries(grid.tiers, prefix)
    phrases: list[AP] = []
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
                for voice in read_utterances(grid.tiers, settings)
                if voice.prefix == prefix
                for unit in voice.units
            ]
            if (home := counterpart(entry, phrases)) is None:
                raise _no_ap(decision)
            entry = _changed(entry, decision, phrases[home], audio, tracker, settings.method)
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
    entry: Entry, decision: Decision, phrase: AP, audio: Audio, tracker: TrackerSettings, method: str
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


@dataclass
class Tally:
    """`passed_over` says, for each decision that was not written, what it was and why."""

    written: Counter[str] = field(default_factory=Counter)
    passed_over: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return ", ".join(f"{count(number, 'AP')} {kind}" for kind, number in sorted(self.written.items()))


def apply_verdicts(
    grid: Grid, verdicts: Sequence[Verdict], audio: Audio, tracker: TrackerSettings, settings: Settings
) -> tuple[Grid, Tally]:
    """The last verdict on an AP counts. What a person has done in the grid since then wins over it."""
    tally = Tally()
    for prefix, is_blind in dict.fromkeys((verdict.prefix, verdict.is_blind) for verdict in verdicts):
        own = [verdict for verdict in verdicts if (verdict.prefix, verdict.is_blind) == (prefix, is_blind)]
        placed = _placed(own, read_entries(grid.tiers, prefix), tally)
        if is_blind:
            grid = _with_blind_labels(grid, prefix, placed, tally)
        else:
            decisions = filter(None, (_decision(verdict, entry, tally) for verdict, entry in placed))
            grid = apply_decisions(grid, decisions, audio, tracker, settings)
    return grid, tally


def _pass_over(verdict: Verdict, reason: str, tally: Tally) -> None:
    tally.passed_over.append(f"{verdict.prefix}{verdict.chosen} at {verdict.start_s:.3f} s was not written: {reason}.")


def _placed(verdicts: Sequence[Verdict], entries: Sequence[Entry], tally: Tally) -> list[tuple[Verdict, Entry]]:
    placed = {}
    for verdict in verdicts:
        index = counterpart(verdict, entries)
        if (
            index is not None
            and entries[index].record
            and same_span(verdict, entries[index], tolerance_s=EDGE_TOLERANCE_S)
        ):
            placed[index] = verdict, entries[index]
        else:
            _pass_over(verdict, "that AP has been moved, split or merged", tally)
    return list(placed.values())


def _decision(verdict: Verdict, entry: Entry, tally: Tally) -> Decision | None:
    standing = as_journalled(entry.label)
    if standing != verdict.chosen:
        if standing != verdict.seen and entry.is_checked:
            _pass_over(verdict, f'the label has since been changed to "{entry.label}"', tally)
            return None
        if verdict.chosen not in (*PATTERNS, UNKNOWN):
            _pass_over(verdict, "it is not one of the 16 patterns", tally)
            return None
    tally.written[ACCEPTED if verdict.chosen == verdict.seen else CHANGED] += 1
    return Decision(entry.start_s, entry.end_s, None if standing == verdict.chosen else verdict.chosen, verdict.prefix)


def _with_blind_labels(grid: Grid, prefix: str, placed: Sequence[tuple[Verdict, Entry]], tally: Tally) -> Grid:
    tier = named_tier(grid.tiers, prefix, BLIND_TIER)
    old = tier.items if tier else ()
    new = []
    for verdict, entry in placed:
        if (index := counterpart(entry, old)) is None and (room := free_part(entry, old)):
            new.append(room._replace(text=verdict.chosen))
        elif index is None or old[index].text != verdict.chosen:
            _pass_over(verdict, f"{BLIND_TIER} has a label there already", tally)
    if not new:
        return grid
    tally.written[BLIND] += len(new)
    return grid.with_tiers([Tier(prefix + BLIND_TIER, (*old, *new))], remove=[tier.number] if tier else [])
