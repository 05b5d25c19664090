"""What every layer passes around: one speaker in one recording, and their APs. Times are on the TextGrid's clock."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from math import inf, nan

from praat_dualglob.pitch.track import NO_PITCH, PitchTrack
from praat_dualglob.textgrid.tiers import SPEAKER_SEPARATOR, Item


@dataclass(frozen=True, slots=True)
class Tone:
    """A point on the tone tier. `f0_hz` is NaN where no pitch is known there."""

    time_s: float
    symbol: str
    f0_hz: float = nan


@dataclass(frozen=True, slots=True)
class Prediction:
    """The model's own answer for one AP. Where `pattern` is `?` there is a `reason` and no confidence."""

    pattern: str
    confidence: float | None = None
    runner_up: str = ""
    runner_up_confidence: float | None = None
    boundary_tone: str = ""  # empty inside an IP, and where the pattern is unknown
    reason: str = ""
    # Of the boundary tone, or of there being none. None where the tiers rule one out, or the tone is X%?.
    boundary_confidence: float | None = field(default=None, kw_only=True)
    # That the AP has just these words. None where the APs were given, or grouped by rules.
    phrasing_confidence: float | None = field(default=None, kw_only=True)
    # Of each pattern, likeliest first. The tiers keep only the first two.
    probabilities: Mapping[str, float] = field(default_factory=dict, kw_only=True, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Label:
    """What a person says of one AP. `ending` is a boundary tone, "" inside an IP, or None if they do not say."""

    pattern: str
    ending: str | None = None


@dataclass(frozen=True, slots=True)
class AP:
    """An accentual phrase, or a word that may become part of one.

    `syllables` are in order and lie within it. `ip_final` is None until the tiers or the model say whether an
    intonation phrase (IP) ends here. `tones` are the model's or, once merged, those that stand in the tiers.
    """

    start_s: float
    end_s: float
    text: str
    syllables: tuple[Item, ...]
    ip_final: bool | None = None
    flags: tuple[str, ...] = ()
    prediction: Prediction | None = None
    label: Label | None = None
    tones: tuple[Tone, ...] = ()

    @property
    def pattern(self) -> str:
        """A person's, else the model's."""
        return self.label.pattern if self.label else self.predicted

    @property
    def boundary_tone(self) -> str:
        if self.label:
            return self.label.ending or ""
        return self.prediction.boundary_tone if self.prediction else ""

    @property
    def predicted(self) -> str:
        return self.prediction.pattern if self.prediction else ""

    @property
    def confidence(self) -> float | None:
        return self.prediction.confidence if self.prediction else None

    @property
    def fingerprint(self) -> str:
        """Recognises this AP in a copy of its file, without giving its text away."""
        return blake2b(f"{self.start_s:.3f} {self.end_s:.3f} {self.text}".encode(), digest_size=6).hexdigest()


@dataclass(frozen=True)
class SpeakerRange:
    """In semitones re 100 Hz. `span_st` runs from the 10th to the 90th percentile."""

    lowest_st: float
    median_st: float
    highest_st: float
    span_st: float
    voiced_frames: int


@dataclass(frozen=True)
class Utterance:
    """One speaker in one recording. Where the tiers give only `words`, `aps` is empty until they are phrased."""

    aps: tuple[AP, ...] = ()
    track: PitchTrack = NO_PITCH
    words: tuple[AP, ...] = ()
    phones: tuple[Item, ...] = ()  # the aligner's, if they are to be written
    transcript: tuple[Item, ...] = ()  # stretches with their text, where the words have still to be found
    voice: str = ""  # the name on this speaker's tiers, where a grid has several
    speaker: str = ""
    sex: str = ""
    derived: tuple[str, ...] = ()  # the tiers that the tool works out, there being none of the user's
    has_word_edges: bool = True  # else each of the `words` is one syllable
    has_ip_ends: bool = False  # the tiers say where IPs end
    unlabelled: tuple[Item, ...] = ()  # stretches of this speaker's speech that no word covers
    doubts: tuple[tuple[str, str], ...] = ()  # about its tiers as a whole, each with its cause
    channel: int | None = None  # of the sound, if this speaker was found to have their own
    guessed_s: frozenset[float] = frozenset()  # syllable edges that are only an even split so far
    pooled: SpeakerRange | None = None  # the range over all of the speaker's recordings, if that is to be used
    extremes_hz: tuple[float, float] | None = None  # where the data came min-max scaled, what stands for 0 and 1
    identity: str = ""  # of an AP that was cut out, whose times and text do not tell it from others

    @property
    def units(self) -> tuple[AP, ...]:
        return self.aps or self.words

    @property
    def prefix(self) -> str:
        """What goes before the names of this speaker's tiers."""
        return self.voice + SPEAKER_SEPARATOR if self.voice else ""

    def with_units(self, units: Iterable[AP]) -> "Utterance":
        return replace(self, aps=tuple(units)) if self.aps else replace(self, words=tuple(units))

    def pauses_s(self, units: Sequence[AP]) -> list[float]:
        """The silence after each of its words or APs; endless after the last. Speech with no label is no pause."""
        starts_s = sorted([inf, *(each.start_s for each in units), *(each.start_s for each in self.unlabelled)])
        return [starts_s[bisect_right(starts_s, (each.start_s + each.end_s) / 2)] - each.end_s for each in units]

    def fingerprint_of(self, ap: AP) -> str:
        return self.identity or ap.fingerprint
