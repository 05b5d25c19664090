"""The settings of a rerun: whatever is not given is as it was recorded."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from praat_dualglob.annotation.provenance import recorded_sounds
from praat_dualglob.annotation.recorded import RecordedRun, current_runs
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.errors import UsageError
from praat_dualglob.model.files import read_recipe

_RESET = "--reset-settings"
_DEFAULTS = {**asdict(CorpusOptions()), "pitch": "pyin", "ignore_text": False, "model": None}


@dataclass(frozen=True)
class Recalled:
    """`taken` is one line on what came from the record, or empty."""

    settings: Settings
    model: Path | None
    taken: str

    @property
    def remark(self) -> str:
        """The same, with how to undo it."""
        return self.taken and f"{self.taken} {_RESET} drops them."


def recall(
    paths: Sequence[Path],
    options: CorpusOptions,
    *,
    pitch: str | None = None,
    ignore_text: bool | None = None,
    model: Path | None = None,
    force: bool = False,
    out: Path | None = None,
    reset: bool = False,
    labels: bool = True,
    relabels: bool = True,
) -> Recalled:
    """None is a setting that was not given. The record in `out` goes before those of `paths`.

    A run that `relabels` is refused if the records disagree on such a setting, or name a file that is gone.
    Any other run does without that setting. One that `labels` nothing at all needs neither model nor text.
    """
    if model and not pitch and (own := read_recipe(model).pitch) != _DEFAULTS["pitch"]:
        pitch = own
    given = asdict(options) | {"pitch": pitch, "ignore_text": ignore_text, "model": model}
    given["audio"] = options.audio or recorded_sounds(paths)
    runs = [] if reset else _runs(paths, out)
    unused = () if labels else ("model", "ignore_text")
    taken = {}
    for name in (name for name, value in given.items() if value is None and name not in unused):
        try:
            if runs and (value := _agreed(runs, name)) != _DEFAULTS[name]:
                taken[name] = value
        except UsageError:
            if labels and relabels:
                raise
    chosen: dict[str, Any] = _DEFAULTS | taken | {name: value for name, value in given.items() if value is not None}
    model, pitch, use_text = chosen.pop("model"), str(chosen.pop("pitch")), not chosen.pop("ignore_text")
    listed = " ".join(_shown(name, value) for name, value in taken.items())
    return Recalled(
        Settings(CorpusOptions(**chosen), pitch, use_text, force),
        model,
        listed and f"Using the recorded settings: {listed}.",
    )


def _runs(paths: Sequence[Path], out: Path | None) -> list[RecordedRun]:
    own = current_runs(out, inherited=False) if out else []
    return own or [run for path in paths for run in current_runs(path)]


def _agreed(runs: Sequence[RecordedRun], name: str) -> Any:
    values = list(dict.fromkeys(_value(run, name) for run in runs))
    if len(values) > 1:
        raise UsageError(
            f"these files were annotated with different settings: {' and '.join(_shown(name, v) for v in values)}. "
            f"Annotate each subfolder by itself; or, to label all alike, give that option or {_RESET}."
        )
    return values[0]


def _value(run: RecordedRun, name: str) -> Any:
    if name == "model":
        return _find(run, name, run.model_file, run.model_digest) if run.model_file else None
    if name == "speakers":
        return _find(run, name, run.speakers_file) if run.speakers_file else None
    return {**asdict(run.options), "pitch": run.pitch, "ignore_text": not run.use_text}[name]


def _find(run: RecordedRun, name: str, file_name: str, digest: str = "") -> Path:
    """Where the file was or, if the corpus has moved or the record has only its name, near the record."""
    if (path := dict(run.paths).get(name)) and os.path.isfile(path):  # noqa: PTH113 (Path's own can raise)
        return Path(path)
    for folder in (run.folder, *run.folder.parents[:2], Path.cwd()):
        with suppress(OSError, ValueError):
            near = folder / Path(file_name).name
            if near.is_file() and (not digest or sha256(near.read_bytes()).hexdigest() == digest):
                return near
    raise UsageError(
        f"these files were annotated with --{name} {path or file_name}, which is no longer there. "
        f"Give --{name} with its new place, or {_RESET} to do without it."
    )


def _shown(name: str, value: object) -> str:
    option = f"--{name.replace('_', '-')}"
    if value is True:
        return option
    return f'{option} "{value}"' if " " in str(value) else f"{option} {value}" if value else f"no {option}"
