"""How to read a corpus: the choices that every command shares."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CorpusOptions:
    """A tier is given by name or by number; None finds it by its usual names."""

    audio: Path | None = None
    ap_tier: str | None = None
    syllable_tier: str | None = None
    word_tier: str | None = None
    phone_tier: str | None = None
    ip_tier: str | None = None
    break_tier: str | None = None
    speaker: str | None = None  # file, folder or prefix:N
    speakers: Path | None = None
    encoding: str | None = None
    channel: int | None = None  # counts from 1
