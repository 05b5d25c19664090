"""The --out folder, where a TextGrid that someone has edited since is never overwritten."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from praat_dualglob.annotation.ownership import LABEL_TIERS, derived_tiers, persons_work
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.corpus.grids import MAX_GRID_MB, Grid, read_grid
from praat_dualglob.corpus.outputs import written_digest
from praat_dualglob.corpus.records import annotated_prefixes
from praat_dualglob.corpus.text import read_bytes
from praat_dualglob.errors import DualGlobError, UsageError

LEDGER = ".dualglob-written"  # It only spares a refusal when the input has changed since.


def check_out(out: Path, recordings: Sequence[Recording]) -> None:
    """Refuse, before the long run, a folder that cannot be written or that would put results on an input."""
    nearest = next(folder for folder in (out.absolute(), *out.absolute().parents) if os.path.exists(folder))  # noqa: PTH110
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UsageError(f"--out {out} is not a folder that can be written to. Give another.")
    inputs = {os.path.realpath(recording.grid_path) for recording in recordings}
    if nearest == out.absolute() and any(os.path.realpath(out / each.name) in inputs for each in recordings):
        raise UsageError(
            f"--out {out} holds the input itself. Give another folder, or leave out --out to annotate in place."
        )


def replaceable(out: Path, recording: Recording, source: Grid, written: str, settings: Settings) -> bytes | None:
    """What the recording's place in `out` holds now, if anything. Refuses a file with work that `source` lacks."""
    target = out / recording.name
    if not os.path.lexists(target):
        return None
    with suppress(DualGlobError):  # A file that cannot be read is not as it was written either.
        raw = read_bytes(target, limit_mb=MAX_GRID_MB)
        if written_digest(recording.name, raw) == written:
            return raw
        existing = read_grid(target, encoding=settings.options.encoding)
        if _users_tiers(existing) == _users_tiers(source) and (settings.force or _work(existing) <= _work(source)):
            return existing.raw
    sounds = recording.sound_path.parent if recording.sound_path else ""
    raise DualGlobError(
        f"{target} has been edited since it was written, or differs from the input, so it is not overwritten. To keep "
        f'the edits and update the rest, annotate it in place: praat-dualglob annotate "{target}" --audio "{sounds}". '
        "To start afresh, delete it."
    )


def _users_tiers(grid: Grid) -> list[object]:
    ours = {prefix + name for prefix in annotated_prefixes(grid.tiers) for name in LABEL_TIERS}
    ours |= {tier.name for tier, _ in derived_tiers(grid.tiers)}
    return [(tier.name, tier.is_points, tier.items) for tier in grid.tiers if tier.name not in ours]


def _work(grid: Grid) -> set[object]:
    return {(prefix, each) for prefix in annotated_prefixes(grid.tiers) for each in persons_work(grid.tiers, prefix)}
