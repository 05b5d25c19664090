"""`train --from`: adapt a model, and say how it does on held-out APs."""

from pathlib import Path

from praat_dualglob.cli.printing import progress_bar, warn
from praat_dualglob.errors import UsageError
from praat_dualglob.evaluation.scores import calibration, macro_f1
from praat_dualglob.model.classifier import Model
from praat_dualglob.model.files import load_model, model_path
from praat_dualglob.training.adapting import Adaptation, HeldOut, check_adaptable
from praat_dualglob.training.data.labelled import LabelledData
from praat_dualglob.training.examples import Examples
from praat_dualglob.training.retuning import adapt_fully


def starting_model(start: str, device: str) -> Model:
    path = model_path(Path(start).expanduser())
    if not path.is_file():
        raise UsageError(f"--from {start}: no such model file. Use --from default or simulated for a shipped model.")
    model = load_model(path, device=device)
    check_adaptable(model.recipe)
    return model


def adapt(model: Model, examples: Examples, data: LabelledData, *, seed: int, quiet: bool) -> Model:
    with progress_bar("Adapting", quiet=quiet) as progress:
        result = adapt_fully(model, examples, seed=seed, selected=data.selected, lone=data.lone, on_progress=progress)
    if not quiet:
        _print_result(result, model, examples, data)
    if data.lone and not data.lone.has_counts:
        warn(
            "Warning: with no syllable counts, little of what is learned carries over to whole recordings. "
            "Add a column of syllables or of text."
        )
    if not result.patterns.changed:
        warn("Adapting did not improve the patterns of held-out APs, so the model gives the same ones as before.")
    return result.model


def _print_result(result: Adaptation, model: Model, examples: Examples, data: LabelledData) -> None:
    if len(set(examples.speakers)) > 1:
        print("\nOn held-out speakers, each scored by a model adapted without them:")
    else:
        print(
            "\nWith only one speaker, stretches of that speaker's APs were held out in turn. This says nothing of "
            "other voices. If there are several, tell them apart with --speaker or a speaker column."
        )
    print(f"{'':38}{'APs':>7}{'Before':>9}{'After':>9}")
    _print_scores("Patterns", result.patterns)
    if result.endings:
        _print_scores("Boundary tones", result.endings)
    if result.is_tuned:
        print("The encoder was fine-tuned too, since that did better than moving the heads alone.")
    if len(result.patterns.labels) < len(examples):
        print("Not scored: APs that the starting model had learned from, or with more letters than syllables.")
    if data.lone:
        print(
            "The model is adapted for whole recordings. Both figures make up for what lone APs lack, "
            "so `evaluate` on such data may give lower ones."
        )
    if data.selected:
        print(
            "These are only the APs that you checked. If you mainly corrected errors, both figures are too low, "
            "and less can be learned: accept the right answers too."
        )
    if result.model.recipe.excludes_long_patterns != model.recipe.excludes_long_patterns:
        print("Your labels often have more letters than the AP has syllables, so the model now allows that.")


def _print_scores(title: str, held: HeldOut) -> None:
    agreement, f1, error = f"{title + ': agreement':38}{len(held.labels):7,}", "  macro-F1", "  calibration error"
    f1, error = f1.ljust(len(agreement)), error.ljust(len(agreement))
    for chances in (held.before, held.after):
        answers = chances.argmax(1)
        calibrated = calibration(chances.max(1).tolist(), (answers == held.labels).tolist())
        agreement += f"{(answers == held.labels).mean():9.1%}"
        f1 += f"{macro_f1(held.labels.astype(str).tolist(), answers.astype(str).tolist()):9.3f}"
        error += f"{calibrated and calibrated.error:9.3f}"
    print(agreement, f1, error, sep="\n")
