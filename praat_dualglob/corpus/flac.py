"""FLAC through libsndfile, which gives Praat's samples and reports damage.

Praat skips a damaged frame in silence, which shifts all later times, and crashes if the header claims too few samples.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import parselmouth

from praat_dualglob.corpus.mp3 import Channels
from praat_dualglob.errors import DualGlobError

_DAMAGED = "the FLAC file is truncated or damaged{}. Copy or export it again."
_MOST_SAMPLES = 2**36  # that a header can state


class FlacFile:
    """As `SoundFile`, but `read` and `excerpt` are both exact."""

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
