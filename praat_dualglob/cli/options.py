"""Options that several commands share. Those that change a result are declared in `settings.py`."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from praat_dualglob.settings import OPTIONS, READING, Settings, option_name, settings_from

Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Folders (with subfolders), sounds, TextGrids or texts.")
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Mirror the tree there and leave the input alone.  [default: in place]"),
]
Jobs = Annotated[int | None, typer.Option(metavar="N", min=1, help="Use at most this many processor cores.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="The same seed gives the same file.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Print problems only.")]


Device = Annotated[Literal["auto", "cpu", "cuda", "mps"], typer.Option(help="Where the model runs.")]
BoundaryTier = Annotated[
    str | None,
    typer.Option(metavar="TIER", help="The tier or column of boundary tones.  [default: one named boundary]"),
]
FoldLabels = Annotated[
    bool, typer.Option("--fold-labels", help="Read one letter per syllable, as in LHLLH, as a pattern.")
]


NameFields = Annotated[
    str,
    typer.Option(
        metavar="A_B_C", help="The variables in a file's name, as speaker_item_condition.", show_default=False
    ),
]
CarryTier = Annotated[
    list[str] | None, typer.Option(metavar="TIER", help="A tier of yours whose labels are a variable. May be repeated.")
]


def with_settings(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Put the options for reading a corpus, and `names`, in place of a command's keyword-only `given: Settings`."""
    names = (*READING, *names, "reset_settings")

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def gathered(**arguments: Any) -> None:
            given = settings_from({name: arguments.pop(name) for name in names})
            command(**arguments, given=given)

        parameters = []
        for parameter in inspect.signature(command).parameters.values():
            if parameter.name == "given":
                parameters += [parameter.replace(name=n, annotation=_annotation(n), default=None) for n in names]
            else:
                parameters.append(parameter)
        gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return gathered

    return decorate


def _annotation(name: str) -> Any:
    option = OPTIONS[name]
    kind: Any = Literal[option.choices] if option.choices else option.kind
    least = 1 if kind is int else None
    declared = typer.Option(
        option_name(name), metavar=option.metavar or None, help=option.help, show_default=False, min=least
    )
    return Annotated[kind | None, declared]


def recalled(paths: list[Path], given: Settings, *, quiet: bool, **how: Any) -> Settings:
    """`recall`, after saying what it took from the record."""
    from praat_dualglob.provenance.recall import recall, recalled_line, with_remedy

    settings = recall(paths, given, **how)
    if (line := recalled_line(settings)) and not quiet:
        print(with_remedy(line), flush=True)
    return settings
