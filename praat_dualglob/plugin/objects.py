"""A Sound or LongSound with a TextGrid, as they are in Praat's memory.

The TextGrid is changed step by step, so that the object and its open windows stay the same.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from platformdirs import user_data_path

from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.flags import MISPLACED
from praat_dualglob.ktobi.hangul import hangul_syllables
from praat_dualglob.pipeline import annotate_grid
from praat_dualglob.plugin.forms import given_settings, option_hint
from praat_dualglob.plugin.handing import ALL, handed_audio, handed_grid, handed_opening
from praat_dualglob.plugin.messages import OPTIONS_FORM, Instruction, Request, info
from praat_dualglob.provenance.recall import grid_settings, recalled_line, remember_model, with_remedy
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.praat import read_tiers
from praat_dualglob.textgrid.tiers import Item, Tier
from praat_dualglob.wording import count

_KEY_S = 5.0
_LEAST_HANGUL = 0.9  # of the letters beyond ASCII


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
    _refuse_garbled(grid)
    settings = grid_settings(grid.tiers, Path(file) if file else None, given_settings(request))
    return OpenRecording(name, grid, settings, user_data_path("praat-dualglob", appauthor=False) / f"{key}.journal")


def _refuse_garbled(grid: Grid) -> None:
    """Praat reads CP949 as a Western encoding. Saving the new tiers would make that permanent."""
    text = " ".join(item.text for tier in grid.tiers for item in tier.items)
    if text.isascii():
        return
    for western in ("latin_1", "mac_roman", "cp1252"):
        with suppress(UnicodeError):
            meant = text.encode(western).decode("cp949")
            if len(hangul_syllables(meant)) > _LEAST_HANGUL * sum(not each.isascii() for each in meant) > 1:
                raise DualGlobError(
                    "Praat has garbled this TextGrid's Hangul, because its file is in CP949 (EUC-KR). Remove it from "
                    "the list without saving, and use the entries under New > AP tones, which read such files properly."
                )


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
