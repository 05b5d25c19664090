"""Who speaks in a file, by --speaker and --speakers."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.settings import Settings
from praat_dualglob.storage.names import as_excel_saves, file_key, fold
from praat_dualglob.storage.tables import Table, read_table

_ALIASES = {
    **dict.fromkeys(["speakers", "speaker_id", "speaker_name", "화자"], "speaker"),
    **dict.fromkeys(["gender", "성별"], "sex"),
    **dict.fromkeys(["files", "filename", "file_name", "파일", "파일명"], "file"),
}
SEXES = {
    **dict.fromkeys(["f", "female", "w", "woman", "여", "여성", "여자"], "F"),
    **dict.fromkeys(["m", "male", "man", "남", "남성", "남자"], "M"),
    **dict.fromkeys(["na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "?"], ""),
}


@dataclass(frozen=True)
class Speakers:
    """The keys of all tables are folded. `more` and `more_by_file` have the other columns of --speakers."""

    rule: str | None = None
    by_file: dict[tuple[str, ...], str] = field(default_factory=dict)
    listed: dict[str, tuple[str, str]] = field(default_factory=dict)
    more: dict[str, dict[str, str]] = field(default_factory=dict)
    more_by_file: dict[tuple[str, ...], dict[str, str]] = field(default_factory=dict)
    more_columns: tuple[str, ...] = ()

    def identify(self, name: str, grid_path: Path) -> tuple[str, str]:
        """The speaker and sex (F, M, the table's own word, or empty) of the recording called `name`."""
        relative = PurePosixPath(normalize("NFC", name)).with_suffix("")
        speaker = self._by_rule(relative, grid_path)
        if not self.listed:
            return speaker, ""
        candidates = [*map(self.by_file.get, _file_keys(grid_path)), speaker]
        if self.rule in (None, "folder"):  # The table may name a folder further up, or the input folder itself.
            candidates += [*reversed(relative.parent.parts), grid_path.absolute().parent.name]
        elif self.rule == "file":
            candidates.append(relative.name)
        keys = [fold(each) for each in candidates if each]
        return self._first_listed(keys, speaker)

    def for_file(self, grid_path: Path) -> "Speakers":
        """Without the other files, which would go to a worker with each."""
        if not self.by_file:
            return self
        own = [key for key in _file_keys(grid_path) if key in self.by_file][:1]
        by_file = {key: self.by_file[key] for key in own}
        return replace(self, by_file=by_file, more_by_file={key: self.more_by_file[key] for key in own})

    def variables(self, speaker: str) -> dict[str, str]:
        """The other columns, after `for_file`: from the file's own row, if it has one for this speaker."""
        own = (self.more_by_file[key] for key, name in self.by_file.items() if name == speaker)
        return next(own, self.more.get(fold(speaker), {}))

    def named(self, voice: str) -> tuple[str, str]:
        """The same for one of several speakers in a grid, who is named by their tiers."""
        return self._first_listed([fold(voice)], voice)

    def _first_listed(self, keys: list[str], otherwise: str) -> tuple[str, str]:
        spellings = [*keys, *map(as_excel_saves, keys)]
        return next((self.listed[key] for key in spellings if key in self.listed), (otherwise, ""))

    def _by_rule(self, relative: PurePosixPath, grid_path: Path) -> str:
        if self.rule and self.rule.startswith("prefix:"):
            return relative.name[: int(self.rule.removeprefix("prefix:"))]
        if self.rule != "file" and relative.parent.name:
            return str(relative.parent)
        return normalize("NFC", grid_path.resolve().parent.name) if self.rule == "folder" else str(relative)


def _file_keys(grid_path: Path) -> list[tuple[str, ...]]:
    parts = file_key(grid_path.absolute().as_posix())
    return [*(parts[skipped:] for skipped in range(len(parts))), (as_excel_saves(parts[-1]),)]


def load_speakers(settings: Settings) -> Speakers:
    """Check --speaker and read the --speakers table."""
    rule = settings.speaker and settings.speaker.strip().lower()
    if rule is not None and not re.fullmatch(r"file|folder|prefix:[1-9]\d{0,3}", rule):
        raise UsageError(
            f"--speaker {settings.speaker} is not known. Use file, folder, or prefix:N for the first N characters "
            "of the file's name, such as prefix:3."
        )
    if settings.speakers is None:
        return Speakers(rule)
    try:
        table = read_table(settings.speakers, required=["speaker"], aliases=_ALIASES, encoding=settings.encoding)
        return _from_table(rule, table)
    except DualGlobError as error:
        raise UsageError(f"{settings.speakers}: {error}") from error


def _from_table(rule: str | None, table: Table) -> Speakers:
    speakers = Speakers(rule, more_columns=tuple(each for each in table.columns if each not in _ALIASES.values()))
    for line, cells in table.rows:
        speaker, sex, file = (cells.get(column, "") for column in ("speaker", "sex", "file"))
        if not speaker:
            raise DualGlobError(f"line {line} has no speaker. Fill in every row, without merged cells.")
        sex = SEXES.get(sex.casefold(), sex)
        speaker, known_sex = speakers.listed.get(fold(speaker), (speaker, ""))
        if sex and known_sex and sex != known_sex:
            raise DualGlobError(f"line {line}: {speaker} is {sex} here and {known_sex} above. Correct one.")
        speakers.listed[fold(speaker)] = speaker, sex or known_sex
        if file and (other := speakers.by_file.setdefault(file_key(file), speaker)) != speaker:
            raise DualGlobError(f"line {line}: {file} is spoken by {speaker} here and by {other} above. Correct one.")
        own = {column: cells[column] for column in speakers.more_columns}
        if file:
            speakers.more_by_file[file_key(file)] = own
        # Of a speaker's several rows, only what is the same in all holds for their other files.
        known = speakers.more.setdefault(fold(speaker), own)
        speakers.more[fold(speaker)] = {name: cell if cell == own[name] else "" for name, cell in known.items()}
    if not speakers.listed:
        raise DualGlobError("the table has a header but no speakers. Add a row for each.")
    return speakers
