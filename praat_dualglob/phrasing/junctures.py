"""The input for learned phrasing: what the sound and the spelling say at each juncture between two words.

A model's weights depend on every number here, and on the rules in `grouping.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.cleaning import CleanPitch, clean_pitch
from praat_dualglob.contours.means import means, melody_rows
from praat_dualglob.ktobi.hangul import hangul_syllables, letters
from praat_dualglob.phrasing.cues import Cues, measure_cues
from praat_dualglob.phrasing.grammar import Bond, bonds
from praat_dualglob.phrasing.grouping import edge_margins
from praat_dualglob.phrasing.segments import PAUSE_S, onset_kind
from praat_dualglob.phrasing.utterances import join_words
from praat_dualglob.utterance import AP, Utterance

MEASURES = 171
_OFFSETS = np.arange(-3, 3)  # of the syllables around a juncture; 0 is the first after it
_EARLIER, _LATER = np.triu_indices(len(_OFFSETS), 1)
_QUARTERS = np.linspace(0, 1, 5)
_ONSETS = ("voiceless", "lenis", "none", "sonorant", "unknown")
_WIDEST_MARGIN = 20
_NEAR_AND_FAR_S = np.array([[-0.25, 0.25], [-1.5, 1.5]])
# Last syllables of the commonest particles and endings.
_WORD_ENDS = ("은는", "이가", "을를", "의", "에", "로", "와과", "도", "고", "서", "게", "지", "한된인", "다요까죠")

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Junctures:
    """`words` have their split-off particles back. A juncture is open unless a pause or the tiers end an AP there."""

    words: tuple[AP, ...]
    is_open: NDArray[np.bool_]
    measures: NDArray[np.float32]  # a row for each open juncture


def find_junctures(utterance: Utterance) -> Junctures:
    pieces = utterance.words
    ties = bonds([piece.text for piece in pieces])
    may_join = [not one.ip_final and other.start_s - one.end_s < PAUSE_S for one, other in pairwise(pieces)]
    kept = [at for at, tie in enumerate(ties) if tie != Bond.AFFIX or not may_join[at]]
    stops = [0, *(at + 1 for at in kept), len(pieces)]
    words = tuple(join_words(pieces[first:stop]) for first, stop in pairwise(stops))
    is_open = np.array(may_join, bool)[kept]
    if not is_open.any():
        return Junctures(words, is_open, np.empty((0, MEASURES), np.float32))
    return Junctures(words, is_open, _measure(replace(utterance, words=words), [ties[at] for at in kept])[is_open])


def _measure(utterance: Utterance, ties: Sequence[Bond]) -> NDArray[np.float32]:
    words, track = utterance.words, utterance.track
    clean = clean_pitch(track, words)
    cues = measure_cues(words, track, clean)
    counts = np.array([len(word.syllables) for word in words])
    stops = counts.cumsum()
    rows = (stops[:-1, None] + _OFFSETS).clip(0, stops[-1] - 1)
    pitch_st, others = _syllable_measures(utterance, clean, cues)

    margins = np.clip(edge_margins(words, ties, cues), -_WIDEST_MARGIN, _WIDEST_MARGIN)
    around = np.concatenate([[_WIDEST_MARGIN], margins, [_WIDEST_MARGIN]])
    pauses_s = np.array([1, *utterance.pauses_s(words)]).clip(0, 1)
    edges = np.concatenate([[0], stops])
    ends = np.array([_word_end(word.text) for word in words])
    columns = [
        _movements(pitch_st[rows]),
        others[rows].reshape(len(rows), -1),
        *(around[:-2], margins, around[2:]),
        *(pauses_s[:-2], pauses_s[1:-1], pauses_s[2:]),
        *([0, *ties[:-1]], ties, [*ties[1:], 0]),
        *(counts[:-1], counts[1:], counts[:-1] + counts[1:]),
        *_distances(stops[:-1], edges[around > 0]),
        *_distances(stops[:-1], edges[pauses_s >= PAUSE_S]),
        *(ends[:-1], ends[1:]),
        _roughness(utterance, clean),
    ]
    return np.column_stack(columns).astype(np.float32)


def _syllable_measures(utterance: Utterance, clean: CleanPitch, cues: Cues) -> tuple[Floats, Floats]:
    """The pitch of each syllable's quarters about the speaker's median, and a row of other measures."""
    track, syllables = utterance.track, [syllable for word in utterance.words for syllable in word.syllables]
    start_s, duration_s = np.array([syllable.start_s for syllable in syllables]), np.maximum(cues.duration_s, 0.001)
    heard_st = np.sort(clean.pitch_st[clean.weight > 0])
    median_st = heard_st[len(heard_st) // 2] if len(heard_st) else 0
    quarters_s = start_s[:, None] + duration_s[:, None] * _QUARTERS
    weighted, trusted, loudness_db = means(track, np.array(melody_rows(track, clean, median_st)), quarters_s)
    others = [
        cues.pitch_st,
        cues.lengthening,
        cues.devoicing,
        duration_s / duration_s.mean(),
        trusted[:, ::3],
        loudness_db[:, ::3],
        [_spelling(syllable.text) for syllable in syllables],
    ]
    return weighted / trusted, np.column_stack(others)


def _movements(pitch_st: Floats) -> Floats:
    """Rises and falls, which trees cannot work out from heights. `pitch_st` is (junctures, syllables, quarters)."""
    late_st = pitch_st[:, :, 2:].mean(2)
    peaks_st, valleys_st = pitch_st[:, :, 1:].max(2), pitch_st[:, :, 1:].min(2)
    last_peak_st, first_valley_st = peaks_st[:, 2], valleys_st[:, 3]
    fall_st = last_peak_st - first_valley_st
    final_rise_st = last_peak_st - pitch_st[:, 1:3].reshape(len(pitch_st), -1)[:, 1:6].min(1)
    new_rise_st = peaks_st[:, 4:].max(1) - first_valley_st
    columns = [
        (pitch_st - late_st[:, 2, None, None]).reshape(len(pitch_st), -1),
        late_st[:, _LATER] - late_st[:, _EARLIER],
        pitch_st[:, :, 3] - pitch_st[:, :, 1],
        peaks_st - valleys_st,
        np.diff(late_st, 2),
        *(fall_st, final_rise_st, new_rise_st, peaks_st[:, 4] - first_valley_st),
        *(fall_st + final_rise_st, fall_st + new_rise_st, np.minimum(fall_st, new_rise_st)),
        np.ptp(late_st, axis=1),
    ]
    return np.column_stack(columns)


def _roughness(utterance: Utterance, clean: CleanPitch) -> Floats:
    """How far the pitch strays from a smooth line, near each juncture and far around it.

    Where it is smooth, as in resynthesised speech, the trees learn to trust it over the grammar.
    """
    bends_st = np.zeros(len(clean.pitch_st))
    bends_st[2:-2] = abs(clean.pitch_st[4:] - 2 * clean.pitch_st[2:-2] + clean.pitch_st[:-4])
    is_known = bends_st > 0
    rows = np.array([np.where(is_known, np.sqrt(bends_st), 0), is_known + 1e-3])
    ends_s = np.array([word.end_s for word in utterance.words[:-1]])
    total, frames = means(utterance.track, rows, (ends_s[:, None, None] + _NEAR_AND_FAR_S).reshape(-1, 2))
    return (total / frames).reshape(len(ends_s), -1)


def _distances(junctures: NDArray[np.int64], marks: NDArray[np.int64]) -> tuple[NDArray[np.int64], ...]:
    """In syllables: back to the last mark, on to the next, and between those two."""
    back = junctures - marks[np.searchsorted(marks, junctures) - 1]
    on = marks[np.searchsorted(marks, junctures, "right")] - junctures
    return back, on, back + on


@lru_cache(maxsize=4096)
def _spelling(syllable: str) -> tuple[int, int]:
    """The kind of onset; and no coda, one that may end a modifier, or another."""
    coda = letters(syllable)[2]
    return _ONSETS.index(onset_kind(syllable)), 0 if not coda else 1 if coda in ("ㄴ", "ㄹ") else 2


@lru_cache(maxsize=4096)
def _word_end(word: str) -> tuple[bool, ...]:
    last = hangul_syllables(word)[1:][-1:]
    return tuple(bool(last) and last[0] in group for group in _WORD_ENDS)
