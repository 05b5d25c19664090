"""Syllable times from spelling and loudness, for words whose tiers give only their outer edges.

Spelling says how long each syllable should be, and how deep a dip in loudness its first consonant should make.
A Viterbi search moves the edges to where both fit best.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.ktobi.units import Phrase, Syllable
from praat_dualglob.phrasing.segments import CONTACTS, contact_between, usual_durations_s
from praat_dualglob.pitch.track import PitchTrack

_SHIFTS_S = np.arange(-16, 17) * 0.01  # the places tried for each edge, about where the durations alone put it
_SPREAD = 0.3  # of a syllable's log duration
_PREPAUSAL_SPREAD = 0.5
_PREPAUSAL_S = 0.13
_SLOWEST = 1.35  # a word's tempo against its speaker's; the time left over before a pause goes to the last syllable
_DIP_WEIGHT = 3.0
_BATCH = 256

Run = Sequence[Syllable]


def time_syllables(units: Sequence[Phrase], guessed_s: Collection[float], track: PitchTrack) -> list[Phrase]:
    """`units`, with the syllable edges in `guessed_s` moved to where the sound suggests."""
    by_length: dict[int, list[tuple[Run, bool]]] = defaultdict(list)
    for unit, following in zip(units, [*units[1:], None], strict=True):
        for run in _runs(unit.syllables, guessed_s):
            by_length[len(run)].append((run, following is None or following.start_s > run[-1].end_s == unit.end_s))
    usual_s = {length: np.array([_usual_s(*entry) for entry in entries]) for length, entries in by_length.items()}
    tempos = [
        (run[-1].end_s - run[0].start_s) / total_s
        for length, entries in by_length.items()
        for (run, _), total_s in zip(entries, usual_s[length].sum(axis=1), strict=True)
    ]
    tempo = float(np.median([1.0, *tempos]))
    moved_s: dict[float, float] = {}
    for length, entries in by_length.items():
        for first in range(0, len(entries), _BATCH):
            runs, prepausal = zip(*entries[first : first + _BATCH], strict=True)
            edges_s = _best_edges(runs, np.array(prepausal), usual_s[length][first : first + _BATCH], tempo, track)
            moved_s.update(zip([s.start_s for run in runs for s in run[1:]], edges_s.ravel().tolist(), strict=True))
    return [replace(unit, syllables=tuple(_moved(s, moved_s) for s in unit.syllables)) for unit in units]


def _runs(syllables: Sequence[Syllable], guessed_s: Collection[float]) -> list[Run]:
    """The stretches of two or more syllables whose inner edges are all guessed."""
    starts = [index for index, syllable in enumerate(syllables) if index == 0 or syllable.start_s not in guessed_s]
    return [syllables[first:stop] for first, stop in pairwise([*starts, len(syllables)]) if stop - first > 1]


def _usual_s(run: Run, prepausal: bool) -> list[float]:
    durations_s = usual_durations_s([syllable.text for syllable in run])
    durations_s[-1] += _PREPAUSAL_S * prepausal
    return durations_s


def _moved(syllable: Syllable, moved_s: dict[float, float]) -> Syllable:
    start_s, end_s = (moved_s.get(time_s, time_s) for time_s in (syllable.start_s, syllable.end_s))
    return Syllable(start_s, end_s, syllable.text)


def _best_edges(
    runs: Sequence[Run], prepausal: NDArray[np.bool_], usual_s: NDArray[np.float64], tempo: float, track: PitchTrack
) -> NDArray[np.float64]:
    """The inner edges of runs of one length. Arrays run over (run, edge or syllable, place tried)."""
    start_s, end_s = np.array([(run[0].start_s, run[-1].end_s) for run in runs]).T[:, :, None]
    own_tempo = (end_s - start_s) / usual_s.sum(axis=1, keepdims=True)
    expected_s = usual_s * np.where(prepausal[:, None], np.minimum(own_tempo, _SLOWEST * tempo), own_tempo)
    expected_s[:, -1:] += end_s - start_s - expected_s.sum(axis=1, keepdims=True)
    places_s = (start_s + expected_s[:, :-1].cumsum(axis=1))[:, :, None] + _SHIFTS_S
    evidence = _DIP_WEIGHT * _dip_fit(runs, places_s, track)

    totals = _duration_fit(places_s[:, 0] - start_s, expected_s[:, :1], _SPREAD) + evidence[:, 0]
    pointers = []
    for edge in range(1, places_s.shape[1]):
        durations_s = places_s[:, edge, :, None] - places_s[:, edge - 1, None, :]
        paths = totals[:, None, :] + _duration_fit(durations_s, expected_s[:, edge, None, None], _SPREAD)
        pointers.append(paths.argmax(axis=2))
        totals = paths.max(axis=2) + evidence[:, edge]
    spread = np.where(prepausal, _PREPAUSAL_SPREAD, _SPREAD)[:, None]
    chosen = [(totals + _duration_fit(end_s - places_s[:, -1], expected_s[:, -1:], spread)).argmax(axis=1)]
    for pointer in reversed(pointers):
        chosen.append(pointer[np.arange(len(runs)), chosen[-1]])
    return np.take_along_axis(places_s, np.array(chosen[::-1]).T[:, :, None], axis=2)[:, :, 0]


def _duration_fit(
    durations_s: NDArray[np.float64], expected_s: NDArray[np.float64], spread: float | NDArray[np.float64]
) -> NDArray[np.float64]:
    """Log-normal; a syllable of no length is as good as impossible."""
    return -0.5 * (np.log(np.maximum(durations_s / expected_s, 1e-30)) / spread) ** 2


def _dip_fit(runs: Sequence[Run], places_s: NDArray[np.float64], track: PitchTrack) -> NDArray[np.float64]:
    """Up to 1 where loudness dips as the consonants at an edge should make it; less where it dips far more."""
    contacts = np.array([[CONTACTS[contact_between(a.text, b.text)] for a, b in pairwise(run)] for run in runs])
    delay_s, reach_s, depth_db, trust = contacts.transpose(2, 0, 1)[..., None]
    before, bottom, after = (
        track.intensity_db.take(np.rint((places_s + offset_s - track.start_s) / track.step_s).astype(int), mode="clip")
        for offset_s in (delay_s - reach_s, delay_s, delay_s + reach_s)
    )
    dip_db = (np.minimum(before, after) + (before + after) / 2) / 2 - bottom
    return trust * np.tanh(dip_db / depth_db) - ((dip_db - 2 * depth_db) / 20).clip(0, 1)
