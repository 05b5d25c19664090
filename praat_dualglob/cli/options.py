"""Options that several commands share, each declared once.

@reads_corpus
def command(paths: Paths, *, options: CorpusOptions, pitch: Pitch = None, quiet: Quiet = False) -> None:
"""

import functools
import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from praat_dualglob.corpus.options import CorpusOptions

if TYPE_CHECKING:
    from praat_dualglob.annotation.recalling import Recalled


class Tracker(StrEnum):
    pyin = "pyin"
    praat = "praat"


class Processor(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"
    mps = "mps"


def option(kind: Any, metavar: str, text: str, **limits: Any) -> Any:
    """The annotation of an option that may be left out."""
    return Annotated[kind | None, typer.Option(metavar=metavar, help=text, show_default=False, **limits)]


Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Folders (with subfolders), sounds or TextGrids.")]
Pitch = Annotated[Tracker | None, typer.Option(help="The pitch tracker.  [default: as recorded, or pyin]")]
Reset = Annotated[bool, typer.Option("--reset-settings", help="Do not use the settings that annotate recorded.")]
Device = Annotated[Processor, typer.Option(help="Where the model runs.")]
ModelFile = Annotated[Path | None, typer.Option(metavar="FILE", help="A model made by `train`, not the shipped one.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Mirror the tree there and leave the input alone.  [default: in place]"),
]
Force = Annotated[bool, typer.Option("--force", help="Drop people's changes to the dg- tiers, except dg-blind.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", min=1, help="Use at most this many processor cores.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="The same seed gives the same file.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Print problems only.")]

# One for each field of CorpusOptions.
_CORPUS_OPTIONS = {
    "audio": option(Path, "DIR", "The sounds lie in this other tree, as with aligner output."),
    "ap_tier": option(str, "TIER", "The AP tier, by name or number."),
    "syllable_tier": option(str, "TIER", "The syllable tier."),
    "word_tier": option(str, "TIER", "The word tier, used where there are no APs or syllables."),
    "phone_tier": option(str, "TIER", "The phone tier, used where there are no syllables."),
    "ip_tier": option(str, "TIER", "The tier of intonation phrases (IPs)."),
    "break_tier": option(str, "TIER", "A point tier of break indices, used where there are no APs."),
    "speaker": option(str, "file|folder|prefix:N", "Who speaks in a file. Pitch is pooled over a speaker's files."),
    "speakers": option(Path, "FILE.csv", "A table with the column speaker, and optionally sex and file."),
    "encoding": option(str, "NAME", "The TextGrids' encoding, if not UTF-8, UTF-16 or CP949."),
    "channel": option(int, "N", "Use only this channel of a stereo sound; 1 is left.", min=1),
}


def recalled(paths: list[Path], options: CorpusOptions, *, quiet: bool, **given: Any) -> "Recalled":
    """`recall`, after saying what it took from the record."""
    from praat_dualglob.annotation.recalling import recall

    found = recall(paths, options, **given)
    if found.remark and not quiet:
        print(found.remark, flush=True)
    return found


def reads_corpus(command: Callable[..., None]) -> Callable[..., None]:
    """Put the corpus options in place of a command's keyword-only `options` parameter, which gets a CorpusOptions."""

    @functools.wraps(command)
    def gathered(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _CORPUS_OPTIONS}
        command(**arguments, options=CorpusOptions(**given))

    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.name == "options":
            parameters += [parameter.replace(name=n, annotation=a, default=None) for n, a in _CORPUS_OPTIONS.items()]
        else:
            parameters.append(parameter)
    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered
