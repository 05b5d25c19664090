"""A sound file's samples, whole or in part, with the times that Praat gives the whole Sound."""

import os
import re
import shutil
import sys
import threading
import warnings
import wave
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any
from unicodedata import is_normalized

import numpy as np
import parselmouth
from parselmouth.praat import call

from praat_dualglob.audio.mp3 import Channels, Mp3Blocks, after_tag, is_cut_mp3, lateness
from praat_dualglob.errors import DualGlobError
from praat_dualglob.storage.names import CONVERTING
from praat_dualglob.storage.saving import explain

_BLOCK_VALUES = 2**21  # Over all channels: 16 MB in Praat.
_LONGEST_PATH = 250  # letters: Windows takes 260, and Praat 1,023 bytes
_OPEN_ENDED = 0x7FFF0000  # A stream's header states about 2 or 4 GB of samples, or none.
_LEAST_STREAMED = 1000  # bytes, which are more than the tags of an empty file
_OTHER_FORMATS = {  # by their first bytes
    rb".{4}ftyp": "M4A (MP4)",
    rb"\x1aE\xdf\xa3": "WebM",
    rb"OggS": "Ogg",
    rb"0&\xb2u": "WMA",
    rb"\xff[\xf0\xf1\xf8\xf9]": "AAC",
    rb"#!AMR": "AMR",
    rb"caff": "CAF",
}
_TRUNCATED = "the sound file is truncated: it is shorter than its header says. Copy or export it again."
_WARNINGS = threading.Lock()  # Python's warning filters are shared by all threads.


_DAMAGED = "the FLAC file is truncated or damaged{}. Copy or export it again."
_MOST_SAMPLES = 2**36  # that a header can state


def open_sound(path: Path) -> "parselmouth.Sound | OpenFile":
    """The name does not count. Praat's own binary format is read whole."""
    with _opened(path) as file:
        head = file.read(32)
    if not head:
        raise DualGlobError("the sound file is empty. Copy or export it again.")
    wav = _whole_wav(path) if head.startswith(b"RIFF") else None
    if wav and wav.width == 2:
        return wav
    if not _suits_praat(path) and _suits_praat(Path(gettempdir(), "dualglob-12345678", "sound")):
        return _from_copy(lambda copy: _link(path, copy))
    if head.startswith(b"RIFF") and (data_start := _streamed_data_start(path)):
        return _from_copy(lambda copy: _mend_header(path, copy, data_start))
    for mark, name in _OTHER_FORMATS.items():
        if re.match(mark, head, re.DOTALL):
            raise DualGlobError(f"{path.name} is really {name}, which Praat does not read. {CONVERTING}")
    if re.match(rb"ooBinaryFile.Sound\b", head):
        return _ask_praat(parselmouth.read, str(path))
    if wav and wav.sample_count <= wav.block_size:  # Asking Praat for the header costs more than reading a sentence.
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

    def whole(self) -> Channels:
        return _ask_praat(parselmouth.Sound, str(self._path)).values


def _suits_praat(path: Path) -> bool:
    """Praat opens only a short path of valid Unicode, and on Windows composes Hangul in it first."""
    name = str(path)
    if sys.platform == "win32" and not is_normalized("NFC", name):
        return False
    return len(name) < _LONGEST_PATH and name.isprintable()


def _from_copy(write: Callable[[Path], None]) -> "parselmouth.Sound | OpenFile":
    """A sound that `write` puts in the temporary folder, where it stays for as long as it is in use."""
    folder = TemporaryDirectory(prefix="dualglob-", ignore_cleanup_errors=True)
    with ExitStack() as stack:
        stack.callback(folder.cleanup)
        try:
            write(copy := Path(folder.name, "sound"))
        except OSError as error:
            raise DualGlobError(f"no working copy of the sound could be made: {explain(error)}") from error
        sound = open_sound(copy)
        if not isinstance(sound, parselmouth.Sound):
            weakref.finalize(sound, stack.pop_all().close)
        return sound


def _link(path: Path, copy: Path) -> None:
    try:
        copy.hardlink_to(path)
    except OSError:
        shutil.copyfile(path, copy)


def _streamed_data_start(path: Path) -> int | None:
    """Where the samples begin in a WAV file whose writer could not go back to fill in their length."""
    with path.open("rb") as file:
        file.seek(12)
        while len(chunk := file.read(8)) == 8:
            size, start = int.from_bytes(chunk[4:], "little"), file.tell()
            if chunk.startswith(b"data"):
                left = file.seek(0, os.SEEK_END) - start
                return start if (size == 0 and left > _LEAST_STREAMED) or left < _OPEN_ENDED <= size else None
            file.seek(size + size % 2, os.SEEK_CUR)
    return None


def _mend_header(path: Path, copy: Path, start: int) -> None:
    shutil.copyfile(path, copy)
    with copy.open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        for place, length in ((4, size - 8), (start - 4, size - start)):
            file.seek(place)
            file.write(min(length, 2**32 - 1).to_bytes(4, "little"))


@dataclass(frozen=True)
class WavFile:
    """As `FlacFile`, for whole numbers of 16 or 32 bits, which need no decoding: four times as fast as Praat."""

    path: Path
    rate_hz: float
    channel_count: int
    sample_count: int
    width: int  # in bytes, as is the place of the first sample
    first_byte: int
    late_s = 0.0

    @property
    def block_size(self) -> int:
        return _BLOCK_VALUES // self.channel_count

    def read(self, first: int, stop: int) -> Channels:
        values = np.empty((min(stop, self.sample_count) - first, self.channel_count), f"<i{self.width}")
        with _opened(self.path) as file:
            file.seek(self.first_byte + first * self.channel_count * self.width)
            if file.readinto(values.data) < values.nbytes:
                raise DualGlobError(_TRUNCATED)
        # Channels are mixed in double precision, as a Sound's are.
        kind = np.float32 if self.channel_count == 1 else np.float64
        return np.multiply(values.T, 2 ** (1 - 8 * self.width), dtype=kind, order="C")

    excerpt = read

    def whole(self) -> Channels:
        return self.read(0, self.sample_count)


def _whole_wav(path: Path) -> WavFile | None:
    """None unless its samples are integers, and all there."""
    with suppress(wave.Error, EOFError, RuntimeError), _opened(path) as file, wave.open(file) as header:
        channels, width, rate_hz, count, *_ = header.getparams()
        if 0 < count * channels * width <= os.fstat(file.fileno()).st_size - file.tell():
            return WavFile(path, rate_hz, channels, count, width, file.tell())
    return None


@contextmanager
def _opened(path: Path) -> Iterator[BufferedReader]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise DualGlobError(f"the sound {path.name} cannot be read: {error.strerror}. Check the file.") from error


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

    def whole(self) -> Channels:
        return self.read(0, self.sample_count)

    @contextmanager
    def _opened(self, place: str) -> Iterator[Any]:
        import soundfile

        try:
            with soundfile.SoundFile(self._path) as file:
                yield file
        except soundfile.LibsndfileError as error:
            raise DualGlobError(_DAMAGED.format(place)) from error


OpenFile = SoundFile | FlacFile | WavFile
