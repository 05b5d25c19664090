"""The way from labels by word number to the default model, on a synthetic stand-in for the public corpus."""

import re
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest
import soundfile

from praat_dualglob.errors import UsageError
from praat_dualglob.model.files import load_model
from praat_dualglob.training import shipped
from praat_dualglob.training.public_speech import LICENCE
from praat_dualglob.training.spoiling import misaligned, with_pause, with_range
from praat_dualglob.training.word_labels import labelled_aps, read_pass, read_word_labels
from praat_dualglob.utterance import Label
from tests.tracks import sentence, track_of

LABELS = Path(__file__).parents[2] / "data" / "labels.tsv"
PITCH_ST, WORDS = sentence(("우리", (-2, 2)), ("누나가", (1, -2, 2)), ("와요", (-3, -6)))
SOURCE = "Dataset/SpeechCorpus/Main/main/abc/wav/abc00001.wav"


def test_labels_by_word_number_become_aps():
    first, second = labelled_aps(WORDS, read_pass("1-2=LHLH/HL% 3=LL?/L%"))
    assert (first.text, first.label, first.end_s) == ("우리 누나가", Label("LHLH", "HL%"), WORDS[1].end_s)
    assert (second.text, second.label) == ("와요", None)
    with pytest.raises(UsageError, match="1:LH is not a label"):
        read_pass("1:LH")


def test_the_committed_labels_hold_no_text_and_both_passes_cover_the_same_words():
    assert not re.search("[가-힣]", LABELS.read_text(encoding="utf-8"))
    passes = read_word_labels(LABELS)
    assert all(source.startswith("Dataset/SpeechCorpus/") for source in passes)
    assert all(one[-1].words_so_far == other[-1].words_so_far for one, other in passes.values())


def test_a_pause_moves_the_later_words_with_their_sound():
    samples, words = with_pause(np.ones(2000, np.float32), 1000, WORDS, WORDS[0].end_s, 0.25)
    assert (len(samples), samples[620:870].any(), samples[900]) == (2250, False, 1)
    assert words[0] == WORDS[0]
    assert words[2].syllables[1].start_s == pytest.approx(WORDS[2].syllables[1].start_s + 0.25)


def test_a_wider_range_scales_every_interval():
    track = track_of(PITCH_ST)
    before, after = (np.nanmax(each.f0_hz) / np.nanmin(each.f0_hz) for each in (track, with_range(track, 2)))
    assert after == pytest.approx(before**2, rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_misaligned_words_stay_whole_and_in_order(seed):
    words = misaligned(WORDS, Random(seed))
    edges_s = [edge_s for word in words for syllable in word.syllables for edge_s in syllable[:2]]
    assert edges_s == sorted(edges_s)
    assert [word.end_s for word in words[:-1]] == [word.start_s for word in words[1:]]


@pytest.fixture
def rebuild(examples, tmp_path, monkeypatch):
    monkeypatch.setattr(shipped, "_SIMULATED_APS", 50)
    soundfile.write(tmp_path / "a.flac", *soundfile.read(examples / "man" / "school.wav"))
    index = f"file\tsource\ttranscript\na\t{SOURCE}\t우리 아들이 학교에서 노래를 배웁니다.\n"
    (tmp_path / "index.tsv").write_text(index, encoding="utf-8")

    def run(name, labels="1=LH 2=LHH 3=HHLH 4=LLH 5=LHLL/L%", source=SOURCE):
        table = f"source\tpass_1\tpass_2\n{source}\t{labels}\t1-2=LHLH 3=HHLH 4=LLH 5=LHLL/L%\n"
        (tmp_path / "labels.tsv").write_text(table, encoding="utf-8")
        shipped.main([str(tmp_path), "--labels", str(tmp_path / "labels.tsv"), "--out", str(tmp_path / name)])
        return tmp_path / name

    return run


def test_the_rebuild_repeats_and_carries_the_licence(rebuild):
    first, second = rebuild("one.safetensors"), rebuild("two.safetensors")
    assert first.read_bytes() == second.read_bytes()
    model, start = load_model(first), load_model(shipped.SIMULATED)
    assert replace(model.recipe, credit="") == replace(start.recipe, licence=LICENCE)
    assert model.phraser
    assert not np.array_equal(model.pattern_head.weights, start.pattern_head.weights)


@pytest.mark.parametrize(
    ("change", "message"), [({"labels": "1=LH 2=LHLL/L%"}, "finds 5 words"), ({"source": "other"}, "lacks 1 of")]
)
def test_the_rebuild_refuses_labels_of_other_speech(rebuild, capsys, change, message):
    with pytest.raises(SystemExit):
        rebuild("m.safetensors", **change)
    assert message in capsys.readouterr().err
