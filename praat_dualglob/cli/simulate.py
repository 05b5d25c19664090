"""`simulate`: labelled synthetic contours, or speech with TextGrids."""

import os
from pathlib import Path
from typing import Annotated

import typer

from praat_dualglob.cli import printing
from praat_dualglob.cli.options import Quiet, Seed
from praat_dualglob.errors import UsageError
from praat_dualglob.wording import count

_CONTOURS, _SPOKEN = 10_000, 100
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_OTHER_TABLES = (".xlsx", ".xls", ".txt", ".npy", ".json", ".wav", ".textgrid")

_Out = Annotated[Path, typer.Option(metavar="PATH", help="A new .npz, .csv or .tsv file, or a new folder for speech.")]
_Count = Annotated[
    int | None,
    typer.Option(
        "--count",
        metavar="N",
        help=f"How many APs.  [default: {_CONTOURS} contours, {_SPOKEN} spoken]",
        min=1,
        max=1_000_000,
    ),
]


def command(*, out: _Out, aps: _Count = None, seed: Seed = 42, quiet: Quiet = False) -> None:
    """Write labelled synthetic contours, or synthetic speech with TextGrids.

    An .npz file holds whole utterances, with syllables and intensity; a table holds each AP's F0 alone.
    """
    out = out.expanduser()
    suffix = out.suffix.lower()
    if suffix in _OTHER_TABLES:
        raise UsageError(f"--out {out}: contours are written as .npz, .csv or .tsv, and speech to a folder.")
    if suffix == ".npz" or suffix in _DELIMITERS:
        _write_contours(out, aps or _CONTOURS, seed, quiet=quiet)
        written = count(aps or _CONTOURS, "labelled AP")
    else:
        from praat_dualglob.simulation.speech import write_speech

        recordings = write_speech(out, count=aps or _SPOKEN, seed=seed)
        written = f"{count(recordings, 'recording')}, labelled on the tier pattern,"
    if not quiet:
        print(f"Wrote {written} to {out}.")


def _write_contours(out: Path, aps: int, seed: int, *, quiet: bool) -> None:
    from praat_dualglob.storage.saving import write_atomically
    from praat_dualglob.training.data.simulations import simulate_utterances, to_npz, to_table

    if os.path.lexists(out):
        raise UsageError(f"--out {out} exists, and is not overwritten. Give a new name, or delete it first.")
    with printing.progress_bar("Simulating", quiet=quiet) as progress:
        voices = simulate_utterances(aps, seed=seed, on_progress=progress)
    delimiter = _DELIMITERS.get(out.suffix.lower())
    write_atomically(out, to_table(voices, delimiter=delimiter) if delimiter else to_npz(voices))
