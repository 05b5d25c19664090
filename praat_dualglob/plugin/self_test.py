"""The check behind `plugin install` and `plugin status`."""

import numpy as np
import parselmouth

from praat_dualglob.audio.sound import Audio
from praat_dualglob.errors import DualGlobError
from praat_dualglob.pipeline import annotate_grid
from praat_dualglob.plugin.messages import Instruction, Request
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import Grid
from praat_dualglob.textgrid.praat import build_textgrid
from praat_dualglob.textgrid.tiers import Item, Tier

_SR = 16000


def label_a_rise(request: Request) -> list[Instruction]:
    """Take two syllables, low then high, through every step of annotating."""
    f0_hz = np.interp(np.arange(_SR) / _SR, (0.45, 0.6), (170, 240))
    phase = 2 * np.pi * np.cumsum(f0_hz) / _SR
    sound = parselmouth.Sound(sum(0.3 / n * np.sin(n * phase) for n in range(1, 6)), _SR)
    tiers = [Tier("AP", (Item(0.3, 0.7, "나무"),)), Tier("syllable", (Item(0.3, 0.5, "나"), Item(0.5, 0.7, "무")))]
    grid = Grid.from_praat(build_textgrid(tiers, 0, 1))
    [answer] = annotate_grid(Audio.from_praat(sound), grid, Settings()).aps
    if answer.pattern != "LH":
        raise DualGlobError(f"a plain rise was labelled {answer.pattern}, not LH. Install praat-dualglob again.")
    words = Grid.from_praat(build_textgrid([Tier("words", tiers[1].items)], 0, 1))
    annotate_grid(Audio.from_praat(sound), words, Settings(phones=True))  # or a first click would wait for numba
    return []
