"""Classifiers on the frozen embedding, as plain arrays that a model file can hold safely."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.compiling import Doubles, kernel

Features = NDArray[np.float32]
Nodes = NDArray[np.int32]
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

    roots: Nodes
    feature: Nodes
    threshold: Doubles
    children: Nodes  # (nodes, 2): at or below the threshold, above it
    values: Features  # (nodes, outputs)

    def __post_init__(self) -> None:
        """The kernel checks no bounds, and a model file may be damaged."""
        count = len(self.children)
        shapes = self.children.shape, self.feature.shape, self.threshold.shape, self.roots.ndim, len(self.values)
        indices = self.roots, self.feature, self.children
        if shapes != ((count, 2), (count,), (count,), 1, count) or any(each.dtype.kind != "i" for each in indices):
            raise ValueError("the trees' arrays do not match")
        lowest, highest = min(self.roots.min(), self.feature.min()), max(self.roots.max(), self.children.max())
        if lowest < 0 or highest >= count or (self.children < np.arange(count)[:, None]).any():
            raise ValueError("the trees do not lead to leaves")

    def leaves(self, features: Features) -> Nodes:
        """The leaf that each row reaches in each tree."""
        if self.feature.max() >= features.shape[1]:
            raise ValueError("the trees do not fit their input")
        found = np.empty((len(features), len(self.roots)), np.int32)
        _descend(np.ascontiguousarray(features), self.roots, self.feature, self.threshold, self.children, found)
        return found


@kernel
def _descend(
    features: Features, roots: Nodes, feature: Nodes, threshold: Doubles, children: Nodes, found: Nodes
) -> None:
    for tree in range(len(roots)):
        for row in range(len(features)):
            found[row, tree] = roots[tree]
        is_moving = True
        while is_moving:  # All rows take a step together, so that the processor need not guess at any branch.
            is_moving = False
            for row in range(len(features)):
                node = found[row, tree]
                found[row, tree] = children[node, 1 if features[row, feature[node]] > threshold[node] else 0]
                is_moving |= found[row, tree] != node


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
