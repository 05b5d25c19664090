from pathlib import Path

import numpy as np
import pytest

from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.report import summaries
from praat_dualglob.report.clips import least_confident
from praat_dualglob.report.reading import SHAPE_POINTS, Row, drawn
from praat_dualglob.utterance import AP, Label, Prediction


def row(*, speaker="", shape_st=None, end_s=0.5, confidence=0.9, boundary_tone="", by_person=False):
    prediction = Prediction("LH", confidence, boundary_tone=boundary_tone)
    ap = AP(0, end_s, "", (), prediction=prediction, label=Label("LH") if by_person else None)
    return Row(Recording(Path("a.TextGrid"), None, "a.TextGrid", "a", ""), speaker, ap, "", shape_st)


def test_the_papers_counts_add_up_to_its_total():
    assert (tuple(summaries.PAPER_COUNTS), summaries.PAPER_COUNTS.total()) == (PATTERNS, 10_093)


def test_a_shape_bridges_unvoiced_frames_and_needs_some_pitch():
    rise = np.linspace(0, 10, 41)
    rise[10:25] = np.nan
    assert drawn(AP(0, 1, "", ()), rise)[1] == pytest.approx(np.linspace(0, 10, SHAPE_POINTS))
    assert drawn(AP(0, 1, "", ()), rise[9:26])[1] is None


def test_mean_contours_keep_ip_final_aps_apart():
    rows = [row(shape_st=np.full(SHAPE_POINTS, st)) for st in (1, 2, 3)]
    rows += [row(), row(shape_st=np.full(SHAPE_POINTS, 9), boundary_tone="H%")]
    lines = summaries.mean_contours(rows)["LH"]
    described = {place: (each.count, each.low_st[0], each.mean_st[0], each.high_st[0]) for place, each in lines.items()}
    assert described == {"medial": (3, 1, 2, 3), "final": (1, 9, 9, 9)}


def test_a_confidence_on_an_edge_goes_down_as_in_the_table_of_calibration():
    counts = summaries.confidence_counts(row(confidence=each) for each in (0.69, 0.7, 1.0, None))
    assert counts == {"0.61–0.70": 2, "0.71–0.80": 0, "0.81–0.90": 0, "0.91–1.00": 1}


def test_of_very_many_speakers_the_largest_are_shown():
    speakers, *_ = summaries.breakdowns([row(speaker=f"s{number}") for number in [*range(100), 99]])
    assert (len(speakers.groups), speakers.omitted, speakers.groups["s99"]["LH"]) == (60, 40, 2)


def test_clips_go_to_the_least_confident_that_nobody_has_checked():
    rows = [row(confidence=None)] * 5 + [row(confidence=0.1, by_person=True)]
    rows += [row(confidence=each) for each in (0.9, 0.3, 0.5, 0.4, 0.2)]
    assert least_confident(rows, range(10), 4) == [0, 7, 9, 8]
    assert least_confident(rows, range(10), 0) == []
    assert sorted(least_confident(rows, range(10), 200)) == list(range(10))


def test_long_aps_cannot_swell_the_page():
    assert len(least_confident([row(end_s=60)] * 200, range(200), 200)) == 47  # of 5 s each, within 240 s
