"""Means of a track's values over any stretches of time. Beyond the track, the first and last values hold."""

import math

import numpy as np

from praat_dualglob.compiling import Doubles, kernel, subroutine
from praat_dualglob.contours.cleaning import CleanPitch
from praat_dualglob.pitch.track import PitchTrack

PITCH, TRUST, LOUDNESS = range(3)  # the `melody_rows`
_LONGEST_BRIDGE_S = 0.25


def melody_rows(track: PitchTrack, clean: CleanPitch, median_st: float) -> tuple[Doubles, Doubles, Doubles]:
    """The pitch about the median, times its trust; that trust; and the loudness."""
    filled_st = np.zeros(len(clean.pitch_st))
    _bridge(clean.pitch_st - median_st, float(track.step_s), filled_st)
    trust = clean.weight + 0.02  # so that a stretch without pitch takes the bridge's height
    return filled_st * trust, trust, np.maximum(clean.loudness_db, -40)


@kernel
def _bridge(pitch_st: Doubles, step_s: float, filled_st: Doubles) -> None:
    """Fill a short gap with a straight line. Across a long one, such as a pause, each side holds its height."""
    last = -1
    for frame in range(len(pitch_st)):
        if math.isnan(pitch_st[frame]):
            filled_st[frame] = pitch_st[last] if last >= 0 else 0.0
            continue
        before_st = pitch_st[last if last >= 0 else frame]
        is_long = (frame - last) * step_s > _LONGEST_BRIDGE_S
        for between in range(last + 1, frame + 1):
            share = (between - last) / (frame - last)
            if is_long and share != 0.5:
                share = 1.0 if share > 0.5 else 0.0
            filled_st[between] = before_st + share * (pitch_st[frame] - before_st)
        last = frame


def integral_of(rows: Doubles) -> Doubles:
    """For each row, the sum before each frame, and that of all."""
    sums = np.zeros((len(rows), rows.shape[1] + 1))
    rows.cumsum(1, out=sums[:, 1:])
    return sums


def means(track: PitchTrack, rows: Doubles, edges_s: Doubles) -> Doubles:
    """(rows, stretches, parts): between each two neighbours in a line of `edges_s`."""
    found = np.empty((len(rows), len(edges_s), edges_s.shape[1] - 1))
    _means(integral_of(rows), edges_s - track.start_s, float(track.step_s), found)
    return found


@kernel
def _means(integral: Doubles, edges_s: Doubles, step_s: float, found: Doubles) -> None:
    for row in range(len(found)):
        for line in range(len(edges_s)):
            for part in range(found.shape[2]):
                found[row, line, part] = mean_between(
                    integral, row, edges_s[line, part], edges_s[line, part + 1], step_s
                )


@subroutine
def mean_between(integral: Doubles, row: int, start_s: float, end_s: float, step_s: float) -> float:
    """The times count from frame 0."""
    start, end = start_s / step_s + 0.5, end_s / step_s + 0.5
    return (_sum_until(integral, row, end) - _sum_until(integral, row, start)) / (end - start)


@subroutine
def _sum_until(integral: Doubles, row: int, place: float) -> float:
    frame = min(max(int(place), 0), integral.shape[1] - 2)
    return integral[row, frame] + (place - frame) * (integral[row, frame + 1] - integral[row, frame])
