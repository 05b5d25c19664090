"""What passes between the Praat scripts and the tool. Both ways it is data, and never script."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from praat_dualglob.errors import UsageError
from praat_dualglob.storage.text import TABLE_ENCODINGS, decode

Instruction = dict[str, str | float]  # one thing for the script to do, named by "kind"

JOB_FILES = "job-[0-9]*.*"
OPTIONS_FORM, FOLDER_FORM = '"Annotate with options..."', '"Annotate a folder..."'

_ALWAYS = ("kind", "text", "tier", "at")
_MOST_LISTED = 30


@dataclass(frozen=True)
class Request:
    """The objects that Praat hands over lie at `stem` with a suffix, in the plugin's folder."""

    stem: Path
    fields: Mapping[str, str]

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def path(self, name: str) -> Path | None:
        """A form's file or folder, or None if the field was left empty."""
        typed = self.text(name).strip('"')  # as Windows copies a path
        path = Path(typed).expanduser()
        # Praat takes an empty or partial path to start in the plugin's folder, where nobody would look.
        if not typed or path == self.stem.parent:
            return None
        if not path.is_absolute() or path.is_relative_to(self.stem.parent):
            raise UsageError(f'"{path.name}" is not a full path. Click Browse to choose the file or folder.')
        return path

    def file(self, name: str) -> Path | None:
        """Called from a script, a form turns an empty file field into that script's folder."""
        path = self.path(name)
        return None if path is None or path.is_dir() else path

    def folder(self) -> Path:
        folder = self.path("folder")
        if folder is None or not folder.is_dir():
            cause = f"{folder} is not a folder" if folder else "no folder was given"
            raise UsageError(f"{cause}. Click Browse to choose the folder that holds the TextGrids.")
        return folder


class PartsWanted(Exception):
    """Has the script repeat its request, with what these rows ask of the Sound."""

    def __init__(self, rows: list[Instruction]) -> None:
        self.rows = rows


def read_request(stem: Path) -> Request:
    text, _ = decode(stem.with_suffix(".request").read_bytes(), TABLE_ENCODINGS)
    return Request(stem, {name: value for name, _, value in (line.partition("\t") for line in text.split("\n"))})


def for_praat(text: str) -> bytes:
    """UTF-16 with its mark is the one encoding that Praat reads whatever its preferences say."""
    return f"\ufeff{text}".encode("utf-16-be", errors="replace")


def reply_bytes(rows: Sequence[Instruction]) -> bytes:
    """A Praat Table."""
    rows = rows or [{"kind": "done"}]
    columns = list(dict.fromkeys([*_ALWAYS, *(name for row in rows for name in row)]))

    def line(cells: Sequence[str | float]) -> str:
        return " ".join([str(len(cells)), *('"' + str(cell).replace('"', '""') + '"' for cell in cells)])

    body = (line([row.get(name, "") for name in columns]) for row in rows)
    head = ('File type = "ooTextFile"', 'Object class = "Table"', line(columns), str(len(rows)))
    return for_praat("\n".join([*head, *body, ""]))


def info(*lines: str) -> list[Instruction]:
    """Lines for the Info window."""
    return [{"kind": "info", "text": line} for line in lines if line]


def listed(lines: Sequence[str]) -> list[str]:
    more = [f"...and {len(lines) - _MOST_LISTED:,} more."] if len(lines) > _MOST_LISTED else []
    return [*lines[:_MOST_LISTED], *more]
