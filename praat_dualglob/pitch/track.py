"""A pitch track and the settings that make one."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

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
        first, stop = ceil((start_s - self.start_s) / self.step_s), ceil((end_s - self.start_s) / self.step_s)
        most = len(self.f0_hz)
        return slice(
            0 if first < 0 else most if first > most else first, 0 if stop < 0 else most if stop > most else stop
        )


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
