"""A pitch track and the settings that make one."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class TrackerSettings:
    """Sound is resampled to `sr`, which the two lengths count in. The defaults are the paper's."""

    sr: int = 22050
    fmin_hz: float = 80.0
    fmax_hz: float = 400.0
    frame_length: int = 1024
    hop_length: int = 256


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
        return slice(self._frames_before(start_s), self._frames_before(end_s))

    def _frames_before(self, time_s: float) -> int:
        count, most = ceil((time_s - self.start_s) / self.step_s), len(self.f0_hz)
        return 0 if count < 0 else most if count > most else count
