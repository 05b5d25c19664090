"""In the middle of a review: the editor's changes, a split, a join or corrected pitch, labelled at once."""

from dataclasses import dataclass, replace
from textwrap import wrap

import numpy as np

from praat_dualglob.audio.sound import Audio
from praat_dualglob.contours.cleaning import clean_pitch, to_hertz
from praat_dualglob.errors import DualGlobError
from praat_dualglob.labels.corrected_pitch import corrected
from praat_dualglob.labels.reading import State, annotated_prefixes, read_entries
from praat_dualglob.phrasing.layers import layers_of
from praat_dualglob.pipeline import LABEL_AND_POINTS, annotate_grid, speakers_pitch
from praat_dualglob.pitch.given import PitchPoints
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.plugin.handing import handed
from praat_dualglob.plugin.messages import Instruction, Request
from praat_dualglob.plugin.steps import JOIN, PITCH, SPLIT, step_rows
from praat_dualglob.review.edges import joined, splits, with_aps
from praat_dualglob.review.journal import key_parts
from praat_dualglob.review.steps import Step, aps_of, awaits_review
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.tiers import Item, counterpart, overlapping

PITCH_CONTEXT_S = 10  # around what is shown, to tell an octave error from the speaker's range

_SHOWN_S = 1.0  # of pitch on each side of an AP
_LINE, _MOST_LINES = 64, 3


@dataclass(frozen=True)
class Revision:
    """`span` is the AP on show. `is_edited` says that the user has changed the TextGrid by hand."""

    file: str
    prefix: str
    span: Item
    change: str
    is_edited: bool

    @classmethod
    def asked(cls, request: Request) -> "Revision | None":
        if "key" not in request.fields:
            return None
        span = Item(float(request.text("start")), float(request.text("end")))
        return cls(*key_parts(request.text("key")), span, request.text("change"), request.text("edited") == "1")

    @property
    def relabels(self) -> bool:
        return self.is_edited or bool(self.change)


def pitch_rows(
    grid: Grid, revision: Revision, audio: Audio, tracker: TrackerSettings, settings: Settings
) -> list[Instruction]:
    """The pitch that the model uses, around the AP, as the text of a PitchTier."""
    start_s, end_s, _ = revision.span
    around = Item(start_s - PITCH_CONTEXT_S, end_s + PITCH_CONTEXT_S)
    track = speakers_pitch(grid, revision.prefix, audio, tracker, settings.method, around)
    f0_hz = to_hertz(clean_pitch(track, aps_of(grid, revision.prefix, settings)).pitch_st)
    points = np.column_stack([track.times_s, f0_hz])[np.isfinite(f0_hz)]
    head = ['File type = "ooTextFile"', 'Object class = "PitchTier"', f"{grid.start_s!r} {grid.end_s!r} {len(points)}"]
    near_hz = f0_hz[track.frames(start_s - _SHOWN_S, end_s + _SHOWN_S)]
    heard_hz = near_hz[np.isfinite(near_hz)] if np.isfinite(near_hz).any() else np.array([100.0, 300.0])
    text = "\n".join([*head, *(f"{time_s!r} {hz!r}" for time_s, hz in points.tolist()), ""])
    return [{"kind": "pitch", "text": text, "low": round(heard_hz.min() / 1.5), "high": round(heard_hz.max() * 1.5)}]


def revised(
    request: Request, grid: Grid, revision: Revision, audio: Audio, settings: Settings
) -> tuple[Grid, list[str]]:
    """With the change made and all labels up to date; and what to tell the user."""
    if not revision.relabels:
        return grid, []
    kind, _, number = revision.change.partition(" ")
    aps = aps_of(grid, revision.prefix, settings) if kind else ()
    anew = None
    if kind == PITCH:
        before, after = (PitchPoints.from_praat(each) for each in handed(request, ".pitch"))
        grid = corrected(grid, revision.prefix, aps, before, after)
    elif kind:
        layers = layers_of(grid, revision.prefix, settings)
        index = counterpart(revision.span, aps)
        choices = [] if index is None else splits(layers.words_in(aps[index]))
        if kind == SPLIT and int(number) < len(choices):
            parts = list(choices[int(number)])
        elif kind == JOIN and index is not None and index + 1 < len(aps):
            parts = [joined(aps[index : index + 2])]
        else:
            raise DualGlobError("this AP has changed meanwhile. Review again to split or join it.")
        grid, anew = with_aps(grid, layers.ap_tier, parts), Item(parts[0].start_s, parts[-1].end_s)
    annotation = annotate_grid(audio, grid, settings)
    grid = annotation.grid
    entries = read_entries(grid.tiers, revision.prefix) if anew else []
    if anew and any(entries[at].state is not State.UNTOUCHED for at in overlapping(anew, entries)):
        # A label of the old AP says nothing about the new ones.
        grid = annotate_grid(audio, grid, replace(settings, force=True), only=anew[:2], voice=revision.prefix).grid
    return grid, [message for cause, message in annotation.doubts if cause == LABEL_AND_POINTS]


def revision_rows(old: Grid, new: Grid, revision: Revision, settings: Settings, told: list[str]) -> list[Instruction]:
    """The steps whose answers have changed, each with whether it is an AP that the queue cannot have; and any notes."""
    steps = {}
    for prefix in annotated_prefixes(new.tiers):
        before = {(each.start_s, each.end_s): each for each in read_entries(old.tiers, prefix) if not each.moved}
        for entry in read_entries(new.tiers, prefix):
            if entry.record and entry.label and (earlier := before.get((entry.start_s, entry.end_s))) != entry:
                steps[Step(0, revision.file, prefix, entry)] = int(earlier is None and awaits_review(entry))
    rows = step_rows(new, list(steps), settings, is_blind=False)
    note = " ".join(line[0].upper() + line[1:] for line in told)
    lines = wrap(note, _LINE, max_lines=_MOST_LINES)
    return [
        *(row | {"is_new": steps[step]} for step, row in rows.items()),
        {"kind": "note", "text": "".join(f"{line}\n" for line in lines)},
    ]
