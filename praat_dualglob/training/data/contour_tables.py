"""Ready F0 contours: a row for each AP (wide), or a row for each frame (long)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.corpus.file_names import fold
from praat_dualglob.corpus.tables import Row
from praat_dualglob.errors import DualGlobError
from praat_dualglob.ktobi.spellings import read_label
from praat_dualglob.training.data.lone_phrases import Describer, LonePhrase
from praat_dualglob.training.data.sheets import Sheet

MOST_FRAMES = 10_000  # of one AP
_LONGEST_S = 10
_FINEST_STEP_S = 0.0002
_LIST = re.compile(r"^[\[(]|\S[ ;]+[-\d]|,.*,")

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Contour:
    """`values` are on the table's own scale, padding included. What the table does not give is None."""

    phrase: LonePhrase
    values: Values
    step_s: float | None = None
    duration_s: float | None = None
    is_whole: bool = False  # the table says where it ends, so unvoiced frames there are no padding


def read_contours(
    sheet: Sheet, name: str, describer: Describer, *, label: str = "", speaker: str = ""
) -> list[Contour]:
    """`label` and `speaker` are what the table's path says, and serve where it has no such column."""
    contours = []
    is_long = (
        sheet.matrix is None and not sheet.frames and not any(_LIST.search(sheet.cell(r, "f0")) for r in sheet.rows)
    )
    for row, values, step_s in _long(sheet) if is_long else _wide(sheet):
        if phrase := describer.from_row(sheet, row, name, label=label, speaker=speaker):
            length, duration_s = sheet.number(row, "length"), sheet.number(row, "duration")
            if length > 0 and length not in range(len(values) + 1):
                column = sheet.roles["length"]
                raise sheet.fault(row, f"{column} is {length:g}, but must count frames, at most {len(values)}.")
            if duration_s > _LONGEST_S:
                duration_s /= 1000
            if len(values) > MOST_FRAMES or duration_s > _LONGEST_S:
                raise _too_long(sheet, row)
            values = values[: int(length)] if length > 0 else values
            contours.append(
                Contour(phrase, values, step_s, duration_s if duration_s > 0 else None, is_long or length > 0)
            )
    return contours


def _wide(sheet: Sheet) -> Iterator[tuple[Row, Values, None]]:
    for number, row in enumerate(sheet.rows):
        if sheet.matrix is not None:
            yield row, sheet.matrix[number], None
        elif sheet.frames:
            yield row, np.array([sheet.parse(row.cells[column], row, column) for column in sheet.frames]), None
        else:  # A whole list in one cell, as pandas writes it.
            cell = sheet.cell(row, "f0").strip("[]() ")
            if "..." in cell:
                raise sheet.fault(row, 'the contour was cut short with "..." when it was saved. Save it as a list.')
            texts = re.split(r"\s*;\s*|,\s+|\s+" if re.search(r"[;\s]", cell) else ",", cell)
            yield row, np.array([sheet.parse(text, row, sheet.roles["f0"]) for text in texts]), None


def _long(sheet: Sheet) -> Iterator[tuple[Row, Values, float | None]]:
    groups = _group(sheet)
    if 2 * len(groups) > len(sheet.rows):
        raise DualGlobError(
            "each AP has only one F0 value. Give a column for each frame (f0_1, f0_2 and so on), "
            "or a row for each frame, and name the column that tells the APs apart with --column id=NAME."
        )
    series = [np.array([sheet.number(row, "f0") for row in rows]) for rows in groups]
    if "time" not in sheet.roles:
        yield from ((rows[0], values, None) for rows, values in zip(groups, series, strict=True))
        return
    times = [_times(sheet, rows) for rows in groups]
    steps = [np.diff(np.sort(own)) for own in times]
    usual = float(np.median(np.concatenate(steps)))
    # Frame numbers, and times that give every AP the same span, say nothing of seconds.
    spans = np.array([np.ptp(own) for own in times])
    is_relative = len(spans) > 1 and np.allclose(spans, spans[0]) and round(spans[0], 3) in (1, 100)
    in_ms = usual > 1 or "ms" in sheet.roles["time"]
    unit_s = None if is_relative or (usual == 1 and not in_ms) else 0.001 if in_ms else 1.0
    if unit_s and usual * unit_s < _FINEST_STEP_S:
        raise DualGlobError(
            f"the times in column {sheet.roles['time']} lie only {usual * unit_s:.2g} s apart. "
            "Check their unit, and save them with no mark between thousands."
        )
    for rows, values, own, gaps in zip(groups, series, times, steps, strict=True):
        # Praat and others leave out unvoiced frames, so the shortest gaps give the step.
        step = float(gaps[gaps < 1.5 * gaps.min()].mean()) if len(gaps) else usual
        frames = np.concatenate([[0], np.rint(gaps / step).cumsum()])
        if frames[-1] >= MOST_FRAMES or (unit_s and frames[-1] * step * unit_s > _LONGEST_S):
            raise _too_long(sheet, rows[0])
        placed = np.full(int(frames[-1]) + 1, np.nan)
        placed[frames.astype(np.intp)] = values[own.argsort()]
        yield rows[0], placed, unit_s and step * unit_s


def _group(sheet: Sheet) -> list[list[Row]]:
    """The rows of each AP: those alike in what names an AP, or else up to where time starts again."""
    keys = [role for role in ("speaker", "file", "id") if role in sheet.roles]
    if "label" in sheet.roles and not {"id", "file", "time"} & sheet.roles.keys():
        raise DualGlobError("nothing tells one AP's rows from the next's. Name such a column with --column id=NAME.")
    groups = defaultdict(list)
    restarts, previous, described = 0, -np.inf, ("", "")
    for row in sheet.rows:
        if "id" not in sheet.roles:
            time, own = sheet.number(row, "time"), (_meaning(sheet.cell(row, "label")), sheet.cell(row, "text"))
            restarts += time <= previous or (any(own) and own != described)
            previous, described = time, own if any(own) else described
        elif not sheet.cell(row, "id"):
            raise sheet.fault(row, f"no {sheet.roles['id']}. Fill in every row, without merged cells.")
        groups[restarts, *(fold(sheet.cell(row, role)) for role in keys)].append(row)
    for rows in groups.values():
        labelled = [row for row in rows if sheet.cell(row, "label")] or rows
        first = _meaning(sheet.cell(labelled[0], "label"))
        if other := next((row for row in labelled if _meaning(sheet.cell(row, "label")) != first), None):
            raise sheet.fault(
                other,
                f"the label differs from that in {sheet.unit} {labelled[0].line}, which seems to be of the same AP. "
                "Correct it, or name the column that tells the APs apart with --column id=NAME.",
            )
        if labelled[0] is not rows[0]:
            rows[0].cells[sheet.roles["label"]] = sheet.cell(labelled[0], "label")
    return list(groups.values())


@lru_cache(maxsize=1024)
def _meaning(label: str) -> str:
    """The same for all spellings of one label."""
    spelling = read_label(label)
    return spelling.pattern + (spelling.ending or "") if spelling.pattern else fold(label)


def _times(sheet: Sheet, rows: list[Row]) -> Values:
    times: dict[float, Row] = {}
    for row in rows:
        if not np.isfinite(time := sheet.number(row, "time")):
            raise sheet.fault(row, f"no {sheet.roles['time']}. Fill in every row.")
        if times.setdefault(time, row) is not row:
            raise sheet.fault(
                row,
                f"the same AP and time as in {sheet.unit} {times[time].line}. "
                "Remove one, or name the column that tells the APs apart with --column id=NAME.",
            )
    return np.array(list(times))


def _too_long(sheet: Sheet, row: Row) -> DualGlobError:
    return sheet.fault(
        row,
        f"this AP has over {MOST_FRAMES:,} frames or {_LONGEST_S} s. "
        "Check the times, or name the column that tells the APs apart with --column id=NAME.",
    )
