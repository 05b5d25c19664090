"""Delimited text tables, as spreadsheets save them and people type them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from praat_dualglob.errors import DualGlobError
from praat_dualglob.storage.text import TABLE_ENCODINGS, decode, read_bytes

MAX_TABLE_MB = 500
_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 30
_INVISIBLE = dict.fromkeys([0x0, 0x200B, 0xFEFF])
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Row(NamedTuple):
    """`cells` has stripped NFC text for every column; `line` is where the row ends in the file."""

    line: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    """`columns` are spelled as `column_name` gives them."""

    columns: tuple[str, ...]
    rows: tuple[Row, ...]


def column_name(heading: str) -> str:
    """Lower case, with `_` for spaces and hyphens: ` Speaker ID` is `speaker_id`."""
    return re.sub(r"[\s_-]+", "_", _clean(heading).casefold())


def read_table(
    path: Path,
    *,
    required: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Table:
    """Read a table whose header is the first row that has all the `required` columns.

    Titles above the header, blank rows and repeats of the header are left out. `aliases` maps other
    names of a column to ours. The caller puts the file's name in front of an error.
    """
    raw = read_bytes(Path(path), limit_mb=MAX_TABLE_MB)
    if raw.startswith(_WORKBOOKS):
        raise DualGlobError("this is a workbook, not a text table. In Excel, save it as CSV UTF-8.")
    text, _ = decode(raw, TABLE_ENCODINGS, encoding=encoding)
    delimiter, header_line, columns = _find_header(text, required, aliases or {})
    named = [column for column in columns if column]
    if twice := next((column for column in named if named.count(column) > 1), None):
        raise DualGlobError(f"line {header_line}: two columns are called {twice}. Rename or remove one.")
    rows, header = [], None
    for line, cells in _records(text, delimiter, strict=True):
        if line == header_line:
            header = cells
        elif header and cells != header:
            if any(cells[len(columns) :]):
                raise DualGlobError(
                    f"line {line} has more cells than the header. Put quotes round a cell that holds {delimiter!r}."
                )
            cells += [""] * (len(columns) - len(cells))
            rows.append(Row(line, {column: cell for column, cell in zip(columns, cells, strict=False) if column}))
    return Table(tuple(named), tuple(rows))


def _clean(cell: str) -> str:
    return normalize("NFC", cell.translate(_INVISIBLE).strip())


def _records(text: str, delimiter: str, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 0
    try:
        for record in reader:
            line = reader.line_num
            if any(cells := [_clean(cell) for cell in record]):
                yield line, cells
    except csv.Error as error:
        raise DualGlobError(f"line {line + 1} cannot be read ({error}). Look for an unclosed quote.") from error


def _find_header(text: str, required: Sequence[str], aliases: Mapping[str, str]) -> tuple[str, int, list[str]]:
    """The delimiter, line and column names of the header: the fullest row that qualifies, and of those the first."""
    found = []
    for delimiter in _DELIMITERS:
        for _, (line, cells) in zip(range(_HEADER_WITHIN_ROWS), _records(text[: 2**17], delimiter), strict=False):
            names = [column_name(cell) for cell in cells]
            names = [aliases[name] if name in aliases and aliases[name] not in names else name for name in names]
            if set(required) <= set(names) and not cells[0].startswith("sep="):
                found.append((delimiter, line, names))
                if not required:
                    break
    if not text.strip():
        raise DualGlobError("the table is empty.")
    if not found:
        raise DualGlobError(
            f"no header row with the columns {', '.join(required)}. The table begins: {text.strip()[:60]!r}. "
            "Name the columns in the first row, and part them with commas, semicolons or tabs."
        )
    return min(found, key=lambda header: (-sum(map(bool, header[2])), header[1]))
