"""Grouping words into APs by rules: every candidate AP gets a score, and the best sequence of them wins.

An AP scores for starting where the grammar and the sound suggest a start, and loses for an unusual length
and for a melody that is not T +H L+ Ha (Jun 2000). Each cue counts in units of its usual spread.
A model with a phraser takes the result as one of its inputs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from math import inf, log

from praat_dualglob.contours.cleaning import clean_pitch
from praat_dualglob.ktobi.hangul import expected_first_tone
from praat_dualglob.phrasing.cues import Cues, measure_cues
from praat_dualglob.phrasing.grammar import Bond, bonds, syllable_bonds
from praat_dualglob.phrasing.segments import PAUSE_S, onset_kind
from praat_dualglob.phrasing.utterances import join_words
from praat_dualglob.utterance import AP, Utterance

# The seven tuned scalars, in log odds. docs/developers/method.md says on what.
_BOUNDARY = 3.0
_GRAMMAR = 1.5
_PITCH = 1.0
_VOICING = 0.7
_LENGTHENING = 0.3
_LENGTH = 2.5
_MELODY = 1.2

_GAP_SPREAD_S = 0.01  # a gap too short for a pause still counts towards a boundary
_USUAL_AP_S = 0.55
_LONGEST_SYLLABLE_S = 0.25  # more is final lengthening, which does not make an AP heavier
_MOST_WORDS = 8
_PITCH_SPREAD_ST = 2.5


@dataclass(frozen=True)
class _Start:
    """A word as the possible start of an AP."""

    syllable: int
    first_tone: str
    is_lenis: bool
    score: float  # from all that does not depend on where the AP ends


def phrased(utterance: Utterance) -> Utterance:
    """With APs, if it has only words."""
    words, track = utterance.words, utterance.track
    if utterance.aps or len(words) < 2:
        return replace(utterance, aps=utterance.units)
    ties = (bonds if utterance.has_word_edges else syllable_bonds)([word.text for word in words])
    margins = edge_margins(words, ties, measure_cues(words, track, clean_pitch(track, words)))
    stops = [0, *(count for count, margin in enumerate(margins, 1) if margin > 0), len(words)]
    space = " " if utterance.has_word_edges else ""
    return replace(utterance, aps=tuple(join_words(words[first:stop], space) for first, stop in pairwise(stops)))


def edge_margins(words: Sequence[AP], ties: Sequence[Bond], cues: Cues) -> list[float]:
    """For each juncture, how far the best grouping with an edge there outscores the best without one."""
    scores = _candidate_scores(words, ties, cues)
    before, after = [0.0] + [-inf] * len(words), [-inf] * len(words) + [0.0]  # the best scores on each side of an edge
    for (first, stop), score in scores.items():
        before[stop] = max(before[stop], before[first] + score)
    for (first, stop), score in reversed(scores.items()):
        after[first] = max(after[first], score + after[stop])
    without_edge = [-inf] * len(words)
    for (first, stop), score in scores.items():
        for inside in range(first + 1, stop):
            without_edge[inside] = max(without_edge[inside], before[first] + score + after[stop])
    return [before[edge] + after[edge] - without_edge[edge] for edge in range(1, len(words))]


def _candidate_scores(words: Sequence[AP], ties: Sequence[Bond], cues: Cues) -> dict[tuple[int, int], float]:
    """By each candidate AP's first word and the word after its last, in the order of their ends."""
    gaps_s = [inf, *(inf if a.ip_final else b.start_s - a.end_s for a, b in pairwise(words)), inf]
    firsts = list(accumulate((len(word.syllables) for word in words), initial=0))
    starts = [_start(*entry, cues) for entry in zip(words, firsts, [0, *ties], gaps_s, strict=False)]
    scores = {}
    for stop in range(1, len(words) + 1):
        before_pause = gaps_s[stop] >= PAUSE_S
        before_low = not before_pause and starts[stop].first_tone == "L"
        for first in range(stop - 1, max(stop - _MOST_WORDS, 0) - 1, -1):
            scores[first, stop] = -_misfit(cues, firsts[first], firsts[stop], before_low=before_low)
            if gaps_s[first] >= PAUSE_S:
                break
            pitch = _pitch_evidence(cues, starts[first], firsts[stop], before_pause=before_pause)
            scores[first, stop] += starts[first].score + _PITCH * pitch
    return scores


def _start(word: AP, first: int, bond: int, gap_s: float, cues: Cues) -> _Start:
    text = word.syllables[0].text
    score = _BOUNDARY - _GRAMMAR * bond + gap_s / _GAP_SPREAD_S
    if cues.has_pitch:
        score += _VOICING * _capped(cues.devoicing[first])
    score += _LENGTHENING * (_capped(cues.lengthening[first - 1]) + _capped(cues.lengthening[first]))
    return _Start(first, expected_first_tone(text), onset_kind(text) == "lenis", score)


def _pitch_evidence(cues: Cues, start: _Start, stop: int, *, before_pause: bool) -> float:
    """An AP that starts on H steps up to a high pitch; one that starts on L falls into a valley and rises again."""
    if not cues.has_pitch:
        return 0.0
    first, pitch_st = start.syllable, cues.pitch_st
    plateau_st = pitch_st[first : min(first + 2, stop)]
    high = _pitch_cue(pitch_st[first] - pitch_st[first - 1], 1) + _pitch_cue(sum(plateau_st) / len(plateau_st), 2)
    valley_st = min(pitch_st[first], cues.early_st[first])
    low = _pitch_cue(max(pitch_st[first - 1], cues.last_st[first - 1]) - valley_st, 2.5 if start.is_lenis else 3.5)
    if stop - first > 1:
        low += _pitch_cue(max(pitch_st[first + 1 : min(first + 3, stop)]) - valley_st, 1)
    evidence = {"H": high, "L": low}.get(start.first_tone, max(high, low))
    # In the last two syllables before a pause, L+ and a boundary tone make the same shapes.
    return evidence / 2 if before_pause and stop - first <= 2 else evidence


def _misfit(cues: Cues, first: int, stop: int, *, before_low: bool) -> float:
    """The cost of an AP from syllable `first` up to `stop`."""
    duration_s = sum(min(length_s, _LONGEST_SYLLABLE_S) for length_s in cues.duration_s[first:stop])
    pitch_st = cues.pitch_st
    # Between +H and L+ the pitch only falls.
    wrong_st = sum(min(b - a - 0.5, 4) for a, b in pairwise(pitch_st[first + 2 : stop - 1]) if b - a > 0.5)
    if before_low and stop - first > 1:  # La is rare there, so a falling end is more likely part of a longer fall
        wrong_st += min(max(pitch_st[stop - 2] - max(pitch_st[stop - 1], cues.last_st[stop - 1]), 0), 4) / 2
    return _LENGTH * log(duration_s / _USUAL_AP_S) ** 2 + _MELODY * wrong_st


def _pitch_cue(value_st: float, neutral_st: float) -> float:
    """`neutral_st` lies about half way between the means at AP starts and at other words."""
    return _capped((value_st - neutral_st) / _PITCH_SPREAD_ST)


def _capped(spreads: float) -> float:
    """So that one tracking or alignment error cannot decide."""
    return -2.0 if spreads < -2 else 2.0 if spreads > 2 else spreads
