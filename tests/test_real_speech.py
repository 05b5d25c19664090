"""The shipped model against model-labelled references. The floors lie a little below the scores in the manual."""

import json

from praat_dualglob.cli import main


def scores(tmp_path, corpus, *options):
    assert main(["evaluate", str(corpus), "--json", str(tmp_path / "s.json"), "--jobs", "1", "--quiet", *options]) == 0
    return json.loads((tmp_path / "s.json").read_text(encoding="utf-8"))


def test_read_speech(speech, tmp_path):
    found = scores(tmp_path, speech / "read", "--reference-tier", "pattern")
    assert found["accuracy"]["value"] >= 0.86
    assert found["confident_half"] >= 0.97
    assert found["calibration"]["error"] <= 0.05
    assert found["boundaries"]["tone"]["value"] >= 0.75
    assert found["unanswered"]["value"] < 0.02


def test_the_first_tone_is_heard_without_the_text(speech, tmp_path):
    assert scores(tmp_path, speech / "read", "--ignore-text")["onset"]["score"] >= 0.91
    assert scores(tmp_path, speech / "talks", "--ignore-text")["onset"]["score"] >= 0.80


def test_the_examples_get_their_known_labels(examples, tmp_path):
    found = scores(tmp_path, examples, "--reference-tier", "pattern")
    assert found["accuracy"]["value"] == found["boundaries"]["tone"]["value"] == 1
