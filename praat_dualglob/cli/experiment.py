"""`experiment`: rerun one of the paper's experiments on labelled APs."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from praat_dualglob.cli.data import Column, Data, FrameStep, LabelTier, finish, load_examples, open_data
from praat_dualglob.cli.options import BoundaryTier, Device, FoldLabels, Jobs, Quiet, recalled, with_settings
from praat_dualglob.cli.printing import progress_bar, warn
from praat_dualglob.errors import UsageError, require
from praat_dualglob.experiments.protocol import QUICK, Protocol
from praat_dualglob.settings import Settings
from praat_dualglob.storage.outputs import check_output
from praat_dualglob.wording import count


class Name(StrEnum):
    baselines = "baselines"
    ablation = "ablation"
    gender = "gender"
    syllables = "syllables"
    augmentation = "augmentation"
    dimension = "dimension"
    errors = "errors"


class Split(StrEnum):
    stratified = "stratified"
    speaker = "speaker"


_Name = Annotated[Name, typer.Argument(metavar="NAME", help=f"One of: {', '.join(Name)}.")]
_Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for tables, figures and finished cells.")]
_Quick = Annotated[bool, typer.Option("--quick", help="A trial of a few minutes, which says what it cut.")]
_Split = Annotated[Split, typer.Option(help="Folds as in the paper, or with whole speakers held out.")]
_Balanced = Annotated[bool, typer.Option("--class-balanced", help="Give rare patterns as much weight as common ones.")]
_Folds = Annotated[int, typer.Option(metavar="N", min=2, max=100, help="Parts to divide the data into.")]
_RunFolds = Annotated[int | None, typer.Option(metavar="N", min=1, help="Run only the first N folds.  [default: all]")]
_Epochs = Annotated[int | None, typer.Option(metavar="N", min=1, help="Passes over the data.  [default: 50]")]
_ScoredEpochs = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Average the scores of this many last epochs.  [default: 5]")
]
_Width = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help="Narrow the networks to this share of their channels.  [default: 1]"),
]
_Bfloat16 = Annotated[bool, typer.Option("--bfloat16", help="Mixed precision on the CPU, for processors that have it.")]


@with_settings("pitch")
def command(
    name: _Name,
    source: Data,
    *,
    out: _Out,
    label_tier: LabelTier = None,
    quick: _Quick = False,
    split: _Split = Split.stratified,
    class_balanced: _Balanced = False,
    folds: _Folds = Protocol.folds,
    run_folds: _RunFolds = None,
    epochs: _Epochs = None,
    scored_epochs: _ScoredEpochs = None,
    width: _Width = None,
    bfloat16: _Bfloat16 = False,
    boundary_tier: BoundaryTier = None,
    fold_labels: FoldLabels = False,
    column: Column = None,
    frame_step: FrameStep = None,
    given: Settings,
    device: Device = "auto",
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Rerun an experiment of the Dual-Glob paper on labelled APs.

    Finished cells are kept in DIR and shared between experiments, so the same command goes on after an interruption.
    """
    if width is not None and not 0 < width <= 1:
        raise UsageError(f"--width {width:g} is no share. Give a number above 0 and up to 1, such as 0.25.")
    out = out.expanduser()
    check_output("--out", out)
    require("experiments" if name == Name.baselines else "train", f"the experiment {name}")
    base = QUICK if quick else Protocol()
    epochs = epochs or base.epochs
    protocol = replace(
        base,
        split=str(split),
        folds=folds,
        class_balanced=class_balanced,
        epochs=epochs,
        scored_epochs=min(scored_epochs or base.scored_epochs, epochs),
        run_folds=run_folds or base.run_folds,
        width=width or base.width,
        bfloat16=bfloat16,
    )
    settings = recalled([source], given, labels=False, quiet=quiet)
    data = open_data(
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

    from praat_dualglob.experiments.running import on_device, run_experiment
    from praat_dualglob.experiments.tables import as_markdown
    from praat_dualglob.model.recipe import PAPER
    from praat_dualglob.training.heads import check_head

    check_head("lightgbm")
    examples = load_examples(data, PAPER, quiet=quiet)
    if not quiet:
        print(*on_device(protocol, device).describe(len(examples)), sep="\n", flush=True)
    marks = {"speakers": split == Split.speaker, "balanced": class_balanced, "quick": quick}
    try:
        with progress_bar("Training", quiet=quiet) as progress:
            outcome = run_experiment(
                name,
                lambda recipe: examples if recipe == PAPER else data.examples(recipe),
                protocol,
                out,
                stem="-".join([name, *(mark for mark, applies in marks.items() if applies)]),
                device=device,
                jobs=jobs,
                on_progress=progress,
            )
    except KeyboardInterrupt:
        warn("Stopped. Finished cells are kept: run the same command to go on.")
        raise
    for remark in outcome.remarks:
        warn(f"Note: {remark}")
    if not quiet:
        for table in outcome.tables:
            print(f"\n{as_markdown(table)}")
        print(f"\nTrained {outcome.trained:,} of {count(outcome.cells, 'cell')}; any others were finished already.")
        print(f"Wrote {outcome.files[0]} and {count(len(outcome.files) - 1, 'file')} beside it.")
    finish(data)
