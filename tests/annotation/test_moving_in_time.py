"""Shift times, Extract part and Concatenate keep a person's work, and make none."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

import praat_dualglob
from praat_dualglob.audio.sound import Audio
from praat_dualglob.cli import main
from praat_dualglob.labels.reading import State, read_entries
from praat_dualglob.model.recipe import DEFAULT
from praat_dualglob.pipeline import annotate_grid
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import Grid, read_grid
from praat_dualglob.training.data.kinds import read_data
from tests.annotation.recordings import edited, grid_of, relabelled, sound

UNTOUCHED, EDITED, CHECKED, KEPT = State.UNTOUCHED, State.EDITED, State.CHECKED, State.UNRECORDED


@pytest.fixture
def labelled(model):
    return annotate_grid(Audio.from_praat(sound()), grid_of(), Settings()).grid


def states(textgrid):
    return [entry.state for entry in read_entries(Grid.from_praat(textgrid).tiers)]


def shifted(grid, by_s):
    textgrid = grid.textgrid.copy()
    call(textgrid, "Shift times by", by_s)
    return textgrid


def with_a_point_moved(grid, index=5):
    def move(items):
        time_s = items[index].start_s - 0.0123
        return [*items[:index], items[index]._replace(start_s=time_s, end_s=time_s), *items[index + 1 :]]

    return edited(grid, "dg-tones", move)


@pytest.mark.parametrize("by_s", [0.5, -0.1234567, 3600.00005, *np.random.default_rng(0).uniform(-99, 99, 5)])
def test_shifting_keeps_corrections_and_makes_none(labelled, by_s):
    assert states(shifted(labelled, by_s)) == [UNTOUCHED] * 3
    assert states(shifted(with_a_point_moved(labelled), by_s)) == [UNTOUCHED, EDITED, UNTOUCHED]
    assert states(shifted(relabelled(labelled, "dg-pattern", 0, "HH"), by_s)) == [EDITED, UNTOUCHED, UNTOUCHED]


def test_tiers_of_the_first_release_can_be_shifted():
    grid = read_grid(Path(__file__).parents[1] / "data" / "stored" / "format-1.TextGrid")
    assert states(shifted(grid, 12.3456)) == [UNTOUCHED, CHECKED, EDITED]


def test_a_rerun_after_concatenating_checks_only_the_corrections(labelled, model):
    joined = call([each.textgrid.copy() for each in (labelled, with_a_point_moved(labelled), labelled)], "Concatenate")
    audio = Audio.from_praat(parselmouth.Sound.concatenate([sound()] * 3))
    rerun = annotate_grid(audio, Grid.from_praat(joined), Settings()).grid
    assert states(rerun.textgrid) == [UNTOUCHED] * 4 + [CHECKED] + [UNTOUCHED] * 4


@pytest.mark.parametrize("preserve_times", [True, False])
@pytest.mark.parametrize("span_s", [(0.1, 2.7), (0.57, 2.13), (1.0, 1.6), (1.21, 1.43)])
def test_a_part_that_cuts_through_aps_is_still_the_models(labelled, span_s, preserve_times):
    assert set(states(call(labelled.textgrid, "Extract part", *span_s, preserve_times))) == {UNTOUCHED}


def test_a_part_from_late_in_a_long_recording(model):
    late_sound, late_grid = sound(), shifted(grid_of(), 600)
    late_sound.shift_times_by(600)
    grid = annotate_grid(Audio.from_praat(late_sound), Grid.from_praat(late_grid), Settings()).grid
    part = call(with_a_point_moved(grid).textgrid, "Extract part", 600.0731, 602.7, False)
    assert states(part) == [UNTOUCHED, EDITED, UNTOUCHED]


def test_labels_of_unknown_origin_stay_so(labelled, model):
    number = next(tier.number for tier in labelled.tiers if tier.name == "dg-confidence")
    bare = relabelled(labelled, "dg-pattern", 0, "HH").with_tiers([], remove=[number])
    kept = annotate_grid(Audio.from_praat(sound()), bare, Settings()).grid
    assert states(shifted(kept, 1.00007)) == [KEPT] * 3


def test_stretched_times_prove_nothing_either_way(labelled, monkeypatch):
    monkeypatch.setattr("praat_dualglob.labels.shifts._FAR_S", 40)
    textgrid = labelled.textgrid.copy()
    call(textgrid, "Scale times by", 1.1)
    assert states(textgrid) == [KEPT] * 3


def test_a_sound_as_long_as_its_grid_starts_where_the_grid_does(examples, tmp_path):
    """Praat's Extract part preserves the grid's times, but a WAV file cannot."""
    stem, folder = examples / "woman" / "weather", tmp_path / "part"
    folder.mkdir()
    part = parselmouth.Sound(str(stem.with_suffix(".wav"))).extract_part(0.25, 3.9, preserve_times=True)
    textgrid = call(parselmouth.read(str(stem.with_suffix(".TextGrid"))), "Extract part", 0.25, 3.9, True)
    part.save(str(folder / "a.wav"), "WAV")
    textgrid.save(str(folder / "a.TextGrid"))
    expected = praat_dualglob.annotate(part, textgrid)
    for found in praat_dualglob.annotate(folder / "a.wav", textgrid), praat_dualglob.annotate_corpus(folder):
        assert found.table["pattern"].tolist() == expected.table["pattern"].tolist()
        np.testing.assert_allclose(found.table["final_time"], expected.table["final_time"], atol=0.011)
    [voice] = read_data(folder, label_tier="pattern").utterances(DEFAULT)
    assert voice.track.start_s == 0.25


@pytest.mark.parametrize(
    ("name", "changed", "is_copy"), [("mine", 1, True), ("mine", 6, False), ("dg-pattern 2", 6, True)]
)
def test_a_copy_of_the_models_tier_is_not_scored_without_a_warning(examples, tmp_path, capsys, name, changed, is_copy):
    for part in "ab":
        praat_dualglob.annotate_corpus(examples, out=tmp_path / part)
    for number, path in enumerate(sorted(tmp_path.rglob("*.TextGrid"))):
        grid = read_grid(path)
        copy = next(replace(tier, name=name, number=0) for tier in grid.tiers if tier.name == "dg-pattern")
        grid = grid.with_tiers([copy])
        path.write_bytes((relabelled(grid, name, 0, "HLL") if number < changed else grid).to_bytes())
    assert main(["evaluate", str(tmp_path / "a"), str(tmp_path / "b"), "--reference-tier", name]) == 0
    assert ("began as a copy" in capsys.readouterr().err) == is_copy


@pytest.mark.parametrize("seed", range(5))
def test_parts_cut_anywhere_and_joined_hold_no_correction(labelled, seed, monkeypatch):
    monkeypatch.setattr("praat_dualglob.labels.shifts._FAR_S", 40)
    spans_s = np.sort(np.random.default_rng(seed).uniform(0, 2.8, (3, 2)))
    parts = [call(labelled.textgrid, "Extract part", *span_s, False) for span_s in spans_s]
    assert set(states(call([labelled.textgrid.copy(), *parts], "Concatenate"))) <= {UNTOUCHED, KEPT}
