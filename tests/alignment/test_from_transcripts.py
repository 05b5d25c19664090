"""From a sound and its text to tiers, through the command line."""

import shutil
import unicodedata
from pathlib import Path

import numpy as np
import parselmouth
import pytest
import soundfile
import soxr
from parselmouth.praat import call

from praat_dualglob import annotate
from praat_dualglob.audio.sound import open_audio
from praat_dualglob.cli import main
from praat_dualglob.pipeline import read_annotated
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.tiers import Item, Tier
from tests.annotation.recordings import edit_file, edited, grid_of, relabelled, texts, tier

TEXT = "우리 아들이 학교에서 노래를 배웁니다."
PATTERNS = ["LH", "LHH", "HHLH", "LLH", "LHLL"]
SRT = "1\n00:00:00,500 --> 00:00:01,400\n우리 아들이\n\n"
SRT += "2\n00:00:01,400 --> 00:00:02,900\n<i>학교에서 노래를</i>\n배웁니다.\n"


@pytest.fixture
def sound(examples, tmp_path):
    (tmp_path / "c").mkdir()
    return Path(shutil.copy(examples / "man" / "school.wav", tmp_path / "c" / "a.wav"))


def run(*arguments):
    return main(["annotate", *map(str, arguments)])


def aps_of(sound, prefix=""):
    grid = read_grid(sound.with_suffix(".TextGrid"))
    return next(each for each in read_annotated(grid, Settings()).utterances if each.prefix == prefix).aps


def with_tiers(sound, *tiers):
    sound.with_suffix(".TextGrid").write_bytes(grid_of(*tiers, end_s=open_audio(sound).end_s).to_bytes())


@pytest.mark.parametrize(
    ("suffix", "text", "encoding"),
    [
        (".txt", TEXT, "utf-8"),
        (".TXT", "우리 아들이\r\n\r\n학교에서\t노래를 배웁니다.\r\n", "cp949"),
        (".txt", unicodedata.normalize("NFD", TEXT), "utf-16"),
        (".lab", TEXT, "utf-8-sig"),
        (".txt", f"0.300000\t3.100000\t{TEXT}\n", "utf-8"),
        (".lab", f"0 3000000 sil\n3000000 31000000 {TEXT}\n", "utf-8"),
        (".srt", SRT, "utf-8-sig"),
        (".vtt", "WEBVTT\n\n" + SRT.replace(",", "."), "utf-8"),
    ],
)
def test_every_kind_of_transcript_gives_the_sentence(sound, suffix, text, encoding):
    sound.with_suffix(suffix).write_bytes(text.encode(encoding))
    (sound.parent / "README.txt").write_text("no transcript")
    assert main(["check", str(sound.parent)]) == run(sound.parent) == 0
    grid = read_grid(sound.with_suffix(".TextGrid"))
    assert texts(grid, "dg-word") == TEXT.split()
    assert [(ap.pattern, ap.flags) for ap in aps_of(sound)] == [(pattern, ()) for pattern in PATTERNS]
    assert run(sound) == run(sound.with_suffix(suffix)) == 0
    assert read_grid(sound.with_suffix(".TextGrid")).raw == grid.raw


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({".txt": "our son learns a song"}, "a.txt: the transcript has no Hangul"),
        ({".txt": ""}, "no Hangul"),
        ({".srt": TEXT}, "no subtitles with times"),
        ({".txt": "우리 딸이 배웁니다", ".srt": SRT}, "a.srt and a.txt differ"),
        ({".txt": TEXT * 20}, "transcript"),
    ],
)
def test_a_bad_transcript_is_named_and_nothing_is_written(sound, files, words, capsys):
    for suffix, text in files.items():
        sound.with_suffix(suffix).write_text(text, "utf-8")
    assert run(sound.parent) == 1
    assert words in capsys.readouterr().err
    assert not sound.with_suffix(".TextGrid").exists()


def test_punctuation_decides_no_tone(sound):
    plain, asked = (annotate(sound, text=text).phrases for text in (TEXT, TEXT.replace(".", "?")))
    assert [(ap.tones, ap.probabilities) for ap in plain] == [(ap.tones, ap.probabilities) for ap in asked]


@pytest.mark.parametrize("name", ["utterance", "Minji", "words"])
def test_a_tier_of_sentences_goes_before_a_file(sound, name):
    with_tiers(sound, Tier(name, (Item(0.2, 3.3, TEXT),)), Tier("English", (Item(0.2, 3.3, "our son learns a song"),)))
    sound.with_suffix(".txt").write_text("다른 말입니다", "utf-8")
    assert run(sound) == 0
    assert [ap.pattern for ap in aps_of(sound)] == PATTERNS
    assert texts(read_grid(sound.with_suffix(".TextGrid")), name) == [TEXT]


@pytest.mark.parametrize("names", [("A", "B"), ("A - sentence", "B - sentence")])
def test_each_tier_of_sentences_is_a_speaker(sound, examples, names):
    first, second = (parselmouth.Sound(str(examples / each)) for each in ("man/school.wav", "woman/surprise.wav"))
    parselmouth.Sound.concatenate([first, second]).save(str(sound), "WAV")
    turns = Item(0, first.xmax, TEXT), Item(first.xmax, first.xmax + second.xmax, "벌써 저녁을 먹었나요?")
    with_tiers(sound, *(Tier(name, (turn,)) for name, turn in zip(names, turns, strict=True)))
    for _ in range(2):
        assert run(sound) == 0
        assert [ap.pattern for ap in aps_of(sound, "A - ")] == PATTERNS
        assert [(ap.boundary_tone, ap.flags) for ap in aps_of(sound, "B - ")] == [("", ()), ("", ()), ("LH%", ())]


def test_the_users_own_tiers_win(sound, examples):
    shutil.copy(examples / "man" / "school.TextGrid", sound.with_suffix(".TextGrid"))
    sound.with_suffix(".txt").write_text("not even Korean")
    assert run(sound) == 0
    assert "dg-word" not in [each.name for each in read_grid(sound.with_suffix(".TextGrid")).tiers]


def test_corrections_to_the_text_and_to_the_words_are_followed(sound):
    path, text = sound.with_suffix(".TextGrid"), sound.with_suffix(".txt")
    text.write_text(TEXT.replace("노래를", "노랠"), "utf-8")
    assert run(sound, "--phones") == 0
    text.write_text(TEXT.replace("아들이", "아들"), "utf-8")
    assert run(sound) == 0
    assert texts(read_grid(path), "dg-word")[1:4] == ["아들", "학교에서", "노래를"]
    edit_file(path, lambda grid: relabelled(grid, "dg-word", 1, "아들이"))
    words = tier(read_grid(path), "dg-word").items
    assert run(sound) == 0
    grid = read_grid(path)
    assert tier(grid, "dg-word").items == words
    assert "".join(texts(grid, "dg-syllable")) == TEXT.replace(" ", "")[:-1]
    assert "".join(texts(grid, "dg-phone")).startswith("ㅜㄹㅣㅏㄷㅡㄹㅣㅎㅏㄱㄲㅛ")


def test_edited_aps_stay_and_so_do_the_words_when_the_transcript_has_gone(sound):
    path = sound.with_suffix(".TextGrid")
    sound.with_suffix(".txt").write_text(TEXT, "utf-8")
    assert run(sound) == 0
    edit_file(
        path,
        lambda grid: edited(grid, "dg-AP", lambda aps: [Item(aps[0].start_s, aps[1].end_s, "우리 아들이"), *aps[2:]]),
    )
    assert run(sound) == 0
    grid = read_grid(path)
    assert (len(texts(grid, "dg-pattern")), texts(grid, "dg-word")) == (4, TEXT.split())
    sound.with_suffix(".txt").unlink()
    assert run(sound) == 0
    assert read_grid(path).raw == grid.raw


def test_out_leaves_the_input_alone_and_can_be_annotated_again(sound, tmp_path):
    sound.with_suffix(".txt").write_text(TEXT, "utf-8")
    out = tmp_path / "out"
    assert run(sound.parent, "--out", out) == 0
    written = (out / "a.TextGrid").read_bytes()
    assert sorted(path.name for path in sound.parent.iterdir()) == ["a.txt", "a.wav"]
    assert run(out) == 0
    (out / ".dualglob-written").unlink()
    assert run(sound.parent, "--out", out) == 0
    assert (out / "a.TextGrid").read_bytes() == written


def test_a_skipped_word_costs_only_the_aps_around_it(sound):
    aps = annotate(sound, text=TEXT.replace("학교에서 ", "")).phrases
    assert [ap.flags for ap in aps] == [(), ("unlabelled-speech",), ("unlabelled-speech",), ()]


@pytest.mark.parametrize("fault", ["another sound", "late", "hum"])
def test_tiers_that_do_not_fit_their_sound_are_flagged_and_named(speech, tmp_path, fault, capsys):
    first, *others = sorted(speech.glob("read/F_ada/*.flac"))
    samples, sr = soundfile.read(first)
    wrong = {
        "another sound": np.resize(soundfile.read(others[0])[0], len(samples)),
        "late": np.roll(samples, round(0.3 * sr)),
        "hum": 0.2 * np.sin(2 * np.pi * 120 * np.arange(len(samples)) / sr),
    }
    soundfile.write(tmp_path / "a.wav", wrong[fault], sr)
    shutil.copyfile(first.with_suffix(".TextGrid"), tmp_path / "a.TextGrid")
    assert run(tmp_path) == 0
    assert "a.TextGrid: the sound does not fit the text" in capsys.readouterr().err
    assert np.mean(["alignment" in ap.flags for ap in aps_of(tmp_path / "a.wav")]) > 0.7


@pytest.mark.parametrize("rate_hz", [16000, 44100])
def test_an_mp3_is_read_on_the_clock_that_its_tiers_fit(speech, tmp_path, rate_hz):
    source = min(speech.glob("read/F_ada/*.flac"))
    samples, sr = soundfile.read(source)
    soundfile.write(tmp_path / "a.mp3", soxr.resample(samples, sr, rate_hz), rate_hz)
    late_s = open_audio(tmp_path / "a.mp3").late_s
    assert 0.02 < late_s < 0.15
    made_elsewhere = parselmouth.read(str(source.with_suffix(".TextGrid")))
    made_in_praat = call(made_elsewhere, "Extract part", -late_s, made_elsewhere.xmax, False)
    assert annotate(tmp_path / "a.mp3", made_elsewhere).pitch.start_s == pytest.approx(-late_s, abs=0.005)
    assert annotate(tmp_path / "a.mp3", made_in_praat).pitch.start_s == 0
