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

from praat_dualglob.phrasing.segments import CONTACTS, PAUSE_S, contact_between, usual_durations_s
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.utterance import AP, Utterance

_SHIFTS_S = np.arange(-16, 17) * 0.01  # the places tried for each edge, about where the durations alone put it
_SPREAD = 0.3  # of a syllable's log duration
_PREPAUSAL_S = 0.13
_AUDIBLE_DB = 35  # below a run's loudest frame
_QUIET_EDGE_S = 0.1  # this much may be a closure or a fading vowel
_DIP_WEIGHT = 3.0
_BATCH = 256

Run = Sequence[Item]


def timed(utterance: Utterance, track: PitchTrack) -> Utterance:
    units = (
        tuple(time_syllables(utterance.units, utterance.guessed_s, track)) if utterance.guessed_s else utterance.units
    )
    return replace(utterance, track=track, aps=units if utterance.aps else (), words=() if utterance.aps else units)


def time_syllables(units: Sequence[AP], guessed_s: Collection[float], track: PitchTrack) -> list[AP]:
    """`units`, with the syllable edges in `guessed_s` moved to where the sound suggests."""
    by_length: dict[int, list[tuple[Run, bool]]] = defaultdict(list)
    for unit, following in zip(units, [*units[1:], None], strict=True):
        pause_follows = following is None or following.start_s - unit.end_s >= PAUSE_S
        for run in _runs(unit.syllables, guessed_s):
            by_length[len(run)].append((run, pause_follows and run[-1] is unit.syllables[-1]))
    moved_s: dict[float, float] = {}
    for entries in by_length.values():
        for first in range(0, len(entries), _BATCH):
            runs, prepausal = zip(*entries[first : first + _BATCH], strict=True)
            edges_s = _best_edges(runs, prepausal, track).ravel().tolist()
            moved_s.update(zip([syllable.start_s for run in runs for syllable in run[1:]], edges_s, strict=True))
    return [replace(unit, syllables=tuple(_moved(s, moved_s) for s in unit.syllables)) for unit in units]


def _runs(syllables: Sequence[Item], guessed_s: Collection[float]) -> list[Run]:
    """The stretches of two or more syllables whose inner edges are all guessed."""
    starts = [index for index, syllable in enumerate(syllables) if index == 0 or syllable.start_s not in guessed_s]
    return [syllables[first:stop] for first, stop in pairwise([*starts, len(syllables)]) if stop - first > 1]


def _moved(syllable: Item, moved_s: dict[float, float]) -> Item:
    start_s, end_s = (moved_s.get(time_s, time_s) for time_s in (syllable.start_s, syllable.end_s))
    return Item(start_s, end_s, syllable.text)


def _audible_s(run: Run, track: PitchTrack) -> tuple[float, float]:
    """The run without the silence that aligners and people often leave in at its ends."""
    start_s, end_s = run[0].start_s, run[-1].end_s
    intensity_db = track.intensity_db[track.frames(start_s, end_s)]
    if not len(intensity_db):
        return start_s, end_s
    first, last = (intensity_db > intensity_db.max() - _AUDIBLE_DB).nonzero()[0][[0, -1]].tolist()
    before_s, after_s = first * track.step_s, (len(intensity_db) - 1 - last) * track.step_s
    return start_s + max(before_s - _QUIET_EDGE_S, 0), end_s - max(after_s - _QUIET_EDGE_S, 0)


def _best_edges(runs: Sequence[Run], prepausal: Sequence[bool], track: PitchTrack) -> NDArray[np.float64]:
    """The inner edges of runs of one length. Arrays run over (run, edge or syllable, place tried)."""
    start_s, end_s = np.array([_audible_s(run, track) for run in runs]).T[:, :, None]
    usual_s = np.array([usual_durations_s([syllable.text for syllable in run]) for run in runs])
    usual_s[:, -1] += np.multiply(prepausal, _PREPAUSAL_S)
    expected_s = usual_s * (end_s - start_s) / usual_s.sum(axis=1, keepdims=True)
    places_s = (start_s + expected_s[:, :-1].cumsum(axis=1))[:, :, None] + _SHIFTS_S
    evidence = _DIP_WEIGHT * _dip_fit(runs, places_s, track)

    totals = _duration_fit(places_s[:, 0] - start_s, expected_s[:, :1]) + evidence[:, 0]
    pointers = []
    for edge in range(1, places_s.shape[1]):
        durations_s = places_s[:, edge, :, None] - places_s[:, edge - 1, None, :]
        paths = totals[:, None, :] + _duration_fit(durations_s, expected_s[:, edge, None, None])
        pointers.append(paths.argmax(axis=2))
        totals = paths.max(axis=2) + evidence[:, edge]
    chosen = [(totals + _duration_fit(end_s - places_s[:, -1], expected_s[:, -1:])).argmax(axis=1)]
    for pointer in reversed(pointers):
        chosen.append(pointer[np.arange(len(runs)), chosen[-1]])
    return np.take_along_axis(places_s, np.array(chosen[::-1]).T[:, :, None], axis=2)[:, :, 0]


def _duration_fit(durations_s: NDArray[np.float64], expected_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """Log-normal; a syllable of no length is as good as impossible."""
    return -0.5 * (np.log(np.maximum(durations_s / expected_s, 1e-30)) / _SPREAD) ** 2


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
