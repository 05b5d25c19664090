import shutil

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file

from praat_dualglob.alignment.hearing import WEIGHTS_FILE, hear
from praat_dualglob.alignment.words import align_text
from praat_dualglob.errors import UsageError
from praat_dualglob.training import aligner
from praat_dualglob.training.public_speech import read_public_speech


@pytest.fixture
def clone(tmp_path, examples, synthetic):
    """The examples, laid out as in the public repository."""
    for sound in examples.glob("*/*.wav"):
        speaker = tmp_path / "Dataset" / "SpeechCorpus" / "Main" / sound.parent.name
        for folder in ("wav", "transcript"):
            (speaker / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(sound, speaker / "wav")
        (speaker / "transcript" / f"{sound.stem}.txt").write_text(synthetic[sound.stem].text + "\n", "utf-8-sig")
    return tmp_path


def test_a_clone_is_read(clone, synthetic):
    first, *rest = read_public_speech(clone)
    assert (first.source, first.speaker) == ("Dataset/SpeechCorpus/Main/man/wav/coffee.wav", "man")
    assert (first.transcript, len(rest)) == (synthetic["coffee"].text, 5)
    with pytest.raises(UsageError, match="Name a clone"):
        read_public_speech(clone / "Dataset")


def test_the_indexed_copy_is_read_without_the_talks(speech):
    sentences = read_public_speech(speech)
    assert {sentence.sound.relative_to(speech).parts[0] for sentence in sentences} == {
        "read",
        "more-read",
        "unlabelled",
    }
    assert all(sentence.sound.is_file() and sentence.transcript for sentence in sentences)


def test_a_seed_gives_the_same_weights_which_know_their_sentences(clone, synthetic):
    for name in ("one", "two"):
        aligner.main([str(clone), "--out", str(clone / name), "--rounds", "40", "--hold-out", "woman"])
    one, two = load_file(clone / "one"), load_file(clone / "two")
    assert all(np.array_equal(one[name], two[name]) for name in load_file(WEIGHTS_FILE))
    school = synthetic["school"]
    words = align_text(hear([school.samples], school.sr, start_s=0, weights=one), school.text, 0, 9).words
    assert [word.text for word in words] == school.text.split()


def test_the_shipped_weights_are_small_and_carry_their_licence():
    with safe_open(WEIGHTS_FILE, "numpy") as file:
        metadata = file.metadata()
    assert "CC BY-NC-SA" in metadata["licence"]
    assert "SELVAS AI and KAIST" in metadata["credit"]
    assert not metadata["held_out"]
    assert WEIGHTS_FILE.stat().st_size < 2e6
