"""The experiments that look inside Dual-Glob's results: by sex, and by error."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from praat_dualglob.evaluation.scores import accuracy, confusions, per_class
from praat_dualglob.experiments import figures
from praat_dualglob.experiments.cells import names_of, summarise
from praat_dualglob.experiments.comparisons import DUAL_GLOB, Run, score_columns
from praat_dualglob.experiments.figures import Picture
from praat_dualglob.experiments.systems import EMBEDDINGS, WITH_SYLLABLES
from praat_dualglob.experiments.tables import Table, Value

SEXES = {"Male": "M", "Female": "F"}
_TABLES_BY_SEX = {
    "lr": ("table4", "Table 4: unified and gender-specific models, with LR"),
    "lightgbm" + WITH_SYLLABLES: ("table6", "Table 6: the same with the syllable count and LightGBM"),
}
_SHOWN_CONFUSIONS = 4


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
    yield Picture("figure4", "Figure 4: the unified model's scores in each fold", figures.score_spread(spread))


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
    yield Picture("figure7", "Figure 7: confusion matrix", figures.confusion_matrix(counts))

    first, embeddings = examples[cells[0].test], cells[0].read()[EMBEDDINGS][0]
    labels = np.array(names_of(first.patterns))
    yield Picture("figure3", "Figure 3: t-SNE of held-out APs", figures.tsne_maps({"": (embeddings, labels)}))
    masks = {name: first.sexes == sex for name, sex in SEXES.items() if sex in first.sexes}
    if masks:
        by_sex = {f"{name} speakers": (embeddings[mask], labels[mask]) for name, mask in masks.items()}
        yield Picture("figure9", "Figure 9: t-SNE by sex", figures.tsne_maps(by_sex))
    if wrong:
        shown = {
            each: tested.contours[(np.array(reference) == each.reference) & (np.array(predicted) == each.predicted)]
            for each in wrong[:_SHOWN_CONFUSIONS]
        }
        yield Picture("figure8", "Figures 5 and 8: the commonest confusions", figures.confused_contours(shown))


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
