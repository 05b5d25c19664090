"""The read speech of SELVAS AI and KAIST, from a clone of github.com/emotiontts/emotiontts_open_db or an indexed copy.

An indexed copy is a folder of FLAC files with an index.tsv, whose columns are file, source and transcript.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from praat_dualglob.errors import UsageError
from praat_dualglob.storage.text import TABLE_ENCODINGS, decode

LICENCE = "CC BY-NC-SA 4.0, for research only"
CREDIT = "Learned from speech by SELVAS AI and KAIST, github.com/emotiontts/emotiontts_open_db"

_CORPUS = "Dataset/SpeechCorpus"
_TRANSCRIPT_FOLDERS = ("transcript", "script")


@dataclass(frozen=True)
class PublicSentence:
    source: str  # the sound's path in the public repository, which names it in any copy
    sound: Path
    transcript: str

    @property
    def speaker(self) -> str:
        """The corpus's own code, such as lmy."""
        return PurePosixPath(self.source).parents[1].name


def read_public_speech(folder: Path) -> list[PublicSentence]:
    """In the order of their sources. Anything else that an index lists is left out, as its licence may differ."""
    sentences = _from_index(folder) if (folder / "index.tsv").is_file() else _from_clone(folder)
    if found := sorted(sentences, key=lambda sentence: sentence.source):
        return found
    raise UsageError(
        f"{folder} holds none of the public speech. Name a clone of github.com/emotiontts/emotiontts_open_db."
    )


def _from_index(folder: Path) -> Iterator[PublicSentence]:
    with (folder / "index.tsv").open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["source"].startswith(_CORPUS):
                yield PublicSentence(row["source"], folder / f"{row['file']}.flac", row["transcript"])


def _from_clone(folder: Path) -> Iterator[PublicSentence]:
    for sound in folder.glob(f"{_CORPUS}/**/wav/*.wav"):
        texts = [sound.parents[1] / name / f"{sound.stem}.txt" for name in _TRANSCRIPT_FOLDERS]
        if text := next(filter(Path.is_file, texts), None):
            first_line = decode(text.read_bytes(), TABLE_ENCODINGS)[0].strip().partition("\n")[0]
            yield PublicSentence(sound.relative_to(folder).as_posix(), sound, first_line.strip())
