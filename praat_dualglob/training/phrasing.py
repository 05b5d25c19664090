"""Train a phraser. Trees do better than a network here, since there are only a few thousand real junctures."""

from collections.abc import Sequence
from typing import NamedTuple

import lightgbm
import numpy as np
from numpy.typing import NDArray

from praat_dualglob.model.phraser import Phraser
from praat_dualglob.phrasing.junctures import find_junctures
from praat_dualglob.training.heads import tree_arrays
from praat_dualglob.utterance import Utterance

_TREES = 400
_BOOSTING = {
    "objective": "binary",
    "num_leaves": 16,
    "max_depth": 7,  # Each level costs time when annotating.
    "learning_rate": 0.05,
    "feature_fraction": 0.15,
    "lambda_l2": 50,
    "min_data_in_leaf": 200,  # which are copies of far fewer junctures
    "max_bin": 31,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}


class LabelledJunctures(NamedTuple):
    measures: NDArray[np.float32]
    is_edge: NDArray[np.bool_]


def junctures_of(utterance: Utterance) -> LabelledJunctures:
    """The open junctures of an utterance that has both words and APs."""
    junctures, ends_s = find_junctures(utterance), {ap.end_s for ap in utterance.aps}
    is_edge = np.array([word.end_s in ends_s for word in junctures.words[:-1]], bool)
    return LabelledJunctures(junctures.measures, is_edge[junctures.is_open])


def train_phraser(junctures: Sequence[LabelledJunctures], *, seed: int) -> Phraser:
    measures, is_edge = (np.concatenate(parts) for parts in zip(*junctures, strict=True))
    booster = lightgbm.train(_BOOSTING | {"seed": seed}, lightgbm.Dataset(measures, is_edge), _TREES)
    return Phraser(*tree_arrays(booster))
