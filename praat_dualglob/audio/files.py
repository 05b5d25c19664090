"""A sound file's samples, whole or in part, with the times that Praat gives the whole Sound."""

import re
import threading
import warnings
import wave
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import parselmouth
from parselmouth.praat import call

from praat_dualglob.audio.mp3 import Channels, Mp3Blocks, after_tag, is_cut_mp3, lateness
from praat_dualglob.errors import DualGlobError

_BLOCK_VALUES = 2**21  # Over all channels: 16 MB in Praat.
_TRUNCATED = "the sound file is truncated: it is shorter than its header says. Copy or export it again."
_WARNINGS = threading.Lock()  # Python's warning filters are shared by all threads.


_DAMAGED = "the FLAC file is truncated or damaged{}. Copy or export it again."
_MOST_SAMPLES = 2**36  # that a header can state


def open_sound(path: Path) -> "parselmouth.Sound | SoundFile | FlacFile":
    """A short WAV file, or one in Praat's own binary format, is read whole. The name does not count."""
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
    if re.match(rb"ooBinaryFile.Sound\b", head):
        return _ask_praat(parselmouth.read, str(path))
    if _is_short_wav(path):
        return _ask_praat(parselmouth.Sound, str(path))
    if head.startswith((b"fLaC", b"ID3", b"\xff")):
        start = after_tag(path, head)
        if start.startswith(b"fLaC"):
            return FlacFile(path, _BLOCK_VALUES)
        if is_cut_mp3(path, start):
            raise DualGlobError(_TRUNCATED)
    return SoundFile(path)


class SoundFile:
    """An open WAV, AIFF or MP3 file, of which only the header has been read.

    `read(first, stop)` gives those samples of `whole()`, except that in MP3 the very first reads as 0.
    `excerpt(first, stop)` is quicker at a jump, but only roughly in place.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        long_sound = _ask_praat(call, "Open long sound file", str(path))
        header = dict(re.findall(r"^([^:\n]+): (.*)$", long_sound.info(), re.MULTILINE))
        self.rate_hz = float(header["Sampling frequency"].split()[0])
        self.channel_count = int(header["Number of channels"])
        self.sample_count = int(header["Size"].split()[0])
        self.block_size = _BLOCK_VALUES // self.channel_count
        self.excerpt = partial(_extract, long_sound, self.rate_hz, self.sample_count)
        self.read: Callable[[int, int], Channels] = self.excerpt
        self.late_s = 0.0
        if header["File type"] == "MP3":
            self.read = Mp3Blocks(partial(_one_earlier, self.excerpt), self.block_size).read
            self.late_s = lateness(path, self.read, self.sample_count) / self.rate_hz
        elif _claimed_size(header, self.channel_count * self.sample_count) > path.stat().st_size:
            raise DualGlobError(_TRUNCATED)  # Praat would put silence for what is missing.

    def whole(self) -> parselmouth.Sound:
        return _ask_praat(parselmouth.Sound, str(self._path))


def _is_short_wav(path: Path) -> bool:
    """Asking Praat for the header costs five times as much as reading a sentence."""
    with suppress(wave.Error, EOFError, RuntimeError), wave.open(str(path)) as file:
        value_count = file.getnframes() * file.getnchannels()
        return 0 < value_count <= _BLOCK_VALUES and value_count * file.getsampwidth() < path.stat().st_size
    return False


def _claimed_size(header: dict[str, str], value_count: int) -> int:
    bits = re.search(r"(\d+) bit", header["Encoding"])
    return int(header["Start of sample data"].split()[0]) + value_count * (int(bits[1]) // 8 if bits else 1)


def _extract(long_sound: parselmouth.Data, rate_hz: float, count: int, first: int, stop: int) -> Channels:
    return _ask_praat(call, long_sound, "Extract part", first / rate_hz, min(stop, count) / rate_hz, True).values


def _one_earlier(excerpt: Callable[[int, int], Channels], first: int, stop: int) -> Channels:
    """Praat extracts from an MP3 one sample late, and leaves the last sample 0."""
    if first == 0:
        return np.pad(excerpt(0, stop)[:, :-1], ((0, 0), (1, 0)))
    return excerpt(first - 1, stop)[:, :-1]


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


class FlacFile:
    """As `SoundFile`, but through libsndfile, and `read` and `excerpt` are both exact.

    Praat skips a damaged frame in silence, which shifts all later times, and crashes if the header claims too little.
    """

    late_s = 0.0

    def __init__(self, path: Path, block_values: int) -> None:
        self._path = path
        with self._opened("") as file:
            self.rate_hz, self.channel_count, self.sample_count = float(file.samplerate), file.channels, file.frames
        if not 0 < self.sample_count < _MOST_SAMPLES:
            raise DualGlobError("the FLAC file is empty, or does not state its length. Export it again.")
        self.block_size = block_values // self.channel_count

    def read(self, first: int, stop: int) -> Channels:
        stop = min(stop, self.sample_count)
        place = f" between {first / self.rate_hz:.0f} and {np.ceil(stop / self.rate_hz):.0f} s"
        with self._opened(place) as file:
            file.seek(first)
            values = file.read(stop - first, always_2d=True)
        if len(values) < stop - first:
            raise DualGlobError(_DAMAGED.format(place))
        return values.T

    excerpt = read

    def whole(self) -> parselmouth.Sound:
        return parselmouth.Sound(self.read(0, self.sample_count), self.rate_hz)

    @contextmanager
    def _opened(self, place: str) -> Iterator[Any]:
        import soundfile

        try:
            with soundfile.SoundFile(self._path) as file:
                yield file
        except soundfile.LibsndfileError as error:
            raise DualGlobError(_DAMAGED.format(place)) from error
