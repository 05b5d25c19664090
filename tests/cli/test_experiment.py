import csv

import pytest

from praat_dualglob.cli import main
from praat_dualglob.ktobi.patterns import PATTERNS
from tests.toy_examples import toy_examples

BUDGET = ["--quick", "--epochs", "2", "--folds", "2", "--run-folds", "1", "--width", "0.01", "--device", "cpu"]


def write_contours(path, *, sexes=True):
    """The first AP is the only one of its pattern."""
    examples = toy_examples(48)
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["label", "speaker", "sex", "syllables", *(f"f0_{frame}" for frame in range(32))])
        for row in range(len(examples)):
            label = PATTERNS[examples.patterns[row]] if row else "HLL"
            f0_hz = 100 + 100 * examples.contours.values[row, 0, : examples.contours.lengths[row]]
            rows.writerow([label, examples.speakers[row], examples.sexes[row] if sexes else "", len(label), *f0_hz])
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_contours(tmp_path_factory.mktemp("experiment") / "contours.csv").parent


@pytest.fixture(autouse=True)
def few_simulated_endings(monkeypatch):
    """No experiment scores boundary tones."""
    monkeypatch.setattr("praat_dualglob.training.fitting._SIMULATED_ENDINGS", 100)


def run(name, folder, *options):
    arguments = [str(folder / "contours.csv"), "--out", str(folder / "out"), "--jobs", "1", *BUDGET, *options]
    return main(["experiment", name, *arguments])


def table(folder, name):
    with (folder / "out" / f"{name}.csv").open(newline="") as file:
        return {row[0]: row[1:] for row in csv.reader(file)}


def test_cells_are_kept_shared_and_mended(folder, capsys):
    assert run("syllables", folder) == 0
    assert "Cut from the paper's protocol: 1 of the 2 folds run; 2 epochs" in capsys.readouterr().out
    first = table(folder, "syllables-quick-table5")
    assert float(first["w/ LR"][0]) > 0.9

    assert run("errors", folder) == 0
    assert "Trained 0 of 1 cell" in capsys.readouterr().out
    assert table(folder, "errors-quick-table10")["Accuracy"][2:] == [first["w/ LR"][4], "24"]
    for number in (3, 7, 9):
        assert (folder / "out" / f"errors-quick-figure{number}.png").read_bytes().startswith(b"\x89PNG")
        assert f"(errors-quick-figure{number}.png)" in (folder / "out" / "errors-quick.md").read_text("utf-8")

    for cell in (folder / "out" / "cells").iterdir():
        cell.write_bytes(b"damaged")
    assert run("syllables", folder) == 0
    assert "Trained 3 of 3 cells" in capsys.readouterr().out
    assert table(folder, "syllables-quick-table5") == first


def test_gender_side_by_side_with_balanced_classes(folder):
    assert run("gender", folder, "--class-balanced", "--jobs", "2") == 0
    rows = table(folder, "gender-balanced-quick-table4")
    assert list(rows) == ["Gender", "Male", "Female"]
    assert all(float(value) > 0.6 for value in rows["Male"][::2])


def test_baselines_with_speakers_held_out(folder):
    pytest.importorskip("sktime", reason="the experiments extra is not installed")
    assert run("baselines", folder, "--split", "speaker") == 0
    rows = table(folder, "baselines-speakers-quick-table2")
    # Two steps teach a network nothing, but these two need none.
    assert all(float(rows[name][0]) > 0.9 for name in ("MiniRocket", "Default recipe"))
    assert len(rows) == 14
    assert len(table(folder, "baselines-speakers-quick-table9")) == 8


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gender", [], "both male and female"),
        ("errors", ["--split", "speaker", "--folds", "5"], "only 4"),
        ("errors", ["--width", "0"], "no share"),
        ("errors", ["--width", "nan"], "no share"),
        ("errors", ["--out", __file__], "Give another folder"),
    ],
)
def test_a_wrong_call_gets_a_message_and_writes_nothing(tmp_path, capsys, name, options, message):
    write_contours(tmp_path / "contours.csv", sexes=False)
    assert run(name, tmp_path, *options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
