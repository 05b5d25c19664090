"""Pitch tracks kept in the user's cache folder, under a key made of everything that they depend on."""

import os
import struct
from contextlib import suppress
from functools import cache
from hashlib import blake2b, file_digest
from importlib.metadata import version
from pathlib import Path

import numpy as np

from praat_dualglob.audio.sound import open_audio
from praat_dualglob.errors import DualGlobError
from praat_dualglob.pitch.track import PitchTrack, TrackerSettings
from praat_dualglob.storage.saving import cache_folder

LIMIT_BYTES = 500 * 10**6  # about 110 hours of speech
_BLOCK_BYTES = 4096  # what the smallest file takes on a disk
_TIMES = struct.Struct("<2d")
_CHECK_BYTES = 16


def pitch_folder() -> Path:
    return cache_folder() / "pitch"


def cached_pitch(sound: Path, settings: TrackerSettings, *, method: str, channel: int | None) -> tuple[PitchTrack, str]:
    """The track, and a digest of the sound's bytes. A cache that is damaged or cannot be written costs only time."""
    digest = _digest(sound)
    key = blake2b(repr((digest, settings, str(method), channel, _code())).encode(), digest_size=20).hexdigest()
    entry = pitch_folder() / f"{key}.f0"
    with suppress(OSError):
        raw = entry.read_bytes()
        if raw[:_CHECK_BYTES] == _check(raw[_CHECK_BYTES:]):
            os.utime(entry)
            start_s, step_s = _TIMES.unpack_from(raw, _CHECK_BYTES)
            arrays = np.frombuffer(raw, "<f4", offset=_CHECK_BYTES + _TIMES.size).reshape(3, -1).copy()
            return PitchTrack(start_s, step_s, *arrays), digest

    from praat_dualglob.pitch.tracking import track_pitch

    audio = open_audio(sound, channel=channel)
    track = track_pitch(audio.blocks(), audio.sr, settings, method=method, start_s=audio.start_s)
    if _digest(sound) == digest:  # else it was saved anew meanwhile
        body = _TIMES.pack(audio.start_s, track.step_s)
        body += np.array([track.f0_hz, track.voicing, track.intensity_db], "<f4").tobytes()
        with suppress(OSError):  # The checksum exposes a write that was cut short.
            entry.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            entry.write_bytes(_check(body) + body)
            _count(entry.parent, len(body))
    return track, digest


def trim_cache(*, limit_bytes: int = LIMIT_BYTES) -> None:
    """Remove the tracks that were used longest ago, until the rest fit."""
    with suppress(OSError):
        entries = [(entry.stat(), entry) for entry in pitch_folder().glob("*.f0")]
        total = 0
        for status, entry in sorted(entries, key=lambda each: -each[0].st_mtime_ns):
            total += max(status.st_size, _BLOCK_BYTES)
            if total > limit_bytes:
                entry.unlink(missing_ok=True)


_written: dict[Path, int] = {}


def _count(folder: Path, size: int) -> None:
    """Trim on a run's first write, and again after each tenth of the limit."""
    tenth = LIMIT_BYTES // 10
    _written[folder] = _written.get(folder, tenth) + max(size, _BLOCK_BYTES)
    if _written[folder] >= tenth:
        _written[folder] = 0
        trim_cache(limit_bytes=LIMIT_BYTES - tenth)


def _check(body: bytes) -> bytes:
    return blake2b(body, digest_size=_CHECK_BYTES).digest()


def _digest(sound: Path) -> str:
    try:
        with sound.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise DualGlobError(f"the sound {sound.name} cannot be read: {error.strerror}. Check the file.") from error


@cache
def _code() -> tuple[str, ...]:
    """Changes with the code that reads sound and tracks pitch, ours and others'."""
    package = Path(__file__).parents[2]
    source = b"".join(path.read_bytes() for path in sorted([*package.glob("pitch/*.py"), *package.glob("audio/*.py")]))
    return _check(source).hex(), *map(version, ("praat-parselmouth", "soxr"))
