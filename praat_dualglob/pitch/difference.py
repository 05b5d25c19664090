"""YIN's cumulative mean normalised difference (de Cheveigné and Kawahara 2002), for 16 frames at a time.

Frames overlap, so the product of two samples is taken once, summed over each hop, and the sums are shared. For the
periods of speech that is less work than an FFT of each frame. Each lane holds one frame.
"""

from typing import Any

import numpy as np

from praat_dualglob.compiling import Floats, subroutine
from praat_dualglob.pitch.simd import LANES, load, splat, store

LAG_GROUP = 4  # Lags that are summed together share their loads. `sums` holds whole groups.
_ROWS_IN_CACHE = 256

# The planes of `sums`, each indexed by lag and hop.
WHOLE = 0  # products that start in the hop
PART = 1  # the first of those, as far as a frame that ends in this hop includes them
HEAD = 2  # the energy of the first `lag` samples from the start of the hop


@subroutine
def fill_columns(samples: Floats, start: int, stride: int, columns: Floats) -> None:
    """Each lane gets the samples from `stride` later than the last."""
    last = len(samples) - len(columns)
    for first in range(0, len(columns), _ROWS_IN_CACHE):
        for lane in range(LANES):
            source = start + lane * stride
            source = source if source < last else last  # Spare lanes must not read past the end.
            for row in range(first, min(first + _ROWS_IN_CACHE, len(columns))):
                columns[np.uint64(row), np.uint64(lane)] = samples[np.uint64(source + row)]


@subroutine
def _products(columns: Floats, first: int, stop: int, lag: int) -> tuple[Any, Any, Any, Any]:
    """Sum rows `first` to `stop` times the rows `lag` later, and likewise for the next three lags."""
    sum_0 = sum_1 = sum_2 = sum_3 = splat(0.0)
    at = (first + lag) * LANES
    late_0, late_1, late_2 = load(columns, at), load(columns, at + LANES), load(columns, at + 2 * LANES)
    for row in range(first, stop):
        early, late_3 = load(columns, row * LANES), load(columns, (row + lag + 3) * LANES)
        sum_0 += early * late_0
        sum_1 += early * late_1
        sum_2 += early * late_2
        sum_3 += early * late_3
        late_0, late_1, late_2 = late_1, late_2, late_3
    return sum_0, sum_1, sum_2, sum_3


@subroutine
def sum_hops(
    samples: Floats, start: int, n_hops: int, frame_length: int, hop: int, columns: Floats, sums: Floats
) -> None:
    """Fill `sums` for `n_hops` hops from sample `start`. `columns` is scratch space."""
    _, n_lags, width = sums.shape
    plane = n_lags * width
    for first in range(0, n_hops, LANES):
        fill_columns(samples, start + first * hop, hop, columns)
        head = splat(0.0)
        cut = frame_length % hop
        for group in range(0, n_lags, LAG_GROUP):
            shared = cut - (LAG_GROUP - 1) if cut >= LAG_GROUP else 0  # rows within the cut of each lag of the group
            parts, rests = _products(columns, 0, shared, group), _products(columns, shared, hop, group)
            for member in range(LAG_GROUP):
                lag, part = group + member, parts[member]
                at = lag * width + first
                store(sums, WHOLE * plane + at, part + rests[member])
                for row in range(shared, cut):
                    part += load(columns, row * LANES) * load(columns, (row + lag) * LANES)
                store(sums, PART * plane + at, part)
                store(sums, HEAD * plane + at, head)
                head += load(columns, lag * LANES) * load(columns, lag * LANES)
                cut = cut - 1 if cut else hop - 1


@subroutine
def normalise(sums: Floats, first: int, frame_length: int, hop: int, difference: Floats) -> None:
    """Fill `difference[lag, lane]` for the frames that start at hop `first` of `sums`. Silence gives NaN."""
    _, n_lags, width = sums.shape
    plane = n_lags * width
    energy = running = splat(0.0)
    n_whole, cut = frame_length // hop, frame_length % hop
    for lag in range(len(difference) - 1):
        at = lag * width + first
        correlation = load(sums, PART * plane + at + n_whole)
        for step in range(n_whole):
            correlation += load(sums, WHOLE * plane + at + step)
        if lag == 0:
            energy = correlation
        else:
            squared = splat(2.0) * (energy - correlation)
            if lag > 1:  # librosa leaves the first sample in at lag 1.
                squared = squared - load(sums, HEAD * plane + at)
            running += squared
            store(difference, lag * LANES, squared * splat(lag) / running)
        n_whole, cut = (n_whole, cut - 1) if cut else (n_whole - 1, hop - 1)
