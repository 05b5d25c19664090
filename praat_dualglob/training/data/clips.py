"""One sound clip for each AP, with the labels in a table or in the clips' paths."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import file_digest
from pathlib import Path, PurePosixPath

from praat_dualglob.audio.sound import open_audio
from praat_dualglob.corpus.discovery import AMBIGUOUS, NO_SOUND, Recording
from praat_dualglob.errors import DualGlobError, Problem
from praat_dualglob.pipeline import pitch_of
from praat_dualglob.pitch.track import TrackerSettings
from praat_dualglob.runner import map_corpus, workers_for
from praat_dualglob.settings import Settings
from praat_dualglob.storage.names import as_excel_saves, file_key, fold
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.training.data.labelled import CLIPS, LabelledData
from praat_dualglob.training.data.lone import Describer, describe, lone_ap, placed, read_paths
from praat_dualglob.training.data.sheets import Sheet
from praat_dualglob.utterance import Label, Utterance
from praat_dualglob.workers import Progress, Task

LONGEST_CLIP_S = 10
_AUDIBLE_DB = 35  # below the loudest frame
_FINGERPRINT_DIGITS = 12


def read_clips(
    root: Path,
    sounds: Sequence[Path],
    table: tuple[str, Sheet] | None,
    describer: Describer,
    settings: Settings,
    jobs: int | None,
) -> LabelledData:
    """`sounds` lie under `root`; `table` is the name and content of the table of labels, if there is one."""
    names = [sound.relative_to(root).as_posix() for sound in sounds]
    by_path = dict(zip(names, read_paths(names, fold_labels=describer.fold_labels), strict=True))
    problems: list[Problem] = []
    clips = _from_table(*table, by_path, describer, problems) if table else _from_paths(by_path, describer)
    recordings = [Recording((root / name).with_suffix(".TextGrid"), root / name, name, "", "") for name in clips]

    def read(tracker: TrackerSettings, progress: Progress) -> Iterator[list[Utterance] | Problem]:
        def task_for(each: Recording) -> Task:
            return partial(_with_pitch, root / each.name, clips[each.name], settings, tracker)

        with workers_for(recordings, jobs) as workers:
            yield from map_corpus(workers, task_for, recordings, progress)

    return LabelledData(
        CLIPS, len(clips), read, True, problems, describer.skipped, lone=describe(clips.values(), has_sound=True)
    )


def _from_paths(by_path: dict[str, tuple[str, str]], describer: Describer) -> dict[str, Utterance]:
    phrases = {}
    for name, (pattern, folders) in by_path.items():
        if pattern:
            phrases[name] = lone_ap(Label(pattern), *describer.speaker("", name, default=folders))
        else:
            reason = "a sound with no TextGrid, no table of files and labels, and no folder named for its pattern"
            describer.skipped.add(reason, name)
    return phrases


def _from_table(
    table: str, sheet: Sheet, by_path: dict[str, tuple[str, str]], describer: Describer, problems: list[Problem]
) -> dict[str, Utterance]:
    by_ending, by_whole, by_number = defaultdict(list), defaultdict(list), defaultdict(list)
    for name in by_path:
        parts = file_key(name)
        by_whole[parts].append(name)
        for first in range(len(parts)):
            by_ending[parts[first:]].append(name)
        if parts[-1].isdecimal():
            by_number[as_excel_saves(parts[-1])].append(name)
    phrases: dict[str, Utterance] = {}
    listed = set()
    for row in sheet.rows:
        file, where = sheet.cell(row, "file"), f"{sheet.unit} {row.line} of {table}"
        parts = file_key(file)
        # The table may give less of the path, or more: that of the computer where it was made.
        longer = (by_whole[parts[first:]] for first in range(len(parts)) if parts[first:] in by_whole)
        found = by_whole.get(parts) or by_ending.get(parts) or next(longer, by_number.get(file, []))
        if len(found) > 1:
            own = fold(sheet.cell(row, "speaker"))
            found = [name for name in found if own in file_key(name)[:-1]] or found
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


def _with_pitch(sound: Path, clip: Utterance, settings: Settings, tracker: TrackerSettings) -> list[Utterance]:
    track = pitch_of(open_audio(sound, channel=settings.channel), tracker, settings.method)
    if (duration_s := len(track.f0_hz) * track.step_s) > LONGEST_CLIP_S + track.step_s:
        raise DualGlobError(
            f"the clip lasts {duration_s:.0f} s, too long for one AP. Cut it, or mark its APs in a TextGrid."
        )
    audible_s = track.times_s[track.intensity_db >= track.intensity_db.max() - _AUDIBLE_DB]
    span = Item(float(audible_s[0]) - track.step_s / 2, float(audible_s[-1]) + track.step_s / 2)
    with sound.open("rb") as file:
        digest = file_digest(file, "sha256").hexdigest()
    return [placed(clip, track, span, digest[:_FINGERPRINT_DIGITS])]
