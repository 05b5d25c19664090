"""`train`: make a model from labelled APs, or adapt one to them."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from praat_dualglob.cli.data import DATA_HELP, Column, FrameStep, LabelTier, finish, load_examples, open_data
from praat_dualglob.cli.options import BoundaryTier, Device, FoldLabels, Jobs, Quiet, Seed, recalled, with_settings
from praat_dualglob.cli.printing import progress_bar, warn
from praat_dualglob.errors import UsageError, require
from praat_dualglob.settings import Settings
from praat_dualglob.wording import count

if TYPE_CHECKING:
    from praat_dualglob.model.classifier import Model
    from praat_dualglob.model.recipe import Recipe
    from praat_dualglob.training.examples import Examples


_FEW_APS = 2000  # too few for a network that starts from nothing
_FEWEST_STEPS = 600  # The default recipe's epochs suit a large simulation, and are too few for a small corpus.


_Source = Annotated[Path | None, typer.Argument(metavar="DATA", help=DATA_HELP, show_default=False)]
_Out = Annotated[Path, typer.Option(metavar="FILE", help="The model to write, such as my-model.safetensors.")]
_Start = Annotated[
    str | None,
    typer.Option("--from", metavar="default|simulated|FILE", help="Adapt this model. Best for a few hundred APs."),
]
_SyllableCount = Annotated[
    bool | None,
    typer.Option("--syllable-count/--no-syllable-count", help="Give the head the count.  [default: as the recipe]"),
]
_Epochs = Annotated[
    int | None, typer.Option(metavar="N", help="Passes over the data.  [default: as the recipe]", min=1)
]
_Simulated = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="Train on this many freshly simulated APs, in place of DATA.", min=20, max=5_000_000
    ),
]


class RecipeName(StrEnum):
    default = "default"
    paper = "paper"


class HeadName(StrEnum):
    lr = "lr"
    rf = "rf"
    lightgbm = "lightgbm"


_Recipe = Annotated[
    RecipeName | None,
    typer.Option(metavar="default|paper", help="The input, network and training.  [default: default]"),
]
_Head = Annotated[
    HeadName | None, typer.Option(metavar="lr|rf|lightgbm", help="The classifier on the frozen encoder.  [default: lr]")
]


@with_settings("pitch")
def command(
    source: _Source = None,
    *,
    out: _Out,
    label_tier: LabelTier = None,
    start: _Start = None,
    recipe: _Recipe = None,
    head: _Head = None,
    syllable_count: _SyllableCount = None,
    epochs: _Epochs = None,
    seed: Seed = 42,
    simulated: _Simulated = None,
    boundary_tier: BoundaryTier = None,
    fold_labels: FoldLabels = False,
    column: Column = None,
    frame_step: FrameStep = None,
    given: Settings,
    device: Device = "auto",
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Train a model on labelled APs, or adapt one to them with --from.

    After an interruption, the same command goes on from the last finished epoch.
    """
    require("train", "training")
    from praat_dualglob.cli.train_from import adapt, starting_model
    from praat_dualglob.provenance.recall import with_tracker_of
    from praat_dualglob.training.checkpoints import check_model_path, save_model

    if (source is None) == (simulated is None):
        raise UsageError("give either DATA, or --simulated N.")
    if start is not None and (recipe or head or epochs or simulated or syllable_count is not None):
        raise UsageError(
            "--from keeps the starting model's recipe. "
            "Leave out --recipe, --head, --syllable-count, --epochs and --simulated."
        )
    out = out.expanduser()
    check_model_path(out)
    _set_up(device, jobs)
    model = None if start is None else starting_model(start, device)
    chosen = model.recipe if model else _chosen_recipe(recipe, head, syllable_count)
    settings = recalled([source] if source else [], with_tracker_of(chosen, given), labels=False, quiet=quiet)
    chosen = replace(chosen, pitch=settings.method)
    model = model and replace(model, recipe=chosen)
    data = source and open_data(
        source,
        label_tier=label_tier,
        boundary_tier=boundary_tier,
        fold_labels=fold_labels,
        column=column,
        frame_step=frame_step,
        settings=settings,
        jobs=jobs,
        quiet=quiet,
    )
    examples = (
        load_examples(data, chosen, quiet=quiet) if data else _simulate(simulated or 0, chosen, seed, quiet=quiet)
    )
    if model and data:
        model = adapt(model, examples, data, seed=seed, quiet=quiet)
    else:
        if data and len(examples) < _FEW_APS and chosen.name == RecipeName.default:
            warn(f"Warning: {count(len(examples), 'AP')} are few to start from nothing. Try --from default.")
        model = _train(examples, _with_epochs(chosen, epochs, len(examples)), out, seed, device, quiet=quiet)
    backup = save_model(model, out)
    if not quiet:
        print(f"Wrote {out}. Use it with: praat-dualglob annotate PATH --model {_quoted(out)}")
        if backup:
            print(f"Note: {backup}")
    if data:
        finish(data)


def _quoted(path: Path) -> str:
    return f'"{path}"' if " " in str(path) else str(path)


def _set_up(device: str, jobs: int | None) -> None:
    import torch

    from praat_dualglob.model.encoder import choose_device

    if choose_device(device).type == "cuda":
        torch.backends.cudnn.deterministic = True
    if jobs:
        torch.set_num_threads(jobs)


def _chosen_recipe(name: str | None, head: str | None, syllable_count: bool | None) -> "Recipe":
    from praat_dualglob.model.recipe import RECIPES
    from praat_dualglob.training.heads import check_head

    check_head(str(head))
    recipe = RECIPES[name or RecipeName.default]
    counts = recipe.syllable_count if syllable_count is None else syllable_count
    return replace(recipe, head=str(head or recipe.head), syllable_count=counts)


def _with_epochs(recipe: "Recipe", epochs: int | None, aps: int) -> "Recipe":
    training = recipe.training
    if epochs is None and recipe.name == RecipeName.default:
        epochs = max(training.epochs, _FEWEST_STEPS // -(-aps // training.batch_size))
    return replace(recipe, training=replace(training, epochs=epochs or training.epochs))


def _simulate(aps: int, recipe: "Recipe", seed: int, *, quiet: bool) -> "Examples":
    from praat_dualglob.training.examples import simulate_examples

    done = 0
    with progress_bar("Simulating", quiet=quiet) as progress:

        def add(added: int) -> None:
            nonlocal done
            progress(done := done + added, aps)

        return simulate_examples(aps, recipe, seed=seed, on_progress=add)


def _train(examples: "Examples", recipe: "Recipe", out: Path, seed: int, device: str, *, quiet: bool) -> "Model":
    from praat_dualglob.training.checkpoints import checkpoint_path
    from praat_dualglob.training.fitting import train_model

    checkpoint, epochs, done = checkpoint_path(out), recipe.training.epochs, 0
    if not quiet:
        print(f"Training the {recipe.name} recipe on {count(len(examples), 'AP')} for {count(epochs, 'epoch')}.")
        if checkpoint.exists():
            print("An interrupted run was found. It goes on if its data, settings and seed were the same.")
    try:
        with progress_bar("Training", quiet=quiet) as progress:

            def show(loss: float) -> None:
                nonlocal done
                progress(done := done + 1, epochs)
                if not quiet and (done % -(-epochs // 50) == 0 or done == epochs):
                    print(f"Epoch {done} of {epochs}: loss {loss:.3f}", flush=True)

            return train_model(examples, recipe, seed=seed, device=device, on_epoch=show, checkpoint=checkpoint)
    except KeyboardInterrupt:
        warn(f"Stopped after {count(done, 'epoch')}. Run the same command to go on.")
        raise
