"""A recording of any length and rate in, a pitch track out, by either tracker."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.errors import UsageError
from praat_dualglob.pitch.excerpts import Excerpt, excerpts
from praat_dualglob.pitch.glides import gliding_f0
from praat_dualglob.pitch.preparing import pitch_band, without_echo, without_hum
from praat_dualglob.pitch.probabilistic_yin import pyin_f0
from praat_dualglob.pitch.resampling import LIBROSAS_BAND, LOW_BAND, in_pieces, resampled
from praat_dualglob.pitch.strength import measure_intensity, measure_voicing
from praat_dualglob.pitch.track import PitchTrack, TrackerSettings, check_rate, check_settings


def track_pitch(
    samples: NDArray[np.float32] | Iterable[NDArray[np.float32]],
    sr: float,
    settings: TrackerSettings,
    *,
    method: str = "pyin",
    start_s: float = 0.0,
) -> PitchTrack:
    """Track one channel, given whole or in consecutive blocks of any size, whose first sample lies at `start_s`.

    `method` is "pyin" or "praat". Both give the same frames and the same intensity.
    """
    check_rate(sr)
    check_settings(settings)
    find_f0 = _tracker(method, settings)
    pieces = in_pieces([samples] if isinstance(samples, np.ndarray) else samples)
    if settings.follows_glides:
        pieces = _centred(pieces, sr)
    band = LOW_BAND if settings.follows_glides else LIBROSAS_BAND  # `pitch_band` drops the top in any case.
    parts = []
    for excerpt in excerpts(resampled(pieces, sr, settings.sr, band), settings):
        excerpt, intensity_db = _prepared(excerpt, settings)
        f0_hz = find_f0(excerpt, settings).astype(np.float32)
        voicing = measure_voicing(excerpt, f0_hz, settings)
        parts.append([values[excerpt.kept] for values in (f0_hz, voicing, intensity_db)])
    f0_hz, voicing, intensity_db = (np.concatenate(values) for values in zip(*parts, strict=True))
    return PitchTrack(start_s, settings.step_s, f0_hz, voicing, intensity_db)


def warm_up() -> None:
    """Compile the trackers' kernels and cache them on disk, or load them if that has been done."""
    settings = TrackerSettings(follows_glides=True)
    track_pitch(np.zeros(1, np.float32), settings.sr, settings)


def _tracker(method: str, settings: TrackerSettings) -> Callable[[Excerpt, TrackerSettings], NDArray[np.float64]]:
    if method == "pyin":
        return gliding_f0 if settings.follows_glides else pyin_f0
    if method == "praat":
        from praat_dualglob.pitch.praat import praat_f0

        return praat_f0
    raise UsageError(f"there is no pitch tracker {method!r}. Choose pyin or praat.")


def _prepared(excerpt: Excerpt, settings: TrackerSettings) -> tuple[Excerpt, NDArray[np.float32]]:
    """The sound in which pitch is easiest to find, and the intensity of the sound less its hum."""
    if not settings.follows_glides:
        return excerpt, measure_intensity(excerpt, settings)
    samples = without_hum(excerpt.samples, settings.sr, excerpt.margin)
    intensity_db = measure_intensity(replace(excerpt, samples=samples), settings)
    samples = pitch_band(without_echo(samples, intensity_db, settings), settings)
    return replace(excerpt, samples=samples), intensity_db


def _centred(pieces: Iterator[NDArray[np.float32]], sr: float) -> Iterator[NDArray[np.float32]]:
    """Take off the mean of the first second. Against the silence around a sound, a DC offset is a loud click."""
    opening = np.empty(0, np.float32)
    for piece in pieces:
        opening = np.concatenate([opening, piece]) if len(opening) else piece
        if len(opening) >= sr:
            break
        opening = opening.copy()  # A reader may fill the same buffer again.
    if len(opening):
        with np.errstate(all="ignore"):
            offset = opening[: math.ceil(sr)].mean()
        offset = offset if math.isfinite(offset) else 0  # Excerpts report samples that are no numbers.
        yield from (piece - offset for piece in chain([opening], pieces))
