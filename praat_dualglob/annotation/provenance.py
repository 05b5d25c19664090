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
from praat_dualglob.corpus.saving import write_atomically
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


def write_record(path: Path, run: Run, *, sounds: Path | None = None, is_whole: bool = True) -> None:
    """Unless this run made all the results (`is_whole`), earlier runs with other settings stay on record."""
    earlier = _read(path)
    runs = [] if is_whole else [each for each in earlier.get("runs", []) if each != run]
    record = {"format": _FORMAT, "runs": [*runs, run], "sounds": str(sounds) if sounds else earlier.get("sounds")}
    if record != earlier:
        write_atomically(
            path, (json.dumps(record, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
        )


def recorded_runs(path: Path) -> list[Run]:
    """The settings behind the labels in a folder or TextGrid, latest last; none if there is no record."""
    return _read(found).get("runs", []) if (found := _nearest(path)) else []


def recorded_sounds(paths: Sequence[Path]) -> Path | None:
    """Where the sounds were for the TextGrids that `annotate` wrote to `paths`, unless sounds lie there too."""
    records = {_nearest(path) for path in paths}
    record = records.pop() if len(records) == 1 else None
    sounds = _read(record).get("sounds") if record else None
    if not record or not isinstance(sounds, str):
        return None
    homes = {Path(os.path.realpath(path if path.is_dir() else path.parent)) for path in paths}
    if any(folder.sounds for home in homes for folder in walk(home, set())):
        return None
    below = os.path.relpath(os.path.commonpath(homes), record.parent)
    return next(filter(os.path.isdir, (Path(sounds, below), Path(sounds))), None)


def _nearest(path: Path) -> Path | None:
    path = Path(os.path.realpath(path))
    return next(filter(os.path.isfile, (folder / RECORD_NAME for folder in (path, *path.parents))), None)


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        record = json.loads(path.read_bytes())
        if isinstance(record, dict) and isinstance(record.get("runs"), list):
            return record
    return {}
