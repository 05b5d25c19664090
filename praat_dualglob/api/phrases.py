"""One AP, as Python users get it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import nan
from typing import Any, Literal

from praat_dualglob.annotation.recording import LabelledPhrase
from praat_dualglob.ktobi.units import Syllable, Tone


@dataclass(frozen=True)
class AccentualPhrase:
    """`pattern`, `boundary_tone` and `tones` are as they stand in the tiers, with any correction.

    `predicted`, `confidence`, `runner_up` and `probabilities` are the model's own. Where it could not judge,
    `predicted` is `?`, `confidence` is None and the other two are empty.
    """

    start_s: float
    end_s: float
    text: str
    pattern: str
    confidence: float | None
    runner_up: str
    boundary_tone: str
    flags: tuple[str, ...]
    predicted: str
    source: Literal["model", "person"]
    speaker: str
    syllables: tuple[Syllable, ...] = field(repr=False)
    tones: tuple[Tone, ...] = field(repr=False)
    probabilities: Mapping[str, float] = field(repr=False, hash=False)  # likeliest first


def accentual_phrase(labelled: LabelledPhrase, row: Mapping[str, Any]) -> AccentualPhrase:
    """`row` is the AP's row of the table, so that the two cannot disagree."""
    phrase = labelled.answer.phrase
    heights_hz = {row[name]: row[name.replace("_time", "_hz")] for name in row if name.endswith("_time")}
    return AccentualPhrase(
        phrase.start_s,
        phrase.end_s,
        confidence=row["confidence"],
        flags=tuple((row["flags"] or "").split()),
        source=row["source"],
        syllables=phrase.syllables,
        tones=tuple(
            Tone(time_s, symbol, heights_hz.get(round(time_s, 6)) or nan) for time_s, _, symbol in labelled.entry.points
        ),
        probabilities=dict(labelled.answer.ranking),
        **{name: row[name] or "" for name in ("text", "pattern", "runner_up", "boundary_tone", "predicted", "speaker")},
    )
