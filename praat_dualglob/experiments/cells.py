"""A cell is one system on one fold. Finished cells are files, named for all that decides their content."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from threadpoolctl import threadpool_limits

from praat_dualglob import __version__
from praat_dualglob.errors import DualGlobError, UsageError
from praat_dualglob.evaluation.scores import accuracy, macro_f1
from praat_dualglob.experiments.protocol import SEED, Protocol
from praat_dualglob.experiments.systems import OWN, Outputs, System, run_system
from praat_dualglob.experiments.tables import Score
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.storage.saving import write_atomically
from praat_dualglob.training.examples import Examples
from praat_dualglob.workers import Crash, Workers, available_cores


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


@dataclass(frozen=True)
class Cell:
    system: System
    examples: Examples
    train: NDArray[np.bool_]
    test: NDArray[np.bool_]
    path: Path

    def read(self) -> Outputs:
        """Empty if the cell has not been run, or its file is damaged."""
        try:
            return load(self.path.read_bytes())
        except (OSError, SafetensorError):
            return {}

    def scores(self, output: str = OWN, among: NDArray[np.bool_] | bool = True) -> tuple[float, float] | None:
        """Accuracy and macro-F1, as means over the scored epochs; None if no test AP is `among` the examples."""
        chosen = (self.test & among)[self.test]
        if not chosen.any():
            return None
        reference = names_of(self.examples.patterns[self.test][chosen])
        epochs = [names_of(predicted[chosen]) for predicted in self.read()[output]]
        return (
            fmean(accuracy(reference, predicted).value or 0 for predicted in epochs),
            fmean(macro_f1(reference, predicted) or 0 for predicted in epochs),
        )


Results = Mapping[System, list[Cell]]


def names_of(patterns: Iterable[int]) -> list[str]:
    return [PATTERNS[pattern] for pattern in patterns]


def summarise(cells: list[Cell], output: str = OWN, among: NDArray[np.bool_] | bool = True) -> list[Score | None]:
    """Accuracy and macro-F1 over the folds."""
    folds = [scores for cell in cells if (scores := cell.scores(output, among))]
    if not folds:
        return [None, None]
    return [Score(fmean(each), stdev(each) if len(each) > 1 else None) for each in zip(*folds, strict=True)]


def cells_of(system: System, examples: Examples, protocol: Protocol, folder: Path) -> list[Cell]:
    """A fold is left out if it gives the system nothing to test on, or only one pattern to learn."""
    digest = sha256(f"{__version__} {system.under(protocol)} {protocol.scored_epochs} {protocol.width}".encode())
    digest.update(protocol.device.encode())
    for array in (*vars(examples.contours).values(), examples.patterns, examples.endings, examples.first_tones):
        digest.update(array.tobytes())
    own = examples.sexes == system.sex if system.sex else np.ones(len(examples), bool)
    cells = []
    for fold in held_out(examples, protocol):
        train, test = own & ~fold, own & fold
        if test.any() and len(set(examples.patterns[train])) > 1:
            key = sha256(digest.digest() + train.tobytes() + test.tobytes()).hexdigest()[:20]
            cells.append(Cell(system, examples, train, test, folder / f"{system.kind}-{key}.safetensors"))
    return cells


def run_cells(
    cells: Iterable[Cell],
    protocol: Protocol,
    *,
    device: torch.device,
    jobs: int | None,
    on_progress: Callable[[int, int], None],
) -> int:
    """Run the unfinished cells side by side, each in a process of one thread, and return how many they were."""
    waiting = [cell for cell in {cell.path: cell for cell in cells}.values() if not cell.read()]
    if waiting:
        on_progress(0, len(waiting))
        count = min(jobs or available_cores(), len(waiting))
        if device.type != "cpu":
            count = min(count, protocol.folds if device.type == "cuda" else 1)
        with Workers(count) as workers:
            for done, result in enumerate(
                workers.map(partial(_run_cell, cell, protocol, device) for cell in waiting), 1
            ):
                if isinstance(result, Crash):
                    raise DualGlobError("a process died, perhaps for lack of memory. Run again, with --jobs 1.")
                on_progress(done, len(waiting))
    return len(waiting)


def _run_cell(cell: Cell, protocol: Protocol, device: torch.device) -> None:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # which also makes the result independent of the number of jobs
    try:
        with threadpool_limits(1):
            outputs = run_system(cell.system, cell.examples[cell.train], cell.examples[cell.test], protocol, device)
    finally:
        torch.set_num_threads(threads)
    write_atomically(cell.path, save(outputs))
