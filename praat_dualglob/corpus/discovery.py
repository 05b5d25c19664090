"""Finding TextGrids and transcripts, and pairing each with its sound."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from pathlib import Path
from unicodedata import normalize

from praat_dualglob.corpus.folders import Folder, list_folder, walk
from praat_dualglob.corpus.speakers import Speakers, load_speakers
from praat_dualglob.errors import Problem, UsageError
from praat_dualglob.settings import Settings
from praat_dualglob.storage.names import (
    CONVERTING,
    GRID_SUFFIX,
    SOUND_SUFFIXES,
    TRANSCRIPT_SUFFIXES,
    UNREADABLE_SOUND_SUFFIXES,
    fold,
)
from praat_dualglob.storage.saving import BACKUP_FOLDER
from praat_dualglob.storage.text import codec_name

NO_SOUND = "no sound"
NO_GRID = "no TextGrid"
AMBIGUOUS = "ambiguous pair"
UNREADABLE_FOLDER = "unreadable folder"

Pair = tuple[Path, list[Path]]


@dataclass(frozen=True)
class Recording:
    """`name` is the TextGrid's POSIX path below the input folder, or below the folder that several inputs share.

    A sound with only `transcripts` has a `grid_path` where no file is yet.
    """

    grid_path: Path
    sound_path: Path | None
    name: str
    speaker: str
    sex: str
    speakers: Speakers = field(default_factory=Speakers, compare=False, repr=False)
    transcripts: tuple[Path, ...] = ()

    def speaker_of(self, voice: str) -> tuple[str, str]:
        """The speaker and sex of a voice, which has a name only where the grid holds several."""
        return self.speakers.named(voice) if voice else (self.speaker, self.sex)


def find_recordings(
    paths: Sequence[Path],
    settings: Settings,
    *,
    skip: Sequence[Path] = (),
    need_sound: bool = True,
    need_grid: bool = True,
) -> tuple[list[Recording], list[Problem]]:
    """The recordings in `paths` (folders, sounds or TextGrids) and what could not be paired, both sorted by name.

    Folders in `skip` are not searched. Without `need_sound`, every TextGrid is a recording.
    Without `need_grid`, so is a sound with a transcript.
    """
    speakers = load_speakers(settings)
    if settings.encoding:
        codec_name(settings.encoding)
    inputs = [_checked(path) for path in paths]
    skipped = {os.path.realpath(path) for path in skip}
    search = _Search(inputs, skipped, _AudioTree(settings.audio, skipped) if settings.audio else None)
    pairs = search.pairs(need_grid=need_grid)
    rivals = search.rivals(pairs)
    recordings, problems = [], search.unreadable_folders()
    for grid, sounds in pairs:
        name = search.name(grid)
        sound = sounds[0] if len(sounds) == 1 and grid not in rivals else None
        if sound or not need_sound:
            texts = search.transcripts(grid, sound)
            recordings.append(
                Recording(grid, sound, name, *speakers.identify(name, grid), speakers.for_file(grid), texts)
            )
        elif grid in rivals:
            message = f"{search.name(rivals[grid])} matches the same sound, {sounds[0]}. Rename or move one TextGrid."
            problems.append(Problem(name, AMBIGUOUS, message))
        else:
            problems.append(search.unpaired(grid, sounds))
    if need_sound:
        problems += search.lone_sounds(pairs)
    return sorted(recordings, key=lambda each: each.name), sorted(problems, key=lambda each: each.name)


def _checked(path: Path) -> Path:
    absolute = Path(path).expanduser().absolute()
    if ".." in absolute.parts:  # Resolved only that far, since a linked file is paired where the link lies.
        last = len(absolute.parts) - absolute.parts[::-1].index("..")
        absolute = Path(os.path.realpath(Path(*absolute.parts[:last])), *absolute.parts[last:])
    if not os.path.exists(absolute):  # noqa: PTH110 (Path.exists raises on a closed folder)
        raise UsageError(f"{path} does not exist. Check the spelling, and put quotes round a path with spaces.")
    if BACKUP_FOLDER in absolute.parts:
        raise UsageError(f"{path} is a backup, which is never changed. Copy it out of {BACKUP_FOLDER} first.")
    if not absolute.is_dir() and fold(absolute.suffix) in UNREADABLE_SOUND_SUFFIXES:
        raise UsageError(f"{path} is {path.suffix[1:].upper()}, which Praat does not read. {CONVERTING}")
    if not absolute.is_dir() and fold(absolute.suffix) not in (GRID_SUFFIX, *SOUND_SUFFIXES, *TRANSCRIPT_SUFFIXES):
        raise UsageError(f"{path} is not a folder, a TextGrid, a transcript or a sound (WAV, FLAC, MP3 or AIFF).")
    return absolute


def _namesakes(path: Path, files: list[Path]) -> list[Path]:
    """Of files with the same folded stem, those in the same letter case, if there are any."""
    if len(files) < 2:
        return files
    return [file for file in files if normalize("NFC", file.stem) == normalize("NFC", path.stem)] or files


class _AudioTree:
    """The sounds under --audio."""

    def __init__(self, root: Path, skip: set[str]) -> None:
        self.root = _checked(root)
        if not self.root.is_dir():
            raise UsageError(f"--audio {root} is not a folder. Give the folder that holds the sounds.")
        self.folders: dict[str, Folder] = {}
        self._folder_names: set[str] = set()
        self._by_stem_and_folder: dict[tuple[str, str], list[Path]] = defaultdict(list)
        for folder in walk(self.root, skip):
            relative = folder.path.relative_to(self.root)
            self.folders[fold(relative.as_posix())] = folder
            names = {"", *map(fold, relative.parts)} if folder.sounds else set()
            self._folder_names |= names
            for stem, sounds in folder.sounds.items():
                for name in names:
                    self._by_stem_and_folder[stem, name] += sounds

    def mirror(self, name: str) -> Folder | None:
        """The folder that lies in this tree where the file called `name` lies in the corpus."""
        return self.folders.get(fold(name.rpartition("/")[0]) or ".")

    def find(self, grid: Path, name: str) -> list[Path]:
        """The sounds at the grid's own place in the tree; else those of its name that no folder name speaks against."""
        stem, mirror = fold(grid.stem), self.mirror(name)
        if mirror and stem in mirror.sounds:
            return _namesakes(grid, mirror.sounds[stem])
        shared = {"", fold(grid.parent.name), *fold(name).split("/")[:-1]} & self._folder_names
        sounds = min((self._by_stem_and_folder.get((stem, each), []) for each in shared), key=len, default=[])
        if len(shared) > 2:
            sounds = [sound for sound in sounds if shared <= {"", *map(fold, sound.parent.parts)}]
        return sounds


class _Search:
    def __init__(self, inputs: list[Path], skip: set[str], tree: _AudioTree | None) -> None:
        self._tree = tree
        self._files = [path for path in inputs if not path.is_dir() and not path.name.startswith("._")]
        roots = [path for path in inputs if path.is_dir()]
        self._folders = [folder for root in roots for folder in walk(root, skip)]
        self._listed = {folder.path: folder for folder in (*(tree.folders.values() if tree else ()), *self._folders)}
        homes = {home.parts for home in (*roots, *(file.parent for file in self._files))}
        self._depth = len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*homes, strict=False))))

    def _list(self, path: Path) -> Folder:
        if path not in self._listed:
            self._listed[path] = list_folder(path)
        return self._listed[path]

    def name(self, path: Path) -> str:
        parts = path.parts[self._depth :]
        if self._depth == 0:  # The inputs lie on different Windows drives.
            parts = ("".join(filter(str.isalnum, parts[0])), *parts[1:])
        return "/".join(parts) or path.name

    def pairs(self, *, need_grid: bool) -> list[Pair]:
        """Each TextGrid once, however often it is reached, with the sounds that may be its own."""
        real_folder = cache(os.path.realpath)
        found: dict[str, Pair] = {}
        for grid, folder, named_sound in self._grids(need_grid=need_grid):
            is_link = grid in folder.links
            real = os.path.realpath(grid) if is_link else real_folder(folder.path) + os.sep + grid.name
            sounds = [named_sound] if named_sound else self._sounds(grid, folder)
            if real not in found or (sounds and not found[real][1]):
                found[real] = grid, sounds
            elif named_sound and found[real][1] != sounds and found[real][0] == grid:
                found[real] = grid, [*found[real][1], named_sound]
        return list(found.values())

    def rivals(self, pairs: list[Pair]) -> dict[Path, Path]:
        """For each TextGrid whose one sound belongs as well or better to another, that other."""
        claims = defaultdict(list)
        for grid, sounds in pairs:
            if len(sounds) == 1:
                claims[sounds[0]].append(grid)
        rivals: dict[Path, Path] = {}
        for sound, grids in claims.items():
            if len(grids) > 1:
                owners = [grid for grid in _namesakes(sound, grids) if self._is_in_place(grid, sound)]
                first = owners[0] if len(owners) == 1 else grids[0]
                rivals |= {grid: first for grid in grids if grid != first}
                if len(owners) != 1:
                    rivals[first] = grids[1]
        return rivals

    def _is_in_place(self, grid: Path, sound: Path) -> bool:
        mirror = self._tree and self._tree.mirror(self.name(grid))
        return sound.parent in (grid.parent, mirror and mirror.path)

    def _grids(self, *, need_grid: bool) -> Iterator[tuple[Path, Folder, Path | None]]:
        for file in sorted(self._files, key=lambda file: fold(file.suffix) == GRID_SUFFIX):
            folder = self._list(file.parent)
            grids = _namesakes(file, folder.grids.get(fold(file.stem), []))
            if fold(file.suffix) == GRID_SUFFIX:  # As the disk spells it, where case does not count.
                yield (file if file in grids or len(grids) != 1 else grids[0]), folder, None
            else:
                if not grids and not need_grid and fold(file.stem) in folder.transcripts:
                    grids = [file.with_suffix(".TextGrid")]
                sound = file if fold(file.suffix) in SOUND_SUFFIXES else None
                yield from ((grid, folder, sound) for grid in grids)
        listed = [(grid, folder, None) for folder in self._folders for grids in folder.grids.values() for grid in grids]
        yield from sorted(listed, key=lambda each: each[0] in each[1].links)
        for folder in () if need_grid else self._folders:
            for stem, texts in folder.transcripts.items():
                for grid in (
                    () if stem in folder.grids else dict.fromkeys(text.with_suffix(".TextGrid") for text in texts)
                ):
                    if self._sounds(grid, folder) or stem in folder.unreadable_sounds:  # else it is some other text
                        yield grid, folder, None

    def transcripts(self, grid: Path, sound: Path | None) -> tuple[Path, ...]:
        """Those beside the TextGrid or, failing that, beside the sound."""
        found = (
            _namesakes(each, self._list(each.parent).transcripts.get(fold(each.stem), []))
            for each in (grid, sound)
            if each
        )
        return tuple(next(filter(None, found), ()))

    def _sounds(self, grid: Path, folder: Folder) -> list[Path]:
        elsewhere = self._tree.find(grid, self.name(grid)) if self._tree else []
        return elsewhere or _namesakes(grid, folder.sounds.get(fold(grid.stem), []))

    def unreadable_folders(self) -> list[Problem]:
        errors = {self.name(folder.path): folder.error for folder in self._folders if folder.error}
        return [
            Problem(name, UNREADABLE_FOLDER, f"the folder cannot be read: {error}. Check its permissions.")
            for name, error in errors.items()
        ]

    def lone_sounds(self, pairs: list[Pair]) -> list[Problem]:
        """Sounds without a TextGrid. Under --audio, only those in a folder that mirrors one with TextGrids."""
        used = {sound for _, sounds in pairs if len(sounds) == 1 for sound in sounds}
        paired = {(grid.parent, fold(grid.stem)) for grid, _ in pairs}
        lone = {file: self.name(file) for file in self._files if (file.parent, fold(file.stem)) not in paired}
        for folder in self._folders:
            mirror = self._tree.mirror(self.name(folder.path / "file")) if self._tree and folder.grids else None
            for stem, sounds in (mirror or folder).sounds.items():
                if stem not in folder.grids and (folder.path, stem) not in paired and used.isdisjoint(sounds):
                    lone.setdefault(sounds[0], self.name(folder.path / sounds[0].name))
        return [
            Problem(name, NO_GRID, f"no TextGrid or transcript for this sound. Write what is said in {sound.stem}.txt.")
            for sound, name in lone.items()
            if fold(sound.suffix) in SOUND_SUFFIXES
        ]

    def unpaired(self, grid: Path, sounds: list[Path]) -> Problem:
        name = self.name(grid)
        folder = (self._tree and self._tree.mirror(name)) or self._list(grid.parent)
        if sounds:
            shown = ", ".join(sound.name if sound.parent == grid.parent else str(sound) for sound in sounds[:3])
            message = f"{len(sounds)} sounds match: {shown}. Keep one, or give the right sound or folder itself."
        elif others := folder.unreadable_sounds.get(fold(grid.stem)):
            message = f"no sound that Praat reads: {others[0].name} is {others[0].suffix[1:].upper()}. {CONVERTING}"
        elif self._tree:
            message = f"no sound called {grid.stem} (WAV, FLAC, MP3 or AIFF) in the matching folder of --audio."
        else:
            message = (
                f"no sound called {grid.stem} (WAV, FLAC, MP3 or AIFF) beside it. If it lies elsewhere, use --audio."
            )
        return Problem(name, AMBIGUOUS if sounds else NO_SOUND, message)
