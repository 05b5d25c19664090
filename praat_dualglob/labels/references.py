"""A person's tone labels, on an interval or a point tier, matched to a list of APs."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from praat_dualglob.ktobi.patterns import final_letter, is_boundary_tone
from praat_dualglob.ktobi.spellings import NOT_TONES, Spelling, read_ending, read_label
from praat_dualglob.textgrid.roles import Role, matching_tiers, only_tier, split_speaker, usual_tiers
from praat_dualglob.textgrid.speech import is_silence
from praat_dualglob.textgrid.tiers import SPEAKER_SEPARATOR, Item, Span, Tier, counterpart, overlapping, same_span

BOUNDARY_ROLE = Role("boundary tone", "--boundary-tier", ("boundary", "boundarytone", "경계성조", "경계억양"))

EDGE_TOLERANCE_S = 0.08  # half a usual syllable: two people's boundaries this close are the same one

_FINAL_TONE = re.compile(r"(?i)[a%]\??$")
_PHONETIC_FINAL_TONE = re.compile(r"(?i)[LH]a")


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A label as typed, with the reason that it cannot be used."""

    tier: str
    start_s: float
    end_s: float
    text: str
    reason: str


@dataclass(frozen=True)
class References:
    """`patterns` and `endings` have one value for each AP, None where the tiers give none.

    An ending is "" inside an IP, else a boundary tone: any of K-ToBI's nine, not only those that the tool writes.
    `unmatched` holds the readable patterns whose span is no AP's, each with its pattern as text.
    A boundary tier with no mark such as `-` is taken to mark IP ends only: `blank_medial` lists the APs that it
    leaves blank. One that has such a mark (`marks_medial`) leaves them unknown.
    """

    patterns: tuple[str | None, ...]
    endings: tuple[str | None, ...]
    unreadable: tuple[Unreadable, ...] = ()
    unmatched: tuple[Item, ...] = ()
    blank_medial: frozenset[int] = frozenset()
    marks_medial: bool = False


def find_label_tier(tiers: Sequence[Tier], name_or_number: str, *, prefix: str = "", option: str = "") -> Tier | None:
    """The tier of the speaker with this `prefix`, named in full, by number, or by what follows the speaker's name."""
    own = [tier for tier in tiers if _is_of(tier, prefix)]
    short = [replace(tier, name=split_speaker(tier.name)[1]) for tier in own]
    found = matching_tiers(own, name_or_number) or [own[short.index(t)] for t in matching_tiers(short, name_or_number)]
    return only_tier(found, tiers, option=option) if found else None


def usual_boundary_tier(tiers: Sequence[Tier], *, prefix: str = "") -> Tier | None:
    """That speaker's tier with a name such as `boundary`."""
    found = usual_tiers([tier for tier in tiers if _is_of(tier, prefix)], BOUNDARY_ROLE)
    return only_tier(found, tiers, option=BOUNDARY_ROLE.option) if found else None


def _is_of(tier: Tier, prefix: str) -> bool:
    return prefix in ("", split_speaker(tier.name)[0] + SPEAKER_SEPARATOR)


def written_labels(tier: Tier) -> list[Item]:
    """The items that are meant as tone labels, readable or not: all but pauses and noises."""
    return [item for item in tier.items if read_label(item.text).problem != NOT_TONES or not is_silence(item.text)]


def read_references(
    spans: Sequence[Span], labels: Tier, boundaries: Tier | None = None, *, fold: bool = False
) -> References:
    """The labels of `spans`, which are APs in time order. `fold` is as in `read_label`."""
    patterns: list[str | None] = [None] * len(spans)
    endings: list[str | None] = [None] * len(spans)
    unreadable, unmatched, spellings = [], [], []
    items = written_labels(labels)
    is_phonetic = labels.is_points and "phonetic" in labels.name.lower()
    for item, index in _join_points(items, spans) if labels.is_points else _match_intervals(items, spans):
        spelling = read_label(item.text, on_points=labels.is_points, fold=fold)
        if is_phonetic and spelling.ending and not spelling.pattern and index is not None and _is_short(spans[index]):
            spelling = replace(spelling, pattern=final_letter(spelling.ending))  # It stands for a lone Ha or La.
        spellings.append((index, spelling))
        if spelling.problem:
            unreadable.append(Unreadable(labels.name, *item, spelling.problem))
        if index is not None:
            patterns[index], endings[index] = spelling.pattern, spelling.ending
        elif spelling.pattern:
            unmatched.append(item._replace(text=spelling.pattern))
    if any(spelling.ending for _, spelling in spellings):  # Who writes boundary tones writes them all.
        for index, spelling in spellings:
            if index is not None and spelling.pattern and spelling.ending is None:
                endings[index] = ""
    blank: frozenset[int] = frozenset()
    marks_medial = False
    if boundaries:
        marks = [(item, read_ending(item.text)) for item in boundaries.items]
        marks = [(item, mark) for item, mark in marks if mark.problem != NOT_TONES or not is_silence(item.text)]
        unreadable += [Unreadable(boundaries.name, *item, mark.problem) for item, mark in marks if mark.problem]
        marked = _marked_endings(marks, spans)
        marks_medial = any(mark.ending == "" for _, mark in marks)
        if any(marked.values()) and not marks_medial:
            blank = frozenset(index for index, own in enumerate(endings) if own is None and index not in marked)
        for index, ending in (marked | dict.fromkeys(blank, "")).items():
            endings[index] = endings[index] if ending is None else ending
    return References(tuple(patterns), tuple(endings), tuple(unreadable), tuple(unmatched), blank, marks_medial)


def _is_short(span: Span) -> bool:
    return len(getattr(span, "syllables", ())) in (1, 2)


def _middle_s(span: Span) -> float:
    return (span.start_s + span.end_s) / 2


def _match_intervals(items: Sequence[Item], spans: Sequence[Span]) -> Iterator[tuple[Item, int | None]]:
    """Each label with the AP that has its edges, unless either of the two swallows a neighbour of the other."""

    def middles_in(span: Span, others: Sequence[Span]) -> int:
        return sum(span.start_s <= _middle_s(others[i]) < span.end_s for i in overlapping(span, others))

    for item in items:
        index = counterpart(item, spans)
        is_same = (
            index is not None
            and same_span(item, spans[index], tolerance_s=EDGE_TOLERANCE_S)
            and middles_in(item, spans) == middles_in(spans[index], items) == 1
        )
        yield item, index if is_same else None


def _join_points(points: Sequence[Item], spans: Sequence[Span]) -> Iterator[tuple[Item, int | None]]:
    """The points of each AP as one label, with that AP if it has no other label."""
    owners = _owners(points, spans)
    groups: list[list[int]] = []
    if any(_PHONETIC_FINAL_TONE.fullmatch(point.text) for point in points):  # Then the tier shows its own AP ends.
        for i, point in enumerate(points):
            ended = not groups or _FINAL_TONE.search(points[i - 1].text)
            only_adds_boundary_tone = (
                groups and owners[i] == owners[i - 1] and (is_boundary_tone(point.text) or point.text.endswith(">"))
            )
            if ended and not only_adds_boundary_tone:
                groups.append([])
            groups[-1].append(i)
    else:
        groups = [list(group) for _, group in groupby(range(len(points)), owners.__getitem__)]
    # A point just outside an AP may be of a neighbour that is not among `spans`, and is no rival to those inside.
    holders = [
        owner if owner is not None and spans[owner].start_s <= point.start_s <= spans[owner].end_s else None
        for point, owner in zip(points, owners, strict=True)
    ]
    held, owned = Counter(holders), Counter(owners)
    for group in groups:
        first, last = group[0], group[-1]
        label = Item(points[first].start_s, points[last].end_s, " ".join(points[i].text for i in group))
        owner = owners[first]
        has_all = held[owner] == holders[first : last + 1].count(owner) if held[owner] else owned[owner] == len(group)
        yield label, owner if owner == owners[last] and has_all else None


def _owners(points: Sequence[Item], spans: Sequence[Span]) -> list[int | None]:
    """The AP of each point. A final tone may lie a little after its AP, and the next tone a little before its own."""
    owners: list[int | None] = []
    ended = None
    for point in points:
        time_s, is_final = point.start_s, bool(_FINAL_TONE.search(point.text))
        near = overlapping(Item(time_s - EDGE_TOLERANCE_S, time_s + EDGE_TOLERANCE_S, ""), spans)
        owner = min(near, key=lambda i: max(spans[i].start_s - time_s, time_s - spans[i].end_s, 0), default=None)
        if owner is not None and is_final:
            if owner - 1 in near and owner - 1 != ended and owners[-1:] != [owner] and time_s < _middle_s(spans[owner]):
                owner -= 1
        elif owner is not None and owner == ended and owner + 1 in near:
            owner += 1
        ended = owner if is_final else ended
        owners.append(owner)
    return owners


def _marked_endings(marks: Sequence[tuple[Item, Spelling]], spans: Sequence[Span]) -> dict[int, str | None]:
    """A mark belongs to the AP at its end, so an interval may cover that AP, its last syllable or its whole IP."""
    starts_s = [min(span.start_s + EDGE_TOLERANCE_S, _middle_s(span)) for span in spans]
    marked: dict[int, str | None] = {}
    for item, mark in marks:
        index = bisect_left(starts_s, item.end_s) - 1
        if index >= 0 and (item.start_s == item.end_s or item.end_s >= spans[index].end_s - EDGE_TOLERANCE_S):
            marked[index] = marked.get(index) or mark.ending
    return marked
