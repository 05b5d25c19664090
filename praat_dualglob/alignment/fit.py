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
from numpy.typing import NDArray

from praat_dualglob.ktobi.sound_changes import Sounds, pronounce
from praat_dualglob.pitch.simd import Doubles, Floats, Integers, kernel, subroutine
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.textgrid.tiers import Item

Flags = NDArray[np.bool_]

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
    syllables_s = np.array([syllable[:2] for unit in units for syllable in unit], float) - track.start_s
    others_s = np.array([other[:2] for other in others], float).reshape(-1, 2) - track.start_s
    firsts = np.array(list(accumulate(map(len, units), initial=0)))

    def judge(texts: Sequence[tuple[str, ...]]) -> tuple[Flags, float, Flags]:
        phones, is_known = zip(*map(_phones, texts), strict=True)
        given = syllables_s, firsts, np.concatenate(phones), np.array(is_known), others_s
        return _judge(track.intensity_db, track.voicing, track.step_s, *given)

    fits, score, is_unlabelled = judge([tuple([syllable.text for syllable in unit]) for unit in units])
    if not fits.all():  # Synthetic or halting speech dips before every syllable, whatever its spelling.
        plain_fits, plain_score, _ = judge([("",) * len(unit) for unit in units])
        fits = plain_fits if plain_score > max(score, _LEAST_PLAIN_SCORE) else fits
    labelled_s = np.concatenate([syllables_s[:, 0], others_s[:, 0]])
    return Fit(tuple(fits.tolist()), tuple(_stretches(track, is_unlabelled, labelled_s)), score)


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
) -> tuple[Flags, float, Flags]:
    """Whether each unit fits, the score, and the frames of unlabelled speech. A unit begins at one of `firsts`."""
    count, units = len(intensity_db), len(is_known)
    syllables, spans = _frames(syllables_s, step_s, count), np.empty((units, 2), np.int64)
    for unit in range(units):
        spans[unit, 0], spans[unit, 1] = syllables[firsts[unit], 0], syllables[firsts[unit + 1] - 1, 1]
    ours, theirs = _covered(spans, count), _covered(_frames(others_s, step_s, count), count)
    used = ours * (1 - theirs)
    loudness = _loudness(intensity_db, step_s)
    has_pause = _pauses(spans, loudness, voicing, step_s)
    expected, odds = np.zeros(count), np.zeros(units)
    is_timed = np.zeros(units, np.bool_)
    for unit in range(units):
        own = slice(firsts[unit], firsts[unit + 1])
        is_timed[unit] = _expect(expected, step_s, syllables_s[own], phones[own], has_pause[unit + 1], spans[unit, 1])
    heard, expected = _detail(loudness, used, step_s), _detail(expected, used, step_s)

    all_shared = all_heard = all_expected = 0.0
    for unit in range(units):
        shared = heard_power = expected_power = frames = 0.0
        for frame in range(spans[unit, 0], spans[unit, 1]):
            shared += heard[frame] * expected[frame]
            heard_power += heard[frame] ** 2
            expected_power += expected[frame] ** 2
            frames += used[frame]
        usual = _USUAL_CORRELATION[int(is_known[unit]) + int(is_timed[unit])]
        correlation = shared / math.sqrt(heard_power * expected_power + 1e-9)
        total = _ODDS_PER_S * min(frames, expected_power / _TELLING_POWER) * step_s * usual * (correlation - usual / 2)
        total += _edge_odds(
            spans[unit, 0], spans[unit, 1], has_pause[unit], has_pause[unit + 1], loudness, theirs, step_s
        )
        for syllable in range(firsts[unit], firsts[unit + 1]):
            is_heard = False
            for frame in range(syllables[syllable, 0], syllables[syllable, 1]):
                is_heard |= voicing[frame] > 0 and loudness[frame] > _FAINTEST
            total += 0 if is_heard else _UNHEARD_ODDS
        odds[unit] = _WORST_ODDS if heard_power < _STEADY_SPREAD**2 * frames else max(total, _WORST_ODDS)
        all_shared, all_heard, all_expected = (
            all_shared + shared,
            all_heard + heard_power,
            all_expected + expected_power,
        )
    score = all_shared / math.sqrt(all_heard * all_expected + 1e-9)
    return _fitting_runs(odds), score, _unlabelled(intensity_db, voicing, spans, ours + theirs, step_s)


@subroutine
def _frames(spans_s: Doubles, step_s: float, count: int) -> Integers:
    """The first frame of each span, and the frame after its last."""
    frames = np.empty((len(spans_s), 2), np.int64)
    for row in range(len(spans_s)):
        for side in range(2):
            frames[row, side] = min(max(math.ceil(spans_s[row, side] / step_s), 0), count)
    return frames


@subroutine
def _covered(spans: Integers, count: int) -> Doubles:
    covered = np.zeros(count)
    for row in range(len(spans)):
        covered[spans[row, 0] : spans[row, 1]] = 1
    return covered


@subroutine
def _mean(values: Doubles, first: int, stop: int) -> float:
    total = 0.0
    for frame in range(first, stop):
        total += values[frame]
    return total / max(stop - first, 1)


@subroutine
def _top(values: Floats, first: int, stop: int) -> float:
    top = -math.inf
    for frame in range(max(first, 0), min(stop, len(values))):
        top = max(top, values[frame])
    return top


@subroutine
def _moving_sums(values: Doubles, width_s: float, step_s: float) -> Doubles:
    reach, sums = int(width_s / step_s / 2), np.zeros(len(values))
    for frame in range(len(values)):
        for other in range(max(frame - reach, 0), min(frame + reach + 1, len(values))):
            sums[frame] += values[other]
    return sums


@subroutine
def _loudness(intensity_db: Floats, step_s: float) -> Doubles:
    """From 0 at the loudest nearby down to -1."""
    width = round(_NEARBY_S / step_s)
    tops_db, loudness = np.empty((len(intensity_db) - 1) // width + 1), np.empty(len(intensity_db))
    for block in range(len(tops_db)):
        tops_db[block] = _top(intensity_db, (block - 1) * width, (block + 2) * width)
    for frame in range(len(loudness)):
        place = min(max(frame / width - 0.5, 0), len(tops_db) - 1)
        before = int(place)
        top_db = tops_db[before] + (place - before) * (tops_db[min(before + 1, len(tops_db) - 1)] - tops_db[before])
        loudness[frame] = max((intensity_db[frame] - top_db) / _RANGE_DB, -1)
    return loudness


@subroutine
def _pauses(spans: Integers, loudness: Doubles, voicing: Floats, step_s: float) -> Flags:
    """For each gap around the units. A long one that is loud holds speech without labels, which is no fault."""
    has_pause = np.zeros(len(spans) + 1, np.bool_)
    for gap in range(len(has_pause)):
        first, stop = spans[gap - 1, 1] if gap else 0, spans[gap, 0] if gap < len(spans) else len(loudness)
        loud = 0
        for frame in range(first, stop):
            loud += loudness[frame] > _SPEECH_LOUDNESS and voicing[frame] > _LEAST_VOICING
        is_long = gap == 0 or gap == len(spans) or (stop - first) * step_s >= _PAUSE_S
        has_pause[gap] = is_long and loud * step_s < _SHORTEST_UNLABELLED_S
    return has_pause


@subroutine
def _detail(values: Doubles, used: Doubles, step_s: float) -> Doubles:
    """The ups and downs at the pace of syllables, from the frames used alone."""
    kept, detail = values * used, np.zeros(len(values))
    for sign, width_s in ((1, _SMOOTHING_S), (-1, _TREND_S)):
        sums, counts = _moving_sums(kept, width_s, step_s), _moving_sums(used, width_s, step_s)
        for frame in range(len(detail)):
            detail[frame] += sign * used[frame] * sums[frame] / max(counts[frame], 1)
    return detail


@subroutine
def _expect(
    expected: Doubles, step_s: float, syllables_s: Doubles, phones: Doubles, before_pause: bool, stop: int
) -> bool:
    """Write one unit's sonority into `expected`, and return whether its inner edges were measured."""
    shortest_s, longest_s = math.inf, 0.0
    for syllable in range(len(phones)):
        length_s = syllables_s[syllable, 1] - syllables_s[syllable, 0]
        shortest_s, longest_s = min(shortest_s, length_s), max(longest_s, length_s)
    is_timed = len(phones) == 1 or longest_s - shortest_s > _EVEN_S
    size = 1 if is_timed else len(phones)
    for first in range(0, len(phones), size):
        own = [(phones[row, n, 0], phones[row, n, 1]) for row in range(first, first + size) for n in range(3)]
        if before_pause and first + size == len(phones):
            own += [_BEFORE_PAUSE[0], _BEFORE_PAUSE[1]]
        usual_s = 0.0
        for length_s, _ in own:
            usual_s += length_s
        start_s = syllables_s[first, 0] + _LAG_S
        stretch = (syllables_s[first + size - 1, 1] - syllables_s[first, 0]) / usual_s
        for length_s, level in own:
            if length_s:  # It lasts until a later one is written over it.
                expected[max(math.ceil(start_s / step_s), 0) : stop + _LAG_FRAMES] = level
            start_s += length_s * stretch
    return is_timed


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


@subroutine
def _fitting_runs(odds: Doubles) -> Flags:
    """The likeliest division into runs that fit and runs that do not (Viterbi). `lead` is in favour of fitting."""
    leads, lead = np.empty(len(odds)), _MISFIT_COST
    for unit in range(len(odds)):
        leads[unit] = lead = min(max(lead, -_CHANGE_COST), _CHANGE_COST) + odds[unit]
    fits, least = np.empty(len(odds), np.bool_), 0.0
    for unit in range(len(odds) - 1, -1, -1):
        fits[unit] = leads[unit] >= least
        least = -_CHANGE_COST if fits[unit] else _CHANGE_COST
    return fits


@subroutine
def _unlabelled(intensity_db: Floats, voicing: Floats, spans: Integers, labelled: Doubles, step_s: float) -> Flags:
    tops_db = [
        _top(intensity_db, spans[row, 0], spans[row, 1]) for row in range(len(spans)) if spans[row, 0] < spans[row, 1]
    ]
    tops_db.sort()
    loud_db = (tops_db[len(tops_db) // 2] if tops_db else _top(intensity_db, 0, len(intensity_db))) - _LOUD_DB
    near, is_speech = _moving_sums(labelled, 2 * _MARGIN_S, step_s), np.empty(len(labelled), np.bool_)
    for frame in range(len(labelled)):
        is_speech[frame] = near[frame] == 0 and intensity_db[frame] > loud_db and voicing[frame] > _LEAST_VOICING
    return is_speech
