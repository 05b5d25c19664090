"""`export`, on the examples, whose syllable times and melodies are known."""

import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import soundfile

from praat_dualglob import UsageError, annotate_corpus, export_corpus
from praat_dualglob.cli import main
from praat_dualglob.export import recording
from praat_dualglob.labels.references import read_references
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import read_grid
from praat_dualglob.textgrid.roles import find_tier
from tests.annotation.recordings import edit_file, moved
from tests.report.corpora import edit

WEATHER = "woman/weather.TextGrid"


@pytest.fixture(scope="module")
def annotated(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotated") / "c"
    for speaker in ("man", "woman"):
        shutil.copytree(examples / speaker, folder / speaker)
    return folder, annotate_corpus(folder).table


@pytest.fixture
def corpus(annotated, tmp_path):
    return shutil.copytree(annotated[0], tmp_path / "c")


def tables(corpus, file=None, **options):
    export = export_corpus(corpus, corpus.with_name("out"), **options)
    read = {name: pd.read_csv(path, dtype={"sex": str, "flags": str}) for name, path in export.tables.items()}
    return {name: table[table["file"] == file] if file else table for name, table in read.items()}


def test_it_has_annotates_table_and_changes_nothing(corpus, annotated):
    before = {path: path.read_bytes() for path in corpus.rglob("*") if path.is_file()}
    aps, table = tables(corpus)["aps"], annotated[1]
    assert {path: path.read_bytes() for path in corpus.rglob("*") if path.is_file()} == before
    assert list(aps.columns[: len(table.columns)]) == list(table.columns)
    shared = [name for name in table.columns if not name.startswith("p_")]
    pd.testing.assert_frame_equal(aps[shared], table[shared], check_dtype=False, atol=0.006)


def test_the_measures_of_a_known_sentence(corpus):
    found = tables(corpus, WEATHER)
    aps, words, syllables, tones, contours = found.values()
    assert aps[["ip_id", "ap_in_ip", "aps_in_ip"]].to_numpy().tolist() == [[1 + n // 3, 1 + n % 3, 3] for n in range(6)]
    assert aps["pause_after"].fillna(-1).tolist() == [0, 0, 0.3, 0, 0, -1]
    assert aps["final_lengthening"].tolist() == [1, 1, 1.88] * 2
    assert aps["pattern_before_boundary"].tolist() == ["LHH", "LH", "LHL", "HLH", "LH", "HHL"]
    assert aps["rate"].iloc[0] == 5.88 and aps["excursion_st"].iloc[0] == pytest.approx(5, abs=0.6)
    assert aps["intensity_db"].between(65, 90).all()
    assert words["break_index"].tolist() == [2, 2, 3] * 2 and words["break_confidence"].between(0.3, 1).all()
    assert "".join(syllables["text"]) == "".join(aps["text"]) and set(syllables["duration"]) == {0.17, 0.32}
    lag_s = syllables["vowel_start"] - syllables["start"]
    assert lag_s[syllables["text"].isin(["파", "시"])].min() > 0.03 > lag_s[syllables["text"] == "오"].max()
    own = tones[tones["ap_id"] == 3]
    assert own["tone"].tolist() == ["L", "plusH", "L+", ">", "HL%"] and own["syllable"].tolist() == [1, 2, 3, 4, 4]
    assert own["hz"].iloc[3] == pytest.approx(215 * 2 ** (2.5 / 12), rel=0.03) and own["turn_of"].iloc[3] == "HL%"
    assert (own["from_vowel_start"] <= own["from_syllable_start"]).all()
    assert len(contours) == 20 * 6


def test_semitones_are_from_the_median_of_all_a_speakers_files(corpus):
    contours = tables(corpus)["contours"].dropna(subset="hz")
    medians_hz = (contours["hz"] / 2 ** (contours["st"] / 12)).groupby(contours["speaker"])
    assert (medians_hz.max() / medians_hz.min()).max() < 1.002
    assert medians_hz.mean().tolist() == pytest.approx(contours.groupby("speaker")["hz"].median().tolist(), rel=0.03)


def test_a_correction_comes_along_with_no_second_annotate(corpus):
    edit(corpus / WEATHER, "dg-pattern", 0.5, "LL")
    found = tables(corpus, WEATHER)
    assert found["aps"][["pattern", "predicted", "source"]].iloc[0].tolist() == ["LL", "LHH", "person"]
    assert found["tones"].query("ap_id == 1")["tone"].tolist() == ["L", "La"]


def test_the_studys_variables_are_in_every_table(corpus, tmp_path):
    for suffix in (".wav", ".TextGrid"):
        (corpus / WEATHER).with_suffix(suffix).rename(corpus / f"woman/s1_비-q{suffix}")
    (tmp_path / "s.csv").write_text("speaker,sex,Age,pattern\ns1,F,31,=1+1\nman,M,40,\n")
    options = {"speakers": tmp_path / "s.csv", "name_fields": "speaker_item-kind", "carry_tier": ["boundary", "no"]}
    for table in tables(corpus, "woman/s1_비-q.TextGrid", **options).values():
        last = table[["speaker", "age", "speaker_pattern", "item", "kind", "boundary"]].iloc[-1]
        assert last.tolist() == ["s1", 31, "'=1+1", "비", "q", "L%"]
    causes = {note.cause for note in export_corpus(corpus, tmp_path / "out", **options).notes}
    assert causes == {"name does not fit", "tier to carry not found"}


def test_transcriptions_read_back_to_the_same_labels(corpus, annotated, tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["export", str(corpus), "--out", str(out), "--ktobi"]) == 0
    tiers = {tier.name: [item.text for item in tier.items] for tier in read_grid(out / WEATHER).tiers}
    assert list(tiers) == ["words", "phonological", "phonetic", "breaks", "misc"]
    assert (tiers["phonological"], tiers["breaks"]) == (["LHa", "LHa", "HL%", "LHa", "LHa", "L%"], list("223223"))
    for name, own in annotated[1].groupby("file"):
        grid = read_grid(out / name)
        found = read_references(read_utterances(grid.tiers, Settings())[0].aps, grid.tiers[2])
        assert (list(found.patterns), list(found.endings)) == (
            list(own["pattern"]),
            list(own["boundary_tone"].fillna("")),
        )
    assert main(["evaluate", str(out), "--audio", str(corpus), "--reference-tier", "phonetic"]) == 0
    assert "scored against a reference 27" in " ".join(capsys.readouterr().out.split())

    edit(out / WEATHER, "misc", 0.5, "my note")
    mine = (out / WEATHER).read_bytes()
    assert main(["export", str(corpus), "--out", str(out), "--ktobi"]) == 1
    assert (out / WEATHER).read_bytes() == mine
    with pytest.raises(UsageError, match="holds the input"):
        export_corpus(corpus, corpus, ktobi=True)


def test_the_worked_study(examples, program, tmp_path):
    subprocess.run([sys.executable, examples / "make_study.py", tmp_path / "study"], check=True)
    assert main(["annotate", str(tmp_path / "study"), "--speaker", "folder"]) == 0
    arguments = ["--out", str(tmp_path / "tables"), "--name-fields", "item_condition"]
    assert main(["export", str(tmp_path / "study"), *arguments]) == 0
    command = [program("Rscript"), examples / "study.R", tmp_path / "tables"]
    printed = subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C.UTF-8"})
    effect = next(line for line in printed.splitlines() if line.startswith("conditionquestion"))
    assert float(effect.split()[1]) == pytest.approx(14, abs=2)  # H% was made at 6.5 semitones, and L% at -8.
    assert (tmp_path / "tables/contours.pdf").stat().st_size > 3000


def test_an_accent_in_a_variable_is_not_taken_for_hangul(corpus, tmp_path):
    (tmp_path / "s.csv").write_text("speaker,home\nman,Voë Rürä-Tiçnîmä\nwoman,native\n", "utf-8")
    assert set(tables(corpus, speakers=tmp_path / "s.csv")["aps"]["home"]) == {"Voë Rürä-Tiçnîmä", "native"}


def test_a_second_export_measures_again_only_what_has_changed(corpus, monkeypatch, tmp_path):
    first = tables(corpus)["syllables"]
    with monkeypatch.context() as patch:
        patch.setattr(recording, "hear", None)
        pd.testing.assert_frame_equal(tables(corpus)["syllables"], first)
    syllable = find_tier(read_grid(corpus / WEATHER).tiers, "syllable").items[1]
    edit_file(corpus / WEATHER, lambda grid: moved(grid, ["syllable"], syllable.start_s, syllable.end_s - 0.02))
    later = tables(corpus)
    assert not later["syllables"]["vowel_start"].equals(first["vowel_start"])
    monkeypatch.setenv("PRAAT_DUALGLOB_CACHE", str(tmp_path / "empty"))
    for name, table in tables(corpus).items():
        pd.testing.assert_frame_equal(later[name], table)


@pytest.mark.parametrize("silenced", range(6))
def test_both_tables_count_the_same_ips_around_an_ap_without_pitch(corpus, silenced):
    ap = find_tier(read_grid(corpus / WEATHER).tiers, "AP").items[silenced]
    samples, sr = soundfile.read(path := (corpus / WEATHER).with_suffix(".wav"))
    samples[round(ap.start_s * sr) : round(ap.end_s * sr)] = 0
    soundfile.write(path, samples, sr)
    table = annotate_corpus(path).table
    assert table["pattern"][silenced] == "?"
    assert list(tables(corpus, WEATHER)["aps"]["ip_id"]) == list(table["ip_id"])
