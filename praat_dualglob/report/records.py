"""The settings that `annotate` recorded, read with care: the record is a file that anyone may have edited."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path

from praat_dualglob.annotation.provenance import recorded_runs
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


def runs_behind(path: Path) -> list[RecordedRun]:
    """Latest last. One that is damaged is as good as missing."""
    runs = []
    for run in recorded_runs(path):
        with suppress(LookupError, TypeError, ValueError, AttributeError, DualGlobError):
            model, pitch, options = run["model"], run["pitch"], run["options"]
            pitch = {"follows_glides": False, **pitch}  # Release 0.1.0 had no such tracker.
            tracker = TrackerSettings(**{each.name: pitch[each.name] for each in fields(TrackerSettings)})
            check_settings(tracker)
            given = {name: options[name].strip() for name in _TEXT_OPTIONS if name in options}
            if pitch["method"] in _METHODS:
                runs.append(
                    RecordedRun(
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
                    )
                )
    return runs


def agreed(options: CorpusOptions, runs: Sequence[RecordedRun]) -> CorpusOptions:
    """`options`, filled in with whatever all the runs have in common."""
    each_run = [vars(filled_in(options, run)).items() for run in runs]
    return CorpusOptions(**dict(set.intersection(*map(set, each_run)))) if runs else options


def filled_in(options: CorpusOptions, run: RecordedRun) -> CorpusOptions:
    """`options`, with the run's wherever none was given."""
    return replace(run.options, **{name: value for name, value in vars(options).items() if value is not None})
