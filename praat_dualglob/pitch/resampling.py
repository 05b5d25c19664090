"""A stream of samples at another rate.

Going down from a usual rate, a short filter does, which is four times as fast as soxr's. Each lane of a vector works
through its own turn of the cycle in which the two rates' samples meet.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import soxr
from numpy.typing import ArrayLike

from praat_dualglob.compiling import Floats, Integers, kernel
from praat_dualglob.pitch.difference import fill_columns
from praat_dualglob.pitch.simd import LANES, aligned, load, splat, store
from praat_dualglob.pitch.track import mono

_PIECE = 1 << 17  # samples, which stay in the processor's cache
_SHORTEST_CYCLE, _LONGEST_CYCLE = 400, 2000  # in samples at the old rate
_KAISER = 5.0  # for a stop band at -55 dB
_AT_ONCE = 4  # taps


@dataclass(frozen=True)
class Band:
    """How much of the new rate's band to keep. `cut` is a share of it, and the filter `reach`es so many samples."""

    quality: str  # soxr's for such a band
    cut: float = 0.0
    reach: int = 0


LOW_BAND, MOST_OF_BAND, LIBROSAS_BAND = Band("LQ", 0.84, 9), Band("MQ", 0.956, 32), Band("HQ")


def in_pieces(blocks: Iterable[ArrayLike]) -> Iterator[Floats]:
    for block in map(mono, blocks):
        for first in range(0, len(block), _PIECE):
            yield np.ascontiguousarray(block[first : first + _PIECE], np.float32)


def resampled(pieces: Iterable[Floats], sr: float, new_sr: int, band: Band) -> Iterator[Floats]:
    """The result does not depend on where the pieces were cut."""
    if sr == new_sr:
        yield from pieces
    elif band.reach and new_sr < sr == int(sr) <= _LONGEST_CYCLE * math.gcd(int(sr), new_sr):
        yield from _lowered(pieces, *_design(int(sr), new_sr, band))
    else:
        stream = soxr.ResampleStream(sr, new_sr, 1, quality=band.quality)
        yield from map(stream.resample_chunk, pieces)
        yield stream.resample_chunk(np.empty(0, np.float32), last=True)


@lru_cache(maxsize=8)
def _design(sr: int, new_sr: int, band: Band) -> tuple[int, Integers, Floats]:
    """The old samples in a cycle; and for each new one, the first old one that counts, and a windowed sinc."""
    turns = math.ceil(_SHORTEST_CYCLE * math.gcd(sr, new_sr) / sr)
    old, new = (turns * rate // math.gcd(sr, new_sr) for rate in (sr, new_sr))
    width = _AT_ONCE * math.ceil(2 * band.reach * old / new / _AT_ONCE)
    firsts, rests = np.divmod(np.arange(new) * old, new)
    away = np.arange(1, width + 1) - width // 2 - rests[:, None] / new
    taps = np.sinc(band.cut * new / old * away) * np.i0(_KAISER * np.sqrt(1 - (2 * away / width) ** 2))
    return old, firsts, (taps / taps.sum(1, keepdims=True)).astype(np.float32)


def _lowered(pieces: Iterable[Floats], cycle: int, firsts: Integers, taps: Floats) -> Iterator[Floats]:
    new, width = taps.shape
    columns, sums = aligned(cycle + width, LANES), aligned(new, LANES)

    def filtered(samples: Floats) -> tuple[Floats, Floats]:
        rounds = max(len(samples) - width, 0) // (LANES * cycle)
        result = np.empty((rounds, LANES, new), np.float32)
        _filter(samples, cycle, firsts, taps, columns, sums, result)
        return result.ravel(), samples[rounds * LANES * cycle :]

    lead = width // 2 - 1
    rest = np.zeros(lead, np.float32)
    for piece in pieces:
        result, rest = filtered(np.concatenate([rest, piece]))
        yield result
    result, _ = filtered(np.concatenate([rest, np.zeros(LANES * cycle + width, np.float32)]))
    yield result[: int((len(rest) - lead) * new / cycle + 0.5)]


@kernel
def _filter(
    samples: Floats, cycle: int, firsts: Integers, taps: Floats, columns: Floats, sums: Floats, result: Floats
) -> None:
    for number in range(len(result)):
        fill_columns(samples, number * LANES * cycle, cycle, columns)
        for new in range(len(taps)):
            sum_0 = sum_1 = sum_2 = sum_3 = splat(0.0)
            for tap in range(0, taps.shape[1], _AT_ONCE):
                at = (firsts[new] + tap) * LANES
                sum_0 += splat(taps[new, np.uint64(tap)]) * load(columns, at)
                sum_1 += splat(taps[new, np.uint64(tap + 1)]) * load(columns, at + LANES)
                sum_2 += splat(taps[new, np.uint64(tap + 2)]) * load(columns, at + 2 * LANES)
                sum_3 += splat(taps[new, np.uint64(tap + 3)]) * load(columns, at + 3 * LANES)
            store(sums, new * LANES, (sum_0 + sum_1) + (sum_2 + sum_3))
        for lane in range(LANES):
            for new in range(len(taps)):
                result[number, lane, np.uint64(new)] = sums[np.uint64(new), lane]
