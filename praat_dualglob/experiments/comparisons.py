"""The experiments that compare systems, with the paper's row names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from praat_dualglob.experiments.cells import Results, summarise
from praat_dualglob.experiments.systems import EMBEDDINGS, OWN, WITH_SYLLABLES, WITHOUT_TEXT, System
from praat_dualglob.experiments.tables import Table, Value
from praat_dualglob.model.recipe import DEFAULT, PAPER

Run = Callable[[Sequence[System]], Results]

HEADS = {"LightGBM": "lightgbm", "RF": "rf", "LR": "lr"}
_VARIANT = System("Dual-Glob", outputs=tuple(HEADS.values()))
# One cell serves every experiment, so it has every output that any of them needs.
DUAL_GLOB = replace(_VARIANT, outputs=(*HEADS.values(), *(h + WITH_SYLLABLES for h in HEADS.values()), EMBEDDINGS))
TEXT_ONLY = System("text")
PRODUCT = System("product", DEFAULT, (OWN, WITHOUT_TEXT))

_BASELINES = ("1D-CNN", "BiLSTM", "Transformer", "InceptionTime", "TimesNet", "MiniRocket", "DLinear")
_LOSSES = {
    "Pred-C": "pred-c",
    "Pred-A": "pred-a",
    "Glob-Clean": "clean",
    "Glob-Augment": "augmented",
    "Hybrid": "hybrid",
    "Cross-View SupCon": "cross-view",
    "Unified SupCon": "unified",
}
_FULL, _JSM = PAPER.augmentation.pool, ("jitter", "scale", "mask")
_STRATEGIES = {
    "D1": ("1 random (Full)", _FULL, 1, 1),
    "D2": ("2 random (Full)", _FULL, 2, 2),
    "D3": ("3 random (Full)", _FULL, 3, 3),
    "D4": ("2-3 random (Full)", _FULL, 2, 3),
    "D5": ("1 random {J, S, M}", _JSM, 1, 1),
    "D6": ("2 random {J, S, M}", _JSM, 2, 2),
}
_DIMENSIONS = (64, 128, 256, 512, 1024)


def score_columns(*groups: str) -> list[str]:
    return [f"{group} {measure}" for group in groups for measure in ("Acc", "F1")]


def baselines(run: Run) -> Iterator[Table]:
    pairs = {name: (System(name), System(name, augmented=True)) for name in _BASELINES}
    results = run([DUAL_GLOB, TEXT_ONLY, PRODUCT, *(system for pair in pairs.values() for system in pair)])
    rows: list[list[Value]] = [[name, *summarise(results[augmented])] for name, (_, augmented) in pairs.items()]
    rows += [[f"Dual-Glob w/ {name}", *summarise(results[DUAL_GLOB], head)] for name, head in HEADS.items()]
    rows += _own_rows(results)
    yield Table("table2", "Table 2: baselines, with augmentation, and Dual-Glob", ["Model", "Acc", "F1"], rows)
    rows = [[name, *summarise(results[one]), *summarise(results[other])] for name, (one, other) in pairs.items()]
    columns = ["Model", *score_columns("w/o Augmentation", "w/ Augmentation")]
    yield Table("table9", "Table 9: baselines without and with augmentation", columns, rows)


def ablation(run: Run) -> Iterator[Table]:
    systems = {name: _variant(training=replace(PAPER.training, objective=(loss,))) for name, loss in _LOSSES.items()}
    systems["Proposed (Dual-Glob)"] = DUAL_GLOB
    results = run(list(systems.values()))
    rows = [[name, *_by_head(results, system, list(HEADS))] for name, system in systems.items()]
    yield Table("table3", "Table 3: training objectives", ["Method", *score_columns(*HEADS)], rows)


def syllables(run: Run) -> Iterator[Table]:
    results = run([DUAL_GLOB, TEXT_ONLY, PRODUCT])
    cells = results[DUAL_GLOB]
    rows: list[list[Value]] = [
        [f"w/ {name}", *summarise(cells, head + WITH_SYLLABLES), *summarise(cells, head)]
        for name, head in HEADS.items()
    ]
    rows += [[*row, None, None] for row in _own_rows(results)]
    columns = ["Model", *score_columns("With count", "Without count")]
    yield Table("table5", "Table 5: the syllable count as a feature", columns, rows)


def augmentation(run: Run) -> Iterator[Table]:
    systems = {
        (name, strategy): _variant(augmentation=replace(PAPER.augmentation, pool=pool, fewest=fewest, most=most))
        for name, (strategy, pool, fewest, most) in _STRATEGIES.items()
    }
    results, heads, rows = run(list(systems.values())), ["RF", "LR", "LightGBM"], []
    for names, system in systems.items():
        scores = _by_head(results, system, heads)
        rows.append([*names, *scores, *(fmean(score.mean for score in scores[first::2]) for first in (0, 1))])
    columns = ["Dataset", "Selection Strategy", *score_columns(*heads, "Avg.")]
    yield Table("table8", "Table 8: augmentation strategies", columns, rows)


def dimension(run: Run, own: int) -> Iterator[Table]:
    """`own` is the dimension that the protocol gives Dual-Glob anyway."""
    systems = {size: DUAL_GLOB if size == own else replace(_VARIANT, dimension=size) for size in _DIMENSIONS}
    results, heads = run(list(systems.values())), ["RF", "LR", "LightGBM"]
    rows = [[size, *_by_head(results, system, heads)] for size, system in systems.items()]
    yield Table("table11", "Table 11: encoder dimension", ["Encoder Dimension", *score_columns(*heads)], rows)


def _own_rows(results: Results) -> list[list[Value]]:
    """Not in the paper. All three know the syllable count."""
    return [
        ["Text only", *summarise(results[TEXT_ONLY])],
        ["Default recipe", *summarise(results[PRODUCT])],
        ["Default recipe, text ignored", *summarise(results[PRODUCT], WITHOUT_TEXT)],
    ]


def _variant(**changes: Any) -> System:
    recipe = replace(PAPER, **changes)
    return DUAL_GLOB if recipe == PAPER else replace(_VARIANT, recipe=recipe)


def _by_head(results: Results, system: System, heads: Sequence[str]) -> list[Any]:
    return [score for head in heads for score in summarise(results[system], HEADS[head])]
