"""One AP as it is scored, whether it comes from a TextGrid or from a table."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Case:
    """None is a value that is not known. `predicted` is `?` where the model declined to answer.

    An ending is "" inside an IP, else a boundary tone. `onset_tone` is the first tone that the spelling predicts,
    or "". An AP with no `reference` still serves the onset score.
    """

    reference: str | None
    predicted: str | None
    confidence: float | None = None
    reference_ending: str | None = None
    predicted_ending: str | None = None
    syllables: int | None = None
    onset_tone: str = ""
    speaker: str = ""
    sex: str = ""
    trained_on: bool = False
