"""What a release wrote opens whole in every later one. Add to tests/data/stored, but never regenerate it."""

import json
from pathlib import Path

import numpy as np
import pytest

from praat_dualglob.annotation.labelling import label_phrases
from praat_dualglob.annotation.recording import annotate_grid
from praat_dualglob.annotation.settings import Settings
from praat_dualglob.corpus.audio import Audio
from praat_dualglob.corpus.grids import read_grid
from praat_dualglob.corpus.records import State, read_entries
from praat_dualglob.model.files import load_model
from tests.annotation.recordings import sound
from tests.tracks import sentence, track_of

STORED = Path(__file__).parent / "data" / "stored"


def answers_of(path):
    pitch_st, phrases = sentence(("어머니는", [-3, 1, -2, 2]), ("커피를", [4, 4, 3]), ("마셔요", [-3, 0, (-5, -7)]))
    pitch_st[40:44], pitch_st[130:138] = np.nan, pitch_st[130:138] - 12  # a gap, and a halving to repair
    return label_phrases(track_of(pitch_st), phrases, load_model(path, device="cpu"))


@pytest.mark.parametrize("name", ["default-lr", "default-rf", "paper-lightgbm"])
def test_a_model_of_format_1_gives_the_answers_that_it_gave(name):
    expected = json.loads((STORED / "format-1.json").read_text(encoding="utf-8"))[name]
    answers = answers_of(STORED / f"format-1-{name}.safetensors")
    assert np.allclose([answer.probabilities for answer in answers], expected["probabilities"], atol=2e-3)
    assert [answer.boundary_tone for answer in answers] == expected["boundary_tones"]


def test_tiers_of_format_1_still_tell_a_persons_work_from_the_models():
    """The first AP is untouched, the second was corrected and rerun, and the third was edited since."""
    grid = read_grid(STORED / "format-1.TextGrid")
    before = read_entries(grid.tiers)
    assert [entry.state for entry in before] == [State.UNTOUCHED, State.CHECKED, State.EDITED]
    rerun = annotate_grid(Audio.from_praat(sound()), grid, load_model(device="cpu"), Settings()).grid
    after = read_entries(rerun.tiers)
    assert [entry.state for entry in after] == [State.UNTOUCHED, State.CHECKED, State.CHECKED]
    assert [entry.label for entry in after[1:]] == ["HLL", "HHLH"]
    assert [entry.points for entry in after[1:]] == [entry.points for entry in before[1:]]
