"""A Sound or LongSound with a TextGrid, as they are in Praat's memory.

Saving an hour's Sound would take Praat many seconds, so it gives the opening, and other parts only when asked for.
The TextGrid is changed step by step, so that the object and its open windows stay the same.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
import parselmouth
from parselmouth.praat import call
from platformdirs import user_data_path

from praat_dualglob.audio.sound import Audio, Samples, clock_shift_s, open_audio
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.flags import MISPLACED
from praat_dualglob.pipeline import annotate_grid
from praat_dualglob.plugin.forms import OPTIONS_FORM, given_settings, option_hint
from praat_dualglob.plugin.messages import Instruction, PartsWanted, Request, info
from praat_dualglob.provenance.recall import grid_settings, recalled_line, remember_model, with_remedy
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.praat import read_tiers
from praat_dualglob.textgrid.tiers import Item, Tier
from praat_dualglob.wording import count

ALL = ((-np.inf, np.inf),)


_KEY_S = 5.0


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
    if "has_parts" in request.fields:
        return _joined(handed(request, ".parts"), start_s, end_s, channel).on_clock_of(grid)
    [opening] = handed(request, ".opening")
    shift_s = clock_shift_s(Item(start_s, end_s, ""), grid)
    wanted = _merged((max(left_s - shift_s, start_s), min(right_s - shift_s, end_s)) for left_s, right_s in spans_s)
    if wanted and not (opening.xmin <= wanted[0][0] and wanted[-1][1] <= opening.xmax):
        raise PartsWanted(wanted)
    return _joined([opening], start_s, end_s, channel).on_clock_of(grid)


def handed(request: Request, suffix: str) -> list[Any]:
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


@dataclass(frozen=True)
class OpenRecording:
    """`settings` are the form's, and else those that the grid was annotated with.

    An object need have no file, so its `journal`, which must outlast Praat, lies in the user's data folder.
    """

    name: str
    grid: Grid
    settings: Settings
    journal: Path


def open_recording(request: Request) -> OpenRecording:
    grid, audio = handed_grid(request), handed_opening(request)
    name = request.text("name")
    # An editor gives only the part of the sound that the grid covers.
    start_s = max(grid.start_s, audio.start_s)
    opening = audio.part(start_s + 0.1, start_s + min(_KEY_S, (grid.end_s - grid.start_s) / 2))
    key = blake2b(name.encode() + opening.tobytes(), digest_size=10).hexdigest()
    file = request.text("grid_file")
    settings = grid_settings(grid.tiers, Path(file) if file else None, given_settings(request))
    return OpenRecording(name, grid, settings, user_data_path("praat-dualglob", appauthor=False) / f"{key}.journal")


def annotate_objects(request: Request) -> list[Instruction]:
    recording = open_recording(request)
    grid, settings = recording.grid, recording.settings
    remembered = with_remedy(recalled_line(settings))
    only = (float(request.text("from")), float(request.text("to"))) if "from" in request.fields else None
    try:
        annotation = annotate_grid(handed_audio(request, grid, ALL, settings.channel), grid, settings, only=only)
    except DualGlobError as error:
        raise DualGlobError(f"{error}\n{remembered}".strip()) from error
    remember_model(settings.model)

    aps = annotation.aps
    kept = sum(ap.label is not None for ap in aps)
    misplaced = sum(not MISPLACED.isdisjoint(ap.flags) for ap in aps)
    doubts = info(
        *(f"Note: {message}" for _, message in annotation.doubts),
        f"Corrections that no longer fit their AP: {misplaced}. They are kept; review them again." if misplaced else "",
    )
    edits = edits_between(recording.grid, annotation.grid)
    if request.text("quiet") == "1" and not doubts and not remembered:
        return edits
    summary = f"{recording.name}: annotated {count(len(aps), 'AP')}"
    summary += f", keeping your labels in {kept:,}." if kept else "."
    return (
        edits
        + info(
            f"{summary} The tiers are in the TextGrid object; save it to keep them.",
            remembered,
            option_hint(remembered, OPTIONS_FORM),
        )
        + doubts
    )


def edits_between(old: Grid, new: Grid) -> list[Instruction]:
    """Only what differs is touched, and so none of the user's own tiers."""
    if new is old:
        return []
    blank = (Item(old.start_s, old.end_s, ""),)
    waiting = read_tiers(old.textgrid)
    rows: list[Instruction] = []
    for tier in read_tiers(new.textgrid):
        while waiting and (waiting[0].name, waiting[0].is_points) != (tier.name, tier.is_points):
            waiting.pop(0)
            rows.append({"kind": "remove tier", "tier": tier.number})
        before = waiting.pop(0).items if waiting else None
        if before is not None and before != tier.items and not tier.is_points and not _is_gapless(before, old):
            rows.append({"kind": "remove tier", "tier": tier.number})
            before = None
        if before is None:
            before = () if tier.is_points else blank
            kind = "point tier" if tier.is_points else "interval tier"
            rows.append({"kind": kind, "tier": tier.number, "text": tier.name})
        rows += _point_edits(before, tier) if tier.is_points else _interval_edits(before, tier)
    last: Instruction = {"kind": "remove tier", "tier": len(new.tiers) + 1}
    return rows + [last] * len(waiting)


def _is_gapless(intervals: tuple[Item, ...], grid: Grid) -> bool:
    """Another program may have saved one of our tiers without its empty intervals."""
    return [grid.start_s, *(each.end_s for each in intervals)] == [*(each.start_s for each in intervals), grid.end_s]


def _point_edits(before: tuple[Item, ...], tier: Tier) -> Iterator[Instruction]:
    kept = set(before) & set(tier.items)
    for number in range(len(before), 0, -1):
        if before[number - 1] not in kept:
            yield {"kind": "remove point", "tier": tier.number, "at": number}
    for point in tier.items:
        if point not in kept:
            yield {"kind": "point", "tier": tier.number, "at": point.start_s, "text": point.text}


def _interval_edits(before: tuple[Item, ...], tier: Tier) -> Iterator[Instruction]:
    old_s, new_s = ({item.start_s for item in items[1:]} for items in (before, tier.items))
    for number in range(len(before), 1, -1):
        if before[number - 1].start_s not in new_s:
            yield {"kind": "remove boundary", "tier": tier.number, "at": number}
    for time_s in sorted(new_s - old_s):
        yield {"kind": "boundary", "tier": tier.number, "at": time_s}
    kept, was_blank = set(before), not any(item.text for item in before)
    for number, item in enumerate(tier.items, 1):
        if item not in kept and (item.text or not was_blank):
            yield {"kind": "text", "tier": tier.number, "at": number, "text": item.text}
