"""A sound file's samples through Praat, whole or in part, with the times that Praat gives the whole Sound."""

import re
import threading
import warnings
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import parselmouth
from numpy.typing import NDArray
from parselmouth.praat import call

from praat_dualglob.errors import DualGlobError

Channels = NDArray[np.float64]  # (channel, sample)

_BLOCK_VALUES = 2**21  # Over all channels: 16 MB in Praat.
_MP3_GRANULE = 576
_MP3_OVERLAP = 2**13
_MP3_MAX_LAG = 2**14
_MP3_LENGTH = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
_TRUNCATED = "the sound file is truncated: it is shorter than its header says. Copy or export it again."
_WARNINGS = threading.Lock()  # Python's warning filters are shared by all threads.


def read_praat_sound(path: Path) -> parselmouth.Sound | None:
    """The Sound in a file of Praat's own binary format, or None for any other format."""
    try:
        str(path).encode()
        with path.open("rb") as file:
            head = file.read(32)
    except UnicodeEncodeError as error:
        raise DualGlobError("the sound's path is not valid Unicode, so Praat cannot open it. Rename it.") from error
    except OSError as error:
        raise DualGlobError(f"the sound {path.name} cannot be read: {error.strerror}. Check the file.") from error
    if not head:
        raise DualGlobError("the sound file is empty. Copy or export it again.")
    return _ask_praat(parselmouth.read, str(path)) if re.match(rb"ooBinaryFile.Sound\b", head) else None


class SoundFile:
    """An open WAV, AIFF, FLAC or MP3 file, of which only the header has been read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._long_sound = _ask_praat(call, "Open long sound file", str(path))
        header = dict(re.findall(r"^([^:\n]+): (.*)$", self._long_sound.info(), re.MULTILINE))
        self._kind = header["File type"]
        self.rate_hz = float(header["Sampling frequency"].split()[0])
        self.channel_count = int(header["Number of channels"])
        self.sample_count = int(header["Size"].split()[0])
        self.block_size = _BLOCK_VALUES // self.channel_count
        if self._claimed_size(header) > path.stat().st_size:
            raise DualGlobError(_TRUNCATED)
        self._mp3 = _Mp3Blocks(self)

    def whole(self) -> parselmouth.Sound:
        return _ask_praat(parselmouth.Sound, str(self._path))

    def read(self, first: int, stop: int) -> Channels:
        """The samples `first` to `stop` of `whole()`; in FLAC and MP3 the file's very first sample reads as 0."""
        if self._kind == "MP3":
            return self._mp3.read(first, stop)
        return self.one_earlier(first, stop) if self._kind == "FLAC" else self.excerpt(first, stop)

    def excerpt(self, first: int, stop: int) -> Channels:
        """What Praat extracts there: from FLAC one sample late, from MP3 one sample and some granules late."""
        start_s, end_s = first / self.rate_hz, min(stop, self.sample_count) / self.rate_hz
        return _ask_praat(call, self._long_sound, "Extract part", start_s, end_s, True).values

    def one_earlier(self, first: int, stop: int) -> Channels:
        """An excerpt that makes up for the one sample."""
        if first == 0:
            return np.pad(self.excerpt(0, stop)[:, :-1], ((0, 0), (1, 0)))
        return self.excerpt(first - 1, stop)[:, :-1]

    def _claimed_size(self, header: dict[str, str]) -> int:
        """The least size in bytes that the header implies. Praat would put silence for what is missing."""
        if self._kind == "MP3":
            with self._path.open("rb") as file:
                tag = file.read(10)
                tag_size = 10 + sum(byte << 7 * power for power, byte in enumerate(tag[:5:-1]))
                file.seek(tag_size if tag.startswith(b"ID3") else 0)
                length = _MP3_LENGTH.search(file.read(64))
            return int(0.99 * int.from_bytes(length[1])) if length else 0  # Encoders count their tags differently.
        if self._kind == "FLAC":  # Its decoder notices.
            return 0
        bits = re.search(r"(\d+) bit", header["Encoding"])
        data_size = self.channel_count * self.sample_count * (int(bits[1]) // 8 if bits else 1)
        return int(header["Start of sample data"].split()[0]) + data_size


class _Mp3Blocks:
    """After a jump into an MP3, Praat is up to 80 ms off. So each block is placed by its overlap with the one before."""

    def __init__(self, file: SoundFile) -> None:
        self._file = weakref.proxy(file)  # A cycle would keep the file open.
        self._size = file.block_size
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
            self._latest = latest = (first, number), self._file.one_earlier(first, (number + 1) * self._size)
        return latest[1]

    def _place_next(self) -> None:
        number = len(self._places)
        before = self._block(number - 1)
        # The overlap must hold some sound: silence matches anywhere.
        last_sound = self._size - (np.abs(before).max(axis=0)[::-1] > 1e-3).argmax()
        at = max(int(last_sound) - _MP3_OVERLAP, _MP3_MAX_LAG)
        overlap = before[:, at : at + _MP3_OVERLAP]
        first = (number - 1) * self._size + at - _MP3_MAX_LAG
        values = self._excerpt(first, number)
        lags = [self._places[-1][1], *range(0, _MP3_MAX_LAG, _MP3_GRANULE)]
        lag = min(lags, key=lambda lag: np.abs(values[:, _MP3_MAX_LAG - lag :][:, :_MP3_OVERLAP] - overlap).sum())
        self._places.append((first, lag))


def _ask_praat(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        with (
            _WARNINGS,
            warnings.catch_warnings(record=True, action="always", category=parselmouth.PraatWarning) as seen,
        ):
            result = function(*arguments)
    except parselmouth.PraatError as error:
        raise DualGlobError(
            "the sound is empty, truncated, damaged or in a format that Praat does not read "
            f"({str(error).splitlines()[0].rstrip('.')}). Copy it again, or export it as WAV or FLAC."
        ) from error
    if any("too small" in str(warning.message) for warning in seen):  # It was cut after it was opened.
        raise DualGlobError(_TRUNCATED)
    return result
