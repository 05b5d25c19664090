"""A rerun takes whatever is not given from the record, and says so."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import praat_dualglob
from praat_dualglob.cli import main
from praat_dualglob.model.files import SIMULATED, model_digest, read_recipe

STORED = Path(__file__).parents[1] / "data" / "stored"
OPTIONS = [
    ["--ignore-text"],
    ["--model", "models/lab.safetensors"],
    ["--model", "simulated"],
    ["--pitch", "praat"],
    ["--channel", "1"],
    ["--ap-tier", "syllable"],
    ["--speaker", "folder"],
    ["--speakers", "models/speakers.csv"],
]


@pytest.fixture(autouse=True)
def corpus(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("models").mkdir()
    shutil.copy(STORED / "format-1-default-lr.safetensors", "models/lab.safetensors")
    Path("models/speakers.csv").write_text("speaker,sex\nman,M\nwoman,F\n")
    return shutil.copytree(examples, Path("c"), ignore=shutil.ignore_patterns("*.py", "*.R", "__pycache__"))


def table(*arguments):
    assert main(["annotate", *arguments, "--table", "t.csv"]) == 0
    return Path("t.csv").read_bytes(), json.loads(Path("t.settings.json").read_bytes())["runs"]


@pytest.mark.parametrize("place", [[], ["--out", "out"]], ids=["in place", "out"])
@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: options[0])
def test_a_rerun_keeps_an_option_until_it_is_reset(capsys, options, place):
    plain, first = table("c", *place), table("c", *place, *options)
    assert "recorded" not in capsys.readouterr().out
    assert table("c", *place) == first != plain
    assert f"Using the recorded settings: {options[0]}" in capsys.readouterr().out
    assert table("c", *place, "--reset-settings") == table("c", *place) == plain


def test_a_file_that_always_fails_does_not_keep_old_settings_alive():
    Path("c/bad.TextGrid").write_text("nonsense")
    shutil.copy("c/man/school.wav", "c/bad.wav")
    for options in [], ["--pitch", "praat"], []:
        assert main(["annotate", "c", *options]) == 1
    assert [run["pitch"]["method"] for run in json.loads(Path("c/praat-dualglob.json").read_bytes())["runs"]] == [
        "pyin",
        "praat",
    ]


def test_subfolders_with_other_settings_are_not_relabelled_unasked(capsys):
    table("c")
    man = table("c/man", "--pitch", "praat")
    assert main(["annotate", "c"]) == 2
    assert "no --pitch and --pitch praat" in capsys.readouterr().err
    assert table("c/man") == man
    assert table("c/woman")[1][0]["pitch"]["method"] == "pyin"
    assert table("c", "--pitch", "praat") == table("c")


def test_a_recorded_model_that_is_gone_is_an_error_unless_it_lies_near(capsys):
    first = table("c", "--model", "models/lab.safetensors")
    Path("models/lab.safetensors").rename("models/old.safetensors")
    assert main(["annotate", "c"]) == main(["check", "c"]) == 2
    assert "lab.safetensors, which is no longer there" in capsys.readouterr().err
    assert main(["report", "c", "--no-audio", "--out", "report.html"]) == 0
    Path("models/old.safetensors").rename("c/lab.safetensors")
    assert table("c") == first


def test_a_record_of_the_first_release_is_used():
    expected = table("c", "--out", "out", "--ignore-text", "--speaker", "folder")[0]
    shutil.copy(STORED / "format-1.settings.json", "c/praat-dualglob.json")
    assert table("c")[0] == expected


def test_evaluate_and_python_use_the_record_too():
    _, runs = table("c", "--ignore-text", "--pitch", "praat")
    assert main(["evaluate", "c", "--relabel", "--json", "s.json"]) == 0
    assert json.loads(Path("s.json").read_bytes())["settings"] == runs
    assert "--pitch praat --ignore-text" in praat_dualglob.annotate_corpus("c").notes[0].message
    assert not praat_dualglob.annotate_corpus("c", pitch="pyin", ignore_text=False).notes


def test_a_model_brings_the_tracker_that_it_learned_from():
    arguments = ["c", "--label-tier", "pattern", "--from", "default", "--pitch", "praat", "--out", "m.safetensors"]
    assert main(["train", *arguments]) == 0
    assert read_recipe(Path("m.safetensors")).pitch == "praat"
    assert table("c", "--model", "m.safetensors")[1][0]["pitch"]["method"] == "praat"


def test_one_file_of_a_speaker_keeps_their_range_and_a_copy_its_settings(examples, tmp_path, capsys):
    corpus = shutil.copytree(examples, tmp_path / "pooled")
    assert main(["annotate", str(corpus), "--speaker", "folder", "--ignore-text"]) == 0
    path = corpus / "man" / "coffee.TextGrid"
    labelled = path.read_bytes()
    (tmp_path / "copy").mkdir()
    for suffix in (".TextGrid", ".wav"):
        shutil.copy(path.with_suffix(suffix), tmp_path / "copy")
    capsys.readouterr()
    assert main(["annotate", str(path)]) == main(["annotate", str(tmp_path / "copy")]) == 0
    assert path.read_bytes() == (tmp_path / "copy" / path.name).read_bytes() == labelled
    assert "1 file: Using the recorded settings: --ignore-text." in capsys.readouterr().err
    assert main(["annotate", str(tmp_path / "copy"), "--reset-settings"]) == 0
    assert b"dg-settings" not in (tmp_path / "copy" / path.name).read_bytes()


def test_the_simulated_model_goes_by_its_name_wherever_the_tool_lies(corpus, tmp_path):
    [run] = table("c", "--model", "simulated")[1]
    assert run["model"] == {"file": "simulated", "sha256": model_digest(SIMULATED), "recipe": "default"}
    assert json.loads((corpus / "praat-dualglob.json").read_bytes())["paths"] == {}
    alone = shutil.copytree(corpus / "woman", Path("alone"))
    before = (alone / "weather.TextGrid").read_bytes()
    assert table("alone")[1][0]["model"] == run["model"]
    assert (alone / "weather.TextGrid").read_bytes() == before
    assert "for research only" in table("c", "--model", "default")[1][0]["model"]["licence"]


def test_the_table_numbers_aps_and_ips_in_each_file():
    table("c")
    with Path("t.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["file"] == "woman/weather.TextGrid"]
    assert [(row["ap_id"], row["ip_id"]) for row in rows] == list(zip("123456", "111222", strict=True))
    assert all(0 < float(row["boundary_confidence"]) <= 1 and not row["phrasing_confidence"] for row in rows)
