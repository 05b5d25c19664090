"""The manual's snippets, run as they are written."""

import re
import shutil
import subprocess

import numpy as np
import pytest


@pytest.fixture
def snippets(examples, tmp_path, monkeypatch):
    """Works in a folder that has a copy of the examples."""
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def of(page, language):
        blocks = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (examples.parent / "docs" / page).read_text("utf-8"))
        return [code for kind, code in blocks if kind == language]

    return of


def test_the_python_page(snippets, program, tmp_path):
    exec("\n".join(snippets("python.md", "python")), names := {})
    assert np.nanmedian(names["f0_hz"]) == pytest.approx(215, rel=0.15)
    assert len(names["rises"]) == sum(names["corpus"].table["pattern"] == "LH") > 0
    assert names["evaluation"].scores.accuracy.value > 0.8
    assert (tmp_path / "family.png").read_bytes().startswith(b"\x89PNG")
    assert "rise_st" in subprocess.check_output([program("Rscript"), "examples/read_table.R", "aps.csv"], text=True)


def test_the_data_page(snippets, tmp_path):
    saving, reading = snippets("paper/data.md", "python")
    arrays = {"f0": [[180, 200, 220]], "labels": ["LH"], "speakers": ["kim"], "sexes": ["F"]}
    exec(saving, {"numpy": np} | {name: np.array(values) for name, values in arrays.items()})
    (tmp_path / "contours.csv").write_text("Subject,label,1,2,3\nkim,LH,180,200,220\n")
    exec(reading, names := {})
    saved = names["read_data"]("release.npz").examples(names["PAPER"])
    assert names["examples"].speakers.tolist() == saved.speakers.tolist() == ["kim"]
    assert names["examples"].contours.values == pytest.approx(saved.contours.values)
