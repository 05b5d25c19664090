"""Tell what kind of data a path holds, and read it."""

import os
from collections.abc import Sequence
from pathlib import Path

from praat_dualglob.corpus.folders import Folder, walk
from praat_dualglob.corpus.speakers import load_speakers
from praat_dualglob.errors import DualGlobError, Problem, UsageError
from praat_dualglob.settings import Settings
from praat_dualglob.storage.names import GRID_SUFFIX, SOUND_SUFFIXES, fold
from praat_dualglob.training.data.labelled import CORPUS, UNREADABLE, LabelledData, Skipped
from praat_dualglob.training.data.lone import Describer, read_paths
from praat_dualglob.training.data.sheets import TABLE_SUFFIXES, Columns, Sheet, list_columns, read_arrays, read_sheet
from praat_dualglob.training.data.simulations import MARK, read_simulation
from praat_dualglob.training.data.tables import Contour, contour_data, read_contours
from praat_dualglob.workers import Progress, unwatched

_KINDS = "TextGrids with sounds, sound clips of single APs, or a table of F0 contours (CSV, TSV, xlsx or npz)"
_NOTES = ("readme", "license", "licence", "requirements", "~$")  # text files that are no data, and Excel's locks


def read_data(
    source: Path,
    *,
    label_tier: str | None = None,
    boundary_tier: str | None = None,
    fold_labels: bool = False,
    columns: Columns | None = None,
    step_s: float | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
    on_progress: Progress = unwatched,
) -> LabelledData:
    """Read the labels in `source`; pitch is tracked when a recipe first asks for examples.

    `columns` maps roles, such as "speaker", to a table's own names, and `step_s` is the time between its frames.
    In a table, `label_tier` and `boundary_tier` name columns.
    """
    source, settings = Path(source).expanduser(), settings or Settings()
    if is_corpus(source):
        from praat_dualglob.training.data.textgrids import read_corpus

        if columns:
            raise UsageError(f"--column is for tables, but {source} holds {CORPUS}. Give the table itself.")
        data = read_corpus(
            source, settings, (label_tier, boundary_tier), fold=fold_labels, jobs=jobs, on_progress=on_progress
        )
    else:
        named = {role: name for role, name in (("label", label_tier), ("boundary", boundary_tier)) if name}
        describer = Describer(load_speakers(settings), Skipped(), fold_labels)
        data = _Reader(named, dict(columns or {}), settings, describer, jobs, step_s).read(source)
    if not data.files:
        raise data.nothing_usable()
    return data


def is_corpus(source: Path) -> bool:
    """Whether `source` is TextGrids, and not clips or contours."""
    if not os.path.exists(source):  # noqa: PTH110 (Path.exists raises on a closed folder)
        raise UsageError(f"{source} does not exist. Check the spelling, and put quotes round a path with spaces.")
    if source.is_dir():
        return any(folder.grids for folder in walk(source, ()))
    return fold(source.suffix) in (GRID_SUFFIX, *SOUND_SUFFIXES)


class _Reader:
    """Reads clips and contours."""

    def __init__(
        self,
        tiers: dict[str, str],
        columns: dict[str, str],
        settings: Settings,
        describer: Describer,
        jobs: int | None,
        step_s: float | None,
    ) -> None:
        self._tiers, self._columns, self._settings = tiers, columns, settings
        self._describer, self._jobs, self._step_s = describer, jobs, step_s

    def read(self, source: Path) -> LabelledData:
        if source.is_dir():
            return self._folder(source)
        if fold(source.suffix) not in TABLE_SUFFIXES:
            raise UsageError(f"{source} is no kind of data that can be read. Give {_KINDS}.")
        try:
            if fold(source.suffix) == ".npz" and MARK in (arrays := read_arrays(source)):
                return read_simulation(arrays, pooled=self._settings.speaker is not None)
            sheet = self._sheet(source)
            if sheet.has_pitch or "file" not in sheet.roles:
                return self._contours([(source.name, each) for each in self._rows(sheet, source.name)], [])
            root = self._settings.audio or source.parent
            return self._clips(root, _sounds(list(walk(root, ()))), (source.name, sheet))
        except UsageError:
            raise
        except DualGlobError as error:
            raise UsageError(f"{source}: {error}") from error

    def _folder(self, root: Path) -> LabelledData:
        folders = list(walk(root, ()))
        tables = sorted(table for folder in folders if not folder.error for table in self._tables(folder.path))
        problems = [
            Problem(str(folder.path), UNREADABLE, f"the folder cannot be read: {folder.error}. Check its permissions.")
            for folder in folders
            if folder.error
        ]
        if sounds := _sounds(folders):
            lists = [table for table in tables if table.parent == root and self._lists_clips(table)]
            if len(lists) > 1:
                raise UsageError(f"{lists[0]} and {lists[1]} both list labelled clips. Give the one to use.")
            data = self.read(lists[0]) if lists else self._clips(root, sounds, None)
            data.problems += problems
            return data
        if not tables:
            raise UsageError(f"{root} holds nothing to read. Give {_KINDS}.")
        if len(tables) == 1 and not problems:
            return self.read(tables[0])
        names = [table.relative_to(root).as_posix() for table in tables]
        contours = []
        for name, (label, speaker) in zip(
            names, read_paths(names, fold_labels=self._describer.fold_labels), strict=True
        ):
            try:
                sheet = self._sheet(root / name, needs_label=not label)
                speaker = self._describer.speaker("", name, default=speaker)[0]
                contours += [(name, each) for each in self._rows(sheet, name, label=label, speaker=speaker)]
            except DualGlobError as error:
                problems.append(Problem(name, UNREADABLE, str(error)))
        return self._contours(contours, problems)

    def _tables(self, folder: Path) -> list[Path]:
        speakers = self._settings.speakers and self._settings.speakers.resolve()
        files = (path for path in folder.iterdir() if fold(path.suffix) in TABLE_SUFFIXES and path.is_file())
        return [path for path in files if not fold(path.name).startswith((".", *_NOTES)) and path.resolve() != speakers]

    def _lists_clips(self, table: Path) -> bool:
        try:
            return "file" in self._sheet(table).roles
        except DualGlobError as error:
            self._describer.skipped.add("a table that gives no labels for clips", f"{table.name}: {error}".rstrip("."))
            return False

    def _sheet(self, path: Path, *, needs_label: bool = True) -> Sheet:
        return read_sheet(path, self._tiers | self._columns, encoding=self._settings.encoding, needs_label=needs_label)

    def _rows(self, sheet: Sheet, name: str, *, label: str = "", speaker: str = "") -> list[Contour]:
        if not sheet.has_pitch:
            raise DualGlobError(
                f"no F0 values and no clips. {list_columns(sheet.columns)} "
                "Name them with --column f0=NAME or --column file=NAME."
            )
        return read_contours(sheet, name, self._describer, label=label, speaker=speaker)

    def _contours(self, contours: list[tuple[str, Contour]], problems: list[Problem]) -> LabelledData:
        return contour_data(contours, problems, self._describer.skipped, step_s=self._step_s)

    def _clips(self, root: Path, sounds: list[Path], table: tuple[str, Sheet] | None) -> LabelledData:
        from praat_dualglob.training.data.clips import read_clips  # Contours need no sound library.

        return read_clips(root, sounds, table, self._describer, self._settings, self._jobs)


def _sounds(folders: Sequence[Folder]) -> list[Path]:
    return sorted(sound for folder in folders for sounds in folder.sounds.values() for sound in sounds)
