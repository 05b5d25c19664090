"""A Sound or LongSound with a TextGrid, as they are in Praat's memory."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

import parselmouth
from platformdirs import user_data_path

from praat_dualglob.annotation.recording import Annotation, annotate_grid
from praat_dualglob.corpus.audio import Audio, open_audio
from praat_dualglob.corpus.grids import Grid
from praat_dualglob.corpus.records import MISPLACED, State
from praat_dualglob.corpus.saving import write_atomically
from praat_dualglob.errors import DualGlobError
from praat_dualglob.model.files import load_model
from praat_dualglob.plugin.choices import Choices, read_choices
from praat_dualglob.plugin.edits import edits_between
from praat_dualglob.plugin.messages import Request, Row, count, info

_KEY_S = 5.0


@dataclass(frozen=True)
class OpenRecording:
    """An object has no file, so what must outlast Praat lies in the user's data folder: at `state`, with a suffix."""

    name: str
    audio: Audio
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
    long_sound = request.fields.get("sound_file")
    try:
        grid = Grid.from_praat(parselmouth.read(str(request.stem.with_suffix(".grid"))))
        sound = None if long_sound else parselmouth.read(str(request.stem.with_suffix(".sound")))
    except parselmouth.PraatError as error:
        raise DualGlobError(
            "Praat could not hand over the Sound and the TextGrid. Check that both are still in the list, and that "
            "the disk is not full."
        ) from error
    audio = open_audio(Path(long_sound)) if long_sound else Audio.from_praat(sound)
    name = request.text("name")
    # An editor gives only the part of the sound that the grid covers.
    start_s = max(grid.start_s, audio.start_s)
    opening = audio.part(start_s + 0.1, start_s + min(_KEY_S, (grid.end_s - grid.start_s) / 2))
    key = blake2b(name.encode() + opening.tobytes(), digest_size=10).hexdigest()
    return OpenRecording(name, audio, grid, user_data_path("praat-dualglob", appauthor=False) / key)


def annotate_objects(request: Request) -> list[Row]:
    recording = open_recording(request)
    has_form = "pitch" in request.fields
    choices = read_choices(request) if has_form else recording.choices
    remembered = "" if has_form or not choices.changed else f"With the options last chosen for it ({choices})."
    only = (float(request.text("from")), float(request.text("to"))) if "from" in request.fields else None
    try:
        annotation = _annotate(recording, choices, only)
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


def _annotate(recording: OpenRecording, choices: Choices, only: tuple[float, float] | None) -> Annotation:
    with ThreadPoolExecutor(1) as thread:  # Importing torch overlaps loading the pitch kernels.
        loading = thread.submit(load_model, choices.model)
        from praat_dualglob.pitch.tracking import warm_up

        warm_up()
    import torch

    torch.set_num_threads(1)  # as for a corpus, since sums in another order could change a label
    return annotate_grid(recording.audio, recording.grid, loading.result(), choices.settings, only=only)
