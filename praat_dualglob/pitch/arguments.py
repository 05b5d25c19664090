"""What both trackers ask of their input. The kernels check no bounds, so they rely on it."""

import math
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.pitch.track import TrackerSettings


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
