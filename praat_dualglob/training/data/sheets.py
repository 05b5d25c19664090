"""The rows of a text table, a workbook or an .npz file, with the role of each column."""

import csv
import re
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.ktobi.spellings import read_label
from praat_dualglob.storage.tables import MAX_TABLE_MB, Row, Table, column_name, read_table

# Each role's usual names, in order of preference.
USUAL_NAMES = {
    "label": ("label", "pattern", "tone", "tonal_pattern", "tone_pattern", "tone_label", "class", "y", "성조"),
    "f0": ("f0", "f0_hz", "f0_(hz)", "pitch", "pitch_hz", "pitch_(hz)", "hz", "f0_norm", "contour", "x"),
    "speaker": ("speaker", "speaker_id", "speaker_name", "spk", "subject", "participant", "talker", "화자"),
    "sex": ("sex", "gender", "성별"),
    "syllables": ("syllable", "syllable_count", "n_syllable", "num_syllable", "n_syll", "nsyll", "음절수"),
    "text": ("text", "transcript", "transcription", "hangul", "word", "텍스트", "어절"),
    "boundary": ("boundary", "boundary_tone", "경계성조"),
    "file": ("file", "filename", "file_name", "path", "wav", "sound", "audio", "clip", "파일", "파일명"),
    "id": ("id", "ap_id", "ap", "token", "token_id", "item", "contour_id", "sample_id"),
    "time": ("time", "time_s", "time_(s)", "time_ms", "time_(ms)", "t", "frame", "point"),
    "length": ("length", "n_frame", "num_frame"),
    "duration": ("duration", "duration_s", "duration_(s)", "duration_ms", "duration_(ms)", "dur"),
}  # fmt: skip
_NUMBERED = re.compile(r"(.*?)[_.]?(\d+)")
_PITCH_WORD = re.compile(r"f0|pitch|hz|^f$")
_FEWEST_FRAMES = 3

Columns = Mapping[str, str]  # role -> the user's name for it


TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".npz")
MAX_UNPACKED_MB = 2000
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "--undefined--", "undefined", "-", ".", "?"})
_NO_HEADER = "no header row"
_CLASS_NAMES = ("classes", "class_names", "label_names")
_SAMPLED_ROWS = 200


def parse_columns(choices: Sequence[str]) -> dict[str, str]:
    """The values of --column, each `ROLE=NAME`."""
    columns = {}
    for choice in choices:
        role, _, name = choice.partition("=")
        role = column_name(role)
        if role not in USUAL_NAMES or not name.strip():
            raise UsageError(
                f"--column {choice} is not ROLE=NAME, as in speaker=Subject. Roles: {', '.join(USUAL_NAMES)}."
            )
        columns[role] = name
    return columns


def spellings_of(role: str) -> list[str]:
    return [name + plural for name in USUAL_NAMES[role] for plural in ("", "s")]


def find_roles(names: Collection[str], chosen: Columns) -> dict[str, str]:
    """The column of each role that has one. A chosen `f0` may instead be what numbered columns begin with."""
    roles = {role: column_name(name) for role, name in chosen.items()}
    for role, name in roles.items():
        if name not in names and not (role == "f0" and frame_columns(names, name)):
            raise DualGlobError(f'no column "{chosen[role]}" for the {role}. {list_columns(names)}')
    free = set(names) - set(roles.values())
    for role in USUAL_NAMES.keys() - roles.keys():
        if found := next((name for name in spellings_of(role) if name in free), None):
            roles[role] = found
    return roles


def frame_columns(names: Collection[str], prefix: str | None = None) -> list[str]:
    """The numbered columns of a wide table, such as f0_1 to f0_200, in the order of their numbers."""
    families = _families(names)
    if prefix is not None:
        wanted = prefix.rstrip("_.")
        return families.get(wanted) or [name for name in families.get(wanted[:-1], []) if name.startswith(wanted)]
    likely = [stem for stem in families if _PITCH_WORD.search(stem)] or list(families)
    if len(likely) > 1:
        firsts = " and ".join(families[stem][0] for stem in likely)
        raise DualGlobError(f"numbered columns begin at {firsts}. Say which hold F0, as in --column f0={likely[0]}.")
    return families[likely[0]] if likely else []


def _families(names: Collection[str]) -> dict[str, list[str]]:
    numbered: dict[str, list[tuple[int, str]]] = {}
    for name in names:
        if match := _NUMBERED.fullmatch(name):
            numbered.setdefault(match[1], []).append((int(match[2]), name))
    return {stem: [name for _, name in sorted(own)] for stem, own in numbered.items() if len(own) >= _FEWEST_FRAMES}


def list_columns(names: Collection[str]) -> str:
    """The sentence that lets a user pick a column. A run of numbered ones is shown by its ends."""
    runs = {name: f"{run[0]} to {run[-1]}" for run in _families(names).values() for name in run}
    return f"Columns here: {', '.join(dict.fromkeys(runs.get(name, name) for name in names))}."


@dataclass(frozen=True)
class Sheet:
    """`frames` names the F0 columns of a wide table. `matrix` holds the F0 of an .npz file, row for row."""

    rows: tuple[Row, ...]
    columns: tuple[str, ...]
    roles: dict[str, str]
    frames: tuple[str, ...] = ()
    matrix: NDArray[np.float64] | None = None
    unit: str = "line"

    @property
    def has_pitch(self) -> bool:
        return self.matrix is not None or bool(self.frames) or "f0" in self.roles

    def cell(self, row: Row, role: str) -> str:
        """Empty where the column or the value is missing."""
        text = row.cells[self.roles[role]] if role in self.roles else ""
        return "" if text.casefold() in MISSING else text

    def number(self, row: Row, role: str) -> float:
        return self.parse(self.cell(row, role), row, self.roles.get(role, role))

    def parse(self, text: str, row: Row, column: str) -> float:
        """NaN where missing. A comma is a decimal mark."""
        try:
            return float(text)
        except ValueError:
            if text.casefold() in MISSING:
                return np.nan
        try:
            return float(re.sub(r"(?i)^'|\s*hz$", "", normalize("NFKC", text)).replace(",", ".").replace("\u2212", "-"))
        except ValueError:
            raise self.fault(
                row, f'"{text}" in column {column} is not a number. Correct it, or empty the cell.'
            ) from None

    def fault(self, row: Row, message: str) -> DualGlobError:
        return DualGlobError(f"{self.unit} {row.line}: {message}")


def read_sheet(path: Path, chosen: Columns, *, encoding: str | None, needs_label: bool = True) -> Sheet:
    if path.suffix.lower() == ".npz":
        sheet = _from_arrays(read_arrays(path), chosen)
    else:
        with _as_text(path) as text:
            table = _with_label_header(text, chosen, encoding if text == path else None, needs_label=needs_label)
        roles = find_roles(table.columns, chosen)
        is_long = "f0" in chosen and roles["f0"] in table.columns
        frames = () if is_long else frame_columns(table.columns, roles["f0"] if "f0" in chosen else None)
        sheet = Sheet(table.rows, table.columns, roles, tuple(frames), unit="line" if text == path else "row")
    if {"predicted", "source", "runner_up"} <= set(sheet.columns):
        raise DualGlobError(
            "this is a table of the model's own answers. To learn from the APs that a person has checked, "
            "give the folder of TextGrids with --label-tier dg-pattern."
        )
    if "label" not in chosen:  # Of `label` and `pattern`, one may hold the words.
        candidates = [name for name in spellings_of("label") if name in sheet.columns]
        if candidates:
            rows = sheet.rows[:_SAMPLED_ROWS]
            sheet.roles["label"] = max(
                candidates, key=lambda c: sum(bool(read_label(r.cells[c]).pattern) for r in rows)
            )
    if needs_label and "label" not in sheet.roles:
        raise DualGlobError(f"no labels. {list_columns(sheet.columns)} Name them with --column label=NAME.")
    if not sheet.rows:
        raise DualGlobError("the table has a header but no rows.")
    return sheet


def _with_label_header(path: Path, chosen: Columns, encoding: str | None, *, needs_label: bool) -> Table:
    """The header is the row that names the labels, so that titles above it do no harm."""
    if "label" in chosen:
        attempts: list[tuple[str, dict[str, str]]] = [(column_name(chosen["label"]), {})]
    else:
        attempts = [("label", {"pattern": "label"})]
        attempts.append(("label", dict.fromkeys(spellings_of("label")[1:], "label")))
    for required, aliases in attempts:
        try:
            return read_table(path, required=[required], aliases=aliases, encoding=encoding)
        except DualGlobError as error:
            if not str(error).startswith(_NO_HEADER):
                raise
    table = read_table(path, encoding=encoding)
    if needs_label and "label" not in chosen:
        raise DualGlobError(
            f"no column of labels. {list_columns(table.columns)} "
            "The first row must name the columns; choose one with --column label=NAME."
        )
    return table


@contextmanager
def _as_text(path: Path) -> Iterator[Path]:
    """A workbook's one filled sheet as CSV, line for row, so that one reader knows what people do to tables."""
    if path.suffix.lower() != ".xlsx":
        yield path
        return
    from openpyxl import load_workbook

    with TemporaryDirectory() as scratch:
        with _unpacking(path, "workbook", "Save it again as .xlsx or CSV"), path.open("rb") as raw:
            filled = []
            with warnings.catch_warnings(action="ignore"):  # about styles and other things that are not read
                for number, sheet in enumerate(load_workbook(raw, read_only=True, data_only=True).worksheets):
                    sheet.reset_dimensions()
                    text = Path(scratch, f"{number}.csv")
                    with text.open("w", encoding="utf-8-sig", newline="") as file:
                        writer, rows = csv.writer(file), 0
                        for row in sheet.iter_rows(values_only=True):
                            writer.writerow(["" if cell is None else " ".join(str(cell).split()) for cell in row])
                            rows += sum(cell is not None for cell in row) > 1
                    if rows > 1:
                        filled.append((sheet.title, text))
        if len(filled) != 1:
            titles = ", ".join(title for title, _ in filled)
            raise DualGlobError(
                f"several sheets hold tables: {titles}. Save each that you want as a CSV file, and give their folder."
                if filled
                else "no sheet holds a table."
            )
        yield filled[0][1]


@contextmanager
def _unpacking(path: Path, kind: str, remedy: str) -> Iterator[None]:
    try:
        with zipfile.ZipFile(path) as archive:
            size_mb = sum(member.file_size for member in archive.infolist()) / 10**6
        if size_mb > MAX_UNPACKED_MB or path.stat().st_size > MAX_TABLE_MB * 10**6:
            raise DualGlobError(
                f"the limit is {MAX_TABLE_MB} MB, and {MAX_UNPACKED_MB:,} MB unpacked. Split the {kind}."
            )
        yield
    except OSError as error:
        raise DualGlobError(f"cannot be read: {error.strerror or error}. {remedy}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, SyntaxError, MemoryError) as error:
        raise DualGlobError(f"not a readable {kind} ({error}). {remedy}.") from error


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """The arrays of an .npz file. Those of Python objects are refused: unpickling them could run any code."""
    arrays = {}
    with _unpacking(path, ".npz file", "Save it again with numpy.savez"), np.load(path, allow_pickle=False) as file:
        for name in file.files:
            try:
                arrays[column_name(name)] = np.asarray(file[name])
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                raise DualGlobError(
                    f"the array {name} holds Python objects, which are not safe to open. "
                    "Save text with .astype(str), and contours padded with NaN to one length."
                ) from error
    return arrays


def _from_arrays(arrays: dict[str, NDArray[Any]], chosen: Columns) -> Sheet:
    roles = find_roles(arrays, chosen)
    numeric = [name for name, array in arrays.items() if array.ndim > 1 and array.dtype.kind in "fiu"]
    name = roles.get("f0") or (numeric[0] if len(numeric) == 1 else "")
    if name not in arrays or arrays[name].dtype.kind not in "fiu" or not arrays[name].ndim:
        raise DualGlobError(f"no array of F0 values. {list_columns(arrays)} Name it with --column f0=NAME.")
    f0 = arrays[name]
    if sum(size > 1 for size in f0.shape[1:]) > 1 or not f0.size:
        raise DualGlobError(f"the array {name} has the shape {f0.shape}. It must have one row of F0 for each AP.")
    roles["f0"] = name
    names = next((_texts(arrays[each]) for each in _CLASS_NAMES if each in arrays), None)
    cells = {}
    for role, column in roles.items():
        if role == "f0" and f0.ndim > 1:
            continue
        if arrays[column].size != len(f0):
            raise DualGlobError(
                f"the array {column} has {arrays[column].size:,} values, but {name} has {len(f0):,} rows."
            )
        cells[column] = _texts(arrays[column])
        if role == "label" and names:
            numbered = {str(number): label for number, label in enumerate(names)}
            cells[column] = [numbered.get(cell, cell) for cell in cells[column]]
    rows = tuple(Row(i + 1, {column: texts[i] for column, texts in cells.items()}) for i in range(len(f0)))
    matrix = f0.reshape(len(f0), -1).astype(np.float64) if f0.ndim > 1 else None
    return Sheet(rows, tuple(cells), roles, matrix=matrix, unit="row")


def _texts(array: NDArray[Any]) -> list[str]:
    values = array.ravel().tolist()
    return [(value.decode() if isinstance(value, bytes) else str(value)).strip() for value in values]
