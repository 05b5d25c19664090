"""Counts and means over all APs, in the form that the page shows them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile

import numpy as np

from praat_dualglob.ktobi.hangul import ONSET_CLASSES, onset_class
from praat_dualglob.ktobi.patterns import BOUNDARY_TONES, PATTERNS, UNKNOWN
from praat_dualglob.report.reading import Row

# Table 1 of Joo and Lee (2026): 10,093 APs of broadcast speech.
PAPER_COUNTS = Counter(
    H=200, HH=1168, HHL=77, HHLH=1463, HHLL=784, HL=57, HLH=259, HLL=26,
    L=15, LH=1318, LHH=1084, LHL=81, LHLH=2705, LHLL=431, LL=8, LLH=417,
)  # fmt: skip
OTHER = "other"  # a person's label that is none of the 16, or that they deleted

_MOST_GROUPS = 60
_MOST_SYLLABLES = 7
_MOST_LINES = 6  # which can be told apart in grey
_BINS = 10
_BIN_NAMES = [f"{n / _BINS + 0.01 * bool(n):.2f}–{(n + 1) / _BINS:.2f}" for n in range(_BINS)]
_LENGTHS = ["unknown", *map(str, range(1, _MOST_SYLLABLES)), f"{_MOST_SYLLABLES} or more"]
_ONSETS = {name: f"{name} {jamo}" for name, jamo in ONSET_CLASSES.items()} | {"": "unknown"}


@dataclass(frozen=True)
class Breakdown:
    """For each value of a column of the list, the count of each pattern or tone. `omitted` groups are left out."""

    heading: str
    column: str
    groups: dict[str, Counter[str]]
    omitted: int = 0


@dataclass(frozen=True)
class MeanContour:
    """In semitones from the speaker's median, at even steps through the AP. One AP has no spread."""

    count: int
    mean_st: list[float]
    low_st: list[float]
    high_st: list[float]


@dataclass(frozen=True)
class Comparison:
    """By one of the study's variables. `contours` are by place in the IP, and then by the values that are `drawn`."""

    patterns: Breakdown
    tones: Breakdown
    contours: dict[str, dict[str, MeanContour]]
    drawn: list[str]


def kind_of(row: Row) -> str:
    return row.ap.pattern if row.ap.pattern in PAPER_COUNTS or row.ap.pattern == UNKNOWN else OTHER


def pattern_counts(rows: Iterable[Row]) -> Counter[str]:
    """The 16 patterns in their order, then `?` and others if there are any."""
    counts = Counter(map(kind_of, rows))
    return Counter({kind: counts[kind] for kind in (*PATTERNS, UNKNOWN, OTHER) if counts[kind] or kind in PATTERNS})


def length_of(row: Row) -> str:
    return _LENGTHS[min(len(row.ap.syllables), _MOST_SYLLABLES)]


def onset_of(row: Row) -> str:
    return _ONSETS[onset_class(row.ap.text)]


def place_of(row: Row) -> str:
    return "final" if row.ap.boundary_tone else "medial"


def bin_of(row: Row) -> str:
    """In tenths. Each holds its upper end, as in the table of calibration."""
    confidence = row.ap.confidence
    return "" if confidence is None else _BIN_NAMES[max(round(100 * confidence) - 1, 0) // _BINS]


def breakdowns(rows: Sequence[Row]) -> list[Breakdown]:
    return [
        _largest("Speaker", "speaker", _grouped(rows, lambda row: row.speaker)),
        Breakdown("Syllable count", "length", _ordered(_grouped(rows, length_of), [*_LENGTHS[1:], _LENGTHS[0]])),
        Breakdown("Onset", "onset", _ordered(_grouped(rows, onset_of), _ONSETS.values())),
    ]


def comparison(rows: Sequence[Row], name: str, column: str, value_of: Callable[[Row], str]) -> Comparison | None:
    """None unless the variable has two values or more."""
    rows = [row for row in rows if value_of(row)]
    patterns = _largest(name, column, _grouped(rows, value_of))
    if len(patterns.groups) < 2:
        return None
    tones = _grouped((row for row in rows if row.ap.boundary_tone), value_of, lambda row: row.ap.boundary_tone)
    drawn = sorted(sorted(patterns.groups, key=lambda value: -patterns.groups[value].total())[:_MOST_LINES])
    means = _means(rows, lambda row: (place_of(row), value_of(row)))
    contours = {
        place: lines
        for place in ("medial", "final")
        if (lines := {value: means[place, value] for value in drawn if (place, value) in means})
    }
    return Comparison(patterns, Breakdown(name, column, _ordered(tones, patterns.groups)), contours, drawn)


def _largest(heading: str, column: str, groups: dict[str, Counter[str]]) -> Breakdown:
    largest = sorted(groups, key=lambda name: -groups[name].total())[:_MOST_GROUPS]
    return Breakdown(heading, column, _ordered(groups, sorted(largest)), len(groups) - len(largest))


def _grouped(
    rows: Iterable[Row], name_of: Callable[[Row], str], counted: Callable[[Row], str] = kind_of
) -> dict[str, Counter[str]]:
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        groups[name_of(row)][counted(row)] += 1
    return groups


def _ordered(groups: dict[str, Counter[str]], names: Iterable[str]) -> dict[str, Counter[str]]:
    return {name: groups[name] for name in names if name in groups}


def boundary_counts(rows: Iterable[Row]) -> Counter[str]:
    counts = Counter(dict.fromkeys(BOUNDARY_TONES, 0))
    counts.update(row.ap.boundary_tone for row in rows if row.ap.boundary_tone)
    return counts


def confidence_counts(rows: Iterable[Row]) -> Counter[str]:
    bins = Counter(map(bin_of, rows))
    return Counter({name: bins[name] for name in dropwhile(lambda name: not bins[name], _BIN_NAMES)})


def mean_contours(rows: Iterable[Row]) -> dict[str, dict[str, MeanContour]]:
    """By pattern, then "medial" and "final": a boundary tone reshapes an AP's end."""
    means = _means(rows, lambda row: (row.ap.pattern, place_of(row)))
    return {
        pattern: lines
        for pattern in PATTERNS
        if (lines := {place: means[pattern, place] for place in ("final", "medial") if (pattern, place) in means})
    }


def _means(rows: Iterable[Row], key_of: Callable[[Row], tuple[str, str]]) -> dict[tuple[str, str], MeanContour]:
    """The spread is one SD either way."""
    shapes = defaultdict(list)
    for row in rows:
        if row.shape_st is not None:
            shapes[key_of(row)].append(row.shape_st)
    means = {}
    for key, group in shapes.items():
        values = np.array(group, np.float64)
        mean, spread = values.mean(0), values.std(0, ddof=min(len(group) - 1, 1))
        means[key] = MeanContour(len(group), *(line.tolist() for line in (mean, mean - spread, mean + spread)))
    return means


def flagged_files(rows: Iterable[Row]) -> list[tuple[str, int, int, Counter[str]]]:
    """Name, APs that are flagged or `?`, all APs, and the flags; the file with the most first."""
    totals: Counter[str] = Counter()
    doubtful: Counter[str] = Counter()
    flags: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        totals[row.recording.name] += 1
        if marks := (*row.ap.flags, UNKNOWN) if row.ap.pattern == UNKNOWN else row.ap.flags:
            doubtful[row.recording.name] += 1
            flags[row.recording.name].update(marks)
    return [(name, count, totals[name], flags[name]) for name, count in doubtful.most_common()]
