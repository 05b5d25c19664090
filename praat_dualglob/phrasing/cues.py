"""What the sound says about each syllable: its pitch, and how much it is like the first of an AP."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.cleaning import CleanPitch
from praat_dualglob.phrasing.segments import onset_kind, usual_durations_s
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.utterance import AP

_ONSET_WINDOW_S = (-0.02, 0.08)
# Periodicity over that window, half way between an AP's start and its inside. At the start a lenis stop
# loses its voicing and a vowel begins with a glottal catch.
_USUAL_VOICING = {"voiceless": 0.62, "lenis": 0.62, "sonorant": 0.95, "none": 0.9}
_VOICING_SPREAD = 0.2
_LENGTH_SPREAD = 0.3
_FAINTEST_WEIGHT = 1e-3


@dataclass(frozen=True)
class Cues:
    """One value for each syllable of a voice. Pitch is in semitones about the voice's median."""

    early_st: list[float]
    pitch_st: list[float]  # late in the syllable, where its tone is reached and the consonant's effect is over
    last_st: list[float]
    duration_s: list[float]
    devoicing: list[float]  # of the onset, in spreads
    lengthening: list[float]  # against what the spelling predicts, in spreads
    has_pitch: bool


def measure_cues(words: Sequence[AP], track: PitchTrack, clean: CleanPitch) -> Cues:
    syllables = [syllable for word in words for syllable in word.syllables]
    start_s, end_s = np.array([(syllable.start_s, syllable.end_s) for syllable in syllables]).T
    duration_s = end_s - start_s

    voiced = np.flatnonzero(clean.weight)
    pitch_st = np.zeros(len(clean.weight))
    if len(voiced):
        heard_st = clean.pitch_st[voiced]
        pitch_st = np.interp(np.arange(len(pitch_st)), voiced, heard_st - _median(heard_st))
    weight = clean.weight + _FAINTEST_WEIGHT  # so that a voiceless syllable takes its neighbours' pitch
    from_s, to_s = start_s + duration_s * np.array([(0.2, 0.4, 0.7), (0.7, 1, 1)])[:, :, None]
    heights_st = _means(track, pitch_st * weight, from_s, to_s) / _means(track, weight, from_s, to_s)

    voicing = _means(track, track.voicing, start_s + _ONSET_WINDOW_S[0], start_s + _ONSET_WINDOW_S[1])
    usual_voicing = np.array([_USUAL_VOICING.get(onset_kind(syllable.text), np.nan) for syllable in syllables])
    devoicing = np.where(np.isnan(usual_voicing), 0, (usual_voicing - voicing) / _VOICING_SPREAD)

    usual_s = [length_s for word in words for length_s in usual_durations_s([s.text for s in word.syllables])]
    stretch = np.log(duration_s / usual_s)
    lengthening = (stretch - _median(stretch)) / _LENGTH_SPREAD
    early_st, late_st, last_st = heights_st.tolist()
    return Cues(
        early_st, late_st, last_st, duration_s.tolist(), devoicing.tolist(), lengthening.tolist(), len(voiced) > 0
    )


def _median(values: NDArray[np.float64]) -> float:
    """In a tenth of the time that `np.median` takes."""
    ordered = np.sort(values)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def _means(
    track: PitchTrack, values: NDArray[np.floating], from_s: NDArray[np.float64], to_s: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The mean of the frames in each stretch; the nearest frame for a stretch that holds none."""
    first, stop = np.ceil((np.array([from_s, to_s]) - track.start_s) / track.step_s).astype(int)
    first = np.minimum(np.maximum(first, 0), len(values) - 1)
    stop = np.minimum(np.maximum(stop, first + 1), len(values))
    totals = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
    return (totals[stop] - totals[first]) / (stop - first)
