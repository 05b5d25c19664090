"""A recording of any length and rate in, a pitch track out, by either tracker."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import soxr
from numpy.typing import NDArray

from praat_dualglob.errors import UsageError
from praat_dualglob.pitch.arguments import check_rate, check_settings, mono
from praat_dualglob.pitch.excerpts import Excerpt, excerpts
from praat_dualglob.pitch.probabilistic_yin import pyin_f0
from praat_dualglob.pitch.strength import measure_strength
from praat_dualglob.pitch.track import PitchTrack, TrackerSettings

_PIECE_SAMPLES = 1 << 20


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
    find_f0 = _tracker(method)
    blocks = [samples] if isinstance(samples, np.ndarray) else samples
    parts = []
    for excerpt in excerpts(_resampled(blocks, sr, settings.sr), settings):
        f0_hz = find_f0(excerpt, settings).astype(np.float32)
        parts.append([values[excerpt.kept] for values in (f0_hz, *measure_strength(excerpt, f0_hz, settings))])
    f0_hz, voicing, intensity_db = (np.concatenate(values) for values in zip(*parts, strict=True))
    return PitchTrack(start_s, settings.hop_length / settings.sr, f0_hz, voicing, intensity_db)


def warm_up() -> None:
    """Compile the kernels and cache them on disk, or load them if that has been done."""
    settings = TrackerSettings()
    track_pitch(np.zeros(1, np.float32), settings.sr, settings)


def _tracker(method: str) -> Callable[[Excerpt, TrackerSettings], NDArray[np.float64]]:
    if method == "pyin":
        return pyin_f0
    if method == "praat":
        from praat_dualglob.pitch.praat import praat_f0

        return praat_f0
    raise UsageError(f"there is no pitch tracker {method!r}. Choose pyin or praat.")


def _resampled(blocks: Iterable[NDArray[np.float32]], sr: float, target_sr: int) -> Iterator[NDArray[np.float32]]:
    pieces = (
        np.ascontiguousarray(block[first : first + _PIECE_SAMPLES], np.float32)
        for block in map(mono, blocks)
        for first in range(0, len(block), _PIECE_SAMPLES)
    )
    if sr == target_sr:
        yield from pieces
        return
    stream = soxr.ResampleStream(sr, target_sr, 1, quality="HQ")
    yield from map(stream.resample_chunk, pieces)
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)
