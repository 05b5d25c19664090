"""Classifiers on the frozen embedding, as plain arrays that a model file can hold safely."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.float32]
NEVER = -30.0  # the log score of a class that the training data lacked


@dataclass(frozen=True)
class LinearHead:
    weights: Features  # (features, classes)
    bias: Features

    def scores(self, features: Features) -> Features:
        """Log probabilities, up to a constant for each row."""
        return features @ self.weights + self.bias


@dataclass(frozen=True)
class TreeHead:
    """The nodes of all trees, end to end. Children follow their parents; a leaf is its own child."""

    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: NDArray[np.float64]
    children: NDArray[np.int32]  # (nodes, 2): at or below the threshold, above it
    values: Features  # (nodes, outputs)

    def __post_init__(self) -> None:
        nodes = np.arange(len(self.children))[:, None]
        if ((self.children < nodes) | (self.children >= len(nodes))).any():
            raise ValueError("the trees do not lead to leaves")

    def leaves(self, features: Features) -> NDArray[np.int32]:
        """The leaf that each row reaches in each tree."""
        rows = np.arange(len(features))[:, None]
        nodes = np.broadcast_to(self.roots, (len(features), len(self.roots)))
        while True:
            above = features[rows, self.feature[nodes]] > self.threshold[nodes]
            following = self.children[nodes, above.astype(np.intp)]
            if np.array_equal(following, nodes):
                return following
            nodes = following


@dataclass(frozen=True)
class ForestHead(TreeHead):
    """A random forest: each leaf holds the shares of all classes."""

    def scores(self, features: Features) -> Features:
        return np.log(self.values[self.leaves(features)].mean(1) + np.float32(np.exp(NEVER)))


@dataclass(frozen=True)
class BoostedHead(TreeHead):
    """Gradient boosting: each tree adds one number to the score of one class."""

    classes: Features  # (trees, classes), one-hot

    def scores(self, features: Features) -> Features:
        unseen = np.where(self.classes.any(0), 0, NEVER).astype(np.float32)
        return self.values[self.leaves(features), 0] @ self.classes + unseen


Head = LinearHead | ForestHead | BoostedHead
HEADS: dict[str, type[Head]] = {"lr": LinearHead, "rf": ForestHead, "lightgbm": BoostedHead}
