"""Annotating a folder, and opening its report."""

import subprocess
import sys
import webbrowser
from collections.abc import Sequence

from praat_dualglob.batch import Wanted, annotate_files, check_files
from praat_dualglob.corpus.variables import Study
from praat_dualglob.errors import DualGlobError, Problem
from praat_dualglob.labels.reading import BLIND_TIER
from praat_dualglob.plugin.forms import given_settings, option_hint
from praat_dualglob.plugin.messages import Instruction, Request, info, listed
from praat_dualglob.plugin.progress import note_progress
from praat_dualglob.provenance.recall import recall, recalled_line, with_remedy
from praat_dualglob.settings import Settings
from praat_dualglob.storage.saving import BACKUP_FOLDER
from praat_dualglob.wording import count

_COPIES = "-tones"  # after the folder's name
_EXPORT = "-export"
_TABLE = "ap-tones.csv"
_REPORT = "ap-tones.html"


def problem_lines(problems: Sequence[Problem], lead: str = "") -> list[str]:
    return listed([f"{lead}{problem.name}: {problem.message}" for problem in problems])


def annotate_folder(request: Request) -> list[Instruction]:
    folder = request.folder()
    out = folder.with_name(folder.name + _COPIES) if request.text("copies") == "1" else None
    table = (out or folder) / _TABLE if request.text("table") == "1" else None
    settings = recall([folder], given_settings(request), out=out)
    recalled = with_remedy(recalled_line(settings))
    summary = annotate_files([folder], settings, Wanted(out, table), progress=note_progress)
    if not summary.done:
        raise DualGlobError("\n".join(["no file could be annotated.", *problem_lines(summary.problems[:3])]))
    kept = f", keeping your labels in {summary.kept:,}" if summary.kept else ""
    backups = f"The TextGrids as they were are in the hidden folder {BACKUP_FOLDER} beside them."
    return info(
        f"Annotated {count(summary.patterns.total(), 'AP')} in {count(summary.done, 'file')}{kept}.",
        recalled,
        option_hint(recalled, "this form"),
        f"TextGrids: {out or folder}",
        f"Table: {table}" if table else "",
        backups if summary.backed_up and not out else "",
        *problem_lines(summary.notes, "Note: "),
        f"{count(len(summary.problems), 'file')} failed and stayed as before:" if summary.problems else "",
        *problem_lines(summary.problems),
    )


def check_folder(request: Request) -> list[Instruction]:
    folder = request.folder()
    summary = check_files([folder], recall([folder], Settings()), progress=note_progress)
    failing = f"{count(len(summary.problems), 'file')} would fail" if summary.problems else "no file would fail"
    return info(
        f"{count(summary.done, 'file')} ready to annotate; {failing}.",
        *problem_lines(summary.problems),
        *problem_lines(summary.notes, "Note: "),
    )


def score_blind_sample(request: Request) -> list[Instruction]:
    """What `evaluate` prints."""
    command = [sys.executable, "-P", "-X", "utf8", "-m", "praat_dualglob", "evaluate", "--reference-tier", BLIND_TIER]
    done = subprocess.run([*command, str(request.folder())], capture_output=True, encoding="utf-8", errors="replace")
    if not done.stdout.strip():
        raise DualGlobError(f"{done.stderr.strip().removeprefix('Error: ')} Label a blind sample first.")
    return [{"kind": "info", "text": line} for line in (done.stdout + done.stderr).splitlines()]


def _study(request: Request) -> tuple[Study, Settings]:
    tiers = tuple(filter(None, map(str.strip, request.text("tiers_to_carry").split(","))))
    return Study(request.text("name_fields"), tiers), Settings(speakers=request.file("table_of_speakers"))


def export_folder(request: Request) -> list[Instruction]:
    from praat_dualglob.export.recording import Wish
    from praat_dualglob.export.writing import write_export

    folder, (study, given) = request.folder(), _study(request)
    out, wish = folder.with_name(folder.name + _EXPORT), Wish(study, ktobi=request.text("ktobi") == "1")
    export = write_export([folder], out, given, wish, progress=note_progress)
    return info(
        f"Exported {count(export.aps, 'AP')} in {count(export.files, 'file')} to {out}",
        export.recalled,
        *problem_lines(export.notes, "Note: "),
        *problem_lines(export.problems, "Left out: "),
    )


def open_report(request: Request) -> list[Instruction]:
    from praat_dualglob.report import CLIPS
    from praat_dualglob.report.writing import write_report

    folder = request.folder()
    page = folder / _REPORT
    (study, given), clips = _study(request), CLIPS if request.text("sound") == "1" else 0
    report = write_report([folder], page, given, study=study, clips=clips, progress=note_progress)
    is_open = webbrowser.open(
        str(page) if sys.platform == "win32" else page.as_uri()
    )  # Windows opens no URI with Hangul.
    return info(
        f"Report on {count(report.aps, 'AP')} in {count(report.files, 'file')}: {page}",
        report.recalled,
        "" if is_open else "No web browser could be started. Open that file in one.",
        *problem_lines(report.notes, "Note: "),
        *problem_lines(report.problems, "Left out: "),
    )
