"""The record of how results were made, kept beside them. A paper's methods paragraph is written from it.

It is read with care, since anyone may have edited it.
"""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from praat_dualglob import __version__
from praat_dualglob.corpus.folders import walk
from praat_dualglob.errors import DualGlobError
from praat_dualglob.model.files import is_named, model_digest, read_recipe
from praat_dualglob.pitch.track import TrackerSettings, check_settings
from praat_dualglob.settings import READING, RECORDED, Settings, settings_from
from praat_dualglob.storage.outputs import write_output

RECORD_NAME = "praat-dualglob.json"
_FORMAT = 1

Run = dict[str, Any]


def describe_run(settings: Settings) -> Run:
    """It holds no date, so that a second run changes nothing."""
    recipe, model = read_recipe(settings.model), settings.model
    options = settings.given([*READING, "phones"])
    return {
        "version": __version__,
        "model": {
            "file": model.name if model else None,
            "sha256": model_digest(model),
            "recipe": recipe.name,
            **({"licence": recipe.licence} if recipe.licence else {}),
        },
        "pitch": {"method": settings.method, **asdict(recipe.tracker)},
        "use_text": not settings.ignore_text,
        "pooled_by_speaker": bool(settings.speaker or recipe.pools_speakers),
        "options": {name: value.name if isinstance(value, Path) else value for name, value in options.items()},
    }


def file_paths(settings: Settings) -> dict[str, str]:
    """Where a run's own files lie, by option. Runs hold only their names, since runs are copied into results."""
    given = settings.given(("model", "speakers")).items()
    return {name: os.path.abspath(path) for name, path in given if name != "model" or not is_named(path)}  # noqa: PTH100


def write_record(path: Path, *runs: Run, sounds: str | None = None, **more: object) -> str:
    """Returns what to tell the user about a backup, or nothing."""
    record = {"format": _FORMAT, "runs": list(runs), "sounds": sounds, **more}
    if record == read_record(path):
        return ""
    text = json.dumps(record, indent=2, ensure_ascii=False) + "\n"
    return write_output(path, text.encode(errors="backslashreplace"))


def record_in_folder(
    folder: Path,
    run: Run,
    paths: dict[str, str],
    *,
    others: Sequence[Run],
    sounds: Path | None,
    is_given: bool,
    is_whole: bool,
) -> str:
    """Unless this run made all the labels below `folder` (`is_whole`), earlier runs' settings stay on record.

    If the whole folder `is_given`, though some files failed, a rerun takes its settings from this run alone.
    `others` describe the files that went by their own stamps.
    """
    remarks = []
    for path in (folder / RECORD_NAME, *(records_below(folder) if is_given else ())):
        earlier = read_record(nearest_record(path.parent))
        is_rerun = not is_given and run in current_of(earlier)
        runs = [] if is_whole else earlier.get("runs", [])
        current = [] if is_given else current_of(earlier)
        if not is_rerun:
            runs, current = [*(each for each in runs if each != run), run], [*current, run]
        runs = [*(each for each in others if each not in runs), *runs]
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


def recorded_model(folder: Path, digest: str) -> str:
    """Where the record of this folder has the model whose digest begins so, or nothing."""
    places = _places(read_record(nearest_record(folder)))
    return next((path for key, path in places.items() if digest and key.startswith(digest)), "")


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


@dataclass(frozen=True)
class RecordedRun:
    """`settings` has only the names of its files. `model` is None for the shipped one."""

    version: str
    settings: Settings
    model_digest: str
    recipe: str
    licence: str  # of the speech that the model learned from
    tracker: TrackerSettings
    pooled: bool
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
    model = run["model"]
    pitch = {"follows_glides": False, **run["pitch"]}  # Release 0.1.0 had no such tracker.
    tracker = TrackerSettings(**{each.name: pitch[each.name] for each in fields(TrackerSettings)})
    check_settings(tracker)
    given = {name: value for name, value in run["options"].items() if name in RECORDED and name != "audio"}
    given |= {"pitch": pitch["method"], "ignore_text": not run["use_text"] or None, "model": model["file"] or None}
    return RecordedRun(
        str(run["version"]),
        settings_from(given),
        str(model["sha256"]),
        str(model["recipe"]),
        str(model.get("licence", "")),
        tracker,
        bool(run["pooled_by_speaker"]),
        folder,
        tuple(paths.items()),
    )
