"""The settings that `annotate` recorded, read with care: the record is a file that anyone may have edited."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from praat_dualglob.annotation.provenance import Run, current_of, paths_of, read_record, records_of
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.errors import DualGlobError
from praat_dualglob.pitch.arguments import check_settings
from praat_dualglob.pitch.track import TrackerSettings

_METHODS = ("pyin", "praat")
_TEXT_OPTIONS = [each.name for each in fields(CorpusOptions) if each.type == str | None]


@dataclass(frozen=True)
class RecordedRun:
    """`model_file` is empty for the shipped model. `options` holds no paths, since only their names are recorded."""

    version: str
    model_file: str
    model_digest: str
    recipe: str
    pitch: str
    tracker: TrackerSettings
    use_text: bool
    pooled: bool
    options: CorpusOptions
    speakers_file: str
    folder: Path = field(compare=False)  # the record's
    paths: tuple[tuple[str, str], ...] = field(compare=False)  # where those files were, by option


def runs_behind(path: Path) -> list[RecordedRun]:
    """All that may have made the labels in a folder or TextGrid, latest last."""
    return _runs(records_of(path), lambda record: record.get("runs", []))


def current_runs(path: Path, *, inherited: bool = True) -> list[RecordedRun]:
    """Those whose settings a rerun takes. Without `inherited`, no record above the folder counts."""
    home = Path(os.path.realpath(path))
    return _runs(
        [each for each in records_of(path) if inherited or each.parent.resolve().is_relative_to(home)], current_of
    )


def _runs(paths: Sequence[Path], chosen: Callable[[dict[str, Any]], list[Run]]) -> list[RecordedRun]:
    """One that is damaged is as good as missing."""
    runs = []
    for path in paths:
        record = read_record(path)
        for run in chosen(record):
            with suppress(LookupError, TypeError, ValueError, AttributeError, DualGlobError):
                runs.append(_parsed(run, path.parent, paths_of(record, run)))
    return list(dict.fromkeys(runs))


def _parsed(run: Run, folder: Path, paths: dict[str, str]) -> RecordedRun:
    model, options = run["model"], run["options"]
    pitch = {"follows_glides": False, **run["pitch"]}  # Release 0.1.0 had no such tracker.
    tracker = TrackerSettings(**{each.name: pitch[each.name] for each in fields(TrackerSettings)})
    check_settings(tracker)
    if pitch["method"] not in _METHODS:
        raise ValueError("no such tracker")
    given = {name: options[name].strip() for name in _TEXT_OPTIONS if name in options}
    return RecordedRun(
        str(run["version"]),
        str(model["file"] or ""),
        str(model["sha256"]),
        str(model["recipe"]),
        pitch["method"],
        tracker,
        bool(run["use_text"]),
        bool(run["pooled_by_speaker"]),
        CorpusOptions(**given, channel=int(options.get("channel", 0)) or None),
        str(options.get("speakers", "")),
        folder,
        tuple(paths.items()),
    )


def agreed(options: CorpusOptions, runs: Sequence[RecordedRun]) -> CorpusOptions:
    """`options`, filled in with whatever all the runs have in common."""
    each_run = [vars(filled_in(options, run)).items() for run in runs]
    return CorpusOptions(**dict(set.intersection(*map(set, each_run)))) if runs else options


def filled_in(options: CorpusOptions, run: RecordedRun) -> CorpusOptions:
    """`options`, with the run's wherever none was given."""
    return replace(run.options, **{name: value for name, value in vars(options).items() if value is not None})
