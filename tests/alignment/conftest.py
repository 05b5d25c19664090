from dataclasses import dataclass

import numpy as np
import pytest
import soxr

from praat_dualglob.audio.sound import open_audio
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.speech import Spoken
from praat_dualglob.textgrid.tiers import Item


@dataclass(frozen=True)
class Sentence:
    samples: np.ndarray
    aps: list[Item]
    units: list[list[Item]]
    sr: int = 16000

    @property
    def end_s(self):
        return len(self.samples) / self.sr

    @property
    def text(self):
        return " ".join(ap.text for ap in self.aps)

    @property
    def syllables(self):
        return [syllable for unit in self.units for syllable in unit]


def read_sentence(sound):
    audio = open_audio(sound)
    tiers = {tier.name: tier.items for tier in read_grid(sound.with_suffix(".TextGrid")).tiers}
    aps = list(tiers["AP"])
    samples = soxr.resample(audio.part(0, audio.end_s), audio.sr, Sentence.sr)
    return Sentence(samples, aps, [Spoken(tiers["syllable"]).within(ap) for ap in aps])


@pytest.fixture(scope="session")
def synthetic(examples):
    """The examples by name. Their times are exact."""
    return {sound.stem: read_sentence(sound) for sound in sorted(examples.glob("*/*.wav"))}


@pytest.fixture(scope="session")
def talks(speech):
    """Real speech that the weights did not learn from, with koreanfa's times."""
    return [read_sentence(sound) for sound in sorted(speech.glob("more-talks/*/*.flac"))[::3]]
