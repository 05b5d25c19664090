"""Labelled contours, ready to train on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.cleaning import clean_pitch, to_semitones
from praat_dualglob.contours.inputs import Contours, make_contours
from praat_dualglob.contours.ranges import histogram_of, speaker_range
from praat_dualglob.ktobi.hangul import expected_first_tone
from praat_dualglob.ktobi.patterns import ENDINGS, PATTERNS
from praat_dualglob.ktobi.units import Phrase
from praat_dualglob.model.recipe import Recipe
from praat_dualglob.pitch.track import PitchTrack

UNLABELLED = -1


@dataclass(frozen=True)
class LabelledVoice:
    """One speaker in one recording. A label is None where it is not known; such an AP is only context."""

    track: PitchTrack
    phrases: Sequence[Phrase]
    patterns: Sequence[str | None]
    endings: Sequence[str | None]
    speaker: str
    sex: str = ""
    file: str = ""
    extremes_hz: tuple[float, float] | None = None  # where the data came min-max scaled, what stands for 0 and 1
    identity: str = ""  # the fingerprint of an AP that stands alone, whose times and text do not tell it from others

    @property
    def fingerprints(self) -> list[str]:
        return [self.identity or phrase.fingerprint for phrase in self.phrases]


@dataclass(frozen=True)
class Examples:
    """One entry per AP. Text that is not known is empty."""

    contours: Contours
    patterns: NDArray[np.int64]  # positions in PATTERNS
    endings: NDArray[np.int64]  # positions in ENDINGS, or UNLABELLED
    first_tones: NDArray[np.str_]  # what the spelling predicts
    speakers: NDArray[np.str_]
    sexes: NDArray[np.str_]
    fingerprints: NDArray[np.str_]  # of real APs only

    def __len__(self) -> int:
        return len(self.patterns)

    def __getitem__(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> "Examples":
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))


def join_examples(parts: Sequence[Examples]) -> Examples:
    contours = Contours(*(np.concatenate([getattr(p.contours, f.name) for p in parts]) for f in fields(Contours)))
    return Examples(contours, *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Examples)[1:]))


def examples_of(voices: Sequence[LabelledVoice], recipe: Recipe, *, pooled: bool, real: bool = True) -> Examples:
    """The labelled APs of one speaker's recordings, whose pitch range is `pooled` or taken from each alone."""
    cleaned = [clean_pitch(voice.track, voice.phrases) for voice in voices]
    histograms = [histogram_of(clean.pitch_st) for clean in cleaned]
    if pooled:
        histograms = [np.sum(histograms, 0)] * len(voices)
    parts = []
    for voice, clean, histogram in zip(voices, cleaned, histograms, strict=True):
        phrases, pitch_range = voice.phrases, speaker_range(histogram)
        if voice.extremes_hz:
            lowest_st, highest_st = to_semitones(voice.extremes_hz).tolist()
            pitch_range = replace(pitch_range, lowest_st=lowest_st, highest_st=highest_st)
        part = Examples(
            make_contours(voice.track, clean, phrases, pitch_range, recipe.contour),
            np.array([UNLABELLED if label is None else PATTERNS.index(label) for label in voice.patterns], np.int64),
            np.array([UNLABELLED if label is None else ENDINGS.index(label) for label in voice.endings], np.int64),
            np.array([expected_first_tone(phrase.text) for phrase in phrases]),
            np.full(len(phrases), voice.speaker),
            np.full(len(phrases), voice.sex),
            np.array(voice.fingerprints if real else [""] * len(phrases)),
        )
        parts.append(part[part.patterns != UNLABELLED])
    return join_examples(parts)
