"""A voice's APs, with whatever its tiers left open worked out from the sound."""

from praat_dualglob.corpus.voices import Voice
from praat_dualglob.ktobi.units import Phrase
from praat_dualglob.phrasing.grouping import group_words
from praat_dualglob.phrasing.timing import time_syllables
from praat_dualglob.pitch.track import PitchTrack


def phrases_of(voice: Voice, track: PitchTrack) -> list[Phrase]:
    """The APs of `voice`. Times and boundaries that its tiers give are kept as they are."""
    units = time_syllables(voice.units, voice.guessed_s, track) if voice.guessed_s else list(voice.units)
    return units if voice.has_aps or len(units) < 2 else group_words(units, track)
