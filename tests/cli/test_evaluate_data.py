"""`evaluate` on data without TextGrids."""

import csv
import json

import pytest
import soundfile

from praat_dualglob.audio.sound import open_audio
from praat_dualglob.cli import main
from praat_dualglob.textgrid.grid import read_grid


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PRAAT_DUALGLOB_CACHE", str(tmp_path / "cache"))


def scores(source, *more, status=0):
    out = source.parent / "scores.json"
    assert main(["evaluate", str(source), "--json", str(out), *map(str, more)]) == status
    return json.loads(out.read_text(encoding="utf-8"))


def test_a_table_is_scored_against_the_named_column(tmp_path):
    rise, fall = ([f"{start + step * frame:.1f}" for frame in range(30)] for start, step in ((180, 2), (260, -3)))
    rows = [["Who", "text", "mine", "wrong", *range(30)], *[["a", "나는", "LH", "HL", *rise]] * 3]
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([*rows, ["a", "사요", "HL", "HL", *fall]])
    found = scores(tmp_path / "a.csv", "--reference-tier", "mine", "--column", "speaker=Who")
    assert (found["accuracy"]["count"], found["accuracy"]["total"]) == (4, 4)
    assert found["settings"][0]["model"]["recipe"] == "default"
    assert scores(tmp_path / "a.csv", "--reference-tier", "wrong")["accuracy"]["count"] == 1


def test_a_simulation_is_marked_as_such_and_as_trained_on(tmp_path):
    data, model = tmp_path / "a.npz", tmp_path / "model"
    assert main(["simulate", "--out", str(data), "--count", "100"]) == 0
    found = scores(data)
    assert found["accuracy"]["value"] > 0.7
    assert "says nothing about speech" in found["notes"][-1]
    assert not found["warnings"]
    assert main(["train", str(data), "--epochs", "1", "--out", str(model), "--quiet"]) == 0
    assert "trained on 100 of the 100" in scores(data, "--model", model)["warnings"][0]


def test_clips_are_scored_and_a_bad_one_is_listed(examples, tmp_path):
    rows = [["file", "label", "text"], ["bad.wav", "LH", "나는"]]
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips" / "bad.wav").write_text("no sound")
    for path in sorted((examples / "woman").glob("*.TextGrid")):
        tiers, audio = {tier.name: tier.items for tier in read_grid(path).tiers}, open_audio(path.with_suffix(".wav"))
        for ap, label in zip(tiers["AP"], tiers["pattern"], strict=True):
            soundfile.write(tmp_path / "clips" / f"{len(rows)}.wav", audio.part(ap.start_s, ap.end_s), audio.sr)
            rows.append([len(rows), label.text, ap.text])
    with (tmp_path / "clips" / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    found = scores(tmp_path / "clips", status=1)
    assert found["accuracy"]["total"] == len(rows) - 2
    assert found["accuracy"]["value"] > 0.6
    assert [problem["name"] for problem in found["problems"]] == ["bad.wav"]
