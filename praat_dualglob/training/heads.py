"""Fit a head on frozen embeddings with scikit-learn or LightGBM, and keep only its arrays.

Trees grow on as many threads as PyTorch is allowed, so that one setting governs all of training.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from praat_dualglob.errors import UsageError
from praat_dualglob.model.heads import NEVER, BoostedHead, Features, ForestHead, Head, LinearHead

_TREES = 200
Labels = NDArray[np.int64]


def check_head(kind: str) -> None:
    """Before the encoder trains, so that no time is lost."""
    if kind == "lightgbm":
        try:
            import_module(kind)
        except OSError as error:
            raise UsageError(
                "LightGBM needs the OpenMP library. On macOS, run `brew install libomp`; on Linux, install libgomp1."
            ) from error


def fit_head(kind: str, features: Features, labels: Labels, *, classes: int, seed: int, balanced: bool = False) -> Head:
    """`labels` count from 0 to `classes`, and at least two of them occur. `balanced` weighs all alike."""
    fits: dict[str, Callable[..., Head]] = {"lr": fit_linear, "rf": _fit_forest, "lightgbm": _fit_boosted}
    return fits[kind](features, labels, classes, seed, balanced)


def estimator_for(kind: str, labels: Labels, *, seed: int, balanced: bool = False) -> Any:
    """The library's own classifier, not yet fitted."""
    shared = {"class_weight": "balanced" if balanced else None, "random_state": seed}
    if kind == "lr":
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(max_iter=1000, tol=1e-3, **shared)
    trees: dict[str, Any] = {"n_estimators": _TREES, "n_jobs": torch.get_num_threads(), **shared}
    if kind == "rf":
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(**trees)
    from lightgbm import LGBMClassifier

    if sys.platform == "darwin":  # where its threads crash beside PyTorch's
        trees["n_jobs"] = 1
    # Without the penalty, a class with a handful of examples makes the leaf values diverge.
    # With fewer bins, and no splits that gain next to nothing, the fit is many times faster.
    return LGBMClassifier(
        objective="multiclass",
        num_class=len(np.unique(labels)),
        reg_lambda=1,
        max_bin=63,
        min_split_gain=0.01,
        verbose=-1,
        **trees,
    )


def fit_linear(features: Features, labels: Labels, classes: int, seed: int, balanced: bool = False) -> LinearHead:
    mean, spread = features.mean(0), features.std(0) + np.float32(1e-3)
    fitted = estimator_for("lr", labels, seed=seed, balanced=balanced).fit((features - mean) / spread, labels)
    weights = np.zeros((features.shape[1], classes), np.float32)
    bias = np.full(classes, NEVER, np.float32)
    bias[fitted.classes_] = 0
    scored = fitted.classes_[-len(fitted.coef_) :]  # of two classes, only the second gets a score
    weights[:, scored] = (fitted.coef_ / spread).T
    bias[scored] = fitted.intercept_ - mean @ weights[:, scored]
    return LinearHead(weights, bias)


def _fit_forest(features: Features, labels: Labels, classes: int, seed: int, balanced: bool) -> ForestHead:
    fitted = estimator_for("rf", labels, seed=seed, balanced=balanced).fit(features, labels)
    trees = []
    for tree in (estimator.tree_ for estimator in fitted.estimators_):
        children = np.stack([tree.children_left, tree.children_right], 1)
        children = np.where(children < 0, np.arange(tree.node_count)[:, None], children)
        values = np.zeros((tree.node_count, classes))
        values[:, fitted.classes_] = tree.value[:, 0]
        trees.append((tree.feature.clip(0), tree.threshold, children, values))
    return ForestHead(*_end_to_end(trees))


def _fit_boosted(features: Features, labels: Labels, classes: int, seed: int, balanced: bool) -> BoostedHead:
    fitted = estimator_for("lightgbm", labels, seed=seed, balanced=balanced).fit(features, labels)
    trees = tree_arrays(fitted.booster_)
    return BoostedHead(*trees, np.eye(classes, dtype=np.float32)[np.resize(fitted.classes_, len(trees[0]))])


def tree_arrays(booster: Any) -> tuple[Any, Any, Any, Any, Any]:
    """LightGBM's trees, as the fields of a `TreeHead`."""
    return _end_to_end([_flatten(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]])


def _flatten(root: dict[str, Any]) -> tuple[Any, ...]:
    nodes, rows = [root], []
    for number, node in enumerate(nodes):
        if "leaf_value" in node:
            rows.append((0, 0.0, (number, number), (node["leaf_value"],)))
        else:
            rows.append((node["split_feature"], node["threshold"], (len(nodes), len(nodes) + 1), (0.0,)))
            nodes += [node["left_child"], node["right_child"]]
    return tuple(np.array(column) for column in zip(*rows, strict=True))


def _end_to_end(trees: list[tuple[Any, ...]]) -> tuple[Any, Any, Any, Any, Any]:
    feature, threshold, children, values = zip(*trees, strict=True)
    roots = np.cumsum([0, *map(len, feature[:-1])], dtype=np.int32)
    return (
        roots,
        np.concatenate(feature).astype(np.int32),
        np.concatenate(threshold),
        np.concatenate([part + root for part, root in zip(children, roots, strict=True)]).astype(np.int32),
        np.concatenate(values).astype(np.float32),
    )
