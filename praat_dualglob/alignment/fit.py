"""Whether timed syllables fit a sound, judged from the pitch track alone so that every file can afford it.

Spelling says where loudness should dip. Each word or AP gets log odds of being in its right place, from
how well the track follows that, whether its syllables are heard, and whether the voice stops where it does. Runs of
units with poor odds do not fit; one alone says too little.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.ktobi.sound_changes import Sounds, pronounce
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.textgrid.tiers import Item

Doubles = NDArray[np.float64]
Frames = NDArray[np.intp]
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
_LAG_S = 0.012  # Loudness dies away only after a phone has ended.
_SMOOTHING_S, _TREND_S = 0.05, 0.25
_EVEN_S = 0.002  # Syllables whose lengths differ by less were not measured.
_PAUSE_S, _EDGE_S = 0.15, (0.04, 0.16)

# The usual correlation of a unit in its right place, by whether its text and its inner edges are known.
_USUAL_CORRELATION = {(True, True): 0.7, (True, False): 0.42, (False, True): 0.42, (False, False): 0.18}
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
    syllables = _frames(track, [syllable[:2] for unit in units for syllable in unit])
    firsts = np.array(list(accumulate(map(len, units), initial=0)))
    spans = np.array([syllables[0, firsts[:-1]], syllables[1, firsts[1:] - 1]])
    is_ours, is_theirs = _covered(spans, track), _covered(_frames(track, [other[:2] for other in others]), track)
    is_used = is_ours & ~is_theirs
    loudness = _loudness(track)
    has_pause = _pauses(track, spans, loudness)
    heard = _detail(loudness, is_used, track)
    heard_power, count = _sums(heard**2, spans), _sums(is_used, spans)
    is_unheard = _sums((track.voicing > 0) & (loudness > _FAINTEST), syllables) == 0
    other_odds = _edge_odds(track, spans, has_pause, loudness, is_theirs)
    other_odds += np.add.reduceat(_UNHEARD_ODDS * is_unheard, firsts[:-1])

    def judge(spelled: Sequence[Sequence[Item]]) -> tuple[tuple[bool, ...], float]:
        expected, usual = _expected_sonority(track, spelled, has_pause)
        expected = _detail(expected, is_used, track)
        shared, expected_power = _sums(heard * expected, spans), _sums(expected**2, spans)
        correlation = shared / np.sqrt(heard_power * expected_power + 1e-9)
        telling_s = np.minimum(count, expected_power / _TELLING_POWER) * track.step_s
        odds = _ODDS_PER_S * telling_s * usual * (correlation - usual / 2) + other_odds
        odds[heard_power < _STEADY_SPREAD**2 * count] = _WORST_ODDS
        score = shared.sum() / np.sqrt(heard_power.sum() * expected_power.sum() + 1e-9)
        return _fitting_runs(np.maximum(odds, _WORST_ODDS).tolist()), float(score)

    fits, score = judge(units)
    if not all(fits):  # Synthetic or halting speech dips before every syllable, whatever its spelling.
        plain_fits, plain_score = judge([[syllable._replace(text="") for syllable in unit] for unit in units])
        fits = plain_fits if plain_score > max(score, _LEAST_PLAIN_SCORE) else fits
    return Fit(fits, _unlabelled(track, spans, is_ours | is_theirs), score)


def _frames(track: PitchTrack, spans_s: Sequence[tuple[float, float]]) -> Frames:
    """The first frame of each span in one row, and the frame after its last in another."""
    times_s = np.array(spans_s, float).reshape(-1, 2).T
    return np.ceil((times_s - track.start_s) / track.step_s).clip(0, len(track.f0_hz)).astype(np.intp)


def _covered(spans: Frames, track: PitchTrack) -> Flags:
    starts, stops = (np.bincount(edges, minlength=len(track.f0_hz) + 1) for edges in spans)
    return (starts - stops).cumsum()[:-1] > 0


def _sums(values: NDArray[np.generic], spans: Frames) -> Doubles:
    totals = np.zeros(len(values) + 1)
    values.cumsum(out=totals[1:], dtype=float)
    return totals[spans[1]] - totals[spans[0]]


def _moving_sums(values: NDArray[np.generic], width_s: float, track: PitchTrack) -> Doubles:
    reach = int(width_s / track.step_s / 2)
    return np.convolve(values.astype(float), np.ones(2 * reach + 1))[reach : reach + len(values)]


def _loudness(track: PitchTrack) -> Doubles:
    """From 0 at the loudest nearby down to -1."""
    starts = np.arange(0, len(track.intensity_db), round(_NEARBY_S / track.step_s))
    tops_db = np.concatenate([[-np.inf], np.maximum.reduceat(track.intensity_db, starts), [-np.inf]])
    tops_db = np.maximum(np.maximum(tops_db[:-2], tops_db[2:]), tops_db[1:-1])
    top_db = np.interp(np.arange(len(track.intensity_db)), starts + _NEARBY_S / track.step_s / 2, tops_db)
    return np.maximum((track.intensity_db - top_db) / _RANGE_DB, -1)


def _pauses(track: PitchTrack, spans: Frames, loudness: Doubles) -> Flags:
    """For each gap around the units. A long one that is loud holds speech without labels, which is no fault."""
    gaps = np.array([[0, *spans[1]], [*spans[0], len(loudness)]])
    loud_s = _sums((loudness > _SPEECH_LOUDNESS) & (track.voicing > _LEAST_VOICING), gaps) * track.step_s
    is_long = (gaps[1] - gaps[0]) * track.step_s >= _PAUSE_S
    is_long[[0, -1]] = True
    return is_long & (loud_s < _SHORTEST_UNLABELLED_S)


def _detail(values: Doubles, is_used: Flags, track: PitchTrack) -> Doubles:
    """The ups and downs at the pace of syllables, from the frames used alone."""
    smooth, trend = (
        _moving_sums(values * is_used, width_s, track) / np.maximum(_moving_sums(is_used, width_s, track), 1)
        for width_s in (_SMOOTHING_S, _TREND_S)
    )
    return (smooth - trend) * is_used


def _expected_sonority(track: PitchTrack, units: Sequence[Sequence[Item]], has_pause: Flags) -> tuple[Doubles, Doubles]:
    """For each frame; also each unit's usual correlation with it."""
    starts_s, sonority, usual = [], [], []
    for unit, before_pause in zip(units, has_pause[1:].tolist(), strict=True):
        syllables, is_known = _phones(tuple(syllable.text for syllable in unit), before_pause)
        lengths_s = [syllable.end_s - syllable.start_s for syllable in unit]
        is_timed = len(unit) == 1 or max(lengths_s) - min(lengths_s) > _EVEN_S
        usual.append(_USUAL_CORRELATION[is_known, is_timed])
        spans_s = [syllable[:2] for syllable in unit] if is_timed else [(unit[0].start_s, unit[-1].end_s)]
        for (start_s, end_s), phones in zip(spans_s, syllables if is_timed else [sum(syllables, ())], strict=True):
            stretch = (end_s - start_s) / sum(length_s for length_s, _ in phones)
            for length_s, level in phones:
                starts_s.append(start_s)
                sonority.append(level)
                start_s += length_s * stretch
    return np.array(sonority)[np.searchsorted(starts_s, track.times_s - _LAG_S, "right") - 1], np.array(usual)


@lru_cache(maxsize=16384)
def _phones(texts: tuple[str, ...], before_pause: bool) -> tuple[tuple[tuple[_Phone, ...], ...], bool]:
    """Those of each syllable, and whether all could be read."""
    spoken = pronounce(texts)
    *rest, last = map(_syllable_phones, spoken)
    return (*rest, last + _BEFORE_PAUSE * before_pause), all(sounds.vowel for sounds in spoken)


@lru_cache(maxsize=4096)
def _syllable_phones(sounds: Sounds) -> tuple[_Phone, ...]:
    if not sounds.vowel:
        return _UNKNOWN_ONSET, _OPEN_VOWEL, _OPEN_VOWEL
    return tuple(
        next((phone for members, phone in kinds.items() if jamo in members), _OPEN_VOWEL)
        for jamo, kinds in zip(sounds, (_ONSETS, _VOWELS, _CODAS), strict=True)
        if jamo
    )


def _edge_odds(track: PitchTrack, spans: Frames, has_pause: Flags, loudness: Doubles, is_theirs: Flags) -> Doubles:
    """Beside a pause it should be quieter than within the unit."""
    near, far = (round(reach_s / track.step_s) for reach_s in _EDGE_S)
    inside = _sums(loudness, spans) / np.maximum(spans[1] - spans[0], 1)
    odds = np.zeros(spans.shape[1])
    for edges, reach, is_free in (
        (spans[0], [[-far], [-near]], has_pause[:-1]),
        (spans[1], [[near], [far]], has_pause[1:]),
    ):
        beside = (edges + reach).clip(0, len(loudness))
        count = beside[1] - beside[0]
        drop = inside - _sums(loudness, beside) / np.maximum(count, 1)
        is_telling = is_free & (count > 0) & (_sums(is_theirs, beside) == 0)
        odds += is_telling * (drop / _EDGE_DROP - 1).clip(*_EDGE_ODDS)
    return odds


def _fitting_runs(odds: Sequence[float]) -> tuple[bool, ...]:
    """The likeliest division into runs that fit and runs that do not (Viterbi). `lead` is in favour of fitting."""
    leads = []
    lead = _MISFIT_COST
    for unit_odds in odds:
        lead = min(max(lead, -_CHANGE_COST), _CHANGE_COST) + unit_odds
        leads.append(lead)
    fits = [lead >= 0]
    for lead in reversed(leads[:-1]):
        fits.append(lead >= (-_CHANGE_COST if fits[-1] else _CHANGE_COST))
    return tuple(reversed(fits))


def _unlabelled(track: PitchTrack, spans: Frames, is_labelled: Flags) -> tuple[Item, ...]:
    tops_db = sorted(track.intensity_db[first:stop].max() for first, stop in spans.T.tolist() if first < stop)
    loud_db = (tops_db[len(tops_db) // 2] if tops_db else track.intensity_db.max()) - _LOUD_DB
    is_free = _moving_sums(is_labelled, 2 * _MARGIN_S, track) == 0
    frames = np.flatnonzero(is_free & (track.intensity_db > loud_db) & (track.voicing > _LEAST_VOICING))
    is_break = (np.diff(frames) * track.step_s > _BRIDGED_S) | (np.diff(is_labelled.cumsum()[frames]) > 0)
    stretches = []
    for first, stop in pairwise([0, *(np.flatnonzero(is_break) + 1).tolist(), len(frames)]):
        if (stop - first) * track.step_s >= _SHORTEST_UNLABELLED_S:
            start_s, end_s = (track.start_s + int(frame) * track.step_s for frame in frames[[first, stop - 1]])
            stretches.append(Item(start_s, end_s + track.step_s, ""))
    return tuple(stretches)
