"""Reviewing a TextGrid that is open in Praat. One request begins a sitting, and another ends it."""

from praat_dualglob.errors import DualGlobError
from praat_dualglob.model.files import read_recipe
from praat_dualglob.plugin.edits import edits_between
from praat_dualglob.plugin.handover import handed_audio
from praat_dualglob.plugin.journal import open_journal, read_journal, strike_out
from praat_dualglob.plugin.messages import Request, Row, info, listed
from praat_dualglob.plugin.objects import open_recording
from praat_dualglob.plugin.steps import (
    candidates,
    check_annotated,
    copy_row,
    menu_rows,
    read_sample,
    sitting,
    step_rows,
)
from praat_dualglob.plugin.verdicts import apply_verdicts

_CONTEXT_S = 1.5  # more than placing an AP's tones reads around it


def review_objects(request: Request) -> list[Row]:
    """Write what the journal holds, also from a sitting that was cut short; then, unless this is the end, the steps."""
    recording = open_recording(request)
    grid, choices, journal = recording.grid, recording.choices, recording.state.with_suffix(".journal")
    check_annotated(grid)
    rows: list[Row] = []
    if verdicts := read_journal(journal):
        try:
            tracker = read_recipe(choices.model).tracker
            audio = handed_audio(
                request, grid, [(each.start_s - _CONTEXT_S, each.end_s + _CONTEXT_S) for each in verdicts]
            )
            grid, tally = apply_verdicts(grid, verdicts, audio, tracker, choices.settings)
        except DualGlobError as error:
            raise DualGlobError(f"{error}\nYour decisions are kept, and the next review will write them.") from error
        done = f"{recording.name}: {tally}. Save the TextGrid to keep this." if tally.written else ""
        rows = edits_between(recording.grid, grid) + info(done, *listed(tally.passed_over))
    sample = read_sample(request)
    is_ending = "ending" in request.fields
    steps, remarks = ([], []) if is_ending else sitting(list(candidates(grid, "", recording.name, sample)), sample)
    if steps:
        rows += [{"kind": "journal", "text": str(journal)}, *menu_rows()]
        rows += [copy_row(grid, is_blind=True)] if sample else []
        rows += step_rows(grid, steps, choices.settings.options, is_blind=bool(sample)).values()
    strike_out(journal, verdicts)
    if steps:
        open_journal(journal)
    return rows + remarks
