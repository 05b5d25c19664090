"""The settings of a rerun. Whatever is not given is as the TextGrid's own stamp says, or else as the record does."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from hashlib import sha256
from math import isfinite
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from platformdirs import user_data_path

from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.labels.ownership import stamps_of
from praat_dualglob.labels.reading import CONFIDENCE_TIER, annotated_prefixes
from praat_dualglob.labels.record import SETTINGS_STAMP
from praat_dualglob.model.files import is_named, model_digest, read_recipe
from praat_dualglob.model.recipe import DEFAULT, Recipe
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.provenance.record import RecordedRun, current_runs, recorded_model, recorded_sounds, runs_behind
from praat_dualglob.settings import (
    LABELLING,
    OF_CORPUS,
    OPTIONS,
    READING,
    RECORDED,
    TIERS,
    TRACKERS,
    Settings,
    option_name,
    settings_from,
)
from praat_dualglob.storage.saving import write_atomically
from praat_dualglob.textgrid.tiers import Tier
from praat_dualglob.utterance import SpeakerRange, Utterance

RESET = "--reset-settings"
_STAMPED = (*TIERS, "channel", *LABELLING, "phones")
_DIGEST_DIGITS = 12
_MOST_FRAMES = 1000  # More changes no label, and would change every stamp of a speaker with each new file.
_models: dict[str, Path] = {}  # by digest, those that this process has stamped
_WITHOUT_STAMPS = "0.1.0"


def recall(
    paths: Sequence[Path], given: Settings, *, out: Path | None = None, labels: bool = True, relabels: bool = True
) -> Settings:
    """`given`, filled in from the records. That in `out` goes before those of `paths`.

    A run that `relabels` is refused if the records disagree on a setting that is not given, or name a file that is
    gone. Any other run does without that setting. One that `labels` nothing at all needs neither model nor text.
    """
    runs = (current_runs(out, inherited=False) if out else []) or [run for path in paths for run in current_runs(path)]
    given = replace(given, audio=given.audio or recorded_sounds(paths))
    return _filled(given, runs, RECORDED if labels else [*READING, "pitch"], is_strict=labels and relabels)


def with_tracker_of(recipe: Recipe, given: Settings) -> Settings:
    """A model that learned from another tracker's pitch brings that tracker, unless one is given."""
    return given if given.pitch or recipe.pitch == given.method else replace(given, pitch=recipe.pitch)


def grid_settings(tiers: Sequence[Tier], path: Path | None, given: Settings) -> Settings:
    """For one TextGrid in memory, which was read from `path`, if from any.

    The record beside it counts unless the grid speaks for itself: by its stamp or, under the defaults, by having none.
    """
    prefixes = annotated_prefixes(tiers)
    is_recorded = any(tier.name.endswith(CONFIDENCE_TIER) for tier in tiers)
    runs = current_runs(path) if path and not any(_stamp(tiers, prefix) for prefix in prefixes) else []
    runs = [run for run in runs if not is_recorded or run.version == _WITHOUT_STAMPS]
    settings = _filled(given, runs, [name for name in RECORDED if name not in OF_CORPUS], is_strict=True)
    if not given.reset_settings:
        settings = replace(settings, open=settings.open | {"speaker"})
    return stamped_settings(settings, tiers, path.parent if path else Path())


def _filled(given: Settings, runs: Sequence[RecordedRun], names: Sequence[str], *, is_strict: bool) -> Settings:
    if given.model:
        given = with_tracker_of(read_recipe(given.model), given)
    if given.reset_settings:
        return given
    names, taken = [name for name in names if getattr(given, name) is None], {}
    for name in names if runs else ():
        try:
            taken[name] = _agreed(runs, name)
        except UsageError:
            if is_strict:
                raise
    return replace(given, **taken, open=frozenset(names))


def recalled_line(settings: Settings) -> str:
    """What was taken from a record or a stamp; empty if nothing was."""
    taken = settings.given(name for name in OPTIONS if name in settings.open)
    listed = " ".join(_shown(name, value) for name, value in taken.items())
    return listed and f"Using the recorded settings: {listed}."


def with_remedy(line: str) -> str:
    return line and f"{line} {RESET} drops them."


def settings_behind(folder: Path, given: Settings) -> tuple[list[Settings], TrackerSettings]:
    """The settings that a folder's TextGrids may have been annotated with, likeliest first, and the tracker."""
    runs = runs_behind(folder / "any.TextGrid")[::-1]  # which leaves out the records of folders below
    names = [name for name in (*TIERS, "encoding", "channel", "pitch") if name in given.open]
    each = [replace(given, **{name: getattr(run.settings, name) for name in names}) for run in runs]
    return list(dict.fromkeys([*each, given])), runs[0].tracker if runs else DEFAULT.tracker


def _agreed(runs: Sequence[RecordedRun], name: str) -> Any:
    values = list(dict.fromkeys(_value(run, name) for run in runs))
    if len(values) > 1:
        raise UsageError(
            f"these files were annotated with different settings: {' and '.join(_shown(name, v) for v in values)}. "
            f"Annotate each subfolder by itself; or, to label all alike, give that option or {RESET}."
        )
    return values[0]


def _value(run: RecordedRun, name: str) -> Any:
    value = getattr(run.settings, name)
    if isinstance(value, Path):
        digest = run.model_digest if name == "model" else ""
        return _find(name, value.name, dict(run.paths).get(name), run.folder, digest)
    return None if (name, value) == ("pitch", TRACKERS[0]) else value


def _find(name: str, file_name: str, path: str | None, folder: Path, digest: str) -> Path:
    """Where the file was or, if the corpus has moved or only its name is known, near `folder`."""
    if path and os.path.isfile(path):  # noqa: PTH113 (Path's own can raise)
        return Path(path)
    if name == "model" and not path and is_named(Path(file_name)):
        return Path(file_name)
    for near in (each / Path(file_name).name for each in (folder, *folder.parents[:2], Path.cwd())):
        with suppress(OSError, ValueError):
            if near.is_file() and sha256(near.read_bytes()).hexdigest().startswith(digest):
                return near
    raise UsageError(
        f"these files were annotated with --{name} {path or file_name}, which is no longer there. "
        f"Give --{name} with its new place, or {RESET} to do without it."
    )


def _shown(name: str, value: object) -> str:
    option = option_name(name)
    if value is True:
        return option
    return f'{option} "{value}"' if " " in str(value) else f"{option} {value}" if value else f"no {option}"


def settings_stamp(settings: Settings, model_digest: str, utterance: Utterance) -> str:
    """What a rerun on this TextGrid alone needs, or nothing under the defaults. It holds no path."""
    values = {name: int(value) if value is True else value for name, value in settings.given(_STAMPED).items() if value}
    if settings.method == TRACKERS[0]:
        values.pop("pitch", None)
    if settings.model and is_named(settings.model):  # whose weights change with the tool's version
        values["model"] = settings.model.name
    elif settings.model:
        values |= {"model": settings.model.name, "sha256": model_digest[:_DIGEST_DIGITS]}
        _models[model_digest[:_DIGEST_DIGITS]] = settings.model.absolute()
    if utterance.channel:
        values["found_channel"] = utterance.channel
    if utterance.pooled:
        *heights_st, frames = astuple(utterance.pooled)
        values["range"] = ",".join([*(f"{each:.1f}" for each in heights_st), str(min(frames, _MOST_FRAMES))])
    return "{" + urlencode(values, safe=",", quote_via=quote, errors="replace") + "}" if values else ""


def stamped_settings(settings: Settings, tiers: Sequence[Tier], folder: Path = Path()) -> Settings:
    """`settings`, with the open ones as the grid's stamp has them, if it has one. `folder` is where it lies."""
    stamp = next(filter(None, (_stamp(tiers, prefix) for prefix in annotated_prefixes(tiers))), None)
    names = [name for name in _STAMPED if name in settings.open]
    if not stamp or not names:
        return settings
    try:
        values = {name: stamp.get(name) for name in names}
        own = settings_from({n: int(v) if v and OPTIONS[n].kind in (int, bool) else v for n, v in values.items()})
    except (ValueError, UsageError):  # A damaged stamp is as good as none.
        return settings
    if own.model:
        own = replace(own, model=_stamped_model(own.model.name, stamp.get("sha256", ""), settings.model, folder))
    return replace(settings, **{name: getattr(own, name) for name in names})


def stamped_range(settings: Settings, tiers: Sequence[Tier], prefix: str) -> SpeakerRange | None:
    """The range that was pooled over this speaker's files when the grid was labelled."""
    with suppress(KeyError, ValueError):
        lowest, median, highest, span, frames = map(float, _stamp(tiers, prefix)["range"].split(","))
        if "speaker" in settings.open and isfinite(lowest + median + highest + span + frames):
            return SpeakerRange(lowest, median, highest, span, int(frames))
    return None


def stamped_channel(tiers: Sequence[Tier], prefix: str) -> int | None:
    """The channel on which this speaker was found."""
    channel = _stamp(tiers, prefix).get("found_channel", "")
    return int(channel) if channel.isdecimal() else None


def _stamp(tiers: Sequence[Tier], prefix: str) -> dict[str, str]:
    return dict(parse_qsl(stamps_of(tiers, prefix).get(SETTINGS_STAMP, "")[1:-1]))


def remember_model(path: Path | None) -> None:
    """Note on this computer where a model lies, since a stamp has only its name and digest."""
    if path and not is_named(path):
        with suppress(DualGlobError):
            write_atomically(_model_note(model_digest(path)), os.fsencode(path.absolute()))


def _model_note(digest: str) -> Path:
    return user_data_path("praat-dualglob", appauthor=False) / "models" / quote(digest[:_DIGEST_DIGITS], safe="")


def _stamped_model(name: str, digest: str, recorded: Path | None, folder: Path) -> Path:
    if recorded and recorded.name == name:
        return recorded
    if not digest and is_named(Path(name)):
        return Path(name)
    path = str(_models.get(digest, "")) or recorded_model(folder, digest)
    with suppress(OSError):
        path = path or os.fsdecode(_model_note(digest).read_bytes())
    try:
        return _find("model", name, path, folder.absolute(), digest)
    except UsageError as error:  # which concerns this file alone
        raise DualGlobError(str(error).replace("these files were", "it was"), "model is gone") from None
