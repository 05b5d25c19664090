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


def file_paths(settings: Settings, model: Path | None) -> dict[str, str]:
    """Where a run's own files lie, by option. Runs hold only their names, since runs are copied into results."""
    files = {"model": model, "speakers": settings.options.speakers}
    return {name: os.path.abspath(path) for name, path in files.items() if path}  # noqa: PTH100


def write_record(path: Path, *runs: Run, sounds: str | None = None, **more: object) -> str:
    """Returns what to tell the user about a backup, or nothing."""
    record = {"format": _FORMAT, "runs": list(runs), "sounds": sounds, **more}
    if record == read_record(path):
        return ""
    text = json.dumps(record, indent=2, ensure_ascii=False) + "\n"
    return write_output(path, text.encode(errors="backslashreplace"))


def record_in_folder(
    folder: Path, run: Run, paths: dict[str, str], *, sounds: Path | None, is_given: bool, is_whole: bool
) -> str:
    """Unless this run made all the labels below `folder` (`is_whole`), earlier runs' settings stay on record.

    If the whole folder `is_given`, though some files failed, a rerun takes its settings from this run alone.
    """
    remarks = []
    for path in (folder / RECORD_NAME, *(records_below(folder) if is_given else ())):
        earlier = read_record(nearest_record(path.parent))
        is_rerun = not is_given and run in current_of(earlier)
        runs = [] if is_whole else earlier.get("runs", [])
        current = [] if is_given else current_of(earlier)
        if not is_rerun:
            runs, current = [*(each for each in runs if each != run), run], [*current, run]
        known = {} if is_whole else _places(earlier)
        place = str(sounds) if sounds and path.parent == folder else read_record(path).get("sounds")
        places = known | {_place_key(name, run): file for name, file in paths.items()}
        remarks.append(write_record(path, *runs, sounds=place, current=len(current), paths=places))
    return "; ".join(filter(None, remarks))


def current_of(record: dict[str, Any]) -> list[Run]:
    """The last run that was given the whole folder, and those on parts of it since. Failing that, all."""
    runs, count = record.get("runs", []), record.get("current")
    return runs[-count:] if isinstance(count, int) and count > 0 else runs


def paths_of(record: dict[str, Any], run: Run) -> dict[str, str]:
    """What `file_paths` gave for this run, as far as the record has it."""
    return {name: path for name in ("model", "speakers") if (path := _places(record).get(_place_key(name, run)))}


def _places(record: dict[str, Any]) -> dict[str, str]:
    places = record.get("paths")
    return {key: path for key, path in places.items() if isinstance(path, str)} if isinstance(places, dict) else {}


def _place_key(name: str, run: Run) -> str:
    return str(run["model"]["sha256"] if name == "model" else run["options"].get(name))


def records_of(path: Path) -> list[Path]:
    """The records that speak of a folder or TextGrid."""
    return list(filter(None, [nearest_record(path), *(records_below(path) if path.is_dir() else ())]))


def recorded_runs(path: Path) -> list[Run]:
    """Each set of settings that may lie behind the labels in a folder or TextGrid; none if there is no record."""
    runs = [run for record in records_of(path) for run in read_record(record).get("runs", [])]
    return [run for index, run in enumerate(runs) if run not in runs[:index]]


def recorded_sounds(paths: Sequence[Path]) -> Path | None:
    """Where the sounds were for the TextGrids that `annotate` wrote to `paths`, unless sounds lie there too."""
    records = {nearest_record(path) for path in paths}
    record = records.pop() if len(records) == 1 else None
    sounds = read_record(record).get("sounds")
    if not record or not isinstance(sounds, str):
        return None
    homes = {Path(os.path.realpath(path if path.is_dir() else path.parent)) for path in paths}
    if any(folder.sounds for home in homes for folder in walk(home, set())):
        return None
    below = os.path.relpath(os.path.commonpath(homes), record.parent)
    return next(filter(os.path.isdir, (Path(sounds, below), Path(sounds))), None)


def nearest_record(path: Path) -> Path | None:
    """The record in this folder or, failing that, in the nearest one above."""
    path = Path(os.path.realpath(path))
    return next(filter(os.path.isfile, (folder / RECORD_NAME for folder in (path, *path.parents))), None)


def records_below(folder: Path) -> list[Path]:
    return list(
        filter(os.path.isfile, (each.path / RECORD_NAME for each in walk(folder, set()) if each.path != folder))
    )


def read_record(path: Path | None) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        record = json.loads(path.read_bytes()) if path else None
        if isinstance(record, dict) and isinstance(record.get("runs"), list):
            return record
    return {}
