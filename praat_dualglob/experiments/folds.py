"""Cross-validation folds."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from praat_dualglob.errors import UsageError
from praat_dualglob.experiments.protocol import SEED, Protocol
from praat_dualglob.training.examples import Examples


def sample(examples: Examples, protocol: Protocol) -> Examples:
    if not protocol.most_aps or len(examples) <= protocol.most_aps:
        return examples
    return examples[np.sort(np.random.default_rng(SEED).permutation(len(examples))[: protocol.most_aps])]


def held_out(examples: Examples, protocol: Protocol) -> list[NDArray[np.bool_]]:
    """For each fold that is to be run, which examples it tests on."""
    sizes, folds = np.bincount(examples.patterns), protocol.folds
    if np.count_nonzero(sizes) < 2:
        raise UsageError("an experiment needs APs of at least two different patterns.")
    if sizes.max() < folds:
        raise UsageError(f"no pattern has {folds} APs, one for each fold. Label more APs, or lower --folds.")
    by_speaker = protocol.split == "speaker"
    if by_speaker and (speakers := len(set(examples.speakers))) < folds:
        raise UsageError(
            f"--split speaker needs a speaker for each of the {folds} folds, but there are only {speakers}. "
            "Lower --folds, or say who speaks with --speaker or --speakers."
        )
    splitter = (StratifiedGroupKFold if by_speaker else StratifiedKFold)(folds, shuffle=True, random_state=SEED)
    rows = np.arange(len(examples))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # such a class is absent from some folds
        splits = list(splitter.split(rows, examples.patterns, examples.speakers if by_speaker else None))
    return [np.isin(rows, test) for _, test in splits if len(test)][: protocol.run_folds]
