"""What Praat's MP3 reader leaves to its caller."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Channels = NDArray[np.floating]  # (channel, sample)

_GRANULE = 576
_OVERLAP = 2**13
_MAX_LAG = 2**15
_MAX_SILENT_BLOCKS = 5
_FRAME = re.compile(rb"\xff[\xe2-\xe7\xf2-\xf7\xfa-\xff](?=[\x10-\xeb])")
_STATED_LENGTH = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
_COMPARED, _MOST_LATENESS = 2**17, 4000  # samples


def after_tag(path: Path, head: bytes) -> bytes:
    """The first bytes after any ID3 tag, in a file that begins with `head`."""
    tag_size = 10 + sum(byte << 7 * power for power, byte in enumerate(head[9:5:-1]))
    with path.open("rb") as file:
        file.seek(tag_size if head.startswith(b"ID3") else 0)
        return file.read(2**15)


def is_cut_mp3(path: Path, start: bytes) -> bool:
    """Whether an MP3 is shorter than it says, or has no frames, on which Praat crashes. `start` is `after_tag`."""
    if max(Counter(_FRAME.findall(start)).values(), default=0) < 3:
        return True
    length = _STATED_LENGTH.search(start, 0, 64)
    return length is not None and path.stat().st_size < 0.99 * int.from_bytes(length[1])  # Some count the tags too.


class Mp3Blocks:
    """After a jump into an MP3, Praat is late by varying amounts. So each block is placed by the one before it."""

    def __init__(self, excerpt: Callable[[int, int], Channels], block_size: int) -> None:
        self._jump_and_read = excerpt
        self._size = block_size
        self._places = [(0, 0)]  # For each block, where its excerpt is asked for, and by how much that comes late.
        self._latest: tuple[tuple[int, int], Channels] | None = None

    def read(self, first: int, stop: int) -> Channels:
        pieces = []
        for number in range(first // self._size, (stop - 1) // self._size + 1):
            while len(self._places) <= number:
                self._place_next()
            start = number * self._size
            pieces.append(self._block(number)[:, max(first - start, 0) : stop - start])
        return np.hstack(pieces)

    def _block(self, number: int) -> Channels:
        first, lag = self._places[number]
        return self._excerpt(first, number)[:, number * self._size - first - lag :][:, : self._size]

    def _excerpt(self, first: int, number: int) -> Channels:
        latest = self._latest
        if latest is None or latest[0] != (first, number):
            self._latest = latest = (first, number), self._jump_and_read(first, (number + 1) * self._size)
        return latest[1]

    def _place_next(self) -> None:
        number = len(self._places)
        before = self._block(number - 1)
        sounding = np.flatnonzero(np.abs(before[:, _MAX_LAG:]).max(axis=0) > 1e-4)
        if not len(sounding) and number * self._size - self._places[-1][0] < _MAX_SILENT_BLOCKS * self._size:
            self._places.append(self._places[-1])  # Silence matches anywhere, so decode through it without a jump.
            return
        at = _MAX_LAG + max(int(sounding[-1] if len(sounding) else 0) - _OVERLAP, 0)
        overlap = before[:, at : at + _OVERLAP]
        first = (number - 1) * self._size + at - _MAX_LAG
        values = self._excerpt(first, number)
        lags = [self._places[-1][1], *range(0, _MAX_LAG, _GRANULE)]
        lag = min(lags, key=lambda lag: np.abs(values[:, _MAX_LAG - lag :][:, :_OVERLAP] - overlap).sum())
        self._places.append((first, lag))


def lateness(path: Path, read: Callable[[int, int], Channels], sample_count: int) -> int:
    """How many samples later Praat's `read` gives the sound than the usual decoder, which drops the encoder's delay."""
    import soundfile

    try:
        usual, _ = soundfile.read(path, _COMPARED, always_2d=True)
    except soundfile.LibsndfileError:
        return 0
    spectra = [np.fft.rfft(each, 2 * _COMPARED) for each in (read(0, min(_COMPARED, sample_count))[0], usual[:, 0])]
    return int(np.fft.irfft(spectra[0] * spectra[1].conj())[:_MOST_LATENESS].argmax())
