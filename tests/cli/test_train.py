"""`train` and `simulate`."""

import shutil
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

from praat_dualglob.cli import main
from praat_dualglob.contours.inputs import with_pooled_range
from praat_dualglob.model.files import SHIPPED, load_model, read_recipe
from praat_dualglob.model.recipe import DEFAULT, PAPER
from praat_dualglob.settings import Settings
from praat_dualglob.training.checkpoints import checkpoint_path
from praat_dualglob.training.data.kinds import read_data
from praat_dualglob.training.data.simulations import simulate_utterances
from praat_dualglob.training.examples import examples_of, join_examples
from praat_dualglob.training.fitting import train_model
from tests.annotation.recordings import edit_file, relabelled


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PRAAT_DUALGLOB_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def simulation(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulated") / "aps.npz"
    assert run("simulate", "--out", path, "--count", 200, "--seed", 3) == 0
    return path


def run(*arguments):
    return main([str(argument) for argument in arguments])


def train(source, out, *more):
    return run("train", source, "--out", out, "--device", "cpu", *more)


def test_the_npz_holds_the_whole_simulation(simulation):
    read = read_data(simulation, settings=Settings(speaker="file")).examples(DEFAULT)
    speakers = groupby(simulate_utterances(200, seed=3), lambda voice: voice.speaker)
    direct = join_examples([examples_of(with_pooled_range(list(voices)), DEFAULT) for _, voices in speakers])
    assert len(read) == 200
    np.testing.assert_array_equal(read.contours.values, direct.contours.values)
    for name in ("patterns", "endings", "first_tones", "speakers", "fingerprints"):
        np.testing.assert_array_equal(getattr(read, name), getattr(direct, name))


@pytest.mark.parametrize("name", ["aps.csv", "aps.tsv"])
def test_the_table_holds_the_same_aps(simulation, tmp_path, name):
    assert run("simulate", "--out", tmp_path / name, "--count", 200, "--seed", 3) == 0
    whole, table = (read_data(path).examples(PAPER) for path in (simulation, tmp_path / name))
    whole = whole[
        np.array(
            [
                np.isfinite(v.track.f0_hz[v.track.frames(p.start_s, p.end_s)]).any()
                for v in simulate_utterances(200, seed=3)
                for p in v.aps
            ][:200]
        )
    ]
    for field in ("patterns", "endings", "first_tones", "speakers"):
        np.testing.assert_array_equal(getattr(table, field), getattr(whole, field))
    np.testing.assert_array_equal(table.contours.syllables, whole.contours.syllables)
    assert table.contours.lengths == pytest.approx(whole.contours.lengths, abs=2)


def test_simulate_repeats_and_overwrites_nothing(simulation, tmp_path, capsys):
    again = tmp_path / "again.npz"
    assert run("simulate", "--out", again, "--count", 200, "--seed", 3) == 0
    assert run("simulate", "--out", again, "--count", 10) == 2
    assert "not overwritten" in capsys.readouterr().err
    assert again.read_bytes() == simulation.read_bytes()


def test_simulated_speech_is_a_corpus(tmp_path):
    assert run("simulate", "--out", tmp_path / "speech", "--count", 6) == 0
    assert len(read_data(tmp_path / "speech", label_tier="pattern").examples(DEFAULT)) >= 6


def test_an_interrupted_run_goes_on_to_the_same_bytes(simulation, tmp_path, capsys):
    whole, resumed = tmp_path / "whole", tmp_path / "resumed"
    assert train(simulation, whole, "--epochs", 3, "--seed", 5) == 0
    assert "speakers: s00001" in capsys.readouterr().out

    def interrupt(loss):
        raise KeyboardInterrupt

    recipe = replace(DEFAULT, training=replace(DEFAULT.training, epochs=3))
    examples, checkpoint = read_data(simulation).examples(recipe), checkpoint_path(resumed)
    with pytest.raises(KeyboardInterrupt):
        train_model(examples, recipe, seed=5, device="cpu", on_epoch=interrupt, checkpoint=checkpoint)
    assert train(simulation, resumed, "--epochs", 3, "--seed", 5) == 0
    assert "An interrupted run was found" in capsys.readouterr().out
    assert resumed.read_bytes() == whole.read_bytes()
    assert not checkpoint.exists()


def test_a_replaced_model_is_kept(tmp_path):
    out = shutil.copy(SHIPPED, tmp_path / "model.safetensors")
    assert run("train", "--simulated", 100, "--epochs", 1, "--head", "rf", "--no-syllable-count", "--out", out) == 0
    recipe = read_recipe(out)
    assert (recipe.head, recipe.syllable_count, recipe.training.epochs) == ("rf", False, 1)
    assert (tmp_path / ".dualglob-backups" / "1" / out.name).read_bytes() == SHIPPED.read_bytes()


@pytest.mark.parametrize("out", ["notes.txt", "folder", "notes.txt/model", "new.TextGrid"])
def test_out_is_checked_before_the_data_is_read(tmp_path, capsys, out):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "folder").mkdir()
    assert train(tmp_path / "no such data", tmp_path / out) == 2
    assert "Error: --out" in capsys.readouterr().err
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either DATA"),
        (["data", "--simulated", 100], "either DATA"),
        (["data", "--from", "default", "--recipe", "paper"], "keeps the starting model's recipe"),
        (["data", "--from", "nowhere"], "--from nowhere: no such model"),
    ],
)
def test_wrong_calls(tmp_path, capsys, arguments, message):
    assert run("train", *arguments, "--out", tmp_path / "model") == 2
    assert message in capsys.readouterr().err


def test_adapting_reports_held_out_speakers_and_goes_past_a_bad_file(examples, tmp_path, capsys):
    corpus = tmp_path / "corpus"
    for name in "ab":
        shutil.copytree(examples, corpus / name)
    (corpus / "a" / "man" / "coffee.TextGrid").write_text("no grid")
    assert train(corpus, tmp_path / "model", "--label-tier", "pattern", "--from", "default") == 1
    printed = capsys.readouterr()
    assert "4 speakers: a/man" in printed.out
    assert "On held-out speakers" in printed.out
    assert "a/man/coffee.TextGrid: " in printed.err
    assert load_model(tmp_path / "model").recipe == read_recipe()


def test_an_out_folder_needs_no_audio_option_and_its_unchecked_answers_teach_nothing(examples, tmp_path, capsys):
    out, model = tmp_path / "out", tmp_path / "model"
    assert run("annotate", examples, "--out", out, "--quiet") == 0
    assert train(out, model, "--label-tier", "dg-pattern", "--from", "default") == 2
    assert "Left out 27: the model's own answer" in capsys.readouterr().err
    for path in out.glob("*/*.TextGrid"):  # A tier that agrees with the model throughout would count as a copy.
        edit_file(path, lambda grid: relabelled(grid, "pattern", 0, "HL"))
    assert train(out, model, "--label-tier", "pattern", "--from", "default") == 0
    assert "Found 27 labelled APs" in capsys.readouterr().out
