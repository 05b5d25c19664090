"""An AP that stands alone, as a clip or a ready contour: what its row or its path says, and what must be guessed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path, PurePosixPath

import numpy as np

from praat_dualglob.corpus.speakers import SEXES, Speakers
from praat_dualglob.ktobi.hangul import hangul_syllables
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.ktobi.spellings import read_ending, read_label
from praat_dualglob.phrasing.syllables import Syllabifier
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.storage.names import fold
from praat_dualglob.storage.tables import Row
from praat_dualglob.textgrid.speech import Spoken
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.training.data.labelled import UNNAMED, Lone, Skipped
from praat_dualglob.training.data.sheets import Sheet
from praat_dualglob.utterance import AP, Label, Utterance

_MOST_SYLLABLES = 40
_MARGIN_S = 0.35  # of silence on each side, where a recording would have the neighbours
_SILENCE_DB = 45  # below the loudest frame


def lone_ap(label: Label, speaker: str = UNNAMED, sex: str = "", text: str = "", syllables: int = 0) -> Utterance:
    """One AP with no times or pitch yet. It has no syllables if their count is not given."""
    return Utterance((AP(0, 0, text, (Item(0, 0),) * syllables, label=label),), speaker=speaker, sex=sex)


def placed(lone: Utterance, track: PitchTrack, span: Item, identity: str) -> Utterance:
    """Syllables are split evenly; with neither count nor text, their number is guessed from the duration."""
    [ap] = lone.aps
    count = len(ap.syllables) or len(Syllabifier(Spoken(())).split(span._replace(text=ap.text)))
    syllables = tuple(Item(*pair) for pair in pairwise(np.linspace(span.start_s, span.end_s, count + 1).tolist()))
    ap = replace(ap, start_s=span.start_s, end_s=span.end_s, syllables=syllables)
    return replace(lone, aps=(ap,), track=_in_silence(track), identity=identity)


def describe(lone: Iterable[Utterance], *, has_sound: bool) -> Lone:
    aps = [each.aps[0] for each in lone]
    counted = sum(bool(ap.syllables or hangul_syllables(ap.text)) for ap in aps)
    spelled = sum(bool(hangul_syllables(ap.text)) for ap in aps)
    return Lone(has_sound, 2 * counted > len(aps), 2 * spelled > len(aps))


def _in_silence(track: PitchTrack) -> PitchTrack:
    frames = round(_MARGIN_S / track.step_s)

    def padded(values: np.ndarray, filler: float) -> np.ndarray:
        margin = np.full(frames, filler, np.float32)
        return np.concatenate([margin, values, margin], dtype=np.float32)

    quiet_db = float(track.intensity_db.max()) - _SILENCE_DB
    arrays = padded(track.f0_hz, np.nan), padded(track.voicing, 0), padded(track.intensity_db, quiet_db)
    return PitchTrack(track.start_s - frames * track.step_s, track.step_s, *arrays)


@dataclass(frozen=True)
class Describer:
    """Reads the description of lone APs, and notes in `skipped` those that cannot be used."""

    speakers: Speakers
    skipped: Skipped
    fold_labels: bool

    def from_row(self, sheet: Sheet, row: Row, file: str, *, label: str = "", speaker: str = "") -> Utterance | None:
        """`label` and `speaker` serve where the table has no such column."""
        where = f"{file}, {sheet.unit} {row.line}"
        label = sheet.cell(row, "label") if "label" in sheet.roles else label
        spelling = read_label(label, fold=self.fold_labels)
        if not spelling.pattern:
            if label.replace(".", "").isdecimal():
                self.skipped.add("a class number; write the pattern, such as LHLH", f'"{label}" in {where}')
            elif label:
                self.skipped.add(spelling.problem or "no pattern", f'"{label}" in {where}')
            else:
                self.skipped.add("no label", where)
            return None
        ending = spelling.ending
        if "boundary" in sheet.roles and not ending:
            mark = row.cells[sheet.roles["boundary"]]
            ending = read_ending(mark).ending if mark else ending
        if "speaker" in sheet.roles and not sheet.cell(row, "speaker"):
            raise sheet.fault(row, "no speaker. Fill in every row, without merged cells.")
        count = sheet.number(row, "syllables")
        if not np.isnan(count) and count not in range(1, _MOST_SYLLABLES + 1):
            raise sheet.fault(
                row, f"{count:g} is no number of syllables. Give a whole number from 1 to {_MOST_SYLLABLES}."
            )
        speaker, sex = self.speaker(sheet.cell(row, "speaker"), sheet.cell(row, "file"), default=speaker)
        sex = SEXES.get(sheet.cell(row, "sex").casefold(), sheet.cell(row, "sex")) or sex
        if speaker == UNNAMED and sex:  # At least men and women get a pitch range each.
            speaker = f"{UNNAMED} {sex}"
        text = sheet.cell(row, "text")
        return lone_ap(Label(spelling.pattern, ending), speaker, sex, text, int(np.nan_to_num(count)))

    def speaker(self, named: str, file: str, *, default: str) -> tuple[str, str]:
        """The speaker and sex: as `named`, else as --speaker and --speakers tell from `file`, else the `default`."""
        file = file.replace("\\", "/")
        if not named and PurePosixPath(file).name and (self.speakers.rule or self.speakers.by_file):
            found = self.speakers.identify(file, Path(file))
            if self.speakers.rule not in (None, "folder") or fold(found[0]) in self.speakers.listed or not default:
                return found
        speaker = named or default or UNNAMED
        return self.speakers.listed.get(fold(speaker), (speaker, ""))


def read_paths(names: Sequence[str], *, fold_labels: bool) -> list[tuple[str, str]]:
    """For each file, the pattern that its path gives or "", and its other folders, which name the speaker.

    A speaker may be called H or L, so the labels are at the depth that has the most patterns.
    """
    paths = [PurePosixPath(name) for name in names]
    found = [[read_label(part, fold=fold_labels).pattern or "" for part in path.parent.parts] for path in paths]
    deepest = max(map(len, found), default=0)
    variety = [len({own[depth] for own in found if depth < len(own)} - {""}) for depth in range(deepest)]
    results = []
    for path, own in zip(paths, found, strict=True):
        depth = max((d for d, pattern in enumerate(own) if pattern), key=lambda d: (variety[d], d), default=None)
        words = [word for word in re.split(r"[\W_]+", path.stem) if word in PATTERNS]
        pattern = own[depth] if depth is not None else words[0] if len(words) == 1 else ""
        results.append((pattern, "/".join(part for d, part in enumerate(path.parent.parts) if d != depth)))
    return results
