"""Answer one request from Praat: `python -m praat_dualglob.plugin STEM` reads STEM.request and writes STEM.reply."""

import os
import sys
import time
import traceback
from contextlib import nullcontext, suppress
from importlib import import_module
from pathlib import Path

from praat_dualglob.errors import DualGlobError, check_system, require
from praat_dualglob.plugin.messages import (
    FOLDER_FORM,
    JOB_FILES,
    OPTIONS_FORM,
    Instruction,
    PartsWanted,
    Request,
    read_request,
    reply_bytes,
)
from praat_dualglob.plugin.progress import APART, reporting, start_apart
from praat_dualglob.plugin.remembering import remember_values
from praat_dualglob.workers import tune_process

# For each action its module and function, imported only when asked for, and the form that has its options.
_ACTIONS = {
    "annotate": ("objects", "annotate_objects", OPTIONS_FORM),
    "draw": ("figure", "draw_objects", OPTIONS_FORM),
    "review": ("review", "review_objects", OPTIONS_FORM),
    "review folder": ("review", "review_folder", FOLDER_FORM),
    "annotate folder": ("folders", "annotate_folder", "this form"),
    "check": ("folders", "check_folder", FOLDER_FORM),
    "score": ("folders", "score_blind_sample", FOLDER_FORM),
    "export": ("folders", "export_folder", "this form"),
    "report": ("folders", "open_report", FOLDER_FORM),
    "train": ("models", "make_model", "this form"),
    "test": ("self_test", "label_a_rise", ""),
}
_LONG = ("annotate folder", "check", "score", "export", "report", "train")
_ABANDONED_S = 24 * 3600


def _answer(request: Request) -> list[Instruction]:
    module, function, form = _ACTIONS[request.text("action")]
    try:
        check_system()
        if module == "models":
            require("train", "making a model")
        rows: list[Instruction] = getattr(import_module(f"{__package__}.{module}"), function)(request)
        remember_values(request)
        return rows
    except PartsWanted as wanted:
        return wanted.rows
    except DualGlobError as error:
        from praat_dualglob.plugin.forms import option_hint

        message = f"{request.text('name') or 'AP tones'}: {error}\n{option_hint(str(error), form)}"
    except Exception:  # noqa: BLE001 (Praat can show only what is in the reply)
        message = f"A fault in praat-dualglob. Please report it.\n{traceback.format_exc(limit=-2)}"
    return [{"kind": "error", "text": message.strip()}]


def _sweep(folder: Path) -> None:
    """Remove what a killed Praat left."""
    for path in folder.glob(JOB_FILES):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _ABANDONED_S:
                path.unlink()


def main(stem: Path, *, is_apart: bool) -> None:
    # Praat 6.4 reads one pipe to its end before the other, so a library's warnings could hang both programs.
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    tune_process()
    request = read_request(stem)
    if request.text("action") in _LONG and not is_apart:
        start_apart(stem)
        return
    with reporting(stem) if is_apart else nullcontext():
        rows = _answer(request)
    stem.with_suffix(".part").write_bytes(reply_bytes(rows))
    stem.with_suffix(".part").replace(stem.with_suffix(".reply"))  # Praat may read it at once.
    for suffix in (".request", ".grid", ".opening", ".parts", ".pitch", ".progress"):  # in case Praat was killed
        with suppress(OSError):
            stem.with_suffix(suffix).unlink()
    _sweep(stem.parent)
    os._exit(0)  # Taking numba apart would cost up to half a second.


if __name__ == "__main__":
    main(Path(sys.argv[1]), is_apart=APART in sys.argv)
