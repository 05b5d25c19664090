"""What a grid's `dg-` tiers say about each AP, and which of it is a person's work. Told from the tiers alone."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.flags import CONTRADICTION, MISPLACED
from praat_dualglob.ktobi.patterns import SYMBOLS, TURN, is_boundary_tone
from praat_dualglob.labels.record import CHECKED, KEPT, Record, content_digest, parse_records, span_digest
from praat_dualglob.labels.shifts import Sealed, find_shifts
from praat_dualglob.textgrid.tiers import Item, Span, Tier, counterpart, overlapping

PATTERN_TIER = "dg-pattern"
TONES_TIER = "dg-tones"
CONFIDENCE_TIER = "dg-confidence"
BLIND_TIER = "dg-blind"
WRONG_EDGES = "not one AP"  # a label on that tier

# People who label on their own agree far less, with the model or each other.
COPY_SHARE, FEWEST_TO_TELL_A_COPY = 0.95, 40

LABEL, POINTS = "label", "points"

_MOST_POINTS = 8  # in one AP, as the tool writes them


_UNTRUSTED = MISPLACED | {CONTRADICTION}


class State(Enum):
    UNTOUCHED = "untouched"  # the label and points are the model's
    EDITED = "edited"  # changed since the tool last wrote them
    CHECKED = "checked"  # accepted or changed before that
    UNRECORDED = "unrecorded"  # a label of unknown origin: kept, but never trained on


@dataclass(frozen=True, slots=True)
class Entry:
    """One AP as it stands in the file. `label` is as typed, and empty if deleted; `record` is the model's answer.

    `moved` says that a boundary has moved since the record was written. That alone is no verdict on the tones.
    `joined` says that several records now lie under the label; `record` is the first.
    """

    start_s: float
    end_s: float
    label: str
    points: tuple[Item, ...]
    record: Record | None
    state: State
    note: str = ""  # a person's own words in dg-confidence
    moved: bool = False
    joined: bool = False
    edited: str = ""  # LABEL or POINTS, where the tiers show that a person has changed only that

    @property
    def flags(self) -> tuple[str, ...]:
        return self.record.flags if self.record else ()

    @property
    def is_checked(self) -> bool:
        """A person has accepted or changed it."""
        return self.state in (State.EDITED, State.CHECKED)

    @property
    def is_trainable(self) -> bool:
        """A person gave this label to this very AP."""
        return self.is_checked and bool(self.label) and not self.joined and _UNTRUSTED.isdisjoint(self.flags)

    @property
    def boundary_tone(self) -> str:
        """As the points now stand; the model's own is in `record`."""
        return next((point.text for point in reversed(self.points) if is_boundary_tone(point.text)), "")


def annotated_prefixes(tiers: Sequence[Tier]) -> list[str]:
    """For each annotated speaker in a grid, what precedes our tiers' names: "" or "name - "."""
    prefixes = (tier.name.removesuffix(PATTERN_TIER) for tier in tiers if tier.name.endswith(PATTERN_TIER))
    return list(dict.fromkeys(prefix for prefix in prefixes if not prefix or prefix.endswith(" - ")))


def named_tier(tiers: Sequence[Tier], prefix: str, name: str) -> Tier | None:
    """The tier with one of our names. Refuses one that cannot be ours."""
    found = [tier for tier in tiers if tier.name == prefix + name]
    if len(found) > 1:
        numbers = " and ".join(str(tier.number) for tier in found)
        raise DualGlobError(f"tiers {numbers} are each named {prefix}{name}. Rename all but the tool's own.")
    if found and found[0].is_points != (name == TONES_TIER):
        raise foreign_tier_error(found[0])
    return found[0] if found else None


def foreign_tier_error(tier: Tier) -> DualGlobError:
    return DualGlobError(
        f"tier {tier.number} is named {tier.name}, but nothing shows that this tool wrote it, so it is not "
        "overwritten. Rename or remove it."
    )


def read_entries(tiers: Sequence[Tier], prefix: str = "") -> list[Entry]:
    """One speaker's APs in time order, from `dg-pattern`, `dg-tones` and `dg-confidence`; none if not annotated."""
    labels, tones, records = (named_tier(tiers, prefix, name) for name in (PATTERN_TIER, TONES_TIER, CONFIDENCE_TIER))
    rows = _pair(labels.items if labels else (), records.items if records else ())
    points = tones.items if tones else ()
    ranges = points_of([item for item, _ in rows], points)
    entries = []
    claimed: set[int] = set()
    parsed = [parse_records(text) for _, text in rows]
    shifts = find_shifts(
        [
            Sealed(item, points[own.start : own.stop], found[0] if len(found) == 1 else None)
            for (item, _), own, (found, _) in zip(rows, ranges, parsed, strict=True)
        ]
    )
    edges_s = records.span_s if records else ()
    for index, ((item, _), (found, note), around) in enumerate(zip(rows, parsed, _nearest(shifts), strict=True)):
        record = found[0] if found else None
        model_label = "".join(each.pattern for each in found)
        label = item.text if labels else model_label
        moved = record is not None and record.span_digest != span_digest(item.start_s, item.end_s, around[0])
        is_doubtful = False
        if tones:
            tries = (_as_written(found, label, points, ranges[index], shift_s, moved=moved) for shift_s in around)
            written = next((each for each in tries if each is not None), None)
            if written is None and moved and record and label == model_label:
                symbols, model_symbols = (
                    [points[i].text for i in ranges[index] if points[i].text != TURN],
                    record.symbols,
                )
                is_cut = _is_cut_from(symbols, model_symbols)
                if is_cut and (item.start_s in edges_s or item.end_s in edges_s or len(around) > 1):
                    written = ranges[index]
                # Only its neighbours tell an AP that was moved in time from one whose boundary and points were dragged.
                beside = {*shifts[max(index - 1, 0) : index], *shifts[index + 1 : index + 2]}
                is_placed = len(beside) == 1 and None not in beside
                is_doubtful = not is_placed and (is_cut or symbols == model_symbols) and record.status != CHECKED
            unchanged = written is not None
            if written is not None:
                ranges[index] = written
                claimed.update(written)
        else:  # removing a whole tier is tidying up, not a verdict on every AP
            unchanged = label == model_label or any(each.status for each in found)
        if labels or unchanged:
            state = State.UNRECORDED if is_doubtful and not unchanged else _state(found, unchanged=unchanged)
            entry = Entry(item.start_s, item.end_s, label, (), record, state, note, moved, joined=len(found) > 1)
            if state is State.EDITED and tones and record and not entry.joined:
                # The points are as written if they fit the digest with some label. The label is, if it is the model's.
                fits = (
                    _as_written(found, each, points, ranges[index], shift_s, moved=moved) is not None
                    for each in SYMBOLS
                    for shift_s in around
                )
                entry = replace(entry, edited=LABEL if any(fits) else POINTS if label == record.pattern else "")
            entries.append((entry, index, unchanged))
    return [
        replace(entry, points=tuple(points[i] for i in ranges[index] if unchanged or i not in claimed))
        for entry, index, unchanged in entries
    ]


def _nearest(shifts: Sequence[float | None]) -> list[tuple[float, ...]]:
    """Each AP's own shift, if that is known, and any others of the nearest APs before and after it."""

    def carried(values: Iterable[float | None]) -> list[float | None]:
        known: list[float | None] = [None]
        for value in values:
            known.append(known[-1] if value is None else value)
        return known[:-1]

    rows = zip(shifts, carried(shifts), reversed(carried(reversed(shifts))), strict=True)
    return [tuple(dict.fromkeys(each for each in row if each is not None)) or (0.0,) for row in rows]


def _is_cut_from(symbols: list[str], whole: list[str]) -> bool:
    """As when Extract part goes through an AP."""
    return any(symbols == whole[first : first + len(symbols)] for first in range(len(whole))) and symbols != whole


def points_of(spans: Sequence[Span], points: Sequence[Item]) -> list[range]:
    """For each span, the indices of its points. A point on a shared boundary ends the earlier span, as in K-ToBI."""
    times_s = [point.start_s for point in points]
    ranges = []
    stop = 0
    for span in spans:
        first = max(bisect_left(times_s, span.start_s), stop)
        stop = max(bisect_right(times_s, span.end_s), first)
        ranges.append(range(first, stop))
    return ranges


def _pair(labels: Sequence[Item], records: Sequence[Item]) -> list[tuple[Item, str]]:
    """Each label with the text of the records under it. A record whose label was deleted gets an empty one."""
    texts = defaultdict(list)
    rows = []
    for record in records:
        index = counterpart(record, labels)
        if index is not None:
            texts[index].append(record.text)
        elif room := free_part(record, labels):
            rows.append((room, record.text))
    return sorted(rows + [(label, " ".join(texts[index])) for index, label in enumerate(labels)])


def free_part(span: Span, taken: Sequence[Span]) -> Item | None:
    """The longest part of `span` that none of `taken` covers, as an empty interval."""
    edges = [span.start_s]
    for index in overlapping(span, taken):
        edges += [taken[index].start_s, taken[index].end_s]
    edges.append(span.end_s)
    start_s, end_s = max(zip(edges[::2], edges[1::2], strict=True), key=lambda gap: gap[1] - gap[0])
    return Item(start_s, end_s, "") if end_s > start_s else None


def _as_written(
    records: list[Record], label: str, points: Sequence[Item], near: range, shift_s: float, *, moved: bool
) -> range | None:
    """The points with which the records' digests match, or None if the label or points were changed.

    A boundary that was dragged on all tiers may have passed over points, and one that was removed has joined labels.
    """
    if len(records) == 1 and not moved:
        return (
            near
            if records[0].content_digest == content_digest(label, points[near.start : near.stop], shift_s)
            else None
        )
    labels = [label] if len(records) == 1 else [record.pattern for record in records]
    if not records or "".join(labels) != label:
        return None

    def end_of(record: Record, text: str, first: int) -> int | None:
        stops = range(first, min(first + 2 * _MOST_POINTS, len(points)) + 1)
        return next((i for i in stops if content_digest(text, points[first:i], shift_s) == record.content_digest), None)

    for first in sorted(range(max(near.start - _MOST_POINTS, 0), near.stop + 1), key=lambda i: abs(i - near.start)):
        stop: int | None = first
        for record, text in zip(records, labels, strict=True):
            stop = None if stop is None else end_of(record, text, stop)
        if stop is not None:
            return range(first, stop)
    return None


def _state(records: list[Record], *, unchanged: bool) -> State:
    statuses = {record.status for record in records}
    if not records or (unchanged and KEPT in statuses):
        return State.UNRECORDED
    if not unchanged:
        return State.EDITED
    return State.CHECKED if CHECKED in statuses else State.UNTOUCHED
