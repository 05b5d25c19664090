"""The model's input for each AP of an utterance, scaled to the speaker's range."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.contours.cleaning import CleanPitch, clean_pitch, to_hertz, to_semitones
from praat_dualglob.contours.warping import CHANNELS, warped_contours
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.utterance import AP, SpeakerRange, Utterance

_LOWEST_ST = float(to_semitones(25.0))
_BIN_ST = 0.1
_BINS = 720  # six octaves


@dataclass(frozen=True)
class ContourSettings:
    """`kind` is "frames", the tracker's own frames padded as in the paper, or "syllables", time warped to them.

    Channels come in the order: pitch, other measurements, positions.
    """

    kind: str = "frames"
    frames: int = 200

    def __post_init__(self) -> None:
        if self.kind not in ("frames", "syllables") or self.frames not in range(10, 2001):
            raise ValueError(f"no input has {self.frames} frames of the kind {self.kind}")

    @property
    def padded(self) -> bool:
        return self.kind == "frames"

    @property
    def pitch_channels(self) -> int:
        return 1 if self.padded else 3

    @property
    def measured_channels(self) -> int:
        return 1 if self.padded else 5

    @property
    def channels(self) -> int:
        return 1 if self.padded else CHANNELS


def histogram_of(pitch_st: NDArray[np.floating]) -> NDArray[np.int64]:
    bins = np.rint((pitch_st[np.isfinite(pitch_st)] - _LOWEST_ST) / _BIN_ST)
    return np.bincount(bins.clip(0, _BINS - 1).astype(np.intp), minlength=_BINS)


def pitch_histogram(utterance: Utterance) -> NDArray[np.int64]:
    """Counts of the cleaned pitch inside its APs. Add them up to pool a speaker's files."""
    return histogram_of(clean_pitch(utterance.track, utterance.units).pitch_st)


def pooled_medians_st(histograms: Iterable[Mapping[str, NDArray[np.int64]]]) -> dict[str, float]:
    """Each speaker's, over all their recordings. A recording's own would shift with its question rise."""
    pooled: dict[str, NDArray[np.int64]] = {}
    for each in histograms:
        for speaker, histogram in each.items():
            pooled[speaker] = histogram + pooled.get(speaker, 0)
    return {speaker: speaker_range(histogram).median_st for speaker, histogram in pooled.items()}


def speaker_range(histogram: NDArray[np.integer]) -> SpeakerRange:
    total = np.cumsum(histogram)
    frames = int(total[-1])
    ranks = np.array([1, 0.1 * frames, 0.5 * frames, 0.9 * frames, frames])
    lowest, low, median, high, highest = (_LOWEST_ST + _BIN_ST * np.searchsorted(total, ranks)).tolist()
    return SpeakerRange(lowest, median, highest, high - low, frames)


@dataclass(frozen=True)
class Contours:
    values: NDArray[np.float32]  # (APs, channels, frames), zero past each length
    lengths: NDArray[np.int64]
    syllables: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> "Contours":
        return Contours(self.values[rows], self.lengths[rows], self.syllables[rows])

    @property
    def ragged(self) -> bool:
        return bool(self.lengths.min() < self.lengths.max())


def make_contours(utterance: Utterance, settings: ContourSettings) -> tuple[Contours, CleanPitch, SpeakerRange]:
    """One contour for each AP, with its neighbours as context; and the pitch and range that they were made from."""
    track, aps = utterance.track, utterance.aps
    clean = clean_pitch(track, aps)
    voice = utterance.pooled or speaker_range(histogram_of(clean.pitch_st))
    if settings.padded:
        extremes_st = (
            to_semitones(utterance.extremes_hz) if utterance.extremes_hz else (voice.lowest_st, voice.highest_st)
        )
        values, lengths = _padded_contours(track, aps, to_hertz(extremes_st), settings.frames)
    else:
        values = warped_contours(utterance, clean, voice, settings.frames)
        lengths = np.full(len(aps), settings.frames, np.int64)
    return Contours(values, lengths, np.array([len(ap.syllables) for ap in aps], np.int64)), clean, voice


def with_pooled_range(utterances: Sequence[Utterance]) -> list[Utterance]:
    """One speaker's utterances, each with the range of all."""
    pooled = speaker_range(np.sum([pitch_histogram(each) for each in utterances], 0))
    return [replace(each, pooled=pooled) for each in utterances]


def _padded_contours(
    track: PitchTrack, phrases: Sequence[AP], extremes_hz: NDArray[np.float64], frames: int
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The paper's input: the tracker's own hertz, min-max scaled for the speaker, and zero where unvoiced."""
    lowest_hz, highest_hz = extremes_hz
    scaled = np.nan_to_num((track.f0_hz - lowest_hz) / max(highest_hz - lowest_hz, 1)).clip(0, 1)
    values = np.zeros((len(phrases), 1, frames), np.float32)
    lengths = np.ones(len(phrases), np.int64)
    for row, phrase in enumerate(phrases):
        contour = scaled[track.frames(phrase.start_s, phrase.end_s)]
        if len(contour) > frames:  # thinned, because cutting it would lose the final tone
            contour = contour[np.linspace(0, len(contour) - 1, frames).round().astype(np.intp)]
        values[row, 0, : len(contour)] = contour
        lengths[row] = max(len(contour), 1)
    return values, lengths
