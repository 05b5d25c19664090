"""How the names of a corpus's files are compared."""

from pathlib import PurePosixPath
from unicodedata import normalize

GRID_SUFFIX = ".textgrid"
SOUND_SUFFIXES = (".wav", ".flac", ".mp3", ".aiff", ".aif", ".aifc")
TRANSCRIPT_SUFFIXES = (".srt", ".vtt", ".lab", ".txt")  # those that may have times come first
UNREADABLE_SOUND_SUFFIXES = (".m4a", ".aac", ".ogg", ".opus", ".wma", ".mp4", ".webm", ".amr", ".3gp", ".pcm")
CONVERTING = "Convert it to WAV, with VLC (Media, Convert) or with: ffmpeg -i SOUND NEW.wav"


def fold(name: str) -> str:
    """The same for names that differ only in letter case, or in whether Hangul is composed."""
    return normalize("NFC", name).casefold()


def as_excel_saves(name: str) -> str:
    """Excel makes 7 of 007."""
    return str(int(name)) if name.isdecimal() else name


def file_key(file: str) -> tuple[str, ...]:
    """A path's folded parts, without the extension of a sound or TextGrid."""
    path = PurePosixPath(fold(file).replace("\\", "/"))
    return (path.with_suffix("") if path.suffix in (GRID_SUFFIX, *SOUND_SUFFIXES) else path).parts
