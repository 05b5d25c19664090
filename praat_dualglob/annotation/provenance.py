"""The record of how results were made, kept beside them. A paper's methods paragraph is written from it."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from praat_dualglob import __version__
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.corpus.folders import walk
from praat_dualglob.corpus.outputs import write_output
from praat_dualglob.model.recipe import Recipe

RECORD_NAME = "praat-dualglob.json"
_FORMAT = 1

Run = dict[str, Any]


def describe_run(settings: Settings, recipe: Recipe, model: Path | None, model_digest: str, *, pooled: bool) -> Run:
    """It holds no date, so that a second run changes nothing."""
    options = {name: value for name, value in asdict(settings.options).items() if value is not None}
    return {
        "version": __version__,
        "model": {"file": model.name if model else None, "sha256": model_digest, "recipe": recipe.name},
        "pitch": {"method": str(settings.pitch), **asdict(recipe.tracker)},
        "use_text": settings.use_text,
        "pooled_by_speaker": pooled,
        "options": {name: value.name if isinstance(value, Path) else value for name, value in options.items()},
    }


def write_record(path: Path, *runs: Run, sounds: str | None = None) -> str:
    """Returns what to tell the user about a backup, or nothing."""
    record = {"format": _FORMAT, "runs": list(runs), "sounds": sounds}
    if record == _read(path):
        return ""
    text = json.dumps(record, indent=2, ensure_ascii=False) + "\n"
    return write_output(path, text.encode(errors="backslashreplace"))


def record_in_folder(folder: Path, run: Run, *, sounds: Path | None, is_whole: bool) -> str:
    """Unless this run made all the labels below `folder` (`is_whole`), earlier runs' settings stay on record."""
    own = folder / RECORD_NAME
    runs = [] if is_whole else [each for each in _read(_nearest(folder)).get("runs", []) if each != run]
    remarks = [write_record(own, *runs, run, sounds=str(sounds) if sounds else _read(own).get("sounds"))]
    for record in _records_below(folder) if is_whole else ():
        remarks.append(write_record(record, run, sounds=_read(record).get("sounds")))
    return "; ".join(filter(None, remarks))


def recorded_runs(path: Path) -> list[Run]:
    """Each set of settings that may lie behind the labels in a folder or TextGrid; none if there is no record."""
    records = [_nearest(path), *(_records_below(path) if path.is_dir() else ())]
    runs = [run for record in records for run in _read(record).get("runs", [])]
    return [run for index, run in enumerate(runs) if run not in runs[:index]]


def recorded_sounds(paths: Sequence[Path]) -> Path | None:
    """Where the sounds were for the TextGrids that `annotate` wrote to `paths`, unless sounds lie there too."""
    records = {_nearest(path) for path in paths}
    record = records.pop() if len(records) == 1 else None
    sounds = _read(record).get("sounds")
    if not record or not isinstance(sounds, str):
        return None
    homes = {Path(os.path.realpath(path if path.is_dir() else path.parent)) for path in paths}
    if any(folder.sounds for home in homes for folder in walk(home, set())):
        return None
    below = os.path.relpath(os.path.commonpath(homes), record.parent)
    return next(filter(os.path.isdir, (Path(sounds, below), Path(sounds))), None)


def _nearest(path: Path) -> Path | None:
    """The record in this folder or, failing that, in the nearest one above."""
    path = Path(os.path.realpath(path))
    return next(filter(os.path.isfile, (folder / RECORD_NAME for folder in (path, *path.parents))), None)


def _records_below(folder: Path) -> list[Path]:
    return list(
        filter(os.path.isfile, (each.path / RECORD_NAME for each in walk(folder, set()) if each.path != folder))
    )


def _read(path: Path | None) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        record = json.loads(path.read_bytes()) if path else None
        if isinstance(record, dict) and isinstance(record.get("runs"), list):
            return record
    return {}
