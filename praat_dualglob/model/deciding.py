"""From the network's probabilities to each AP's pattern, boundary tone, tone points and flags."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import isfinite
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from praat_dualglob.contours.cleaning import CleanPitch
from praat_dualglob.ktobi.flags import (
    CUT_SHORT,
    FLAT,
    HALVING,
    LOST_ENDING,
    LOST_SYLLABLES,
    ONSET_MISMATCH,
    SHORT_FILE,
    TRAINED_ON,
)
from praat_dualglob.ktobi.hangul import expected_first_tone
from praat_dualglob.ktobi.patterns import UNKNOWN, UNSURE_BOUNDARY, final_letter
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.phrasing.segments import PAUSE_S
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.tones import place_tones
from praat_dualglob.utterance import AP, Prediction, SpeakerRange, Utterance

_LEAST_PITCH_S = 0.04
_LEAST_RANGE_S = 1.0  # of pitch, to know a speaker's range
_LEAST_ENDING_S = 0.03  # of pitch in the last syllable
_LONGEST_UNTRACKED_S = 0.1  # of loud sound after an AP's last pitch, which would be time enough for a rise
_LOUD_DB = (15, 30)  # at most this far below the top of the last syllable, and of the AP
_BEST_GUESS = 2 / 3  # the most that an ending gets when it has no pitch
_FLAT_ST = 1.0
_STRAY_SHARE = 0.04  # of an AP's frames at each extreme, which consonants may have moved
_DOUBTFUL_ONSET = 0.1  # what pitch alone gives the first tone that the spelling predicts


class Evidence(NamedTuple):
    """The network's probabilities for one AP. `by_pitch` leaves the spelling out."""

    patterns: dict[str, float]
    by_pitch: dict[str, float]
    endings: dict[str, float]
    is_trained_on: bool
    phrasing_confidence: float | None


def decide(
    utterance: Utterance, evidence: Sequence[Evidence], clean: CleanPitch, voice: SpeakerRange, recipe: Recipe
) -> tuple[AP, ...]:
    """An AP that was cut out is always answered: its syllable times are guesses, and no pause is known after it."""
    track, aps, is_cut_out = utterance.track, utterance.aps, bool(utterance.identity)
    pauses_s = [0.0] if is_cut_out else utterance.pauses_s(aps)
    shared = (SHORT_FILE,) if voice.voiced_frames * track.step_s < _LEAST_RANGE_S else ()
    is_monotone = not shared and voice.span_st < _FLAT_ST
    has_pitch, repaired = (clean.weight != 0).tobytes(), clean.repaired.tobytes()  # which are quicker to slice

    decided = []
    for ap, pause_s, (chances, by_pitch, endings, is_trained_on, phrasing) in zip(aps, pauses_s, evidence, strict=True):
        is_open = ap.ip_final is None and pause_s < recipe.ip_pause_s
        ip_final = endings[""] < 0.5 if is_open else ap.ip_final is not False
        spoken = clean.spoken(ap)
        voiced_s = [has_pitch[track.frames(s.start_s, s.end_s)].count(1) * track.step_s for s in spoken.syllables]
        flags, last_flags = (*ap.flags, *shared), (TRAINED_ON,) if is_trained_on else ()
        if not is_cut_out and (sum(voiced_s) < _LEAST_PITCH_S or 2 * voiced_s.count(0) > len(voiced_s)):
            unknown = Prediction(UNKNOWN, reason="too little pitch", phrasing_confidence=phrasing)
            ip_final = pause_s >= PAUSE_S if ap.ip_final is None else ap.ip_final  # as a reader of the tiers must judge
            decided.append(replace(ap, ip_final=ip_final, flags=flags + last_flags, prediction=unknown, tones=()))
            continue
        if ip_final and recipe.ending_weight:
            chances = _with_ending(chances, endings, recipe.ending_weight)
        boundary_tone = _boundary_tone(max(chances, key=chances.__getitem__), endings) if ip_final else ""
        if 0 in voiced_s:
            flags += (LOST_SYLLABLES,)
        # A fall may have ended in a rise that was not tracked; a rise that was tracked is there in any case.
        if not is_cut_out and (
            voiced_s[-1] < _LEAST_ENDING_S or (boundary_tone.endswith("L%") and _ends_untracked(track, clean, spoken))
        ):
            flags += (LOST_ENDING,)
            chances, boundary_tone = _unsure_of_ending(chances), UNSURE_BOUNDARY if ip_final else ""
        ranking = sorted(chances.items(), key=itemgetter(1), reverse=True)
        prediction = Prediction(
            *ranking[0],
            *ranking[1],
            boundary_tone,
            boundary_confidence=_boundary_confidence(boundary_tone, endings, is_open=is_open),
            phrasing_confidence=phrasing,
            probabilities=dict(ranking),
        )
        if spoken is not ap:
            flags += (CUT_SHORT,)
        if 1 in repaired[track.frames(spoken.start_s, spoken.end_s)]:
            flags += (HALVING,)
        letters = prediction.pattern + boundary_tone
        is_moving = "H" in letters and "L" in letters
        if is_monotone or (is_moving and _is_flat(track, clean, spoken)):
            flags += (FLAT,)
        if _defies_onset(prediction.pattern, by_pitch, expected_first_tone(ap.text)):
            flags += (ONSET_MISMATCH,)
        tones = place_tones(track, ap, prediction.pattern, boundary_tone, clean=clean)
        decided.append(replace(ap, ip_final=ip_final, flags=flags + last_flags, prediction=prediction, tones=tones))
    return tuple(decided)


def _ends_untracked(track: PitchTrack, clean: CleanPitch, phrase: AP) -> bool:
    """The last syllable, which has some pitch, goes on loudly without any."""
    last = track.frames(phrase.syllables[-1].start_s, phrase.end_s)
    tail_db = track.intensity_db[last][clean.weight[last].nonzero()[0][-1] + 1 :]
    tops_db = [track.intensity_db[span].max() for span in (last, track.frames(phrase.start_s, phrase.end_s))]
    loud_db = max(top_db - below_db for top_db, below_db in zip(tops_db, _LOUD_DB, strict=True))
    return bool(np.count_nonzero(tail_db > loud_db) * track.step_s >= _LONGEST_UNTRACKED_S)


def _is_flat(track: PitchTrack, clean: CleanPitch, phrase: AP) -> bool:
    pitch_st = sorted(filter(isfinite, clean.pitch_st[track.frames(phrase.start_s, phrase.end_s)].tolist()))
    strays = int(_STRAY_SHARE * len(pitch_st))
    return bool(pitch_st and pitch_st[-1 - strays] - pitch_st[strays] < _FLAT_ST)


def _boundary_confidence(boundary_tone: str, endings: dict[str, float], *, is_open: bool) -> float | None:
    """`is_open` says that neither the tiers nor a long pause settled whether the IP ends."""
    if boundary_tone == UNSURE_BOUNDARY or not (is_open or boundary_tone):
        return None
    possible = 1 if is_open else sum([p for tone, p in endings.items() if tone])
    return endings[boundary_tone] / possible if possible else 0.0


def _with_ending(chances: dict[str, float], endings: dict[str, float], weight: float) -> dict[str, float]:
    """Both heads speak of an IP's last tone, so their shares for a high one are averaged."""
    high = sum([p for tone, p in endings.items() if "H" in tone])
    if not (final := high + endings.get("L%", 0)):
        return chances
    return _with_high_share(chances, lambda share: weight * high / final + (1 - weight) * share)


def _unsure_of_ending(chances: dict[str, float]) -> dict[str, float]:
    return _with_high_share(chances, lambda share: min(max(share, 1 - _BEST_GUESS), _BEST_GUESS))


def _with_high_share(chances: dict[str, float], changed: Callable[[float], float]) -> dict[str, float]:
    """Share out the probability anew between the patterns that end high and low, keeping the order within each."""
    totals = {"H": 0.0, "L": 0.0}
    for pattern, p in chances.items():
        totals[pattern[-1]] += p
    high = changed(totals["H"]) if all(totals.values()) else totals["H"]
    shares = {"H": high, "L": 1 - high}
    return {each: p and p / totals[each[-1]] * shares[each[-1]] for each, p in chances.items()}


def _defies_onset(pattern: str, by_pitch: dict[str, float], expected: str) -> bool:
    """The single tone of a one-syllable AP is its final one, of which the onset says little."""
    if not expected or len(pattern) == 1:
        return False
    return pattern[0] != expected or sum(p for other, p in by_pitch.items() if other[0] == expected) < _DOUBTFUL_ONSET


def _boundary_tone(pattern: str, endings: dict[str, float]) -> str:
    """The likeliest of those that agree with the pattern's last letter."""
    fitting = [(p, tone) for tone, p in endings.items() if tone and final_letter(tone) == pattern[-1]]
    return max(fitting, default=(0, UNSURE_BOUNDARY))[1]
