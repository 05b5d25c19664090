"""A Sound or LongSound with a TextGrid, as they are in Praat's memory."""

import json
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from platformdirs import user_data_path

from praat_dualglob.annotation.recording import annotate_grid
from praat_dualglob.corpus.grids import Grid
from praat_dualglob.corpus.records import MISPLACED, State
from praat_dualglob.corpus.saving import write_atomically
from praat_dualglob.errors import DualGlobError
from praat_dualglob.model.files import load_model
from praat_dualglob.plugin.choices import Choices, read_choices
from praat_dualglob.plugin.edits import edits_between
from praat_dualglob.plugin.handover import ALL, handed_audio, handed_grid, handed_opening
from praat_dualglob.plugin.messages import Request, Row, count, info

_KEY_S = 5.0


@dataclass(frozen=True)
class OpenRecording:
    """An object has no file, so what must outlast Praat lies in the user's data folder: at `state`, with a suffix."""

    name: str
    grid: Grid
    state: Path

    @property
    def choices(self) -> Choices:
        """The options last chosen for this recording, which the entries without a form go on using."""
        with suppress(OSError, ValueError):
            return Choices(json.loads(self.state.with_suffix(".json").read_bytes()))
        return Choices()

    def remember(self, choices: Choices) -> None:
        if choices.changed:
            write_atomically(self.state.with_suffix(".json"), json.dumps(choices.changed).encode())
        else:
            self.state.with_suffix(".json").unlink(missing_ok=True)


def open_recording(request: Request) -> OpenRecording:
    grid, audio = handed_grid(request), handed_opening(request)
    name = request.text("name")
    # An editor gives only the part of the sound that the grid covers.
    start_s = max(grid.start_s, audio.start_s)
    opening = audio.part(start_s + 0.1, start_s + min(_KEY_S, (grid.end_s - grid.start_s) / 2))
    key = blake2b(name.encode() + opening.tobytes(), digest_size=10).hexdigest()
    return OpenRecording(name, grid, user_data_path("praat-dualglob", appauthor=False) / key)


def annotate_objects(request: Request) -> list[Row]:
    recording = open_recording(request)
    has_form = "pitch" in request.fields
    choices = read_choices(request) if has_form else recording.choices
    remembered = "" if has_form or not choices.changed else f"With the options last chosen for it ({choices})."
    only = (float(request.text("from")), float(request.text("to"))) if "from" in request.fields else None
    try:
        model = load_model(choices.model)
        annotation = annotate_grid(
            handed_audio(request, recording.grid, ALL), recording.grid, model, choices.settings, only=only
        )
    except DualGlobError as error:
        raise DualGlobError(f"{error}\n{remembered}".strip()) from error
    if has_form:
        recording.remember(choices)
    entries = [phrase.entry for phrase in annotation.phrases]
    kept = sum(entry.state is not State.UNTOUCHED for entry in entries)
    misplaced = sum(not MISPLACED.isdisjoint(entry.flags) for entry in entries)
    doubts = info(
        annotation.note and f"Note: {annotation.note}",
        f"Corrections that no longer fit their AP: {misplaced}. They are kept; review them again." if misplaced else "",
    )
    edits = edits_between(recording.grid, annotation.grid)
    if request.text("quiet") == "1" and not doubts:
        return edits
    summary = f"{recording.name}: annotated {count(len(entries), 'AP')}"
    summary += f", keeping your labels in {kept:,}." if kept else "."
    return edits + info(f"{summary} The tiers are in the TextGrid object; save it to keep them.", remembered) + doubts
