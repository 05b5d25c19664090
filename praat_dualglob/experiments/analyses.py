"""The experiments that look inside Dual-Glob's results: by sex, and by error."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from praat_dualglob.contours.inputs import Contours
from praat_dualglob.evaluation.scores import Confusion, accuracy, confusions, per_class
from praat_dualglob.experiments.cells import names_of, summarise
from praat_dualglob.experiments.comparisons import DUAL_GLOB, Run, score_columns
from praat_dualglob.experiments.protocol import SEED
from praat_dualglob.experiments.systems import EMBEDDINGS, WITH_SYLLABLES
from praat_dualglob.experiments.tables import Table, Value
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.model.recipe import PAPER

SEXES = {"Male": "M", "Female": "F"}
_TABLES_BY_SEX = {
    "lr": ("table4", "Table 4: unified and gender-specific models, with LR"),
    "lightgbm" + WITH_SYLLABLES: ("table6", "Table 6: the same with the syllable count and LightGBM"),
}
_SHOWN_CONFUSIONS = 4


_PERPLEXITY = 30
_SHOWN_APS = 2


@dataclass(frozen=True)
class Picture:
    name: str  # of its file
    title: str
    png: bytes


def gender(run: Run) -> Iterator[Table | Picture]:
    specific = {sex: replace(DUAL_GLOB, outputs=tuple(_TABLES_BY_SEX), sex=sex) for sex in SEXES.values()}
    results = run([DUAL_GLOB, *specific.values()])
    unified = results[DUAL_GLOB]
    examples = unified[0].examples
    for output, names in _TABLES_BY_SEX.items():
        rows = [
            [name, *summarise(unified, output, examples.sexes == sex), *summarise(results[specific[sex]], output)]
            for name, sex in SEXES.items()
        ]
        yield Table(*names, ["Gender", *score_columns("Unified", "Gender-Specific")], rows)
    spread = {
        name: [scores for cell in unified if (scores := cell.scores("lr", examples.sexes == sex))]
        for name, sex in SEXES.items()
    }
    yield Picture("figure4", "Figure 4: the unified model's scores in each fold", score_spread(spread))


def errors(run: Run) -> Iterator[Table | Picture]:
    """Of LR after the last epoch, with the folds pooled. Embeddings are the first fold's: each has its own space."""
    cells = run([DUAL_GLOB])[DUAL_GLOB]
    examples = cells[0].examples
    tested = examples[np.concatenate([np.flatnonzero(cell.test) for cell in cells])]
    reference = names_of(tested.patterns)
    predicted = names_of(np.concatenate([cell.read()["lr"][-1] for cell in cells]))
    yield _class_table(reference, predicted)
    counts = confusions(reference, predicted)
    wrong = [each for each in counts if each.reference != each.predicted]
    rows = [(each.reference, each.predicted, each.count) for each in wrong]
    yield Table("confusions", "Confusions, commonest first", ["Reference", "Predicted", "APs"], rows)
    yield Picture("figure7", "Figure 7: confusion matrix", confusion_matrix(counts))

    first, embeddings = examples[cells[0].test], cells[0].read()[EMBEDDINGS][0]
    labels = np.array(names_of(first.patterns))
    yield Picture("figure3", "Figure 3: t-SNE of held-out APs", tsne_maps({"": (embeddings, labels)}))
    masks = {name: first.sexes == sex for name, sex in SEXES.items() if sex in first.sexes}
    if masks:
        by_sex = {f"{name} speakers": (embeddings[mask], labels[mask]) for name, mask in masks.items()}
        yield Picture("figure9", "Figure 9: t-SNE by sex", tsne_maps(by_sex))
    if wrong:
        shown = {
            each: tested.contours[(np.array(reference) == each.reference) & (np.array(predicted) == each.predicted)]
            for each in wrong[:_SHOWN_CONFUSIONS]
        }
        yield Picture("figure8", "Figures 5 and 8: the commonest confusions", confused_contours(shown))


def _class_table(reference: list[str], predicted: list[str]) -> Table:
    classes, total = per_class(reference, predicted), len(reference)
    scores = np.array([(each.precision or 0, each.recall or 0, each.f1) for each in classes])
    support = [each.reference for each in classes]
    rows: list[list[Value]] = [[each.label, each.precision, each.recall, each.f1, each.reference] for each in classes]
    rows += [
        ["Accuracy", None, None, accuracy(reference, predicted).value, total],
        ["Macro Avg.", *scores.mean(0), total],
        ["Weighted Avg.", *np.average(scores, 0, support), total],
    ]
    return Table("table10", "Table 10: each pattern", ["Tone Class", "Precision", "Recall", "F1", "Support"], rows)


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
