"""Run a named experiment, and write its tables and figures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from praat_dualglob.errors import UsageError
from praat_dualglob.experiments import analyses, comparisons
from praat_dualglob.experiments.cells import Results, cells_of, run_cells, sample
from praat_dualglob.experiments.protocol import Protocol, narrowed
from praat_dualglob.experiments.systems import System
from praat_dualglob.experiments.tables import Table, as_csv, as_markdown
from praat_dualglob.model.encoder import choose_device
from praat_dualglob.model.recipe import DEFAULT, PAPER, Recipe
from praat_dualglob.storage.outputs import write_output
from praat_dualglob.training.examples import Examples
from praat_dualglob.training.objective import uses_bfloat16


@dataclass(frozen=True)
class Outcome:
    """`files` begins with the Markdown page, which holds the `tables`. Of the `cells`, `trained` were new."""

    tables: list[Table]
    files: list[Path]
    remarks: list[str]  # about backups
    cells: int
    trained: int


def run_experiment(
    name: str,
    examples_for: Callable[[Recipe], Examples],
    protocol: Protocol,
    out: Path,
    *,
    stem: str | None = None,
    device: str = "auto",
    jobs: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Outcome:
    """`examples_for` gives the same APs for every recipe. File names begin with `stem`, or else the name."""
    stem, everything = stem or name, examples_for(PAPER)
    _check_data(name, everything)
    protocol = on_device(protocol, device)
    counts = {"cells": 0, "trained": 0}

    @cache
    def examples_of(padded: bool) -> Examples:
        return sample(everything if padded else examples_for(DEFAULT), protocol)

    def run(systems: Sequence[System]) -> Results:
        results = {s: cells_of(s, examples_of(s.recipe.contour.padded), protocol, out / "cells") for s in systems}
        if not results.get(comparisons.DUAL_GLOB):
            raise UsageError("no fold leaves two different patterns to learn from. Label more APs.")
        cells = [cell for own in results.values() for cell in own]
        counts["cells"] += len(cells)
        counts["trained"] += run_cells(
            cells, protocol, device=choose_device(device), jobs=jobs, on_progress=on_progress
        )
        return results

    experiments: dict[str, Callable] = {
        "baselines": comparisons.baselines,
        "ablation": comparisons.ablation,
        "gender": analyses.gender,
        "syllables": comparisons.syllables,
        "augmentation": comparisons.augmentation,
        "dimension": partial(comparisons.dimension, own=narrowed(PAPER.encoder.channels[-1], protocol.width)),
        "errors": analyses.errors,
    }
    about = f"APs: {len(everything):,}. Speakers: {len(set(everything.speakers)):,}. Scores are mean ± SD over folds."
    page = [f"# Experiment: {name}", "\n".join([about, *protocol.describe(len(everything))])]
    tables, files, remarks = [], [], []

    def write_file(path: Path, data: bytes) -> Path:
        remarks.append(write_output(path, data))
        return path

    for result in experiments[name](run):
        if isinstance(result, Table):
            tables.append(result)
            page.append(as_markdown(result))
            files.append(write_file(out / f"{stem}-{result.name}.csv", as_csv(result).encode()))
        else:
            files.append(write_file(out / f"{stem}-{result.name}.png", result.png))
            page.append(f"## {result.title}\n\n![{result.title}]({files[-1].name})")
    files.insert(0, write_file(out / f"{stem}.md", ("\n\n".join(page) + "\n").encode()))
    return Outcome(tables, files, list(filter(None, remarks)), **counts)


def on_device(protocol: Protocol, name: str) -> Protocol:
    """With the device and precision that will be used, since both change the results."""
    device = choose_device(name)
    return replace(protocol, device=device.type, bfloat16=uses_bfloat16(device, on_cpu=protocol.bfloat16))


def _check_data(name: str, examples: Examples) -> None:
    if name == "gender" and not set(analyses.SEXES.values()) <= set(examples.sexes):
        raise UsageError(
            "the gender experiment needs both male and female speakers. "
            "Give their sexes, as M and F, with --speakers FILE.csv or in a table's column sex."
        )
    if name == "syllables" and len(set(examples.contours.syllables)) < 2:
        raise UsageError(
            "the syllables experiment needs APs of different syllable counts. "
            "Give a syllable tier, the APs' text, or a table's column syllables."
        )
