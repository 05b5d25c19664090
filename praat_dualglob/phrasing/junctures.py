"""The input for learned phrasing: the syllables on either side of each juncture between two words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.cleaning import clean_pitch
from praat_dualglob.contours.warping import Integral, bridged
from praat_dualglob.ktobi.hangul import hangul_syllables, letters
from praat_dualglob.phrasing.cues import measure_cues
from praat_dualglob.phrasing.grammar import Bond, bonds
from praat_dualglob.phrasing.grouping import edge_margins
from praat_dualglob.phrasing.segments import PAUSE_S, onset_kind
from praat_dualglob.phrasing.utterances import join_words
from praat_dualglob.utterance import AP, Utterance

CHANNELS = 43
_REACH = 4  # syllables on each side
_PARTS = np.linspace(0, 1, 5)  # the edges of a syllable's quarters
_ONSETS = ("voiceless", "lenis", "sonorant", "none")
_BONDS = np.array([Bond.PUNCTUATED, Bond.APART, Bond.LOOSE, Bond.CLOSE, Bond.TIGHT, Bond.CLITIC])
_OFFSETS = np.arange(-_REACH, _REACH)
_PLACES = np.array([_OFFSETS / _REACH, _OFFSETS == -2, _OFFSETS == -1, _OFFSETS == 0, _OFFSETS == 1]).T
_USUAL_SYLLABLE_S = 0.16


@dataclass(frozen=True)
class Junctures:
    """`words` have their split-off particles back. A juncture is open unless a pause or the tiers end an AP there."""

    words: tuple[AP, ...]
    is_open: NDArray[np.bool_]
    windows: NDArray[np.float32]  # (open junctures, channels, syllables)


def find_junctures(utterance: Utterance) -> Junctures:
    pieces = utterance.words
    ties = bonds([piece.text for piece in pieces])
    is_open = [not one.ip_final and other.start_s - one.end_s < PAUSE_S for one, other in pairwise(pieces)]
    kept = [at for at, tie in enumerate(ties) if tie != Bond.AFFIX or not is_open[at]]
    stops = [0, *(at + 1 for at in kept), len(pieces)]
    words = tuple(join_words(pieces[first:stop]) for first, stop in pairwise(stops))
    is_asked = np.array(is_open, bool)[kept]
    windows = _windows(replace(utterance, words=words), [ties[at] for at in kept])
    return Junctures(words, is_asked, windows[is_asked])


def _windows(utterance: Utterance, ties: Sequence[Bond]) -> NDArray[np.float32]:
    """A model's weights depend on every number here."""
    words, track = utterance.words, utterance.track
    syllables = [syllable for word in words for syllable in word.syllables]
    start_s, end_s = np.array([(syllable.start_s, syllable.end_s) for syllable in syllables]).T
    duration_s = (end_s - start_s).clip(0.001)

    clean = clean_pitch(track, words)
    heard_st = np.sort(clean.pitch_st[clean.weight > 0])
    low_st, median_st, high_st = heard_st[len(heard_st) * np.array([1, 5, 9]) // 10] if len(heard_st) else (0, 0, 0)
    trust = clean.weight + 0.02  # so that a stretch without pitch takes the bridge's height
    filled_st = bridged(clean.pitch_st, track.step_s, median_st) - median_st
    integral = Integral(track, np.array([filled_st * trust, trust, clean.loudness_db.clip(-40)]))
    weighted, trusted, loudness_db = integral.means(start_s[:, None] + duration_s[:, None] * _PARTS)
    height_st = weighted.sum(1) / trusted.sum(1)

    stretch = np.log(duration_s.clip(0.02, 1) / _USUAL_SYLLABLE_S)
    lasts = np.array(list(accumulate(len(word.syllables) for word in words))) - 1
    endings = np.zeros((len(syllables), 5 + len(_BONDS)))
    pauses_s = np.array(utterance.pauses_s(words))
    endings[lasts, :3] = np.array([np.ones(len(words)), (pauses_s / PAUSE_S).clip(0, 1), pauses_s >= PAUSE_S]).T
    endings[lasts[:-1], 3] = np.clip(edge_margins(words, ties, measure_cues(words, track, clean)), -12, 12) / 4
    endings[lasts[:-1], 4] = lacks_grammar = np.array([not hangul_syllables(word.text) for word in words[:-1]], bool)
    endings[lasts[:-1], 5:] = (np.array(ties, int).clip(max=Bond.CLITIC)[:, None] == _BONDS) & ~lacks_grammar[:, None]
    each_syllable = np.column_stack(
        [
            weighted / trusted / 3,
            (weighted / trusted - height_st[:, None]).clip(-4, 4),
            np.diff(height_st, prepend=height_st[0]).clip(-8, 8) / 2,
            height_st / 4,
            2 * trusted - 1,
            loudness_db / 15 + 0.5,
            2 * (stretch - stretch.mean()),
            endings,
            [_spelling(syllable.text) for syllable in syllables],
            np.full(len(syllables), min(high_st - low_st, 20) / 5 - 2),
        ]
    )

    rows = lasts[:-1, None] + 1 + _OFFSETS
    windows = each_syllable[rows.clip(0, len(syllables) - 1)]
    windows[:, :, : len(_PARTS) - 1] -= height_st[rows[:, _REACH - 1 : _REACH + 1]].mean(1)[:, None, None] / 3
    windows *= ((rows >= 0) & (rows < len(syllables)))[:, :, None]
    places = np.broadcast_to(_PLACES, (len(rows), *_PLACES.shape))
    return np.concatenate([windows, places], 2, dtype=np.float32).transpose(0, 2, 1)


@lru_cache(maxsize=4096)
def _spelling(syllable: str) -> tuple[bool, ...]:
    """What bears on a syllable's length and pitch, and on whether it ends a modifier."""
    _, vowel, coda = letters(syllable)
    onset = onset_kind(syllable)
    return (*(onset == each for each in _ONSETS), bool(coda), coda in ("ㄴ", "ㄹ"), vowel in ("ㅡ", "ㅣ", "ㅜ"))
