"""From bare F0 values, on any scale and without intensity, to the tracks that the model's input is made from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.corpus.tiers import Item
from praat_dualglob.pitch.track import PitchTrack, TrackerSettings
from praat_dualglob.training.data.contour_tables import Contour, Values
from praat_dualglob.training.data.labelled import Skipped
from praat_dualglob.training.examples import LabelledVoice

_PAPER_STEP_S = TrackerSettings().step_s
_LEAST_TOP_HZ = 120  # Semitones stay below this, even those re 1 Hz.
_VOICE_HZ = (25, 1600)
_MIDDLE_HZ, _SPAN_HZ, _FLOOR_HZ = 200, 80, 50  # the voice that normalised contours are given
_USUAL_SYLLABLE_S, _USUAL_SYLLABLES = 0.16, 3.5
_COARSEST_STEP_S = 0.015
_VOICED_DB, _UNVOICED_DB = -20, -35


@dataclass(frozen=True)
class BarePitch:
    """A contour in hertz, without padding. Where `is_timed` is false, its step is only a guess."""

    contour: Contour
    file: str
    track: PitchTrack
    is_timed: bool
    identity: str
    extremes_hz: tuple[float, float] | None

    def voice(self, tracker: TrackerSettings) -> LabelledVoice:
        track = self.track
        span = Item(0.0, len(track.f0_hz) * track.step_s, "")
        if self.is_timed or track.step_s > _COARSEST_STEP_S:
            track = resampled(track, tracker.step_s)
        phrase = self.contour.phrase
        return phrase.voice(track, span, file=self.file, identity=self.identity, extremes_hz=self.extremes_hz)


def bare_pitches(contours: Sequence[tuple[str, Contour]], skipped: Skipped, *, step_s: float | None) -> list[BarePitch]:
    """`contours` come with their files' names. The scale is told from all of them together."""
    if not contours:
        return []
    every = np.concatenate([contour.values for _, contour in contours])
    every = every[np.isfinite(every) & (every != 0)]
    marks_unvoiced = len(np.unique(every[every < 0])) == 1  # such as -1
    every = every[every > 0] if marks_unvoiced else every
    in_hz = bool(len(every)) and np.quantile(every, 0.99) > _LEAST_TOP_HZ
    is_min_max = bool(len(every)) and every.min() >= 0 and every.max() <= 1 + 1e-6

    by_speaker = defaultdict(list)
    for file, contour in contours:
        values = contour.values
        voiced = np.isfinite(values) & (values > 0 if marks_unvoiced else values != 0)
        if in_hz:
            voiced &= (values >= _VOICE_HZ[0]) & (values <= _VOICE_HZ[1])
        if not voiced.any():
            skipped.add("no F0 at all", f"an {contour.phrase.pattern} in {file}")
            continue
        stop = len(values) if contour.is_whole else np.flatnonzero(voiced)[-1] + 1
        by_speaker[contour.phrase.speaker].append((file, contour, np.where(voiced, values, np.nan)[:stop]))

    # Padded contours seldom fill their row; those that were stretched to one length nearly all do.
    lengths = np.array([len(values) for own in by_speaker.values() for _, _, values in own])
    is_stretched = bool(len(lengths)) and np.median(lengths) >= 0.9 * lengths.max()
    pitches = []
    for own in by_speaker.values():
        offset_hz, slope, extremes_hz = 0.0, 1.0, None
        if not in_hz:
            offset_hz, slope, extremes_hz = _to_hertz(np.concatenate([values for *_, values in own]), is_min_max)
        for file, contour, values in own:
            given_s = contour.step_s or (contour.duration_s and contour.duration_s / len(values)) or step_s
            usual_s = _USUAL_SYLLABLE_S * (contour.phrase.syllables or _USUAL_SYLLABLES)
            track = bare_track(
                offset_hz + slope * values, given_s or (usual_s / len(values) if is_stretched else _PAPER_STEP_S)
            )
            identity = blake2b(np.nan_to_num(values).round(3).tobytes(), digest_size=6).hexdigest()
            pitches.append(BarePitch(contour, file, track, bool(given_s), identity, extremes_hz))
    return pitches


def _to_hertz(values: Values, is_min_max: bool) -> tuple[float, float, tuple[float, float]]:
    """The straight line that gives a speaker a usual voice, and what it makes of the two ends of the scale."""
    least, low, middle, high, most = np.nanquantile(values, [0, 0.1, 0.5, 0.9, 1]).tolist()
    least, most = (0, 1) if is_min_max else (least, most)
    slope = 1 / max((high - low) / _SPAN_HZ, (middle - least) / (_MIDDLE_HZ - _FLOOR_HZ), 1e-9)
    offset_hz = _MIDDLE_HZ - slope * middle
    return offset_hz, slope, (offset_hz + slope * least, offset_hz + slope * most)


def bare_track(f0_hz: NDArray[np.floating], step_s: float) -> PitchTrack:
    """With the voicing and intensity of a usual recording."""
    voiced = np.isfinite(f0_hz)
    intensity_db = np.where(voiced, _VOICED_DB, _UNVOICED_DB)
    return PitchTrack(step_s / 2, step_s, *np.array([f0_hz, voiced, intensity_db], np.float32))


def resampled(track: PitchTrack, step_s: float) -> PitchTrack:
    """The same stretch of time at another step. A frame is voiced where the nearest one was."""
    if abs(track.step_s / step_s - 1) < 0.01:
        return track
    count, ratio = len(track.f0_hz), step_s / track.step_s
    positions = (np.arange(max(round(count / ratio), 1)) + 0.5) * ratio - 0.5
    nearest = np.rint(positions).astype(np.intp).clip(0, count - 1)
    between_hz = np.interp(positions, np.arange(count), track.f0_hz).astype(np.float32)
    return replace(
        track,
        start_s=track.start_s + (step_s - track.step_s) / 2,
        step_s=step_s,
        f0_hz=np.where(np.isnan(between_hz), track.f0_hz[nearest], between_hz),
        voicing=track.voicing[nearest],
        intensity_db=track.intensity_db[nearest],
    )
