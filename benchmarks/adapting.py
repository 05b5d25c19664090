"""The learning curve of `train --from`, as a Markdown table.

    python benchmarks/adapting.py CORPUS [--label-tier pattern] [--model FILE]

Speakers are dealt into folds. Each fold is scored by the model adapted on APs drawn from the other speakers.
The start is the simulated model, since the default one has learned from the read speech.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold

from praat_dualglob.evaluation.scores import calibration
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.model.classifier import Model, features_of, pattern_probabilities
from praat_dualglob.model.files import SIMULATED, load_model
from praat_dualglob.training.data.kinds import read_data
from praat_dualglob.training.examples import UNLABELLED, Examples
from praat_dualglob.training.retuning import adapt_fully

SIZES = (50, 200, 1500)
FOLDS = 2
# A laboratory that marks +H and L+ only where both are there, in a rise.
MERGED = {"LHH": "LH", "LLH": "LH", "LHLL": "LHL", "HHLL": "HHL"}


def relabelled(examples: Examples, changes: dict[str, str]) -> Examples:
    positions = np.array([PATTERNS.index(changes.get(pattern, pattern)) for pattern in PATTERNS])
    return replace(examples, patterns=positions[examples.patterns])


def chances(model: Model, examples: Examples) -> np.ndarray:
    features = features_of(model.encoder, examples.contours, model.recipe)
    return pattern_probabilities(model, features, examples.contours.syllables, examples.first_tones.tolist())


def cells(probabilities: np.ndarray, examples: Examples) -> str:
    right = probabilities.argmax(1) == examples.patterns
    return f"{right.mean():.1%} | {calibration(probabilities.max(1).tolist(), right.tolist()).error:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--label-tier", default="pattern")
    parser.add_argument("--model", type=Path, default=SIMULATED)
    arguments = parser.parse_args()
    model = load_model(arguments.model, device="cpu")
    examples = read_data(arguments.corpus, label_tier=arguments.label_tier).examples(model.recipe)
    examples = replace(examples, endings=np.full(len(examples), UNLABELLED))
    conventions = [examples, relabelled(examples, MERGED)]
    random = np.random.default_rng(0)
    splits = GroupKFold(FOLDS).split(examples.speakers, groups=examples.speakers)
    folds = [(random.permutation(taught), held) for taught, held in splits]

    print(f"{len(examples):,} APs of {len(set(examples.speakers))} speakers.\n")
    print(
        "| APs learned from | Agreement | Calibration error | Agreement, merged | Calibration error, merged | CPU s |"
    )
    print("|---:|---:|---:|---:|---:|---:|")
    print(f"| 0 | {' | '.join(cells(chances(model, each), each) for each in conventions)} | |")
    for size in (size for size in SIZES if size <= min(len(taught) for taught, _ in folds)):
        row, started_s = [], time.process_time()
        for labelled in conventions:
            probabilities = np.empty((len(labelled), len(PATTERNS)))
            for taught, held in folds:
                adapted = adapt_fully(model, labelled[np.sort(taught[:size])]).model
                probabilities[held] = chances(adapted, labelled[held])
            row.append(cells(probabilities, labelled))
        each_s = (time.process_time() - started_s) / len(conventions) / FOLDS
        print(f"| {size} | {' | '.join(row)} | {each_s:.1f} |", flush=True)


if __name__ == "__main__":
    main()
