"""Pitch that a person supplies: a Praat Pitch or PitchTier, in place of all of a track's or of a part."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import parselmouth
from numpy.typing import NDArray
from parselmouth.praat import call

from praat_dualglob.errors import DualGlobError
from praat_dualglob.pitch.track import PitchTrack

_SUFFIXES = (".Pitch", ".PitchTier")
_DENSE_S = 0.025  # Points farther apart than this have no voice between them, unless the tier is stylised.
_SAME = 0.03  # half a semitone

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class PitchPoints:
    times_s: Floats
    f0_hz: Floats

    @classmethod
    def from_praat(cls, pitch: parselmouth.Data, start_s: float | None = None) -> "PitchPoints":
        """Moved, if `start_s` is given, so that the object starts there."""
        if pitch.class_name not in ("Pitch", "PitchTier"):
            raise DualGlobError(f"it holds a {pitch.class_name}, not a Pitch or PitchTier.")
        tier = call(pitch, "Down to PitchTier") if pitch.class_name == "Pitch" else pitch
        if not call(tier, "Get number of points"):
            return cls(np.empty(0), np.empty(0))
        times_s, f0_hz = call(call(tier, "Down to TableOfReal", "Hertz"), "To Matrix").values.T
        shift_s = 0 if start_s is None else start_s - call(tier, "Get start time")
        return cls(times_s[f0_hz > 0] + shift_s, f0_hz[f0_hz > 0])

    def at(self, times_s: Floats, *, bridged: NDArray[np.bool_]) -> Floats:
        """NaN away from the points, except between two of them at the times that are `bridged`."""
        if not len(self.times_s):
            return np.full(len(times_s), np.nan)
        around = np.concatenate([[-np.inf], self.times_s, [np.inf]])
        after = np.searchsorted(around, times_s)
        back_s, on_s = times_s - around[after - 1], around[after] - times_s
        is_near = (np.minimum(back_s, on_s) <= _DENSE_S / 4) | (back_s + on_s <= _DENSE_S)
        is_voiced = is_near | (bridged & np.isfinite(back_s + on_s))
        return np.where(is_voiced, np.exp(np.interp(times_s, self.times_s, np.log(self.f0_hz))), np.nan)


def with_f0(track: PitchTrack, frames: slice | NDArray[np.int64], f0_hz: Floats) -> PitchTrack:
    """Where the new pitch is not the tracker's, it is trusted fully."""
    new_hz, voicing = track.f0_hz.copy(), track.voicing.copy()
    new_hz[frames] = f0_hz
    voicing[np.isfinite(new_hz) & ~(abs(new_hz / track.f0_hz - 1) < _SAME)] = 1
    return replace(track, f0_hz=new_hz, voicing=voicing)


def with_pitch_file(track: PitchTrack, sound: Path | None, start_s: float) -> PitchTrack:
    """With the pitch of the file beside `sound`, which starts at `start_s`. Loudness and trust stay the track's."""
    if sound is None:
        raise DualGlobError("--pitch file needs the sound's file. Give its path or, in Praat, open it as a LongSound.")
    found = [path for suffix in _SUFFIXES if (path := sound.with_suffix(suffix)).is_file()]
    if len(found) != 1:
        names = [sound.with_suffix(suffix).name for suffix in _SUFFIXES]
        cause = "both are there" if found else "neither is there"
        raise DualGlobError(f"--pitch file needs {' or '.join(names)} beside the sound, and {cause}.", "no pitch file")
    try:
        points = PitchPoints.from_praat(parselmouth.read(str(found[0])), start_s)
    except (parselmouth.PraatError, DualGlobError) as error:
        raise DualGlobError(
            f"{found[0].name} cannot be read: {str(error).splitlines()[0]}", "bad pitch file"
        ) from error
    is_stylised = len(points.times_s) > 1 and np.median(np.diff(points.times_s)) > _DENSE_S
    return with_f0(track, slice(None), points.at(track.times_s, bridged=np.isfinite(track.f0_hz) & is_stylised))
