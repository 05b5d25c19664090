"""Sounds as mono samples, on the time axis that Praat shows. Long files are read a block at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np
import parselmouth
from numpy.typing import NDArray

from praat_dualglob.audio.files import OpenFile, open_sound
from praat_dualglob.audio.mp3 import Channels
from praat_dualglob.errors import DualGlobError
from praat_dualglob.textgrid.tiers import Span

Samples = NDArray[np.float32]

MAX_HOURS = 24
MAX_CHANNELS = 64
MIN_RATE_HZ, MAX_RATE_HZ = 4_000, 384_000
_BLOCK_SIZE = 2**21
_PROBES = 64
_IDENTIFYING, _IDENTIFYING_STEP = 2**18, 251  # samples
_ALIKE = 0.95  # the correlation of two channels that hold one sound
_OVERHANG_S = 0.1  # Aligners round up to whole frames.
_WORTH_A_NOTE_S = 1.0
_SAME_LENGTH_S = 0.01


@dataclass(frozen=True, eq=False)
class Audio:
    """`read(first, stop)` gives those samples, counted from 0."""

    sr: float  # An int, unless the rate is not a whole number.
    start_s: float
    end_s: float
    sample_count: int
    read: Callable[[int, int], Samples] = field(repr=False)
    block_size: int
    late_s: float = 0.0  # by how much Praat decodes it later than other programs do
    # Each channel alone, where they are mixed and differ.
    channels: Callable[[], Sequence["Audio"]] = field(default=tuple, repr=False)
    path: Path | None = None  # of its file
    version: tuple[object, ...] = ()  # tells this state and channel of the file from any other

    @classmethod
    def from_praat(cls, sound: parselmouth.Sound, *, channel: int | None = None) -> "Audio":
        """The audio of a Sound, which is not changed."""
        if not isinstance(sound, parselmouth.Sound):
            raise DualGlobError(f"expected a parselmouth.Sound, not {type(sound).__name__}.")
        sr = _checked_rate(sound.sampling_frequency, sound.n_samples)
        return cls.from_values(sound.values, sr, sound.xmin, sound.xmax, channel=channel)

    @classmethod
    def from_values(cls, values: Channels, sr: float, start_s: float, end_s: float, *, channel: int | None) -> "Audio":
        weights, differ = _weights(len(values), channel, lambda: _covariance(_split(values)))
        mono = _mix(values, weights, start_s=start_s, sr=sr)
        audio = cls(sr, start_s, end_s, len(mono), lambda first, stop: mono[first:stop], _BLOCK_SIZE)
        return audio.mixed_from(partial(cls.from_values, values, sr, start_s, end_s), len(values)) if differ else audio

    def mixed_from(self, open_channel: Callable[..., "Audio"], count: int) -> "Audio":
        return replace(self, channels=lambda: [open_channel(channel=number) for number in range(1, count + 1)])

    def only(self, channel: int | None) -> "Audio":
        """One of `channels`, counted from 1, on this one's clock; or else all of it."""
        channels = self.channels() if channel else ()
        if not channel or channel > len(channels):
            return self
        own = channels[channel - 1]
        version = self.version and (*self.version, channel)
        return replace(own, start_s=self.start_s, end_s=self.end_s, late_s=self.late_s, path=self.path, version=version)

    def on_clock_of(self, grid: Span) -> "Audio":
        shift_s = clock_shift_s(self, grid)
        return replace(self, start_s=self.start_s + shift_s, end_s=self.end_s + shift_s) if shift_s else self

    @property
    def identity(self) -> tuple[object, ...]:
        """Empty unless it is a file's. Some samples count too, since a file's times may be coarse, or copied."""
        if not self.version:
            return ()
        some = self.read(0, min(self.sample_count, _IDENTIFYING))[::_IDENTIFYING_STEP]
        return *self.version, crc32(some.tobytes())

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
    absolute = Path(path).absolute()
    version: tuple[object, ...] = ()
    with suppress(OSError):  # before the file is read, in case it changes meanwhile
        status = absolute.stat()
        version = (str(absolute), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, channel)
    return replace(audio_of(open_sound(absolute), channel), path=Path(path), version=version)


def audio_of(file: parselmouth.Sound | OpenFile, channel: int | None = None) -> Audio:
    if isinstance(file, parselmouth.Sound):
        return Audio.from_praat(file, channel=channel)
    sr = _checked_rate(file.rate_hz, file.sample_count)
    if file.sample_count <= file.block_size:
        values = file.whole()
        audio = Audio.from_values(values, sr, 0.0, values.shape[1] / sr, channel=channel)
        return replace(audio, late_s=file.late_s) if file.late_s else audio
    weights, differ = _weights(file.channel_count, channel, lambda: _probe_covariance(file))

    def read(first: int, stop: int) -> Samples:
        mono = np.empty(stop - first, np.float32)
        for at in range(first, stop, file.block_size):
            values = file.read(at, min(at + file.block_size, stop))
            mono[at - first :][: file.block_size] = _mix(values, weights, start_s=at / sr, sr=sr)
        return mono

    audio = Audio(sr, 0.0, file.sample_count / sr, file.sample_count, read, file.block_size, file.late_s)
    return audio.mixed_from(partial(audio_of, file), file.channel_count) if differ else audio


def clock_shift_s(sound: Span, grid: Span) -> float:
    """What to add to a sound's times. One as long as its grid starts where the grid does.

    Praat's Extract part preserves times in a TextGrid file, but a WAV file always starts at 0.
    """
    is_as_long = abs((sound.end_s - sound.start_s) - (grid.end_s - grid.start_s)) <= _SAME_LENGTH_S
    return grid.start_s - sound.start_s if is_as_long else 0.0


def check_cover(audio: Span, grid: Span, last_labelled_s: float) -> str | None:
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


def _checked_rate(rate_hz: float, sample_count: int) -> float:
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise DualGlobError(
            f"the sound's sampling rate is {rate_hz:g} Hz, outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz. Resample it."
        )
    if (hours := sample_count / rate_hz / 3600) > MAX_HOURS:
        raise DualGlobError(f"the sound lasts {hours:.1f} hours, and the limit is {MAX_HOURS}. Split it.")
    return round(rate_hz) if math.isclose(rate_hz, round(rate_hz)) else rate_hz


def _weights(channels: int, channel: int | None, covariance: Callable[[], Channels]) -> tuple[Channels, bool]:
    """How much of each channel goes into the mix, and whether they hold different sounds.

    None cancels the loudest, and a silent one does not dilute it.
    """
    if channels > MAX_CHANNELS:
        raise DualGlobError(f"the sound has {channels:,} channels, and the limit is {MAX_CHANNELS}. Export it again.")
    if channel is not None:
        if not 1 <= channel <= channels:
            raise DualGlobError(f"the sound has no channel {channel}, only {channels}. Change --channel.")
        return (np.arange(1, channels + 1) == channel).astype(np.float64), False
    if channels == 1:
        return np.ones(1), False
    products = covariance()
    levels = np.sqrt(products.diagonal())
    if not 0 < levels.max() < math.inf:
        return np.full(channels, 1 / channels), False
    signs = np.where(products[levels.argmax()] < 0, -1, 1)
    differ = (np.abs(products[levels.argmax()]) < _ALIKE * levels.max() * levels).any()
    return signs * signs[0] * levels.max() / levels.sum(), bool(differ)


def _split(values: Channels) -> Iterator[Channels]:
    return (values[:, first : first + 2**16] for first in range(0, values.shape[1], 2**16))


def _covariance(pieces: Iterable[Channels]) -> Channels:
    with np.errstate(all="ignore"):  # The mix reports NaN, with its time.
        centred = (piece - piece.mean(axis=1, keepdims=True) for piece in pieces)
        return np.sum([np.einsum("is,js->ij", piece, piece) for piece in centred], axis=0)


def _probe_covariance(file: OpenFile) -> Channels:
    """From excerpts spread over the file, so that it need not be decoded twice, unless they are all silent."""
    count, size = file.sample_count, file.block_size
    probed = _covariance(
        file.excerpt(at, at + size // _PROBES) for at in range(0, count - size // _PROBES, count // _PROBES)
    )
    return probed if probed.any() else _covariance(file.excerpt(at, at + size) for at in range(0, count, size))


def _mix(values: Channels, weights: Channels, *, start_s: float, sr: float) -> Samples:
    used = np.flatnonzero(weights)
    with np.errstate(all="ignore"):
        mixed = values[used[0]] if len(used) == 1 else np.einsum("c,cs->s", weights, values)
        mono = mixed.astype(np.float32, copy=False)
    if not (is_finite := np.isfinite(mono)).all():
        raise DualGlobError(
            f"the sound has a sample that is NaN or infinite at {start_s + is_finite.argmin() / sr:.3f} s. "
            "Export it again."
        )
    return mono
