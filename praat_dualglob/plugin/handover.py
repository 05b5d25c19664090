"""The objects that Praat saves for a request.

Saving an hour's Sound would take Praat many seconds, so it gives the opening, and other parts only when asked for.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import parselmouth
from parselmouth.praat import call

from praat_dualglob.corpus.audio import Audio, Samples, clock_shift_s, open_audio
from praat_dualglob.corpus.grids import Grid
from praat_dualglob.corpus.tiers import Item
from praat_dualglob.errors import DualGlobError
from praat_dualglob.plugin.messages import PartsWanted, Request

ALL = ((-np.inf, np.inf),)


def handed_grid(request: Request) -> Grid:
    [textgrid] = _read(request, ".grid")
    return Grid.from_praat(textgrid)


def handed_opening(request: Request) -> Audio:
    """The first channel, at least for some seconds from where the grid starts."""
    if long_sound := request.fields.get("sound_file"):
        return open_audio(Path(long_sound), channel=1)
    return Audio.from_praat(_read(request, ".opening")[0], channel=1)


def handed_audio(request: Request, grid: Grid, spans_s: Iterable[tuple[float, float]]) -> Audio:
    """The sound on the grid's clock. It may be silent outside `spans_s`.

    Call it before any change: the request may come again.
    """
    if long_sound := request.fields.get("sound_file"):
        return open_audio(Path(long_sound)).on_clock_of(grid)
    start_s, end_s = float(request.text("sound_start")), float(request.text("sound_end"))
    if "has_parts" in request.fields:
        return _joined(_read(request, ".parts"), start_s, end_s).on_clock_of(grid)
    [opening] = _read(request, ".opening")
    shift_s = clock_shift_s(Item(start_s, end_s, ""), grid)
    wanted = _merged((max(left_s - shift_s, start_s), min(right_s - shift_s, end_s)) for left_s, right_s in spans_s)
    if wanted and not (opening.xmin <= wanted[0][0] and wanted[-1][1] <= opening.xmax):
        raise PartsWanted(wanted)
    return _joined([opening], start_s, end_s).on_clock_of(grid)


def _read(request: Request, suffix: str) -> list[Any]:
    try:
        found = call("Read from file", str(request.stem.with_suffix(suffix)))
    except parselmouth.PraatError as error:
        raise DualGlobError(
            "Praat could not hand over the Sound and the TextGrid. Check that both are still in the list, and that "
            "the disk is not full."
        ) from error
    return found if isinstance(found, list) else [found]


def _merged(spans_s: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    merged: list[tuple[float, float]] = []
    for left_s, right_s in sorted(spans_s):
        if merged and left_s <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], right_s)
        elif right_s - left_s > 0.001:  # Praat cannot extract less than a sample.
            merged.append((left_s, right_s))
    return merged


def _joined(sounds: list[parselmouth.Sound], start_s: float, end_s: float) -> Audio:
    parts = [(round((each.x1 - start_s) / each.dx - 0.5), Audio.from_praat(each)) for each in sounds]
    some = parts[0][1]

    def read(first: int, stop: int) -> Samples:
        samples = np.zeros(stop - first, np.float32)
        for at, part in parts:
            left, right = max(first, at), min(stop, at + part.sample_count)
            if left < right:
                samples[left - first : right - first] = part.read(left - at, right - at)
        return samples

    return Audio(some.sr, start_s, end_s, round((end_s - start_s) * some.sr), read, some.block_size)
