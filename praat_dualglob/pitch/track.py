"""A pitch track, and the settings that make one."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from praat_dualglob.compiling import subroutine
from praat_dualglob.errors import DualGlobError, UsageError

_LOUDNESS_REACH_S = 0.2


@dataclass(frozen=True)
class TrackerSettings:
    """Sound is resampled to `sr`, which the two lengths count in. The defaults are the paper's.

    `follows_glides` is for real voices and rooms: hum and echo are taken out, and the analysis keeps up with steep
    movements. Without it, the sound is tracked as it is, and pYIN is librosa's.
    """

    sr: int = 22050
    fmin_hz: float = 80.0
    fmax_hz: float = 400.0
    frame_length: int = 1024
    hop_length: int = 256
    follows_glides: bool = False

    @property
    def step_s(self) -> float:
        return self.hop_length / self.sr


@dataclass(frozen=True)
class PitchTrack:
    """Frame `i` is centred on `start_s + i * step_s`."""

    start_s: float
    step_s: float
    f0_hz: NDArray[np.float32]  # NaN where unvoiced
    voicing: NDArray[np.float32]  # periodicity from 0 to 1, on one scale for both trackers
    intensity_db: NDArray[np.float32]  # relative to full scale

    @property
    def times_s(self) -> NDArray[np.float64]:
        return self.start_s + self.step_s * np.arange(len(self.f0_hz), dtype=np.float64)

    def frames(self, start_s: float, end_s: float) -> slice:
        """The frames centred in [start_s, end_s)."""
        origin_s, step_s, count = self.start_s, self.step_s, len(self.f0_hz)
        return slice(frame_from(start_s - origin_s, step_s, count), frame_from(end_s - origin_s, step_s, count))


@subroutine
def frame_from(time_s: float, step_s: float, count: int) -> int:
    """The first of `count` frames that is centred at or after a time, which counts from frame 0."""
    frame = math.ceil(time_s / step_s)
    return 0 if frame < 0 else count if frame > count else frame


@subroutine
def top_of(values: NDArray[np.floating], first: int, stop: int) -> float:
    top = -math.inf
    for frame in range(max(first, 0), min(stop, len(values))):
        top = values[frame] if values[frame] > top else top
    return top


def relative_loudness(intensity_db: NDArray[np.float32], step_s: float) -> NDArray[np.float64]:
    """Each frame's intensity against the loudest nearby, which is found by doubling the window."""
    reach = round(_LOUDNESS_REACH_S / step_s)
    loudest_db = np.concatenate([np.full(reach, -np.inf), intensity_db, np.full(reach, -np.inf)])
    width = 1
    while width < 2 * reach + 1:
        step = min(width, 2 * reach + 1 - width)
        loudest_db = np.maximum(loudest_db[:-step], loudest_db[step:])
        width += step
    return intensity_db - loudest_db


def mono(samples: ArrayLike) -> NDArray[np.floating]:
    """One channel as float32 or float64. Integers keep their values."""
    array = np.asarray(samples)
    if array.ndim != 1:
        raise DualGlobError(
            f"the samples have the shape {array.shape}, but pitch needs one channel in one dimension. "
            "Choose a channel, or take their mean."
        )
    if array.dtype.kind not in "fiu":
        raise DualGlobError(f"the samples are of type {array.dtype}, but pitch needs real numbers.")
    if array.dtype.kind == "u":  # As in 8-bit WAV files, silence lies at mid-range.
        return array - 2.0 ** (8 * array.itemsize - 1)
    return array.astype(np.float64 if array.itemsize > 4 else np.float32, copy=False)


def check_rate(sr: float) -> None:
    if not 0 < sr < math.inf:
        raise UsageError(f"sr is {sr}, but it must be the number of samples a second, such as 22050.")


def check_settings(settings: TrackerSettings) -> None:
    sr, fmin, fmax = settings.sr, settings.fmin_hz, settings.fmax_hz
    check_rate(sr)
    for name, length in ("frame_length", settings.frame_length), ("hop_length", settings.hop_length):
        if not isinstance(length, Integral) or length < 1:
            raise UsageError(f"{name} is {length!r}, but it must be a whole number of samples, at least 1.")
    if not 0 < fmin < fmax:
        raise UsageError(f"the pitch range is {fmin} to {fmax} Hz, but fmin must be above 0 and below fmax.")
    if fmax > sr / 2:
        raise UsageError(f"fmax is {fmax} Hz, but a rate of {sr} Hz holds nothing above {sr / 2:g} Hz. Lower fmax.")
    if sr / fmin >= settings.frame_length - 1:
        raise UsageError(
            f"a frame of {settings.frame_length} samples is too short for a period of fmin, {fmin} Hz. "
            f"Raise fmin, or raise frame_length to {2 * math.ceil(sr / fmin) + 2}, which holds two."
        )


NO_PITCH = PitchTrack(0.0, 0.01, *np.empty((3, 0), np.float32))  # before a sound is read, or without one
