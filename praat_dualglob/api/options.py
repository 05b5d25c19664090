"""The command line's options as keyword arguments."""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypedDict, get_args

from praat_dualglob.corpus.options import CorpusOptions
from praat_dualglob.errors import UsageError
from praat_dualglob.model.classifier import Model
from praat_dualglob.model.files import SHIPPED, load_model

PathLike = str | os.PathLike[str]
Tracker = Literal["pyin", "praat"]
Device = Literal["auto", "cpu", "cuda", "mps"]


class ReadingOptions(TypedDict, total=False):
    """How to read a recording. A tier is given by name or number."""

    ap_tier: str | int | None
    syllable_tier: str | int | None
    word_tier: str | int | None
    phone_tier: str | int | None
    ip_tier: str | int | None
    break_tier: str | int | None
    encoding: str | None
    channel: int | None


class CorpusReadingOptions(ReadingOptions, total=False):
    audio: PathLike | None
    speaker: str | None
    speakers: PathLike | None


def as_path(path: PathLike | None) -> Path | None:
    """With `~` expanded, since no shell has done it."""
    return None if path is None else Path(path).expanduser()


def read_options(given: Mapping[str, Any], known: type[Any], *, pitch: str | None, device: str) -> CorpusOptions:
    """Refuses what the command line's parser would. `known` is one of the classes above."""
    if unknown := sorted(given.keys() - known.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    for name, value, kind in (("pitch", "pyin" if pitch is None else pitch, Tracker), ("device", device, Device)):
        if value not in get_args(kind):
            raise UsageError(f"{name}={value!r} is not known. Choose from {', '.join(get_args(kind))}.")
    check_count("channel", given.get("channel"), least=1)
    kinds: dict[str, Any] = {"audio": as_path, "speakers": as_path, "channel": int}
    return CorpusOptions(**{name: kinds.get(name, str)(value) for name, value in given.items() if value is not None})


def check_count(name: str, value: int | None, *, least: int, most: int | None = None) -> None:
    if value is not None and not (hasattr(value, "__index__") and least <= value <= (most or value)):
        raise UsageError(f"{name}={value!r} must be a whole number from {least} {f'to {most}' if most else 'up'}.")


def cached_model(path: Path | None, device: str) -> Model:
    """Loaded once, and again only if the file has changed."""
    path = (path or SHIPPED).absolute()
    status = path.stat() if path.is_file() else None
    return _load(path, device, status and (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=4)
def _load(path: Path, device: str, _version: object) -> Model:
    return load_model(path, device=device)
