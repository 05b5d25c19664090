"""Learned phrasing: boosted trees say at each juncture between two words whether an AP ends."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.model.heads import TreeHead
from praat_dualglob.phrasing.junctures import Junctures, find_junctures
from praat_dualglob.phrasing.utterances import join_words
from praat_dualglob.utterance import Utterance


@dataclass(frozen=True)
class Phraser(TreeHead):
    """The leaves add up to the log odds of an AP's edge."""

    def phrase(self, utterance: Utterance) -> tuple[Utterance, list[float]]:
        """With APs; and for each the probability that it has just these words."""
        junctures = find_junctures(utterance)
        edges = np.concatenate([[1], self.edge_chances(junctures), [1]])
        aps, confidences = [], []
        for first, stop in pairwise(np.flatnonzero(edges >= 0.5).tolist()):
            aps.append(join_words(junctures.words[first:stop]))
            confidences.append(float(edges[first] * edges[stop] * (1 - edges[first + 1 : stop]).prod()))
        return replace(utterance, aps=tuple(aps)), confidences

    def edge_chances(self, junctures: Junctures) -> NDArray[np.float64]:
        chances = np.ones(len(junctures.is_open))
        log_odds = self.values[self.leaves(junctures.measures), 0].sum(1, dtype=np.float64)
        chances[junctures.is_open] = (1 + np.tanh(log_odds / 2)) / 2
        return chances
