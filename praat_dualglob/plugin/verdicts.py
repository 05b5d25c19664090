"""Writing journalled decisions into a grid that may have changed since they were made."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from praat_dualglob.annotation.decisions import Decision, apply_decisions
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.corpus.audio import Audio
from praat_dualglob.corpus.grids import Grid
from praat_dualglob.corpus.records import BLIND_TIER, Entry, free_part, named_tier, read_entries
from praat_dualglob.corpus.references import EDGE_TOLERANCE_S
from praat_dualglob.corpus.spans import counterpart, same_span
from praat_dualglob.corpus.tiers import Tier
from praat_dualglob.ktobi.patterns import PATTERNS, UNKNOWN
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.plugin.journal import Verdict, as_journalled
from praat_dualglob.plugin.messages import count

ACCEPTED, CHANGED, BLIND = "accepted", "changed", "labelled blind"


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
