"""Counts and means over all APs, in the form that the page shows them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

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
_BINS = 10


@dataclass(frozen=True)
class Breakdown:
    """For each group, the count of each pattern. `omitted` smaller groups are not among them."""

    heading: str
    groups: dict[str, Counter[str]]
    omitted: int = 0


@dataclass(frozen=True)
class MeanContour:
    """In semitones from the speaker's median, at even steps through the AP. One AP has no spread."""

    count: int
    mean_st: list[float]
    low_st: list[float]
    high_st: list[float]


def kind_of(row: Row) -> str:
    return row.ap.pattern if row.ap.pattern in PAPER_COUNTS or row.ap.pattern == UNKNOWN else OTHER


def pattern_counts(rows: Iterable[Row]) -> Counter[str]:
    """The 16 patterns in their order, then `?` and others if there are any."""
    counts = Counter(map(kind_of, rows))
    return Counter({kind: counts[kind] for kind in (*PATTERNS, UNKNOWN, OTHER) if counts[kind] or kind in PATTERNS})


def breakdowns(rows: Sequence[Row]) -> list[Breakdown]:
    speakers = _grouped(rows, lambda row: row.speaker)
    largest = sorted(speakers, key=lambda name: -speakers[name].total())[:_MOST_GROUPS]
    lengths = ["unknown", *map(str, range(1, _MOST_SYLLABLES)), f"{_MOST_SYLLABLES} or more"]
    onsets = {name: f"{name} {jamo}" for name, jamo in ONSET_CLASSES.items()} | {"": "unknown"}
    by_length = _grouped(rows, lambda row: lengths[min(len(row.ap.syllables), _MOST_SYLLABLES)])
    return [
        Breakdown("Speaker", _ordered(speakers, sorted(largest)), len(speakers) - len(largest)),
        Breakdown("Syllable count", _ordered(by_length, [*lengths[1:], lengths[0]])),
        Breakdown("Onset", _ordered(_grouped(rows, lambda row: onsets[onset_class(row.ap.text)]), onsets.values())),
    ]


def _grouped(rows: Iterable[Row], name_of: Callable[[Row], str]) -> dict[str, Counter[str]]:
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        groups[name_of(row)][kind_of(row)] += 1
    return groups


def _ordered(groups: dict[str, Counter[str]], names: Iterable[str]) -> dict[str, Counter[str]]:
    return {name: groups[name] for name in names if name in groups}


def boundary_counts(rows: Iterable[Row]) -> Counter[str]:
    counts = Counter(dict.fromkeys(BOUNDARY_TONES, 0))
    counts.update(row.ap.boundary_tone for row in rows if row.ap.boundary_tone)
    return counts


def confidence_counts(rows: Iterable[Row]) -> Counter[str]:
    """In tenths. Each holds its lower end."""
    bins = Counter(
        min(round(100 * row.ap.confidence) // _BINS, _BINS - 1) for row in rows if row.ap.confidence is not None
    )
    return Counter({f"{n / _BINS:.1f}–{(n + 1) / _BINS:.1f}": bins[n] for n in range(min(bins, default=_BINS), _BINS)})


def mean_contours(rows: Iterable[Row]) -> dict[str, dict[str, MeanContour]]:
    """By pattern, then "medial" and "final": a boundary tone reshapes an AP's end. The spread is one SD either way."""
    shapes = defaultdict(list)
    for row in rows:
        if row.shape_st is not None:
            shapes[row.ap.pattern, "final" if row.ap.boundary_tone else "medial"].append(row.shape_st)
    contours: dict[str, dict[str, MeanContour]] = defaultdict(dict)
    for pattern in PATTERNS:
        for place in ("final", "medial"):
            if group := shapes[pattern, place]:
                values = np.array(group, np.float64)
                mean, spread = values.mean(0), values.std(0, ddof=min(len(group) - 1, 1))
                lines = (line.tolist() for line in (mean, mean - spread, mean + spread))
                contours[pattern][place] = MeanContour(len(group), *lines)
    return contours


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
