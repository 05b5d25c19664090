"""The objects that Praat hands over.

Saving an hour's Sound would take Praat many seconds, so it gives the opening, and other parts only when asked for.
Where most of it is needed, the Sound's own file is read, if it can be shown to hold the same samples.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import parselmouth
from parselmouth.praat import call

from praat_dualglob.audio.files import WavFile, open_sound
from praat_dualglob.audio.mp3 import Channels
from praat_dualglob.audio.sound import Audio, Samples, audio_of, clock_shift_s, open_audio
from praat_dualglob.errors import DualGlobError
from praat_dualglob.plugin.messages import PartsWanted, Request
from praat_dualglob.storage.names import SOUND_SUFFIXES
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.tiers import Item

ALL = ((-np.inf, np.inf),)

_LONG_S, _PROBE_STEP = 30, 499  # as in tool.praat
_NOT_HANDED = (
    "Praat could not hand over the Sound and the TextGrid. Check that both are still in the list, and that the disk "
    "is not full."
)


def handed_grid(request: Request) -> Grid:
    [textgrid] = handed(request, ".grid")
    return Grid.from_praat(textgrid)


def handed_opening(request: Request) -> Audio:
    """The first channel, at least for some seconds from where the grid starts."""
    if long_sound := request.fields.get("sound_file"):
        return open_audio(Path(long_sound), channel=1)
    return Audio.from_praat(handed(request, ".opening")[0], channel=1)


def handed_audio(request: Request, grid: Grid, spans_s: Iterable[tuple[float, float]], channel: int | None) -> Audio:
    """The sound on the grid's clock. It may be silent outside `spans_s`.

    Call it before any change: the request may come again.
    """
    if long_sound := request.fields.get("sound_file"):
        return open_audio(Path(long_sound), channel=channel).on_clock_of(grid)
    start_s, end_s = float(request.text("sound_start")), float(request.text("sound_end"))
    [opening] = handed(request, ".opening")

    def placed(audio: Audio) -> Audio:
        return replace(audio, start_s=start_s, end_s=end_s, late_s=0.0, path=None).on_clock_of(grid)

    if count := request.text("raw_samples"):
        parts = request.stem.with_suffix(".parts")
        raw = WavFile(parts, opening.sampling_frequency, opening.n_channels, round(float(count)), 4, 0)
        if not parts.exists() or parts.stat().st_size < raw.sample_count * raw.channel_count * raw.width:
            raise DualGlobError(_NOT_HANDED)
        return placed(audio_of(raw, channel))
    if "has_parts" in request.fields:
        return _joined(handed(request, ".parts"), start_s, end_s, channel).on_clock_of(grid)
    shift_s = clock_shift_s(Item(start_s, end_s, ""), grid)
    wanted = _merged((max(left_s - shift_s, start_s), min(right_s - shift_s, end_s)) for left_s, right_s in spans_s)
    if not wanted or (opening.xmin <= wanted[0][0] and wanted[-1][1] <= opening.xmax):
        return _joined([opening], start_s, end_s, channel).on_clock_of(grid)
    if "sound_info" in request.fields:
        about = _Info(request.text("sound_info"))
        [probes] = handed(request, ".parts")
        for path in _likely_files(about, request):
            if _holds_the_sound(path, about, opening.sampling_frequency, probes.values):
                return placed(open_audio(path, channel=channel))
        if about.number("Minimum") >= -1 and about.number("Maximum") < 1:  # Whole numbers are saved twice as fast.
            raise PartsWanted([{"kind": "part", "text": "raw", "start": start_s, "end": end_s}])
    elif sum(right_s - left_s for left_s, right_s in wanted) > max(_LONG_S, (end_s - start_s) / 4) + 1:
        raise PartsWanted([{"kind": "probe"}])
    raise PartsWanted([{"kind": "part", "start": left_s, "end": right_s} for left_s, right_s in wanted])


class _Info:
    """The lines of a Sound's Info."""

    def __init__(self, lines: str) -> None:
        self.values = {name: value for name, _, value in (line.strip().partition(": ") for line in lines.split("\t"))}

    def number(self, name: str) -> float:
        with suppress(LookupError, ValueError):
            return float(self.values[name].split()[0])
        return math.nan


def _likely_files(about: _Info, request: Request) -> Iterator[Path]:
    """An editor's copy of a Sound has no file, but it usually lies beside the TextGrid's."""
    if own := about.values.get("Associated file"):
        yield Path(own)
    elif grid_file := request.text("grid_file"):
        yield from filter(Path.is_file, map(Path(grid_file).with_suffix, SOUND_SUFFIXES))


def _holds_the_sound(path: Path, about: _Info, rate_hz: float, probes: Channels) -> bool:
    """The mean shows a change of a single sample, and the probes one of order."""
    with suppress(DualGlobError):
        file = open_sound(path)
        if isinstance(file, parselmouth.Sound) or not math.isclose(file.rate_hz, rate_hz):
            return False
        if (file.channel_count, file.sample_count) != (len(probes), about.number("Number of samples")):
            return False
        total, size = 0.0, _PROBE_STEP * (file.block_size // _PROBE_STEP // 8)
        for first in range(0, file.sample_count, size):
            values = file.read(first, first + size)
            own = probes[:, first // _PROBE_STEP : (first + size) // _PROBE_STEP]
            if not np.array_equal(values[:, ::_PROBE_STEP], own):
                return False
            total += values.sum(dtype=np.float64)
        return math.isclose(total / file.sample_count / len(probes), about.number("Mean"), rel_tol=1e-8, abs_tol=1e-18)
    return False


def handed(request: Request, suffix: str) -> list[Any]:
    try:
        found = call("Read from file", str(request.stem.with_suffix(suffix)))
    except parselmouth.PraatError as error:
        raise DualGlobError(_NOT_HANDED) from error
    return found if isinstance(found, list) else [found]


def _merged(spans_s: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    merged: list[tuple[float, float]] = []
    for left_s, right_s in sorted(spans_s):
        if merged and left_s <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], right_s)
        elif right_s - left_s > 0.001:  # Praat cannot extract less than a sample.
            merged.append((left_s, right_s))
    return merged


def _joined(sounds: list[parselmouth.Sound], start_s: float, end_s: float, channel: int | None) -> Audio:
    parts = [(round((each.x1 - start_s) / each.dx - 0.5), Audio.from_praat(each, channel=channel)) for each in sounds]
    some = parts[0][1]

    def read(first: int, stop: int) -> Samples:
        samples = np.zeros(stop - first, np.float32)
        for at, part in parts:
            left, right = max(first, at), min(stop, at + part.sample_count)
            if left < right:
                samples[left - first : right - first] = part.read(left - at, right - at)
        return samples

    audio = Audio(some.sr, start_s, end_s, round((end_s - start_s) * some.sr), read, some.block_size)
    differ = any(part.channels is not tuple for _, part in parts)
    return audio.mixed_from(partial(_joined, sounds, start_s, end_s), sounds[0].n_channels) if differ else audio
