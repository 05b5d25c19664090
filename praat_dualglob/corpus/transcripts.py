"""A recording's transcript: plain text, subtitles, or a list of timed labels."""

import re
from collections.abc import Sequence
from math import inf
from pathlib import Path

from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.ktobi.hangul import hangul_syllables
from praat_dualglob.ktobi.reading import spoken_syllables
from praat_dualglob.storage.names import TRANSCRIPT_SUFFIXES, fold
from praat_dualglob.storage.text import TABLE_ENCODINGS, decode, read_bytes
from praat_dualglob.textgrid.tiers import Item

MAX_TRANSCRIPT_MB = 20
BAD_TRANSCRIPT = "unusable transcript"

_SLACK_S = 0.6  # A recogniser's times are off by up to this much.
_TIMED_LINE = re.compile(r"(\d+(?:[.,]\d+)?)\s+(\d+(?:[.,]\d+)?)\s+(.*)")
_PAUSES = ("sil", "sp", "pau")
_HTK_STEP_S = 1e-7


def read_transcript(paths: Sequence[Path], encoding: str | None) -> list[Item]:
    """Stretches with their text. Where there are several files, they must say the same."""
    paths = sorted(paths, key=lambda path: TRANSCRIPT_SUFFIXES.index(fold(path.suffix)))
    first, *others = [_read(path, encoding) for path in paths]
    for path, other in zip(paths[1:], others, strict=True):
        if _said(other) != _said(first):
            raise DualGlobError(f"{paths[0].name} and {path.name} differ. Keep the right one.", BAD_TRANSCRIPT)
    return first


def whole_text(text: str) -> list[Item]:
    """A transcript of all of a sound."""
    return [Item(-inf, inf, " ".join(text.split()))]


def _said(stretches: Sequence[Item]) -> list[str]:
    return spoken_syllables(" ".join(each.text for each in stretches))


def _read(path: Path, encoding: str | None) -> list[Item]:
    try:
        text, _ = decode(read_bytes(path, limit_mb=MAX_TRANSCRIPT_MB), TABLE_ENCODINGS, encoding=encoding)
        if "ooTextFile" in text[:100]:
            raise DualGlobError("this is a file of Praat's, and no transcript. If it is a TextGrid, name it .TextGrid.")
        cues = _subtitles(text, fold(path.suffix)[1:]) if fold(path.suffix) in (".srt", ".vtt") else _timed_lines(text)
        stretches = _joined(cues) if cues else whole_text(text)
        if not any(hangul_syllables(each.text) for each in stretches):
            raise DualGlobError("the transcript has no Hangul. Write what is said in Korean spelling.")
    except UsageError:
        raise
    except DualGlobError as error:
        raise DualGlobError(f"{path.name}: {error}", BAD_TRANSCRIPT) from error
    return stretches


def _subtitles(text: str, kind: str) -> list[Item]:
    import pysubs2

    events = pysubs2.SSAFile.from_string(text, format_=kind)
    if not events:
        raise DualGlobError("no subtitles with times were found. If it is plain text, name it .txt.")
    return [Item(event.start / 1000, event.end / 1000, event.plaintext) for event in events]


def _timed_lines(text: str) -> list[Item]:
    """Audacity's labels, in seconds, or HTK's. None unless every line is one."""
    rows = [_TIMED_LINE.fullmatch(line.strip()) for line in text.split("\n") if line.strip()]
    cues = [Item(float(row[1].replace(",", ".")), float(row[2].replace(",", ".")), row[3]) for row in rows if row]
    if not cues or len(cues) < len(rows):
        return []
    if not all(cue.start_s.is_integer() and cue.end_s.is_integer() for cue in cues):
        return cues
    in_steps = [Item(cue.start_s * _HTK_STEP_S, cue.end_s * _HTK_STEP_S, cue.text) for cue in cues]
    return in_steps if in_steps[-1].end_s > 0.1 else cues if "\t" in text else []  # else numbers that were said


def _joined(cues: Sequence[Item]) -> list[Item]:
    """Cues that follow each other closely are aligned as one, so that a wrong time between them cuts no word."""
    groups: list[tuple[float, float, list[str]]] = []
    for start_s, end_s, text in sorted(cues, key=lambda cue: cue.start_s):
        text = " ".join(text.split())
        if not spoken_syllables(text) or text.lower() in _PAUSES:
            continue
        first_s, last_s, texts = (
            groups.pop() if groups and start_s - groups[-1][1] <= 2 * _SLACK_S else (start_s, end_s, [])
        )
        texts.append(text)
        groups.append((first_s, max(last_s, end_s), texts))
    return [Item(start_s - _SLACK_S, end_s + _SLACK_S, " ".join(texts)) for start_s, end_s, texts in groups]
