"""Ready F0 contours on any scale: a row for each AP (wide), or a row for each frame (long)."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from praat_dualglob.errors import DualGlobError, Problem
from praat_dualglob.ktobi.spellings import read_label
from praat_dualglob.pitch.track import PitchTrack, TrackerSettings
from praat_dualglob.storage.names import fold
from praat_dualglob.storage.tables import Row
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.training.data.labelled import CONTOURS, LabelledData, Skipped
from praat_dualglob.training.data.lone import Describer, describe, placed
from praat_dualglob.training.data.sheets import Sheet
from praat_dualglob.utterance import Utterance
from praat_dualglob.workers import Progress

MOST_FRAMES = 10_000  # of one AP
_LONGEST_S = 10
_FINEST_STEP_S = 0.0002
_LIST = re.compile(r"^[\[(]|\S[ ;]+[-\d]|,.*,")

Values = NDArray[np.float64]


_PAPER_STEP_S = TrackerSettings().step_s
_LEAST_TOP_HZ = 120  # Semitones stay below this, even those re 1 Hz.
_VOICE_HZ = (25, 1600)
_MIDDLE_HZ, _SPAN_HZ, _FLOOR_HZ = 200, 80, 50  # the voice that normalised contours are given
_USUAL_SYLLABLE_S, _USUAL_SYLLABLES = 0.16, 3.5
_COARSEST_STEP_S = 0.015
_VOICED_DB, _UNVOICED_DB = -20, -35


@dataclass(frozen=True)
class Contour:
    """`values` are on the table's own scale, padding included. What the table does not give is None."""

    lone: Utterance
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


def contour_data(
    contours: Sequence[tuple[str, Contour]], problems: list[Problem], skipped: Skipped, *, step_s: float | None
) -> LabelledData:
    """`contours` come with their files' names. The scale is told from all of them together."""
    every = np.concatenate([[], *(contour.values for _, contour in contours)])
    every = every[np.isfinite(every) & (every != 0)]
    marks_unvoiced = len(np.unique(every[every < 0])) == 1  # such as -1
    every = every[every > 0] if marks_unvoiced else every
    in_hz = bool(len(every)) and np.quantile(every, 0.99) > _LEAST_TOP_HZ
    is_min_max = bool(len(every)) and every.min() >= 0 and every.max() <= 1 + 1e-6

    by_speaker = defaultdict(list)
    for file, contour in contours:
        values = contour.values
        voiced = np.isfinite(values) & (values > 0 if marks_unvoiced else values != 0)
        if in_hz:
            voiced &= (values >= _VOICE_HZ[0]) & (values <= _VOICE_HZ[1])
        if not voiced.any():
            skipped.add("no F0 at all", f"an {contour.lone.aps[0].pattern} in {file}")
            continue
        stop = len(values) if contour.is_whole else np.flatnonzero(voiced)[-1] + 1
        by_speaker[contour.lone.speaker].append((file, contour, np.where(voiced, values, np.nan)[:stop]))

    # Padded contours seldom fill their row; those that were stretched to one length nearly all do.
    lengths = np.array([len(values) for own in by_speaker.values() for _, _, values in own])
    is_stretched = bool(len(lengths)) and np.median(lengths) >= 0.9 * lengths.max()
    by_file = defaultdict(list)
    for own in by_speaker.values():
        offset_hz, slope, extremes_hz = 0.0, 1.0, None
        if not in_hz:
            offset_hz, slope, extremes_hz = _to_hertz(np.concatenate([values for *_, values in own]), is_min_max)
        for file, contour, values in own:
            given_s = contour.step_s or (contour.duration_s and contour.duration_s / len(values)) or step_s
            usual_s = _USUAL_SYLLABLE_S * (len(contour.lone.aps[0].syllables) or _USUAL_SYLLABLES)
            track = bare_track(
                offset_hz + slope * values, given_s or (usual_s / len(values) if is_stretched else _PAPER_STEP_S)
            )
            identity = blake2b(np.nan_to_num(values).round(3).tobytes(), digest_size=6).hexdigest()
            lone = replace(contour.lone, track=track, extremes_hz=extremes_hz, identity=identity)
            by_file[file].append((lone, bool(given_s) or track.step_s > _COARSEST_STEP_S))

    def read(tracker: TrackerSettings, progress: Progress) -> Iterator[list[Utterance]]:
        return (
            [_at_step(lone, tracker.step_s if is_timed else None) for lone, is_timed in own] for own in by_file.values()
        )

    known = describe((lone for own in by_file.values() for lone, _ in own), has_sound=False)
    return LabelledData(CONTOURS, len(by_file), read, True, problems, skipped, lone=known)


def _at_step(lone: Utterance, step_s: float | None) -> Utterance:
    """Without `step_s` the frames stay as they are, since their own step is only a guess."""
    track = lone.track
    span = Item(0.0, len(track.f0_hz) * track.step_s)
    return placed(lone, resampled(track, step_s) if step_s else track, span, lone.identity)


def _to_hertz(values: Values, is_min_max: bool) -> tuple[float, float, tuple[float, float]]:
    """The straight line that gives a speaker a usual voice, and what it makes of the two ends of the scale."""
    least, low, middle, high, most = np.nanquantile(values, [0, 0.1, 0.5, 0.9, 1]).tolist()
    least, most = (0, 1) if is_min_max else (least, most)
    slope = 1 / max((high - low) / _SPAN_HZ, (middle - least) / (_MIDDLE_HZ - _FLOOR_HZ), 1e-9)
    offset_hz = _MIDDLE_HZ - slope * middle
    return offset_hz, slope, (offset_hz + slope * least, offset_hz + slope * most)


def bare_track(f0_hz: NDArray[np.floating], step_s: float) -> PitchTrack:
    """With the voicing and intensity of a usual recording."""
    voiced = np.isfinite(f0_hz)
    intensity_db = np.where(voiced, _VOICED_DB, _UNVOICED_DB)
    return PitchTrack(step_s / 2, step_s, *np.array([f0_hz, voiced, intensity_db], np.float32))


def resampled(track: PitchTrack, step_s: float) -> PitchTrack:
    """The same stretch of time at another step. A frame is voiced where the nearest one was."""
    if abs(track.step_s / step_s - 1) < 0.01:
        return track
    count, ratio = len(track.f0_hz), step_s / track.step_s
    positions = (np.arange(max(round(count / ratio), 1)) + 0.5) * ratio - 0.5
    nearest = np.rint(positions).astype(np.intp).clip(0, count - 1)
    between_hz = np.interp(positions, np.arange(count), track.f0_hz).astype(np.float32)
    return replace(
        track,
        start_s=track.start_s + (step_s - track.step_s) / 2,
        step_s=step_s,
        f0_hz=np.where(np.isnan(between_hz), track.f0_hz[nearest], between_hz),
        voicing=track.voicing[nearest],
        intensity_db=track.intensity_db[nearest],
    )
