"""Adapting or training a model on a labelled folder."""

from dataclasses import replace
from pathlib import Path

from praat_dualglob.errors import UsageError
from praat_dualglob.model.classifier import Model
from praat_dualglob.model.files import load_model
from praat_dualglob.model.recipe import DEFAULT
from praat_dualglob.plugin.folders import problem_lines
from praat_dualglob.plugin.forms import chosen_model, given_settings
from praat_dualglob.plugin.messages import Instruction, Request, info
from praat_dualglob.provenance.recall import recall, recalled_line, with_tracker_of
from praat_dualglob.training.checkpoints import check_model_path, checkpoint_path, save_model
from praat_dualglob.training.data.kinds import read_data
from praat_dualglob.training.data.labelled import LabelledData
from praat_dualglob.training.fitting import train_model
from praat_dualglob.training.retuning import adapt_fully
from praat_dualglob.wording import count


def make_model(request: Request) -> list[Instruction]:
    folder = request.folder()
    out = folder / request.text("out")
    check_model_path(out)
    if not (label_tier := request.text("label_tier")):
        raise UsageError("no label tier was given. Name the tier that holds your patterns.")
    start = load_model(chosen_model(request, "start")) if request.text("adapt") == "1" else None
    settings = recall(
        [folder], with_tracker_of(start.recipe if start else DEFAULT, given_settings(request)), labels=False
    )
    data = read_data(folder, label_tier=label_tier, settings=settings)
    model, lines = _adapt(start, data) if start else _train(data, int(request.text("epochs")), out)
    backup = save_model(replace(model, recipe=replace(model.recipe, pitch=settings.method)), out)
    return info(
        recalled_line(settings),
        *data.skipped.lines(),
        *problem_lines(data.problems, "Left out: "),
        *lines,
        f'Wrote {out}. To use it, choose it as the "Model file" when you annotate.',
        backup and f"Note: {backup}",
    )


def _adapt(start: Model, data: LabelledData) -> tuple[Model, list[str]]:
    examples = data.examples(start.recipe)
    result = adapt_fully(start, examples, selected=data.selected, lone=data.lone)
    held, speakers = result.patterns, len(set(examples.speakers))
    before, after = ((chances.argmax(1) == held.labels).mean() for chances in (held.before, held.after))
    kind = "held-out speakers" if speakers > 1 else "held-out stretches of the one speaker"
    return result.model, [
        f"Adapted to {count(len(examples), 'AP')} of {count(speakers, 'speaker')}.",
        f"Agreement with your patterns, on {kind}: {before:.1%} before, {after:.1%} after.",
        "These are only the APs that you checked, so do not publish the figures." if data.selected else "",
        "" if held.changed else "Adapting did not help, so the model gives the same patterns as before.",
    ]


def _train(data: LabelledData, epochs: int, out: Path) -> tuple[Model, list[str]]:
    recipe = replace(DEFAULT, training=replace(DEFAULT.training, epochs=epochs))
    examples = data.examples(recipe)
    model = train_model(examples, recipe, checkpoint=checkpoint_path(out))
    return model, [f"Trained a new model on {count(len(examples), 'AP')} for {count(epochs, 'epoch')}."]
