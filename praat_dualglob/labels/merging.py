"""The rules of a rerun: the model's answers replace only its own untouched ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

from praat_dualglob.ktobi.flags import AP_GONE, AP_MERGED, AP_SPLIT, MISPLACED, OWN_SPAN, STRAY_POINTS
from praat_dualglob.labels.ownership import Earlier
from praat_dualglob.labels.reading import Entry, State, free_part, points_of
from praat_dualglob.labels.record import Record
from praat_dualglob.textgrid.tiers import Item, Span, counterpart, same_span
from praat_dualglob.utterance import AP

_START = attrgetter("start_s")


def model_entry(ap: AP) -> Entry:
    """A predicted AP as it would stand in the tiers."""
    answer = ap.prediction
    assert answer
    first_two = answer.pattern, answer.confidence, answer.runner_up, answer.runner_up_confidence
    record = Record(
        *first_two,
        answer.boundary_tone,
        answer.reason,
        ap.flags,
        boundary_confidence=answer.boundary_confidence,
        phrasing_confidence=answer.phrasing_confidence,
    )
    points = tuple(Item(tone.time_s, tone.time_s, tone.symbol) for tone in ap.tones)
    return Entry(ap.start_s, ap.end_s, record.pattern, points, record, State.UNTOUCHED)


def merge(earlier: Earlier, fresh: Sequence[Entry]) -> tuple[list[Entry], list[Item]]:
    """The entries and tone points to write, given the model's `fresh` entry for each AP.

    Points come apart from entries because a person's point stays at its time, in whichever AP that now is.
    """
    if not earlier.entries and not earlier.loose_points:  # a first run
        return list(fresh), [
            point for each in fresh for point in each.points if each.start_s < point.start_s < each.end_s
        ]
    old = [entry for entry in earlier.entries if entry.record or entry.label]
    homes = [counterpart(entry, fresh) for entry in old]
    kept = {
        index: _settled(entry, fresh[home] if home is not None else None)
        for index, (entry, home) in enumerate(zip(old, homes, strict=True))
        if _is_persons(entry, fresh[home] if home is not None else None)
    }
    arrivals, keepers = Counter(homes), Counter(homes[index] for index in kept)
    sources = [counterpart(entry, old) for entry in fresh]
    parts = Counter(sources)
    # Splitting an AP on all tiers leaves the label on its left part, and nothing on its right.
    cuts_s = {entry.start_s for entry, source in zip(fresh, sources, strict=True) if source is None}

    fixed, following = [], {}
    for index, entry in kept.items():
        home = homes[index]
        if home is None:
            if entry.label or entry.points:
                fixed.append(_flagged(entry, AP_GONE))
        elif keepers[home] > 1:
            fixed.append(_flagged(entry, AP_MERGED))
        elif OWN_SPAN in entry.flags:
            fixed.append(entry)
        else:
            entry = _flagged(entry, AP_MERGED) if arrivals[home] > 1 else entry
            is_split = parts[index] > 1 or (old[index].moved and entry.end_s in cuts_s)
            following[home] = _flagged(entry, AP_SPLIT) if is_split else entry

    # A label with no room left in its AP stays where it is too, which may crowd out another.
    while crowded := [home for home in following if not _room(fresh[home], fixed)]:
        fixed = sorted([*fixed, *(_flagged(following.pop(home), OWN_SPAN) for home in crowded)], key=_START)
    entries = list(fixed)
    for home, entry in enumerate(fresh):
        if (home in following or not keepers[home]) and (room := _room(entry, fixed)):
            entries.append(replace(following.get(home, entry), start_s=room.start_s, end_s=room.end_s))
    entries.sort(key=_START)
    if not earlier.has_tones:
        entries = [_with_model_points(entry, fresh) for entry in entries]
    return _with_notes(*_gather_points(entries, earlier), earlier.entries)


def _is_persons(entry: Entry, ap: Entry | None) -> bool:
    """A boundary that moved together with the AP's own says nothing about the tones."""
    return entry.state is not State.UNTOUCHED or (entry.moved and not (ap and same_span(entry, ap)))


def _settled(entry: Entry, ap: Entry | None) -> Entry:
    """A person's entry with the model's new answer as its record. Doubts last until the person's next change."""
    doubts = {AP_SPLIT, AP_MERGED} & set(entry.flags) if entry.state is not State.EDITED else set()
    if entry.joined:
        doubts.add(AP_MERGED)
    if ap and not same_span(entry, ap) and (entry.moved or OWN_SPAN in entry.flags):
        doubts.add(OWN_SPAN)
    record = ap.record if ap else entry.record
    if record:
        flags = [flag for flag in record.flags if flag not in MISPLACED and flag != STRAY_POINTS]
        record = replace(record, flags=(*flags, *sorted(doubts)))
    state = State.UNRECORDED if entry.state is State.UNRECORDED else State.CHECKED
    return replace(entry, record=record, state=state, moved=False, joined=False)


def _flagged(entry: Entry, flag: str) -> Entry:
    if entry.record is None or flag in entry.flags:
        return entry
    doubts = sorted({flag, *MISPLACED.intersection(entry.flags)})
    flags = (*(each for each in entry.flags if each not in MISPLACED), *doubts)
    return replace(entry, record=replace(entry.record, flags=flags))


def _room(span: Span, taken: Sequence[Span]) -> Span | None:
    """What `taken` leaves of an AP, unless that is the lesser part."""
    if not taken:
        return span
    room = free_part(span, taken)
    return room if room and 2 * (room.end_s - room.start_s) > span.end_s - span.start_s else None


def _with_model_points(entry: Entry, fresh: Sequence[Entry]) -> Entry:
    home = counterpart(entry, fresh)
    return replace(entry, points=fresh[home].points) if home is not None and fresh[home].label == entry.label else entry


def _gather_points(entries: list[Entry], earlier: Earlier) -> tuple[list[Entry], list[Item]]:
    """All points, with a flag on each of the model's entries that holds a person's."""
    mixed = [entry for entry in earlier.entries if entry.state is State.UNTOUCHED and STRAY_POINTS in entry.flags]
    holders = [*mixed, *(entry for entry in entries if entry.state is not State.UNTOUCHED)]
    unlabelled = [entry for entry in earlier.entries if not (entry.record or entry.label)]
    persons = sorted({*earlier.loose_points, *(point for entry in holders + unlabelled for point in entry.points)})
    points = {point.start_s: point for point in persons}
    gathered = []
    for entry, span in zip(entries, points_of(entries, persons), strict=True):
        if entry.state is State.UNTOUCHED:
            has_strays = not set(persons[span.start : span.stop]) <= set(entry.points)
            if not has_strays or counterpart(entry, mixed) is None:  # else the model's points are among those kept
                for point in entry.points:
                    if entry.start_s < point.start_s < entry.end_s:
                        points.setdefault(point.start_s, point)
            if has_strays:
                entry = _flagged(entry, STRAY_POINTS)
        gathered.append(entry)
    return gathered, sorted(points.values())


def _with_notes(entries: list[Entry], points: list[Item], old: Iterable[Entry]) -> tuple[list[Entry], list[Item]]:
    """Each note goes to the entry that now stands in its place, or else stays on its own."""
    notes, alone = defaultdict(list), []
    for entry in old:
        if entry.note and (index := counterpart(entry, entries)) is not None:
            notes[index].append(entry.note)
        elif entry.note and (room := free_part(entry, entries)):
            alone.append(Entry(room.start_s, room.end_s, "", (), None, State.UNRECORDED, entry.note))
        elif entry.note:
            notes[next(i for i, each in enumerate(entries) if each.end_s > entry.start_s)].append(entry.note)
    noted = [
        replace(entry, note=" ".join(notes[index])) if entry.note or index in notes else entry
        for index, entry in enumerate(entries)
    ]
    return sorted(noted + alone, key=_START), points
