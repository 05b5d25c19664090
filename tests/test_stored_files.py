"""What a release wrote opens whole in every later one. Add to tests/data/stored, but never regenerate it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from praat_dualglob import annotate_corpus
from praat_dualglob.audio.sound import Audio
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.labels.ownership import derived_tiers
from praat_dualglob.labels.reading import State, read_entries
from praat_dualglob.model.files import load_model, read_recipe
from praat_dualglob.model.recipe import DEFAULT, PAPER
from praat_dualglob.pipeline import annotate_grid
from praat_dualglob.provenance.recall import grid_settings, recall, stamped_range
from praat_dualglob.provenance.record import RECORD_NAME
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.utterance import Utterance
from tests.annotation.recordings import sound, texts
from tests.tracks import predicted, sentence, track_of

STORED = Path(__file__).parent / "data" / "stored"


def answers_of(path):
    pitch_st, phrases = sentence(("어머니는", [-3, 1, -2, 2]), ("커피를", [4, 4, 3]), ("마셔요", [-3, 0, (-5, -7)]))
    pitch_st[40:44], pitch_st[130:138] = np.nan, pitch_st[130:138] - 12  # a gap, and a halving to repair
    return predicted(track_of(pitch_st), phrases, load_model(path, device="cpu"))


def phrased_answers_of(path):
    pitch_st, words = sentence(
        ("우리", [-3, 1]),
        ("어머니는", [0, -1, -2, 2]),
        ("커피를", [4, 4, 3]),
        ("잘", [-3]),
        ("마셔요", [1, 0, (-5, -7)]),
    )
    aps = load_model(path).predict(Utterance(track=track_of(pitch_st), words=tuple(words))).aps
    answers = [(ap.text, ap.prediction) for ap in aps]
    return [
        [text, each.pattern, each.boundary_tone, each.confidence, each.boundary_confidence, each.phrasing_confidence]
        for text, each in answers
    ]


@pytest.mark.parametrize(
    ("version", "name"), [(1, "default-lr"), (1, "default-rf"), (1, "paper-lightgbm"), (2, "default-lr")]
)
def test_a_stored_model_gives_the_answers_that_it_gave(version, name):
    """The model of format 2 has the weights of its namesake."""
    expected = json.loads((STORED / "format-1.json").read_text(encoding="utf-8"))[name]
    answers = answers_of(STORED / f"format-{version}-{name}.safetensors")
    assert np.allclose(
        [[answer.prediction.probabilities[each] for each in PATTERNS] for answer in answers],
        expected["probabilities"],
        atol=2e-3,
    )
    assert [answer.boundary_tone for answer in answers] == expected["boundary_tones"]


def test_a_stored_model_with_a_phraser_and_nine_boundary_tones_gives_the_answers_that_it_gave():
    expected = json.loads((STORED / "format-2-phraser.json").read_text(encoding="utf-8"))
    found = phrased_answers_of(STORED / "format-2-phraser.safetensors")
    assert [row[:3] for row in found] == [row[:3] for row in expected]
    assert np.allclose([row[3:] for row in found], [row[3:] for row in expected], atol=2e-3)


def test_models_of_format_1_get_the_tracker_that_their_recipe_has_now():
    assert read_recipe(STORED / "format-1-default-lr.safetensors").tracker == DEFAULT.tracker
    assert read_recipe(STORED / "format-1-paper-lightgbm.safetensors").tracker == PAPER.tracker


def test_tiers_of_format_2_hold_an_unsure_boundary_tone():
    entries = read_entries(read_grid(STORED / "format-2.TextGrid").tiers)
    assert [entry.state for entry in entries] == [State.UNTOUCHED] * 3
    assert (entries[-1].boundary_tone, entries[-1].record.boundary_tone, entries[-1].note) == ("X%?", "X%?", "")


def test_tiers_of_format_1_still_tell_a_persons_work_from_the_models():
    """The first AP is untouched, the second was corrected and rerun, and the third was edited since."""
    grid = read_grid(STORED / "format-1.TextGrid")
    before = read_entries(grid.tiers)
    assert [entry.state for entry in before] == [State.UNTOUCHED, State.CHECKED, State.EDITED]
    rerun = annotate_grid(Audio.from_praat(sound()), grid, Settings()).grid
    after = read_entries(rerun.tiers)
    assert [entry.state for entry in after] == [State.UNTOUCHED, State.CHECKED, State.CHECKED]
    assert [entry.label for entry in after[1:]] == ["HLL", "HHLH"]
    assert after[1].points == before[1].points
    assert [point.text for point in after[2].points] == ["H", "+H", "L+", "H%"]  # The model's points follow the label.


def test_tiers_of_format_2_hold_their_settings():
    tiers = read_grid(STORED / "format-2-stamped.TextGrid").tiers
    settings = grid_settings(tiers, None, Settings())
    assert settings == Settings(ap_tier="AP", channel=1, pitch="praat", ignore_text=True)
    assert stamped_range(settings, tiers, "").voiced_frames > 100
    assert {(entry.state, entry.note) for entry in read_entries(tiers)} == {(State.UNTOUCHED, "")}


def test_a_folder_of_release_0_2_0_keeps_its_corrections_and_settings(tmp_path):
    """From a transcript. The first AP has corrected pitch, the second a corrected label, the third a blind one."""
    for name in ("surprise.wav", "surprise.txt"):
        shutil.copy(STORED.parents[2] / "demo" / name, tmp_path)
    path = shutil.copy(STORED / "release-0.2.0.TextGrid", tmp_path / "surprise.TextGrid")
    shutil.copy(STORED / "release-0.2.0.settings.json", tmp_path / RECORD_NAME)
    before = read_grid(path)
    assert [as_written for _, as_written in derived_tiers(before.tiers)] == [True] * 4
    entries = read_entries(before.tiers)
    assert [entry.state for entry in entries] == [State.UNTOUCHED, State.CHECKED, State.UNTOUCHED]
    assert all(entry.record.boundary_confidence and entry.record.phrasing_confidence for entry in entries)
    assert recall([tmp_path], Settings()) == Settings(speaker="folder", phones=True)

    table = annotate_corpus(tmp_path).table
    assert (table["pattern"][1], table["source"][1]) == ("LLH", "person")
    assert table["initial_hz"][0] > 240  # as corrected; the voice has 190 Hz there
    for name in ("dg-pitch", "dg-blind", "dg-phone"):
        assert texts(read_grid(path), name) == texts(before, name)
