"""Sounds as mono samples, on the time axis that Praat shows. Long files are read a block at a time."""

import math
import re
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import parselmouth
from numpy.typing import NDArray
from parselmouth.praat import call

from praat_dualglob.errors import DualGlobError

if TYPE_CHECKING:
    from praat_dualglob.corpus.grids import Grid

Samples = NDArray[np.float32]
Channels = NDArray[np.float64]  # (channel, sample)

MAX_HOURS = 24
MIN_RATE_HZ, MAX_RATE_HZ = 4_000, 384_000
_BLOCK_VALUES = 2**21  # Over all channels: 16 MB in Praat.
_PROBES = 64
_OVERHANG_S = 0.1  # Aligners round up to whole frames.
_WORTH_A_NOTE_S = 1.0
_TRUNCATED = "the sound file is truncated: it is shorter than its header says. Copy or export it again."
_PRAAT = threading.Lock()


@dataclass(frozen=True, eq=False)
class Audio:
    """`read(first, stop)` gives those samples, counted from 0."""

    sr: float  # An int, unless the rate is not a whole number.
    start_s: float
    end_s: float
    sample_count: int
    read: Callable[[int, int], Samples] = field(repr=False)
    block_size: int = _BLOCK_VALUES

    @classmethod
    def from_praat(cls, sound: parselmouth.Sound, *, channel: int | None = None) -> "Audio":
        """The audio of a Sound, which is neither changed nor kept."""
        if not isinstance(sound, parselmouth.Sound):
            raise DualGlobError(f"expected a parselmouth.Sound, not {type(sound).__name__}.")
        values = sound.values
        sr = _checked_rate(sound.sampling_frequency, sound.n_samples)
        weights = _weights(len(values), channel, lambda: _covariance(_split(values)))
        mono = _mix(values, weights, start_s=sound.xmin, sr=sr)
        return cls(sr, sound.xmin, sound.xmax, len(mono), lambda first, stop: mono[first:stop])

    def blocks(self) -> Iterator[Samples]:
        """The whole sound in consecutive pieces, afresh on each call. Do not write into them."""
        for first in range(0, self.sample_count, self.block_size):
            yield self.read(first, min(first + self.block_size, self.sample_count))

    def part(self, start_s: float, end_s: float) -> Samples:
        """The samples between two times, as far as the sound reaches."""
        first, stop = (
            round(min(max((time_s - self.start_s) * self.sr, 0), self.sample_count)) for time_s in (start_s, end_s)
        )
        return self.read(first, stop) if first < stop else np.zeros(0, np.float32)


def open_audio(path: Path, *, channel: int | None = None) -> Audio:
    """Open a WAV, FLAC, MP3, AIFF or Praat Sound file. `channel` counts from 1; without it all are mixed.

    In a long file, a fault in the samples shows only when they are read.
    """
    path = Path(path).absolute()
    if _first_bytes(path).startswith((b"ooBinaryFile\x07Sound", b"ooBinaryFile\x05Sound")):
        return Audio.from_praat(_ask_praat(parselmouth.read, str(path)), channel=channel)
    long_sound = _ask_praat(call, "Open long sound file", str(path))
    header = dict(re.findall(r"^([^:\n]+): (.*)$", long_sound.info(), re.MULTILINE))
    channels, count = int(header["Number of channels"]), int(header["Size"].split()[0])
    _check_size(header, channels * count, path.stat().st_size)
    sr = _checked_rate(float(header["Sampling frequency"].split()[0]), count)
    block_size = _BLOCK_VALUES // channels
    if count <= block_size:
        return Audio.from_praat(_ask_praat(parselmouth.Sound, str(path)), channel=channel)

    def read_channels(first: int, stop: int) -> Channels:
        return _ask_praat(call, long_sound, "Extract part", first / sr, stop / sr, True).values

    weights = _weights(channels, channel, partial(_probe_covariance, read_channels, count, block_size))

    def read(first: int, stop: int) -> Samples:
        return _mix(read_channels(first, stop), weights, start_s=first / sr, sr=sr)

    return Audio(sr, 0.0, count / sr, count, read, block_size)


def check_cover(audio: Audio, grid: "Grid", last_labelled_s: float) -> str | None:
    """Refuse a grid whose phrases reach beyond its sound; return a note if the two merely differ by over a second."""
    if last_labelled_s > audio.end_s + _OVERHANG_S or grid.end_s <= audio.start_s:
        raise DualGlobError(
            f"the labels reach {last_labelled_s:.2f} s, beyond the sound, which runs from {audio.start_s:.2f} to "
            f"{audio.end_s:.2f} s. Check that this is the right sound, and all of it."
        )
    if max(abs(grid.start_s - audio.start_s), abs(grid.end_s - audio.end_s)) > _WORTH_A_NOTE_S:
        return (
            f"the TextGrid covers {grid.start_s:.2f} to {grid.end_s:.2f} s, but its sound {audio.start_s:.2f} to "
            f"{audio.end_s:.2f} s. Check that they belong together."
        )
    return None


def _first_bytes(path: Path) -> bytes:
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
    return head


def _ask_praat(function: Callable[..., Any], *arguments: Any) -> Any:
    """Praat only warns about missing samples, and puts silence in their place."""
    try:
        with _PRAAT, warnings.catch_warnings(record=True, action="always", category=parselmouth.PraatWarning) as caught:
            result = function(*arguments)
    except parselmouth.PraatError as error:
        raise DualGlobError(
            f"the sound is empty, truncated or not in a format that Praat reads ({str(error).splitlines()[0]}) "
            "Copy it again, or export it as WAV."
        ) from error
    if any("too small" in str(warning.message) for warning in caught):
        raise DualGlobError(_TRUNCATED)
    return result


def _check_size(header: dict[str, str], value_count: int, file_size: int) -> None:
    if bits := re.search(r"(\d+) bit", header["Encoding"]):
        first_byte = int(header["Start of sample data"].split()[0])
        if first_byte + value_count * int(bits[1]) // 8 > file_size:
            raise DualGlobError(_TRUNCATED)


def _checked_rate(rate_hz: float, sample_count: int) -> float:
    sr = round(rate_hz) if math.isclose(rate_hz, round(rate_hz)) else rate_hz
    if not MIN_RATE_HZ <= sr <= MAX_RATE_HZ:
        raise DualGlobError(
            f"the sound's sampling rate is {sr:g} Hz, outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz. Resample it."
        )
    if (hours := sample_count / sr / 3600) > MAX_HOURS:
        raise DualGlobError(f"the sound lasts {hours:.1f} hours, and the limit is {MAX_HOURS}. Split it.")
    return sr


def _weights(channels: int, channel: int | None, covariance: Callable[[], Channels]) -> Channels:
    """How much of each channel goes into the mix: none cancels the loudest, and a silent one does not dilute it."""
    if channel is not None:
        if not 1 <= channel <= channels:
            raise DualGlobError(f"the sound has no channel {channel}, only {channels}. Change --channel.")
        return (np.arange(1, channels + 1) == channel).astype(np.float64)
    if channels == 1:
        return np.ones(1)
    products = covariance()
    levels = np.sqrt(products.diagonal())
    if not 0 < levels.max() < math.inf:
        return np.full(channels, 1 / channels)
    return np.where(products[levels.argmax()] < 0, -1, 1) * levels.max() / levels.sum()


def _split(values: Channels) -> Iterator[Channels]:
    return (values[:, first : first + 2**16] for first in range(0, values.shape[1], 2**16))


def _covariance(pieces: Iterable[Channels]) -> Channels:
    with np.errstate(all="ignore"):  # The mix reports NaN, with its time.
        centred = (piece - piece.mean(axis=1, keepdims=True) for piece in pieces)
        return np.sum([np.einsum("is,js->ij", piece, piece) for piece in centred], axis=0)


def _probe_covariance(read: Callable[[int, int], Channels], count: int, block_size: int) -> Channels:
    """From excerpts spread over the file, so that it need not be decoded twice, unless they are all silent."""
    size = block_size // _PROBES
    probed = _covariance(read(first, first + size) for first in range(0, count - size, count // _PROBES))
    if probed.any():
        return probed
    return _covariance(read(first, min(first + block_size, count)) for first in range(0, count, block_size))


def _mix(values: Channels, weights: Channels, *, start_s: float, sr: float) -> Samples:
    used = np.flatnonzero(weights)
    with np.errstate(all="ignore"):
        mono = (values[used[0]] if len(used) == 1 else np.einsum("c,cs->s", weights, values)).astype(np.float32)
    if not (is_finite := np.isfinite(mono)).all():
        raise DualGlobError(
            f"the sound has a sample that is NaN or infinite at {start_s + is_finite.argmin() / sr:.3f} s. "
            "Export it again."
        )
    return mono
