"""The default recipe with the contrastive loss, plain cross-entropy and both, scored on real speech.

    python -m benchmarks.losses READ [--aps N] [--epochs N]

All learn from the same simulated APs. READ is as for accuracy.py.
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.running import tool
from praat_dualglob.model.files import model_to_bytes
from praat_dualglob.model.recipe import DEFAULT
from praat_dualglob.training.examples import simulate_examples
from praat_dualglob.training.fitting import train_model

OBJECTIVES = {
    "Contrastive, two views": ("clean", "augmented", "endings"),
    "Cross-entropy": ("cross-entropy", "endings"),
    "Both": ("clean", "augmented", "cross-entropy", "endings"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("read", type=Path)
    parser.add_argument("--aps", type=int, default=150_000)
    parser.add_argument("--epochs", type=int, default=4)
    arguments = parser.parse_args()
    examples = simulate_examples(arguments.aps, DEFAULT, seed=42)
    print("| Loss | Agreement | Macro-F1 | Calibration error | Training, CPU s |\n|---|---|---|---|---|")
    for name, objective in OBJECTIVES.items():
        recipe = replace(DEFAULT, training=replace(DEFAULT.training, objective=objective, epochs=arguments.epochs))
        started = time.process_time()
        trained = train_model(examples, recipe, device="cpu")
        seconds = time.process_time() - started
        with TemporaryDirectory() as scratch:
            model, result = Path(scratch, "model.safetensors"), Path(scratch, "scores.json")
            model.write_bytes(model_to_bytes(trained))
            tool("evaluate", arguments.read, "--reference-tier", "pattern", "--model", model, "--json", result)
            scores = json.loads(result.read_text(encoding="utf-8"))
        accuracy, f1, error = scores["accuracy"]["value"], scores["macro_f1"], scores["calibration"]["error"]
        print(f"| {name} | {accuracy:.1%} | {f1:.3f} | {error:.3f} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
