"""The sounds, TextGrids and transcripts in a folder, and the folders of a tree."""

import os
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from praat_dualglob.storage.names import (
    GRID_SUFFIX,
    SOUND_SUFFIXES,
    TRANSCRIPT_SUFFIXES,
    UNREADABLE_SOUND_SUFFIXES,
    fold,
)
from praat_dualglob.storage.saving import write_atomically

OUTPUT_MARK = ".dualglob-output"


@dataclass
class Folder:
    """Files are listed under their folded stem, in order of name."""

    path: Path
    grids: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    sounds: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    transcripts: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    unreadable_sounds: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    subfolders: list[Path] = field(default_factory=list)
    links: set[Path] = field(default_factory=set)
    is_output: bool = False
    error: str | None = None


def list_folder(path: Path) -> Folder:
    """Hidden names are left out, and with them `._` files, backups and temporaries."""
    folder = Folder(path)
    kinds = {
        GRID_SUFFIX: folder.grids,
        **dict.fromkeys(SOUND_SUFFIXES, folder.sounds),
        **dict.fromkeys(TRANSCRIPT_SUFFIXES, folder.transcripts),
        **dict.fromkeys(UNREADABLE_SOUND_SUFFIXES, folder.unreadable_sounds),
    }
    try:
        with os.scandir(path) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        folder.error = error.strerror
        return folder
    for entry in entries:
        folder.is_output |= entry.name == OUTPUT_MARK
        if entry.name.startswith((".", "$RECYCLE.BIN", "System Volume Information")):
            continue
        child, is_link = path / entry.name, entry.is_symlink()
        if is_link:
            folder.links.add(child)
        stem, dot, extension = fold(entry.name).rpartition(".")
        if os.path.isdir(child) if is_link else entry.is_dir():  # noqa: PTH112 (Path.is_dir raises on a closed folder)
            folder.subfolders.append(child)
        elif dot + extension in kinds and (is_link or entry.is_file()):
            kinds[dot + extension][stem].append(child)
    return folder


def walk(root: Path, skip: Collection[str]) -> Iterator[Folder]:
    """Each folder under `root` once, links last, without our output folders and the real paths in `skip`."""
    waiting, seen = deque([root]), set()
    while waiting:
        path = waiting.popleft()
        real = os.path.realpath(path)
        if real in seen or (path != root and real in skip):
            continue
        seen.add(real)
        folder = list_folder(path)
        if folder.is_output and path != root:
            continue
        for child in folder.subfolders:
            if child not in folder.links:
                waiting.appendleft(child)
            elif not Path(os.path.realpath(root)).is_relative_to(
                os.path.realpath(child)
            ):  # Never climb above the root.
                waiting.append(child)
        yield folder


def mark_output(folder: Path) -> None:
    """Make an output folder that later searches of a corpus around it will skip.

    A folder that holds files already is not marked, since they may be the user's own.
    """
    if not any(folder.glob("[!.]*")):
        write_atomically(
            folder / OUTPUT_MARK, b"praat-dualglob skips this folder, its own output, unless you name it.\n"
        )
