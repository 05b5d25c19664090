"""Whether timed syllables fit a sound, judged from the pitch track alone so that every file can afford it.

Spelling says where loudness should dip. Each word or AP gets log odds of being in its right place, from
how well the track follows that, whether its syllables are heard, and whether the voice stops where it does. Runs of
units with poor odds do not fit; one alone says too little.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import numpy as np

from praat_dualglob.compiling import Doubles, Flags, Floats, Integers, kernel, subroutine
from praat_dualglob.ktobi.sound_changes import Sounds, pronounce
from praat_dualglob.pitch.track import PitchTrack, frame_from, top_of
from praat_dualglob.textgrid.tiers import Item

# A phone's usual length in seconds, and its sonority: 0 for an open vowel and -1 for a silent closure.
_Phone = tuple[float, float]
_ONSETS = {"ㄲㄸㅃㅉㅋㅌㅍㅊㅅㅆ": (0.09, -1.0), "ㄱㄷㅂㅈ": (0.06, -0.6), "ㅎ": (0.05, -0.4), "ㄴㅁㄹ": (0.045, -0.15)}
_VOWELS = {"ㅡㅣㅜㅟㅢㅠ": (0.06, -0.1)}
_CODAS = {"ㄱㄷㅂ": (0.05, -0.8), "ㄴㅁㅇㄹ": (0.065, -0.15)}
_OPEN_VOWEL, _UNKNOWN_ONSET = (0.085, 0.0), (0.06, -0.5)
_BEFORE_PAUSE = ((0.08, -0.1), (0.05, -0.7))  # The voice lingers and fades.

_RANGE_DB = 30.0  # of loudness, below the loudest nearby
_NEARBY_S = 0.5
_LAG_S, _LAG_FRAMES = 0.012, 3  # Loudness dies away only after a phone has ended.
_SMOOTHING_S, _TREND_S = 0.05, 0.25
_EVEN_S = 0.002  # Syllables whose lengths differ by less were not measured.
_PAUSE_S, _EDGE_S = 0.15, (0.04, 0.16)

# The usual correlation of a unit in its right place, where none, one or both of its text and inner edges are known.
_USUAL_CORRELATION = (0.18, 0.42, 0.7)
_ODDS_PER_S = 16.0
_TELLING_POWER = 0.015  # of the expected sonority in a frame; a unit of sonorants alone has less, and tells less
_UNHEARD_ODDS = -1.2
_FAINTEST, _SPEECH_LOUDNESS = -0.9, -0.5
_EDGE_DROP, _EDGE_ODDS = 0.15, (-1.0, 0.5)
_WORST_ODDS = -4.0
_STEADY_SPREAD = 0.015  # of sonority; speech varies more
_MISFIT_COST, _CHANGE_COST = 1.3, 7.0
_LEAST_PLAIN_SCORE = 0.3

_LOUD_DB = 12.0  # at most this far below the usual top of a syllable
_LEAST_VOICING = 0.6
_MARGIN_S, _BRIDGED_S, _SHORTEST_UNLABELLED_S = 0.08, 0.25, 0.15

# The rows of the scratch space, which has a column for each frame.
_USED, _THEIRS, _NEAR_LABELS, _LOUDNESS, _SONORITY, _HEARD, _EXPECTED, _ROWS = range(8)


@dataclass(frozen=True)
class Fit:
    """`fits` has an answer for each unit, and `unlabelled` the loud voiced stretches that nobody's labels cover.

    `score` is a correlation, from -1 to 1, and can be compared between time shifts of one track.
    """

    fits: tuple[bool, ...]
    unlabelled: tuple[Item, ...]
    score: float


def check_fit(track: PitchTrack, units: Sequence[Sequence[Item]], *, others: Sequence[Item] = ()) -> Fit:
    """`units` are one speaker's words or APs in order, each as its syllables. `others` are other people's stretches."""
    if not units or not len(track.f0_hz):
        return Fit((False,) * len(units), (), 0.0)
    syllables_s = np.array([time_s for unit in units for syllable in unit for time_s in syllable[:2]], float)
    syllables_s = syllables_s.reshape(-1, 2) - track.start_s
    others_s = np.array([other[:2] for other in others], float).reshape(-1, 2) - track.start_s
    firsts = np.array(list(accumulate(map(len, units), initial=0)))
    spans, has_pause = np.empty((len(units), 2), np.int64), np.empty(len(units) + 1, bool)
    tops_db = np.empty(len(units))

    def judge(texts: Sequence[tuple[str, ...]]) -> tuple[list[bool], float, Doubles]:
        phones, is_known = zip(*map(_phones, texts), strict=True)
        given = syllables_s, firsts, np.concatenate(phones), np.array(is_known), others_s
        rows, odds = np.zeros((_ROWS, len(track.f0_hz))), np.empty(len(units))
        score = _judge(track.intensity_db, track.voicing, track.step_s, *given, rows, spans, has_pause, tops_db, odds)
        return _fitting_runs(odds.tolist()), score, rows[_NEAR_LABELS]

    fits, score, near_labels = judge([tuple([syllable.text for syllable in unit]) for unit in units])
    if not all(fits):  # Synthetic or halting speech dips before every syllable, whatever its spelling.
        plain_fits, plain_score, _ = judge([("",) * len(unit) for unit in units])
        fits = plain_fits if plain_score > max(score, _LEAST_PLAIN_SCORE) else fits
    heard_db = sorted(filter(math.isfinite, tops_db.tolist())) or [float(track.intensity_db.max())]
    is_loud = track.intensity_db > heard_db[len(heard_db) // 2] - _LOUD_DB
    is_unlabelled = is_loud & (near_labels == 0) & (track.voicing > _LEAST_VOICING)
    labelled_s = np.concatenate([syllables_s[:, 0], others_s[:, 0]])
    return Fit(tuple(fits), tuple(_stretches(track, is_unlabelled, labelled_s)), score)


def _fitting_runs(odds: Sequence[float]) -> list[bool]:
    """The likeliest division into runs that fit and runs that do not (Viterbi). A lead is in favour of fitting."""
    leads = [_MISFIT_COST]
    for own in odds:
        leads.append(min(max(leads[-1], -_CHANGE_COST), _CHANGE_COST) + own)
    fits, least = [], 0.0
    for lead in leads[:0:-1]:
        fits.append(lead >= least)
        least = -_CHANGE_COST if fits[-1] else _CHANGE_COST
    return fits[::-1]


@lru_cache(maxsize=16384)
def _phones(texts: tuple[str, ...]) -> tuple[Doubles, bool]:
    """Each syllable's three phones, of which some have no length; and whether all could be read."""
    spoken = pronounce(texts)
    return np.array(list(map(_syllable_phones, spoken))), all(sounds.vowel for sounds in spoken)


@lru_cache(maxsize=4096)
def _syllable_phones(sounds: Sounds) -> tuple[_Phone, ...]:
    if not sounds.vowel:
        return _UNKNOWN_ONSET, _OPEN_VOWEL, _OPEN_VOWEL
    return tuple(
        next((phone for members, phone in kinds.items() if jamo in members), _OPEN_VOWEL) if jamo else (0.0, 0.0)
        for jamo, kinds in zip(sounds, (_ONSETS, _VOWELS, _CODAS), strict=True)
    )


def _stretches(track: PitchTrack, is_unlabelled: Flags, labelled_s: Doubles) -> Iterator[Item]:
    """Runs of those frames, bridged over short silences but not over the start of a label."""
    frames = is_unlabelled.nonzero()[0]
    if len(frames) * track.step_s < _SHORTEST_UNLABELLED_S:
        return
    labels_before = np.sort(labelled_s).searchsorted(frames * track.step_s)
    is_break = (np.diff(frames) * track.step_s > _BRIDGED_S) | (np.diff(labels_before) > 0)
    for run in np.split(frames, np.flatnonzero(is_break) + 1):
        if len(run) * track.step_s >= _SHORTEST_UNLABELLED_S:
            yield Item(track.start_s + int(run[0]) * track.step_s, track.start_s + int(run[-1] + 1) * track.step_s)


@kernel
def _judge(
    intensity_db: Floats,
    voicing: Floats,
    step_s: float,
    syllables_s: Doubles,
    firsts: Integers,
    phones: Doubles,
    is_known: Flags,
    others_s: Doubles,
    rows: Doubles,
    spans: Integers,
    has_pause: Flags,
    tops_db: Doubles,
    odds: Doubles,
) -> float:
    """Fill in each unit's loudest frame and its odds, and return the score. A unit begins at one of `firsts`."""
    used, theirs, loudness, heard, expected = rows[_USED], rows[_THEIRS], rows[_LOUDNESS], rows[_HEARD], rows[_EXPECTED]

    def frame_at(time_s: float) -> int:
        return frame_from(time_s, step_s, len(intensity_db))

    margin = int(_MARGIN_S / step_s)
    for unit in range(len(odds)):
        first, stop = frame_at(syllables_s[firsts[unit], 0]), frame_at(syllables_s[firsts[unit + 1] - 1, 1])
        spans[unit, 0], spans[unit, 1], tops_db[unit] = first, stop, top_of(intensity_db, first, stop)
        _fill(used, first, stop, 1.0)
        _fill(rows[_NEAR_LABELS], first - margin, stop + margin if first < stop else 0, 1.0)
    for other in range(len(others_s)):
        first, stop = frame_at(others_s[other, 0]), frame_at(others_s[other, 1])
        _fill(used, first, stop, 0.0)
        _fill(theirs, first, stop, 1.0)
        _fill(rows[_NEAR_LABELS], first - margin, stop + margin if first < stop else 0, 1.0)
    _measure_loudness(intensity_db, step_s, heard, loudness)  # `heard` is free until it is filled below.
    _find_pauses(spans, loudness, voicing, step_s, has_pause)
    for unit in range(len(odds)):
        first, stop = firsts[unit], firsts[unit + 1]
        size = 1 if _is_timed(syllables_s, first, stop) else stop - first
        for at in range(first, stop, size):
            fades = has_pause[unit + 1] and at + size == stop
            _expect(rows[_SONORITY], step_s, syllables_s, phones, at, at + size, fades, spans[unit, 1])
    _find_detail(loudness, used, step_s, heard)
    _find_detail(rows[_SONORITY], used, step_s, expected)

    all_shared = all_heard = all_expected = 0.0
    for unit in range(len(odds)):
        shared = heard_power = expected_power = frames = 0.0
        for frame in range(spans[unit, 0], spans[unit, 1]):
            shared += heard[frame] * expected[frame]
            heard_power += heard[frame] * heard[frame]
            expected_power += expected[frame] * expected[frame]
            frames += used[frame]
        usual = _USUAL_CORRELATION[int(is_known[unit]) + int(_is_timed(syllables_s, firsts[unit], firsts[unit + 1]))]
        correlation = shared / math.sqrt(heard_power * expected_power + 1e-9)
        total = _ODDS_PER_S * min(frames, expected_power / _TELLING_POWER) * step_s * usual * (correlation - usual / 2)
        total += _edge_odds(
            spans[unit, 0], spans[unit, 1], has_pause[unit], has_pause[unit + 1], loudness, theirs, step_s
        )
        for syllable in range(firsts[unit], firsts[unit + 1]):
            is_heard = False
            for frame in range(frame_at(syllables_s[syllable, 0]), frame_at(syllables_s[syllable, 1])):
                is_heard |= voicing[frame] > 0 and loudness[frame] > _FAINTEST
            total += 0 if is_heard else _UNHEARD_ODDS
        odds[unit] = _WORST_ODDS if heard_power < _STEADY_SPREAD * _STEADY_SPREAD * frames else max(total, _WORST_ODDS)
        all_shared += shared
        all_heard += heard_power
        all_expected += expected_power
    return all_shared / math.sqrt(all_heard * all_expected + 1e-9)


@subroutine
def _fill(values: Doubles, first: int, stop: int, value: float) -> None:
    for frame in range(max(first, 0), min(stop, len(values))):
        values[frame] = value


@subroutine
def _mean(values: Doubles, first: int, stop: int) -> float:
    total = 0.0
    for frame in range(first, stop):
        total += values[frame]
    return total / max(stop - first, 1)


@subroutine
def _measure_loudness(intensity_db: Floats, step_s: float, tops_db: Doubles, loudness: Doubles) -> None:
    """From 0 at the loudest nearby down to -1."""
    width = round(_NEARBY_S / step_s)
    last = (len(intensity_db) - 1) // width
    for block in range(last + 1):
        tops_db[block] = top_of(intensity_db, (block - 1) * width, (block + 2) * width)
    for frame in range(len(loudness)):
        place = min(max(frame / width - 0.5, 0.0), 1.0 * last)
        before = int(place)
        top_db = tops_db[before] + (place - before) * (tops_db[min(before + 1, last)] - tops_db[before])
        loudness[frame] = max((intensity_db[frame] - top_db) / _RANGE_DB, -1.0)


@subroutine
def _find_pauses(spans: Integers, loudness: Doubles, voicing: Floats, step_s: float, has_pause: Flags) -> None:
    """For each gap around the units. A long one that is loud holds speech without labels, which is no fault."""
    for gap in range(len(has_pause)):
        first, stop = spans[gap - 1, 1] if gap else 0, spans[gap, 0] if gap < len(spans) else len(loudness)
        loud = 0
        for frame in range(first, stop):
            loud += loudness[frame] > _SPEECH_LOUDNESS and voicing[frame] > _LEAST_VOICING
        is_long = gap == 0 or gap == len(spans) or (stop - first) * step_s >= _PAUSE_S
        has_pause[gap] = is_long and loud * step_s < _SHORTEST_UNLABELLED_S


@subroutine
def _find_detail(values: Doubles, used: Doubles, step_s: float, detail: Doubles) -> None:
    """The ups and downs at the pace of syllables, from the frames used alone."""
    _fill(detail, 0, len(detail), 0.0)
    for sign, width_s in ((1, _SMOOTHING_S), (-1, _TREND_S)):
        reach, total, count = int(width_s / step_s / 2), 0.0, 0.0
        for frame in range(-reach, len(values)):
            entering, leaving = frame + reach, frame - reach - 1
            if entering < len(values):
                total, count = total + values[entering] * used[entering], count + used[entering]
            if leaving >= 0:
                total, count = total - values[leaving] * used[leaving], count - used[leaving]
            if frame >= 0 and used[frame]:
                detail[frame] += sign * total / count


@subroutine
def _is_timed(syllables_s: Doubles, first: int, stop: int) -> bool:
    """Whether a unit's inner edges were measured."""
    shortest_s, longest_s = math.inf, 0.0
    for syllable in range(first, stop):
        length_s = syllables_s[syllable, 1] - syllables_s[syllable, 0]
        shortest_s, longest_s = min(shortest_s, length_s), max(longest_s, length_s)
    return stop - first == 1 or longest_s - shortest_s > _EVEN_S


@subroutine
def _expect(
    sonority: Doubles,
    step_s: float,
    syllables_s: Doubles,
    phones: Doubles,
    first: int,
    stop: int,
    fades: bool,
    end: int,
) -> None:
    """Write the sonority of some syllables, of whose edges only the outer two count. Their unit lasts until `end`."""

    def phone(number: int) -> _Phone:
        if number >= 3 * stop:
            return _BEFORE_PAUSE[number - 3 * stop]
        return phones[number // 3, number % 3, 0], phones[number // 3, number % 3, 1]

    usual_s, last = 0.0, 3 * stop + (len(_BEFORE_PAUSE) if fades else 0)
    for number in range(3 * first, last):
        usual_s += phone(number)[0]
    start_s = syllables_s[first, 0] + _LAG_S
    stretch = (syllables_s[stop - 1, 1] - syllables_s[first, 0]) / usual_s
    for number in range(3 * first, last):
        length_s, level = phone(number)
        if length_s:  # It lasts until a later one is written over it.
            _fill(sonority, math.ceil(start_s / step_s), end + _LAG_FRAMES, level)
        start_s += length_s * stretch


@subroutine
def _edge_odds(
    first: int, stop: int, after_pause: bool, before_pause: bool, loudness: Doubles, theirs: Doubles, step_s: float
) -> float:
    """Beside a pause it should be quieter than within the unit."""
    near, far, odds = round(_EDGE_S[0] / step_s), round(_EDGE_S[1] / step_s), 0.0
    for begin, end, is_free in ((first - far, first - near, after_pause), (stop + near, stop + far, before_pause)):
        begin, end = max(begin, 0), min(end, len(loudness))
        if is_free and begin < end and _mean(theirs, begin, end) == 0:
            drop = _mean(loudness, first, stop) - _mean(loudness, begin, end)
            odds += min(max(drop / _EDGE_DROP - 1, _EDGE_ODDS[0]), _EDGE_ODDS[1])
    return odds
