"""Contours whose pattern is plain to see, for tests of whatever learns."""

from dataclasses import replace

import numpy as np

from praat_dualglob.contours.inputs import Contours
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.model.recipe import PAPER, EncoderSettings
from praat_dualglob.training.examples import UNLABELLED, Examples

SMALL = replace(
    PAPER,
    encoder=EncoderSettings(channels=(8, 8, 16, 16, 16, 32)),
    training=replace(PAPER.training, epochs=4, batch_size=16),
)


def toy_examples(count=48, *, patterns=("LH", "HL", "LHLH"), longest=32, seed=0):
    """Straight lines between each pattern's tones, with noise, in the paper's layout. Two women and two men."""
    random = np.random.default_rng(seed)
    labels = [patterns[row % len(patterns)] for row in range(count)]
    lengths = random.integers(longest // 2, longest + 1, count)
    values = np.zeros((count, 1, PAPER.contour.frames), np.float32)
    for row, (label, length) in enumerate(zip(labels, lengths, strict=True)):
        tones = [0.8 if tone == "H" else 0.2 for tone in label]
        line = np.interp(np.linspace(0, len(tones) - 1, length), range(len(tones)), tones)
        values[row, 0, :length] = line + random.normal(0, 0.02, length)
    speakers = np.arange(count) * 4 // count
    return Examples(
        Contours(values, lengths, np.array([len(label) for label in labels])),
        np.array([PATTERNS.index(label) for label in labels]),
        np.full(count, UNLABELLED),
        np.array([label[0] for label in labels]),
        np.array(["a", "b", "c", "d"])[speakers],
        np.array(["F", "M", "F", "M"])[speakers],
        np.full(count, ""),
    )
