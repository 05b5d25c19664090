"""The shipped models against model-labelled references. The floors lie a little below the scores in the manual.

The default model learned from the read speech, so its agreement is tested only on the talks.
"""

import json
import shutil

import numpy as np
import pytest

from benchmarks import changes, robustness
from benchmarks.phrasing import found_by_span, marks_of
from benchmarks.references import TALKS, read_sentences
from benchmarks.running import annotate
from praat_dualglob.cli import main
from praat_dualglob.model.files import SIMULATED, load_model


def scores(tmp_path, corpus, *options):
    assert main(["evaluate", str(corpus), "--json", str(tmp_path / "s.json"), "--jobs", "1", "--quiet", *options]) == 0
    return json.loads((tmp_path / "s.json").read_text(encoding="utf-8"))


def test_the_simulated_model_on_read_speech(speech, tmp_path):
    found = scores(tmp_path, speech / "read", "--reference-tier", "pattern", "--model", str(SIMULATED))
    assert found["accuracy"]["value"] >= 0.87
    assert found["confident_half"] >= 0.97
    assert found["calibration"]["error"] <= 0.05
    assert found["boundaries"]["tone"]["value"] >= 0.85
    assert found["unanswered"]["value"] < 0.02


def test_the_first_tone_is_heard_without_the_text(speech, tmp_path):
    assert scores(tmp_path, speech / "read", "--ignore-text", "--model", str(SIMULATED))["onset"]["score"] >= 0.91
    assert scores(tmp_path, speech / "talks", "--ignore-text")["onset"]["score"] >= 0.80


def test_lively_speech(speech, tmp_path):
    found = scores(tmp_path, speech / "more-talks", "--reference-tier", "pattern")
    assert found["accuracy"]["value"] >= 0.82
    assert found["boundaries"]["tone"]["value"] >= 0.76


@pytest.mark.parametrize(("path", "floor"), [(None, 0.9), (SIMULATED, 0.87)])
def test_word_junctures_in_lively_speech(speech, path, floor):
    model, rights = load_model(path), []
    for sentence in read_sentences(speech, TALKS):
        found = found_by_span(model, sentence.word_tiers, len(sentence.word_tiers.words))
        rights += [is_right for name, is_right in marks_of(found, sentence) if name == "Word junctures"]
    assert np.mean(rights) >= floor


@pytest.fixture
def two_speakers(speech, tmp_path):
    for name in "F_pfd", "M_pmd":
        shutil.copytree(speech / "more-read" / name, tmp_path / "corpus" / name, copy_function=shutil.copyfile)
    return tmp_path / "corpus"


@pytest.mark.parametrize("name", ["Steep rise", "Steep rise after the AP's end", "Leap across a consonant"])
def test_no_question_is_labelled_a_statement(two_speakers, tmp_path, name):
    questions = robustness.gliding_copy(two_speakers, tmp_path / "questions", robustness.ENDINGS[name], seed=1)
    tones = robustness.last_tones(annotate(questions, tmp_path / "out"))
    assert len(tones) >= 10
    assert set(tones) <= set(robustness.RISING)


@pytest.mark.parametrize(("change", "floor"), [(changes.hum, 0.95), (changes.telephone, 0.88)])
def test_a_poor_recording_gets_the_same_patterns(two_speakers, tmp_path, change, floor):
    poor = robustness.changed_copy(two_speakers, tmp_path / "poor", change, seed=1)
    clean, found = (annotate(corpus, tmp_path / f"{corpus.name}-out") for corpus in (two_speakers, poor))
    assert np.mean([one["pattern"] == other["pattern"] for one, other in zip(clean, found, strict=True)]) >= floor


def test_the_examples_get_their_known_labels(examples, tmp_path):
    found = scores(tmp_path, examples, "--reference-tier", "pattern")
    assert found["accuracy"]["value"] == found["boundaries"]["tone"]["value"] == 1
