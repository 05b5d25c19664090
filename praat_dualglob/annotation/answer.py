"""What the model says about one AP."""

from dataclasses import dataclass

from praat_dualglob.ktobi.patterns import PATTERNS, UNKNOWN
from praat_dualglob.ktobi.units import Phrase, Tone


@dataclass(frozen=True)
class Answer:
    """Where there is too little pitch to judge, `reason` says why and there are no probabilities or tones."""

    phrase: Phrase
    probabilities: tuple[float, ...]  # in the order of PATTERNS
    ip_final: bool
    boundary_tone: str  # empty inside an IP, and where the pattern is unknown
    tones: tuple[Tone, ...]
    flags: tuple[str, ...]  # lower-case words joined by hyphens, the phrase's own among them
    reason: str = ""

    @property
    def ranking(self) -> list[tuple[str, float]]:
        """Patterns with their probabilities, likeliest first."""
        return sorted(zip(PATTERNS, self.probabilities, strict=False), key=lambda pair: -pair[1])

    @property
    def pattern(self) -> str:
        return self.ranking[0][0] if self.probabilities else UNKNOWN
