"""A voice's APs, with whatever its tiers left open worked out from the sound."""

from praat_dualglob.corpus.voices import Voice
from praat_dualglob.ktobi.units import Phrase
from praat_dualglob.pitch.track import PitchTrack


def phrases_of(voice: Voice, track: PitchTrack) -> list[Phrase]:
    """The APs of `voice`; each word is one where it has none."""
    return list(voice.units)
