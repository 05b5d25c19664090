import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import parselmouth
import pytest

from praat_dualglob import DualGlobError, annotate, annotate_corpus
from praat_dualglob.cli import main
from praat_dualglob.model.classifier import pattern_probabilities
from praat_dualglob.model.files import load_model
from praat_dualglob.workers import available_cores


def grids(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*.TextGrid")}


def test_it_gives_the_command_lines_textgrids_and_table(corpus, tmp_path):
    before, csv = grids(corpus), tmp_path / "aps.csv"
    result = annotate_corpus(str(corpus), out=tmp_path / "out", speaker="folder", f0_points=2)
    assert (result.files, result.problems, grids(corpus)) == (6, (), before)
    assert main(["annotate", str(corpus), "--table", str(csv), "--speaker=folder", "--f0-points=2"]) == 0
    assert grids(tmp_path / "out") == grids(corpus) != before
    read = pd.read_csv(csv, dtype={"sex": str, "flags": str})
    pd.testing.assert_frame_equal(result.table, read, check_dtype=False)
    assert result.table.select_dtypes("number").columns.equals(read.select_dtypes("number").columns)
    assert annotate_corpus([tmp_path / "out"]).files == 6  # whose sounds are found from the record


@pytest.mark.parametrize("speaker", [None, "folder"])
def test_the_embeddings_are_those_that_the_labels_came_from(corpus, speaker):
    result = annotate_corpus(corpus, embeddings=True, ignore_text=True, speaker=speaker)
    syllables = result.table["syllables"].to_numpy()
    features = np.hstack([result.embeddings, np.eye(4, dtype=np.float32)[syllables - 1]])
    chances = pattern_probabilities(load_model(), features, syllables)
    medial = (result.table["ip_position"] == "medial").to_numpy()  # At an IP's end, the boundary tone has a say too.
    assert chances[medial] == pytest.approx(result.table.filter(regex="^p_").to_numpy()[medial], abs=1e-4)
    alone = annotate(corpus / "man/coffee.wav", corpus / "man/coffee.TextGrid", reset_settings=True).embeddings
    assert np.allclose(alone, result.embeddings[:5], atol=1e-5) == (speaker is None)


def test_a_failed_file_is_listed_with_a_warning(corpus):
    (corpus / "man/coffee.wav").write_text("nonsense")
    with pytest.warns(UserWarning, match="1 of 6 files failed.*man/coffee"):
        result = annotate_corpus(corpus, embeddings=True)
    assert [problem.name for problem in result.problems] == ["man/coffee.TextGrid"]
    assert len(result.table) == len(result.embeddings) == 22


@pytest.mark.parametrize(
    ("paths", "options", "words"),
    [
        (".", {"ap_tier": "nowhere"}, "no file could be annotated"),
        (".", {"jobs": 0}, "jobs=0"),
        ("nowhere", {}, "does not exist"),
        ("", {}, "empty"),
        ([], {}, "empty"),
    ],
)
def test_a_wrong_call_changes_nothing(corpus, monkeypatch, paths, options, words):
    monkeypatch.chdir(corpus)
    before = grids(corpus)
    with pytest.raises(DualGlobError, match=words):
        annotate_corpus(paths, **options)
    assert grids(corpus) == before


def test_workers_need_no_main_guard(corpus, tmp_path):
    if available_cores() < 2:
        pytest.skip("one core starts no workers")
    for name in ("coffee", "school"):  # Only large files are worth a process each. Praat ignores the padding.
        os.truncate(corpus / f"man/{name}.wav", 40_000_000)
    (script := tmp_path / "script.py").write_text(
        """import sys
from pathlib import Path
import praat_dualglob
from praat_dualglob.report.writing import write_report
result = praat_dualglob.annotate_corpus(sys.argv[1], jobs=2, embeddings=True)
report = write_report([Path(sys.argv[1])], Path(sys.argv[1], "report.html"), jobs=2)
print(len(result.embeddings), report.clips, "torch" in sys.modules, "numba" in sys.modules)
"""
    )
    assert subprocess.check_output([sys.executable, script, corpus / "man"], text=True).split() == [
        "10",
        "10",
        "False",
        "False",
    ]


def test_the_example_script_runs(examples, tmp_path):
    printed = subprocess.check_output([sys.executable, examples / "use_from_python.py", tmp_path / "out"], text=True)
    assert "0.30 s  LHLH  L +H L+ Ha" in printed
    assert (tmp_path / "out/family.png").read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_csv(tmp_path / "out/aps.csv")) == 27
    assert isinstance(parselmouth.read(str(tmp_path / "out/man/coffee.TextGrid")), parselmouth.TextGrid)


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_the_r_example_reads_the_table(examples, program, tmp_path, locale):
    shutil.copytree(examples / "woman", tmp_path / "corpus/007")
    (tmp_path / "speakers.csv").write_text("speaker,sex\n007,F\n")
    table = annotate_corpus(tmp_path / "corpus", table=tmp_path / "aps.csv", speakers=tmp_path / "speakers.csv").table
    (script := tmp_path / "script.R").write_text(
        (examples / "read_table.R").read_text()
        + "with(aps, cat(names(aps)[1], nrow(aps), speaker[1], sex[1], utf8ToInt(text[1])[1],"
        " is.numeric(confidence), sum(is.na(boundary_tone))))"
    )
    command = [program("Rscript"), script, tmp_path / "aps.csv"]
    printed = subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": locale})
    assert "rise_st" in printed
    medial = table["boundary_tone"].isna().sum()
    assert printed.splitlines()[-1] == f"file 17 007 F {ord('영')} TRUE {medial}"
