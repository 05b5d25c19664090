"""One sound clip for each AP, with the labels in a table or in the clips' paths."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from praat_dualglob.corpus.discovery import AMBIGUOUS, NO_SOUND, Problem
from praat_dualglob.corpus.file_names import SOUND_SUFFIXES, as_excel_saves, fold
from praat_dualglob.corpus.tiers import Item
from praat_dualglob.errors import DualGlobError
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.training.data.cache import cached_pitch
from praat_dualglob.training.data.labelled import CLIPS, LabelledData, Source
from praat_dualglob.training.data.lone_phrases import Describer, LonePhrase, describe, read_paths
from praat_dualglob.training.data.sheets import Sheet
from praat_dualglob.training.examples import LabelledVoice

LONGEST_CLIP_S = 10
_AUDIBLE_DB = 35  # below the loudest frame
_FINGERPRINT_DIGITS = 12


def read_clips(
    root: Path,
    sounds: Sequence[Path],
    table: tuple[str, Sheet] | None,
    describer: Describer,
    *,
    pitch: str,
    channel: int | None,
) -> LabelledData:
    """`sounds` lie under `root`; `table` is the name and content of the table of labels, if there is one."""
    names = [sound.relative_to(root).as_posix() for sound in sounds]
    by_path = dict(zip(names, read_paths(names, fold_labels=describer.fold_labels), strict=True))
    problems: list[Problem] = []
    phrases = _from_table(*table, by_path, describer, problems) if table else _from_paths(by_path, describer)
    sources = [
        Source(name, partial(_with_pitch, root, name, phrase, pitch, channel)) for name, phrase in phrases.items()
    ]
    return LabelledData(
        CLIPS, sources, True, problems, describer.skipped, lone=describe(phrases.values(), has_sound=True)
    )


def _from_paths(by_path: dict[str, tuple[str, str]], describer: Describer) -> dict[str, LonePhrase]:
    phrases = {}
    for name, (pattern, folders) in by_path.items():
        if pattern:
            phrases[name] = LonePhrase(pattern, None, *describer.speaker("", name, default=folders))
        else:
            reason = "a sound with no TextGrid, no table of files and labels, and no folder named for its pattern"
            describer.skipped.add(reason, name)
    return phrases


def _from_table(
    table: str, sheet: Sheet, by_path: dict[str, tuple[str, str]], describer: Describer, problems: list[Problem]
) -> dict[str, LonePhrase]:
    by_ending, by_whole, by_number = defaultdict(list), defaultdict(list), defaultdict(list)
    for name in by_path:
        parts = _parts(name)
        by_whole[parts].append(name)
        for first in range(len(parts)):
            by_ending[parts[first:]].append(name)
        if parts[-1].isdecimal():
            by_number[as_excel_saves(parts[-1])].append(name)
    phrases: dict[str, LonePhrase] = {}
    listed = set()
    for row in sheet.rows:
        file, where = sheet.cell(row, "file"), f"{sheet.unit} {row.line} of {table}"
        parts = _parts(file)
        # The table may give less of the path, or more: that of the computer where it was made.
        longer = (by_whole[parts[first:]] for first in range(len(parts)) if parts[first:] in by_whole)
        found = by_whole.get(parts) or by_ending.get(parts) or next(longer, by_number.get(file, []))
        if len(found) > 1:
            own = fold(sheet.cell(row, "speaker"))
            found = [name for name in found if own in _parts(name)[:-1]] or found
            found = [name for name in found if fold(name).endswith(fold(PurePosixPath(file).suffix))] or found
        listed.update(found)
        phrase = describer.from_row(sheet, row, table, speaker=by_path[found[0]][1] if found else "")
        if phrase is None:
            continue
        if not found:
            message = f"no such sound, though {where} names it. If the clips lie elsewhere, use --audio."
            problems.append(Problem(file or table, NO_SOUND, message))
        elif len(found) > 1:
            message = f"{where} may mean {found[0]} or {found[1]}. Write the clip's folder too."
            problems.append(Problem(file, AMBIGUOUS, message))
        elif phrases.setdefault(found[0], phrase) != phrase:
            raise DualGlobError(f"{where}: {file} is described differently above. Give one row for each clip.")
    for name in by_path:
        if name not in listed:
            describer.skipped.add(f"a sound that {table} does not list", name)
    return phrases


def _parts(file: str) -> tuple[str, ...]:
    path = PurePosixPath(fold(file).replace("\\", "/"))
    return (path.with_suffix("") if path.suffix in SOUND_SUFFIXES else path).parts


def _with_pitch(
    root: Path, name: str, phrase: LonePhrase, pitch: str, channel: int | None, tracker: TrackerSettings
) -> list[LabelledVoice]:
    track, start_s, end_s, digest = cached_pitch(root / name, tracker, method=pitch, channel=channel)
    if end_s - start_s > LONGEST_CLIP_S:
        raise DualGlobError(
            f"the clip lasts {end_s - start_s:.0f} s, too long for one AP. Cut it, or mark its APs in a TextGrid."
        )
    audible_s = track.times_s[track.intensity_db >= track.intensity_db.max() - _AUDIBLE_DB]
    span = Item(float(audible_s[0]) - track.step_s / 2, float(audible_s[-1]) + track.step_s / 2, "")
    return [phrase.voice(track, span, file=name, identity=digest[:_FINGERPRINT_DIGITS])]
