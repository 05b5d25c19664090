"""Writing a reviewer's decisions into a grid, which may have changed since they were made."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from praat_dualglob.audio.sound import Audio
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.flags import AP_MERGED, AP_SPLIT, STRAY_POINTS
from praat_dualglob.ktobi.patterns import ENDINGS, PATTERNS, UNKNOWN, UNSURE_BOUNDARY, ending_for, pattern_for
from praat_dualglob.ktobi.spellings import read_label
from praat_dualglob.labels.agreement import Placer, agreed, with_pattern
from praat_dualglob.labels.ownership import label_tiers, stamps_of
from praat_dualglob.labels.reading import (
    BLIND_TIER,
    CONFIDENCE_TIER,
    PATTERN_TIER,
    TONES_TIER,
    WRONG_EDGES,
    Entry,
    State,
    free_part,
    named_tier,
    read_entries,
)
from praat_dualglob.labels.references import EDGE_TOLERANCE_S
from praat_dualglob.labels.writing import entry_tiers, record_item, stamped
from praat_dualglob.pipeline import speakers_pitch
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.review.journal import NOT_ONE_AP, Verdict, as_journalled
from praat_dualglob.review.steps import aps_of
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.tiers import Item, Span, Tier, counterpart, same_span
from praat_dualglob.tones import place_tones
from praat_dualglob.utterance import Tone
from praat_dualglob.wording import count

_CONTEXT_S = 0.5
_ANSWERED = (AP_SPLIT, AP_MERGED, STRAY_POINTS)  # doubts that a person's look puts to rest


ACCEPTED, CHANGED, BLIND = "accepted", "changed", "labelled blind"


@dataclass(frozen=True)
class Decision:
    """A verdict on the AP at this span. What it leaves out is accepted as it stands, or follows what it gives."""

    start_s: float
    end_s: float
    pattern: str | None = None
    prefix: str = ""
    boundary_tone: str | None = None


def apply_decisions(
    grid: Grid, decisions: Iterable[Decision], audio: Audio, tracker: TrackerSettings, settings: Settings
) -> tuple[Grid, list[str]]:
    """Mark each AP `checked`, placing its tone points anew where the label changes; and say what followed by itself.

    No other AP is touched. Applying a decision again changes nothing.
    """
    decisions = list(decisions)
    told: list[str] = []
    for prefix in dict.fromkeys(decision.prefix for decision in decisions):
        place = _placer(grid, prefix, audio, tracker, settings)
        before = read_entries(grid.tiers, prefix)
        decided: dict[int, Entry] = {}
        for decision in (each for each in decisions if each.prefix == prefix):
            index = counterpart(decision, before)
            if index is None or (record := before[index].record) is None:
                raise _no_ap(decision)
            record = replace(record, flags=tuple(flag for flag in record.flags if flag not in _ANSWERED))
            entry = replace(decided.get(index, before[index]), record=record, state=State.CHECKED, moved=False)
            entry, followed = _changed(entry, decision, place)
            decided[index], settled = agreed(entry, place)
            told += filter(None, (followed, settled))
        grid = _written(grid, prefix, before, decided)
    return grid, told


def _placer(grid: Grid, prefix: str, audio: Audio, tracker: TrackerSettings, settings: Settings) -> Placer:
    phrases = cache(lambda: aps_of(grid, prefix, settings))

    def place(entry: Entry, pattern: str, ending: str) -> Sequence[Tone]:
        if (home := counterpart(entry, phrases())) is None:
            raise _no_ap(entry)
        ap = phrases()[home]
        around = Item(ap.start_s - _CONTEXT_S, ap.end_s + _CONTEXT_S)
        return place_tones(speakers_pitch(grid, prefix, audio, tracker, settings.method, around), ap, pattern, ending)

    return place


def _written(grid: Grid, prefix: str, before: Sequence[Entry], decided: Mapping[int, Entry]) -> Grid:
    old = label_tiers(grid.tiers, prefix, force=False)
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


def _changed(entry: Entry, decision: Decision, place: Placer) -> tuple[Entry, str]:
    """Also what to say, if the pattern or the boundary tone had to follow the other."""
    pattern = None if decision.pattern == entry.label else decision.pattern
    ending = None if decision.boundary_tone == entry.boundary_tone else decision.boundary_tone
    if pattern is None and ending is None:
        return entry, ""
    if pattern == UNKNOWN:
        return replace(entry, label=pattern, points=()), ""
    old = read_label(entry.label).pattern or entry.label
    if (pattern or old) not in PATTERNS:
        raise DualGlobError(f'"{pattern or old}" at {entry.start_s:.3f} s is not one of the 16 patterns.')
    told, where = "", f"at {entry.start_s:.3f} s"
    if ending is None:
        assert pattern
        ending = entry.boundary_tone
        # X%? stays until a person changes how the pattern ends.
        is_settled = ending == UNSURE_BOUNDARY and old[-1:] != pattern[-1]
        if (ending := f"{pattern[-1]}%" if is_settled else ending_for(pattern, ending)) != entry.boundary_tone:
            told = f"{where}, {entry.boundary_tone} became {ending}, since your {pattern} ends in {pattern[-1]}."
    elif pattern is None and (pattern := pattern_for(old, ending)) != old:
        told = f"{where}, {old} became {pattern}, to fit your {ending}."
    assert pattern
    return with_pattern(replace(entry, label=pattern, edited=""), pattern, ending, place), told


def _no_ap(span: Span) -> DualGlobError:
    return DualGlobError(
        f"no annotated AP from {span.start_s:.3f} to {span.end_s:.3f} s. Annotate again, then review it."
    )


@dataclass
class Tally:
    """`passed_over` says, for each decision that was not written, what it was and why.

    `told` says what followed from those that were.
    """

    written: Counter[str] = field(default_factory=Counter)
    passed_over: list[str] = field(default_factory=list)
    told: list[str] = field(default_factory=list)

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
            grid, told = apply_decisions(grid, decisions, audio, tracker, settings)
            tally.told += told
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
    if verdict.ending is not None and (verdict.ending not in (*ENDINGS, UNSURE_BOUNDARY) or not _is_pattern(verdict)):
        _pass_over(verdict, "an ending needs a pattern before it", tally)
        return None
    tally.written[ACCEPTED if verdict.chosen == verdict.seen and verdict.ending is None else CHANGED] += 1
    pattern = None if standing == verdict.chosen else verdict.chosen
    return Decision(entry.start_s, entry.end_s, pattern, verdict.prefix, verdict.ending)


def _is_pattern(verdict: Verdict) -> bool:
    return read_label(verdict.chosen).pattern is not None


def _blind_label(verdict: Verdict) -> str:
    """`LHa` inside an IP, and `LHa HL%` at its end."""
    if verdict.chosen == NOT_ONE_AP:
        return WRONG_EDGES
    is_whole = verdict.ending is not None and _is_pattern(verdict)
    return f"{verdict.chosen}a {verdict.ending}".strip() if is_whole else verdict.chosen


def _with_blind_labels(grid: Grid, prefix: str, placed: Sequence[tuple[Verdict, Entry]], tally: Tally) -> Grid:
    tier = named_tier(grid.tiers, prefix, BLIND_TIER)
    old = tier.items if tier else ()
    new = []
    for verdict, entry in placed:
        if (index := counterpart(entry, old)) is None and (room := free_part(entry, old)):
            new.append(room._replace(text=_blind_label(verdict)))
        elif index is None or old[index].text != _blind_label(verdict):
            _pass_over(verdict, f"{BLIND_TIER} has a label there already", tally)
    if not new:
        return grid
    tally.written[BLIND] += len(new)
    return grid.with_tiers([Tier(prefix + BLIND_TIER, (*old, *new))], remove=[tier.number] if tier else [])
