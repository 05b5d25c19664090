"""The prosodic units that every layer passes around. Times are on the TextGrid's clock."""

from dataclasses import dataclass
from hashlib import blake2b


@dataclass(frozen=True, slots=True)
class Syllable:
    start_s: float
    end_s: float
    text: str = ""


@dataclass(frozen=True, slots=True)
class Phrase:
    """An accentual phrase (AP), or a word that may become part of one.

    `syllables` are in order and lie within the phrase; there is at least one.
    `ip_final` is None unless the user's tiers say whether an intonation phrase (IP) ends here.
    `flags` holds doubts about the phrase's own times or text.
    """

    start_s: float
    end_s: float
    text: str
    syllables: tuple[Syllable, ...]
    ip_final: bool | None = None
    flags: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        """Recognises this AP in a copy of its file, without giving its text away."""
        return blake2b(f"{self.start_s:.3f} {self.end_s:.3f} {self.text}".encode(), digest_size=6).hexdigest()


@dataclass(frozen=True, slots=True)
class Tone:
    """A point on the tone tier. `f0_hz` is NaN where no pitch was found there."""

    time_s: float
    symbol: str
    f0_hz: float
