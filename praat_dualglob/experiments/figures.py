"""The paper's figures, as PNG."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from praat_dualglob.contours.inputs import Contours
from praat_dualglob.evaluation.scores import Confusion
from praat_dualglob.experiments.protocol import SEED
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.model.recipe import PAPER

_PERPLEXITY = 30
_SHOWN_APS = 2


@dataclass(frozen=True)
class Picture:
    name: str  # of its file
    title: str
    png: bytes


def score_spread(groups: Mapping[str, Sequence[tuple[float, float]]]) -> bytes:
    """A box with its points for each group's accuracies, and for its F1 scores."""
    figure = Figure((7, 3.6), layout="constrained")
    for column, (axes, measure) in enumerate(zip(figure.subplots(1, 2), ("Accuracy", "Macro-F1"), strict=True)):
        values = [[scores[column] for scores in group] for group in groups.values()]
        axes.boxplot(values, tick_labels=list(groups), widths=0.5, showfliers=False, medianprops={"color": "black"})
        for place, own in enumerate(values, 1):
            axes.plot(place + np.linspace(-0.15, 0.15, len(own) + 2)[1:-1], own, "o")
        axes.set_ylabel(measure)
    return _png(figure)


def confusion_matrix(counts: Sequence[Confusion]) -> bytes:
    labels = sorted({label for each in counts for label in (each.reference, each.predicted)})
    matrix = np.zeros((len(labels), len(labels)))
    for each in counts:
        matrix[labels.index(each.reference), labels.index(each.predicted)] = each.count
    shares = matrix / matrix.sum(1, keepdims=True).clip(1)
    figure = Figure((8, 6.8), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(shares, cmap="Blues", vmin=0, vmax=1), label="Share of the reference pattern")
    for row, column in np.argwhere(matrix):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, f"{matrix[row, column]:.0f}", ha="center", va="center", color=colour, size=8)
    axes.set_xticks(range(len(labels)), labels, rotation=90)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="Predicted", ylabel="Reference")
    return _png(figure)


def tsne_maps(panels: Mapping[str, tuple[NDArray[np.float32], NDArray[np.str_]]]) -> bytes:
    """For each title, embeddings and their patterns. Triangles are patterns that begin with H."""
    figure = Figure((1 + 5.5 * len(panels), 5.5), layout="constrained")
    handles = {}
    for place, (title, (embeddings, labels)) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), place, title=title, xticks=[], yticks=[])
        points = embeddings[:, :2]  # t-SNE needs a few points that differ
        if len(np.unique(embeddings, axis=0)) > 3:
            points = TSNE(perplexity=min(_PERPLEXITY, (len(points) - 1) / 3), random_state=SEED).fit_transform(
                embeddings
            )
        for label in np.unique(labels):
            colour = colormaps["tab10"](sorted(PATTERNS).index(label) % 10)
            marker = "^" if label[0] == "H" else "o"
            x, y = points[labels == label].T
            handles[label] = axes.scatter(x, y, s=22, color=colour, marker=marker, alpha=0.8)
    figure.legend([handles[label] for label in sorted(handles)], sorted(handles), loc="outside right center")
    return _png(figure)


def confused_contours(shown: Mapping[Confusion, Contours]) -> bytes:
    """A column for each confusion, with its first APs as the model saw them."""
    figure = Figure((0.5 + 3 * len(shown), 5), layout="constrained")
    grid = figure.subplots(_SHOWN_APS, len(shown), sharey=True, squeeze=False)
    step_s = PAPER.tracker.step_s
    for column, (confusion, contours) in zip(grid.T, shown.items(), strict=True):
        column[0].set_title(f"{confusion.reference} taken for {confusion.predicted} ({confusion.count})")
        for axes in column[len(contours) :]:
            axes.set_visible(False)
        for axes, values, length, syllables in zip(
            column, contours.values[:, 0], contours.lengths, contours.syllables, strict=False
        ):
            axes.plot(np.arange(length) * step_s, np.where(values > 0, values, np.nan)[:length], ".-")
            axes.set(xlim=(0, length * step_s), ylim=(0, 1.03))
            axes.set_xlabel(f"Time (s); syllables: {syllables}" if syllables else "Time (s)")
    figure.supylabel("F0 in the speaker's range", size="medium")
    return _png(figure)


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=150)
    return file.getvalue()
