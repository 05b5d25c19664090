"""Train a phraser: on real junctures, and on simulated ones, which teach it the melody of an AP's edge."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise
from random import Random

import numpy as np
import torch
from torch import Tensor, nn

from praat_dualglob.contours.inputs import Contours
from praat_dualglob.model.array_encoder import ArrayEncoder
from praat_dualglob.model.encoder import Encoder
from praat_dualglob.model.phraser import Phraser
from praat_dualglob.model.recipe import EncoderSettings, TrainingSettings
from praat_dualglob.phrasing.junctures import CHANNELS, find_junctures
from praat_dualglob.simulation.utterances import simulate_speakers
from praat_dualglob.training.examples import UNLABELLED, Examples, join_examples
from praat_dualglob.training.loop import train_epochs
from praat_dualglob.training.objective import Batch
from praat_dualglob.training.tuning import head_of
from praat_dualglob.utterance import AP, Utterance

_TRAINING = TrainingSettings(epochs=3, batch_size=256, learning_rate=2e-2, anneal=True, weight_decay=1e-3)
_DROPOUT = 0.2  # of the input, since a few thousand real junctures are soon learned by heart
_SPLIT_PER_SYLLABLE = 0.15  # the chance that a simulated AP has several words


class _EdgeLoss(nn.Module):
    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.encoder = Encoder(CHANNELS, settings)
        self.head = nn.Linear(self.encoder.width, 2)

    def forward(self, batch: Batch) -> Tensor:
        windows = batch.contours * (torch.rand_like(batch.contours) >= _DROPOUT) / (1 - _DROPOUT)
        return nn.functional.cross_entropy(self.head(self.encoder(windows)), batch.patterns)


def train_phraser(junctures: Examples, settings: EncoderSettings, *, seed: int) -> Phraser:
    torch.manual_seed(seed)
    objective = _EdgeLoss(settings)
    for _ in train_epochs(objective, junctures, _TRAINING, torch.device("cpu")):
        pass
    return Phraser(ArrayEncoder(CHANNELS, settings, objective.encoder.state), head_of(objective.head))


def junctures_of(utterances: Sequence[Utterance]) -> Examples:
    """The open junctures of those that have both words and APs. In place of a pattern, 1 stands for an AP's edge."""
    parts = []
    for utterance in (each for each in utterances if each.words):
        junctures, ends_s = find_junctures(utterance), {ap.end_s for ap in utterance.aps}
        edges = np.array([word.end_s in ends_s for word in junctures.words[:-1]], np.int64)[junctures.is_open]
        lengths, blank = np.full(len(edges), junctures.windows.shape[2]), np.full(len(edges), "")
        contours = Contours(junctures.windows, lengths, lengths)
        parts.append(Examples(contours, edges, np.full(len(edges), UNLABELLED), blank, blank, blank, blank))
    return join_examples(parts)


def simulate_junctures(speakers: int, *, seed: int) -> Examples:
    random = Random(seed)
    utterances = [each for own in islice(simulate_speakers(seed=seed), speakers) for each in own]
    return junctures_of(
        [replace(each, words=tuple(word for ap in each.aps for word in _split(ap, random))) for each in utterances]
    )


def _split(ap: AP, random: Random) -> list[AP]:
    """Into words without text, since nonsense has no grammar."""
    syllables, count = ap.syllables, len(ap.syllables)
    cuts = []
    if count > 1 and random.random() < min(_SPLIT_PER_SYLLABLE * count, 0.9):
        cuts = sorted(random.sample(range(1, count), 1 + (count > 5)))
    pieces = [syllables[first:stop] for first, stop in pairwise([0, *cuts, count])]
    return [AP(piece[0].start_s, piece[-1].end_s, "", piece) for piece in pieces]
