"""The rows of the five tables for one speaker in one recording. docs/tiers.md defines each column."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from math import isfinite, log10, nan
from statistics import fmean, median

from praat_dualglob.contours.cleaning import CleanPitch, pitch_at, to_hertz
from praat_dualglob.export.units import Word
from praat_dualglob.ktobi.patterns import PATTERNS, TURN
from praat_dualglob.table import Cell, columns, even_times_s
from praat_dualglob.textgrid.tiers import Item, Span
from praat_dualglob.utterance import Utterance

KEYS = ("file", "speaker", "ap_id")
_SOUND = "f0_mean_hz f0_min_hz f0_max_hz intensity_db"
_AP = (
    "pattern_before_boundary ap_in_ip aps_in_ip words pause_before pause_after duration rate final_lengthening "
    f"{_SOUND} excursion_st step_st"
)
# Each table ends with `st`, which is worked out from the `hz` before it once all of a speaker's files are read.
COLUMNS = {
    "aps": [*columns(), *_AP.split()],
    "words": [
        *KEYS,
        *("word_id", "start", "end", "text", "syllables", "duration", "break_index", "break_confidence", "pause_after"),
    ],
    "syllables": [*KEYS, *f"word_id syllable position start end text duration vowel_start {_SOUND}".split()],
    "tones": [
        *KEYS,
        *(
            "tone",
            "turn_of",
            "time",
            "syllable",
            "syllable_text",
            "from_syllable_start",
            "from_vowel_start",
            "hz",
            "st",
        ),
    ],
    "contours": [*KEYS, *("pattern", "boundary_tone", "point", "share", "time", "hz", "st")],
}
_FULL_SCALE_DB = 93.98  # Praat's intensity of a sound whose mean square is 1

Measured = tuple[Span, list[Cell]]  # a row, with the stretch that it is about


@dataclass(frozen=True)
class Speech:
    """`ap_rows` are the APs' rows in `annotate`'s table. `first_word` is the number of the first word in the file."""

    utterance: Utterance
    clean: CleanPitch
    words: Sequence[Word]
    edge_chances: Sequence[float]
    vowels_s: Mapping[Item, float]
    ap_rows: Sequence[list[Cell]]
    first_word: int

    def keys(self, ap: int) -> list[Cell]:
        return [self.ap_rows[ap][at] for at in _KEY_PLACES]

    @cached_property
    def _frames(self) -> tuple[list[float], list[float]]:
        """Pitch and power. For the few frames of a syllable, lists are quicker than arrays."""
        return self.clean.pitch_st.tolist(), (10 ** (self.utterance.track.intensity_db.astype(float) / 10)).tolist()

    def pitch_st(self, span: Span) -> list[float]:
        return list(filter(isfinite, self._frames[0][self.utterance.track.frames(span.start_s, span.end_s)]))

    def sound(self, span: Span) -> list[Cell]:
        pitch_st, power = self.pitch_st(span), self._frames[1][self.utterance.track.frames(span.start_s, span.end_s)]
        heights_st = (fmean(pitch_st), min(pitch_st), max(pitch_st)) if pitch_st else (nan,) * 3
        intensity_db = 10 * log10(fmean(power)) + _FULL_SCALE_DB if any(power) else nan
        return [number(each, 1) for each in (*to_hertz(heights_st).tolist(), intensity_db)]


_KEY_PLACES = [columns().index(key) for key in KEYS]


def number(value: float | None, digits: int) -> float | None:
    return round(value, digits) + 0.0 if value is not None and isfinite(value) else None


def _length_s(span: Span) -> float:
    return span.end_s - span.start_s


def _pauses_s(spans: Sequence[Span]) -> list[float | None]:
    """Before each span, and after the last. A recording's own start and end are no pauses of known length."""
    return [None, *(number(max(b.start_s - a.end_s, 0), 6) for a, b in pairwise(spans)), None]


def ap_rows(speech: Speech) -> Iterator[Measured]:
    aps = speech.utterance.aps
    pauses_s, words = _pauses_s(aps), [len(list(own)) for _, own in groupby(speech.words, lambda word: word.ap)]
    inner_s = [_length_s(each) for ap in aps for each in ap.syllables[:-1]]
    usual_s = median(inner_s) if inner_s else nan
    ends = [at + 1 for at, ap in enumerate(aps) if ap.ip_final or at == len(aps) - 1]
    last_peak_st = nan
    for at, ap in enumerate(aps):
        ip = bisect_right(ends, at)
        first = ends[ip - 1] if ip else 0
        spoken = speech.clean.spoken(ap) if ap.syllables else ap
        pitch_st = speech.pitch_st(spoken)
        lowest_st, peak_st = (min(pitch_st), max(pitch_st)) if pitch_st else (nan, nan)
        before_boundary = ap.pattern[:-1] if ap.boundary_tone else ap.pattern
        yield (
            ap,
            [
                *speech.ap_rows[at],
                (before_boundary or None) if ap.pattern in PATTERNS else None,
                *(at - first + 1, ends[ip] - first, words[at], *pauses_s[at : at + 2]),
                number(_length_s(ap), 6),
                number(len(ap.syllables) / _length_s(ap), 2) or None,
                number(_length_s(ap.syllables[-1]) / usual_s, 2) if ap.syllables else None,
                *speech.sound(spoken),
                number(peak_st - lowest_st, 2),
                number(peak_st - last_peak_st, 2),
            ],
        )
        last_peak_st = peak_st


def word_rows(speech: Speech) -> Iterator[Measured]:
    pauses_s = _pauses_s([word.span for word in speech.words])
    for at, word in enumerate(speech.words):
        span, chance = word.span, speech.edge_chances[at]
        sureness = chance if word.break_index > 1 else 1 - chance
        yield (
            span,
            [
                *speech.keys(word.ap),
                speech.first_word + at,
                *(number(span.start_s, 6), number(span.end_s, 6), span.text, len(word.syllables)),
                *(number(_length_s(span), 6), word.break_index, number(sureness, 4), pauses_s[at + 1]),
            ],
        )


def syllable_rows(speech: Speech) -> Iterator[Measured]:
    word_ids = {each: speech.first_word + at for at, word in enumerate(speech.words) for each in word.syllables}
    for at, ap in enumerate(speech.utterance.aps):
        for place, each in enumerate(ap.syllables, 1):
            is_first, is_last = place == 1, place == len(ap.syllables)
            position = "only" if is_first and is_last else "initial" if is_first else "final" if is_last else "medial"
            yield (
                each,
                [
                    *speech.keys(at),
                    *(word_ids.get(each), place, position, number(each.start_s, 6), number(each.end_s, 6), each.text),
                    *(number(_length_s(each), 6), number(speech.vowels_s.get(each), 6), *speech.sound(each)),
                ],
            )


def tone_rows(speech: Speech) -> Iterator[Measured]:
    for at, ap in enumerate(speech.utterance.aps):
        starts_s = [each.start_s for each in ap.syllables]
        for tone in ap.tones:
            place = max(bisect_right(starts_s, tone.time_s), 1)
            home = ap.syllables[place - 1] if ap.syllables else None
            timing: list[Cell] = [None] * 4
            if home:
                from_vowel_s = tone.time_s - speech.vowels_s.get(home, nan)
                timing = [place, home.text, number(tone.time_s - home.start_s, 6), number(from_vowel_s, 6)]
            # A spreadsheet would take +H for a formula.
            symbol = f"plus{tone.symbol[1:]}" if tone.symbol.startswith("+") else tone.symbol
            turn_of = ap.boundary_tone or None if tone.symbol == TURN else None
            yield (
                home or ap,
                [*speech.keys(at), symbol, turn_of, number(tone.time_s, 6), *timing, number(tone.f0_hz, 1)],
            )


def contour_rows(speech: Speech, points: int) -> Iterator[Measured]:
    shares = [round((n + 0.5) / points, 4) for n in range(points)]
    for at, ap in enumerate(speech.utterance.aps):
        head, times_s = [*speech.keys(at), ap.pattern, ap.boundary_tone or None], even_times_s(ap, points)
        f0_hz = pitch_at(speech.utterance.track, speech.clean, ap, times_s)
        for place, (share, time_s, hz) in enumerate(zip(shares, times_s, f0_hz, strict=True), 1):
            yield ap, [*head, place, share, round(time_s, 6), number(hz, 1)]
